"""The one pass that turns any reader's draft into sound concepts, and reports what it changed."""

import unicodedata
from collections.abc import Iterable
from typing import Literal

from taxo_platform.domain.concepts import Concept, Relation, Translation
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.graph import levels
from taxo_platform.formats import limits
from taxo_platform.formats.cycles import edges_to_cut
from taxo_platform.formats.draft import (
    DEFINITION,
    LABEL,
    SPARE_DEFINITION,
    SPARE_LABEL,
    SYNONYM,
    Draft,
    Entry,
    Text,
    place,
)
from taxo_platform.formats.language import primary
from taxo_platform.formats.ontology.vocabulary import OBSOLETE_CLASSES, UNIVERSAL_CLASSES

# Classes of OWL itself, which tables exported from ontologies list like any other.
BUILT_IN = frozenset({*UNIVERSAL_CLASSES, *OBSOLETE_CLASSES, "owl:Thing"})
_TRANSLATED_KINDS: dict[int, Literal["label", "synonym", "definition"]] = {
    LABEL: "label",
    SPARE_LABEL: "label",
    SYNONYM: "synonym",
    DEFINITION: "definition",
    SPARE_DEFINITION: "definition",
}


def one_line(text: str) -> str:
    """A name with single spaces, composed accents and no NUL."""
    if text.isprintable() and "  " not in text:
        text = text.strip()
    else:
        text = text.replace("\0", "").replace("\ufeff", "").replace("\u200b", "")
        # JSON can spell half of a surrogate pair, which no database takes.
        text = " ".join(text.encode(errors="replace").decode().split())
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def tidy(draft: Draft, language: str) -> list[Concept]:
    """The draft's concepts in the order of their ids. Findings are added to the draft."""
    for built_in in BUILT_IN:
        draft.entries.pop(built_in, None)
    _mend_edges(draft)
    _break_cycles(draft)
    return [_concept(draft, concept_id, language) for concept_id in sorted(draft.entries)]


def _mend_edges(draft: Draft) -> None:
    entries = draft.entries
    for child, entry in list(entries.items()):
        for parent, line in list(entry.parents.items()):
            above = entries.get(parent)
            if parent in BUILT_IN or not parent:
                del entry.parents[parent]
                entry.obsolete |= parent in OBSOLETE_CLASSES
            elif parent == child:
                del entry.parents[parent]
                draft.note("self_parent", f"{child} is its own parent. The edge was dropped.", line, child)
            elif above is None:
                draft.entry(parent, line).external = True
                message = f"The parent {parent} of {child} is never declared. It is kept as an outside stub."
                draft.note("undeclared_parent", message, line, parent)
            elif above.obsolete and not (entry.obsolete or entry.external):
                message = f"{child} is live, but its parent {parent} is obsolete. The edge was kept."
                draft.note("obsolete_parent", message, line, child)


def _break_cycles(draft: Draft) -> None:
    entries = draft.entries
    parents = {child: tuple(entry.parents) for child, entry in entries.items()}
    depths = levels(parents)
    if len(depths) < len(parents):
        for child, parent, tangle in edges_to_cut(parents):
            members = ", ".join(_with_lines(member, entries[member], tangle) for member in tangle[:10])
            more = f" and {len(tangle) - 10} more" if len(tangle) > 10 else ""
            message = f"{members}{more} form a cycle. The edge from {child} to its parent {parent} was cut."
            draft.note("cycle", message, entries[child].parents.pop(parent), child)
        depths = levels({child: tuple(entry.parents) for child, entry in entries.items()})
    draft.levels = depths
    if depths:
        deepest = next(reversed(depths))
        limits.check_depth(depths[deepest] + 1, f"{place(draft.name, entries[deepest].line)}, at {deepest}")


def _with_lines(concept_id: str, entry: Entry, tangle: Iterable[str]) -> str:
    lines = sorted({line for parent, line in entry.parents.items() if line and parent in tangle})
    return f"{concept_id} (line {', '.join(map(str, lines))})" if lines else concept_id


def _concept(draft: Draft, concept_id: str, language: str) -> Concept:
    entry = draft.entries[concept_id]
    own, foreign = _by_language(entry.texts, language)
    named = own and own[0][0] <= SPARE_LABEL
    label = own[0][2] if named else _stand_in_label(draft, concept_id, foreign, language)
    if len(label) > limits.MAX_LABEL_LENGTH:
        limits.check_label(label, place(draft.name, entry.line))
    if "\0" in concept_id or len(concept_id.encode(errors="replace")) > limits.MAX_ID_BYTES:
        raise InputError(
            f"{place(draft.name, entry.line)}: the id {concept_id[:40]!r} holds a NUL character or is longer "
            f"than the limit of {limits.MAX_ID_BYTES:,} bytes. Give the concept a short id."
        )
    if named and len(own) > 1 and own[0][:2] == own[1][:2] and not entry.external:
        message = f"{concept_id} has several labels. '{label}' is used, and '{own[1][2]}' became a synonym."
        draft.note("several_labels", message, entry.line, concept_id)
    definition, synonyms = "", set()
    for kind, _, text in own:
        if kind >= DEFINITION:
            definition = text
            break
        if text != label:
            synonyms.add(text)
    return Concept(
        concept_id,
        label,
        tuple(sorted(entry.parents)),
        definition,
        tuple(sorted(synonyms)),
        entry.obsolete,
        tuple(sorted(set(map(one_line, entry.replaced_by)))) if entry.replaced_by else (),
        entry.external,
        _translations(foreign) if foreign else (),
        tuple(sorted(set(map(_clean_relation, entry.relations)))) if entry.relations else (),
    )


def _clean_relation(relation: Relation) -> Relation:
    return relation if "".join(relation).isprintable() else Relation(*map(one_line, relation))


def _by_language(texts: list[Text], language: str) -> tuple[list[tuple[int, int, str]], list[Text]]:
    """Clean texts in the working language, best first, and those in other languages."""
    own, foreign = set(), []
    for kind, tag, raw in texts:
        text = one_line(raw)
        if not text:
            continue
        if tag == language:
            own.add((kind, 0, text))
        elif not tag:
            own.add((kind, 2, text))
        elif tag[:2] == language[:2] and primary(tag) == primary(language):
            own.add((kind, 1, text))
        else:
            foreign.append((kind, tag if tag.isalpha() else one_line(tag), text))
    return sorted(own), foreign


def _translations(foreign: list[Text]) -> tuple[Translation, ...]:
    defined = {tag for kind, tag, _ in foreign if kind == DEFINITION}
    kept = {
        Translation(tag, _TRANSLATED_KINDS[kind], text)
        for kind, tag, text in foreign
        if kind != SPARE_DEFINITION or tag not in defined
    }
    return tuple(sorted(kept))


def _stand_in_label(draft: Draft, concept_id: str, foreign: list[Text], language: str) -> str:
    entry = draft.entries[concept_id]
    others = [(primary(tag) != "en", kind, tag, text) for kind, tag, text in foreign if kind <= SPARE_LABEL]
    label = min(others)[-1] if others else concept_id
    if not (entry.external or entry.obsolete):
        lack = f"no label in '{language}'" if others else "no label"
        draft.note("missing_label", f"{concept_id} has {lack}. It is shown as '{label}'.", entry.line, concept_id)
    return label
