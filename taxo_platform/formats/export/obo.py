"""OBO flat files: new stanzas, and clauses added to or taken from those of the source."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from taxo_platform.formats.export.plan import Change, Plan, ending_in_line_break
from taxo_platform.formats.ontology.names import OBO, full_iri, relation_name
from taxo_platform.formats.ontology.obo import first_id, plain_value

# The order in which the format's guide lists a term's tags.
_TAGS = (
    "id", "is_anonymous", "name", "namespace", "alt_id", "def", "comment", "subset", "synonym", "xref", "builtin",
    "property_value", "is_a", "intersection_of", "union_of", "equivalent_to", "disjoint_from", "relationship",
    "created_by", "creation_date", "is_obsolete", "replaced_by", "consider",
)  # fmt: skip
_STANZA_START = re.compile(r"^(?=[ \t]*\[[^\n]*\])", re.MULTILINE)
_PLAIN_ID = re.compile(r'[^\x00-\x20!{}\[\]\\",]+')


def write_obo(path: Path, plan: Plan) -> None:
    from_obo = plan.additions_only and plan.original and plan.source.format == "obo"
    writer = _Writer(plan, _stanzas(plan) if from_obo else [])
    plan.warn_of_lost_parents()
    with path.open("w", encoding="utf-8", newline="") as stream:
        stream.write(f"format-version: 1.4\nontology: {plan.address}\n\n")
        stream.writelines(map(writer.stanza, plan.written))
        stream.writelines(writer.new_typedefs())


def patch_obo(path: Path, plan: Plan) -> None:
    stanzas = _stanzas(plan)
    writer = _Writer(plan, stanzas)
    added = []
    for change in plan.changes:
        if positions := writer.positions.get(change.after.id):
            lost = set(change.lost_parents)
            for at in positions:
                stanzas[at] = [line for line in stanzas[at] if _tag(line) != "is_a" or _id(line) not in lost]
            for clause in writer.clauses(change):
                _insert(stanzas[positions[0]], clause)
        else:
            added.append(writer.stanza(change))
    end = max((at for positions in writer.positions.values() for at in positions), default=len(stanzas) - 1) + 1
    texts = [ending_in_line_break(stanza) for stanza in stanzas]
    plan.save_like_original(path, _joined("".join(texts[:end]), added, "".join(texts[end:]), writer.new_typedefs()))


def relation_iris(plan: Plan) -> dict[str, str]:
    """The property that each relation of an OBO source stands for in OWL."""
    stanzas = _stanzas(plan)
    ontology = next(map(plain_value, _values(stanzas[0], "ontology")), plan.source.name)
    found = {}
    for name, (key, stanza) in _typedefs(stanzas).items():
        known = next((word for word in (key, *map(first_id, _values(stanza, "xref"))) if ":" in word), None)
        found[name] = full_iri(known, f"{plan.address}/") if known else f"{OBO}{ontology}#{key}"
    return found


class _Writer:
    def __init__(self, plan: Plan, stanzas: list[list[str]]) -> None:
        self._plan, self._stanzas = plan, stanzas
        self._relations = {name: key for name, (key, _) in _typedefs(stanzas).items()}
        self._undeclared: dict[str, str] = {}
        self.positions: dict[str, list[int]] = defaultdict(list)
        for at, stanza in enumerate(stanzas):
            if _is(stanza, "term") and (key := next(_values(stanza, "id"), None)):
                self.positions[first_id(key)].append(at)

    def stanza(self, change: Change) -> str:
        return ending_in_line_break(["[Term]", f"id: {self._written(change.after.id)}", *self.clauses(change), ""])

    def clauses(self, change: Change) -> Iterator[str]:
        concept = change.after
        if change.before is None:
            yield from self._description(change)
        yield from (f"synonym: {_quoted(text)} EXACT []" for text in change.synonyms)
        if change.before is None and not concept.definition:
            yield from (f"xref: {_reference(reference)}" for reference in change.references)
        # A defined class's genus stops counting as a parent once another is stated, so it is stated too.
        stated = {first_id(value) for value in self._stated(concept.id, "is_a")}
        parents = concept.parents if change.gained_parents else ()
        yield from (f"is_a: {self._named(parent)}" for parent in parents if parent not in stated)
        for name, target in change.relations:
            yield f"relationship: {self._relation(name)} {self._named(target)}"
        if change.obsoleted:
            yield "is_obsolete: true"
        yield from (f"replaced_by: {self._written(successor)}" for successor in change.successors)

    def new_typedefs(self) -> list[str]:
        return [f"[Typedef]\nid: {key}\nname: {_unquoted(name)}\n\n" for name, key in self._undeclared.items()]

    def _description(self, change: Change) -> Iterator[str]:
        concept = change.after
        if not (concept.obsolete and concept.label == concept.id):
            yield f"name: {_unquoted(concept.label)}"
        if self._stanzas:
            above = reversed(self._plan.routes(concept.id, every=False)[0])
            if namespace := next((value for step in above for value in self._stated(step, "namespace")), None):
                yield f"namespace: {namespace}"
        if concept.definition:
            yield f"def: {_quoted(concept.definition)} [{', '.join(map(_reference, change.references))}]"
        # A stanza may have one name and one definition, so of the translations only synonyms fit.
        for language, kind, text in concept.translations:
            if kind == "synonym":
                yield f'synonym: {_quoted(text)} EXACT [] {{language="{language}"}}'

    def _stated(self, concept_id: str, tag: str) -> Iterator[str]:
        return (value for at in self.positions.get(concept_id, ()) for value in _values(self._stanzas[at], tag))

    def _relation(self, name: str) -> str:
        return self._relations.get(name) or self._undeclared.setdefault(name, re.sub(r"[^\w:.-]", "_", name))

    def _written(self, concept_id: str) -> str:
        return concept_id if _PLAIN_ID.fullmatch(concept_id) else full_iri(concept_id, f"{self._plan.address}/")

    def _named(self, concept_id: str) -> str:
        label = self._plan.label(concept_id)
        return self._written(concept_id) + ("" if label == concept_id else f" ! {_unquoted(label)}")


def _stanzas(plan: Plan) -> list[list[str]]:
    """The source's lines, split before each stanza. The header comes first."""
    assert plan.original
    return [text.removesuffix("\n").split("\n") for text in _STANZA_START.split(plan.original.file.text()) if text]


def _typedefs(stanzas: Iterable[list[str]]) -> dict[str, tuple[str, list[str]]]:
    """Each relation's id and stanza, by the name that reading gives it."""
    found = {}
    for stanza in stanzas:
        if _is(stanza, "typedef") and (key := plain_value(next(_values(stanza, "id"), ""))):
            found[relation_name(plain_value(next(_values(stanza, "name"), key)))] = key, stanza
    return found


def _is(stanza: list[str], kind: str) -> bool:
    return stanza[0].strip().lower().startswith(f"[{kind}]")


def _tag(line: str) -> str:
    return line.partition(":")[0].strip()


def _id(line: str) -> str:
    return first_id(line.partition(":")[2].strip())


def _values(stanza: list[str], tag: str) -> Iterator[str]:
    return (line.partition(":")[2].strip() for line in stanza if _tag(line) == tag)


def _insert(stanza: list[str], clause: str) -> None:
    if _tag(clause) == "is_obsolete":
        stanza[:] = [line for line in stanza if _tag(line) != "is_obsolete"]
    earlier = _TAGS[: _TAGS.index(_tag(clause)) + 1]
    stanza.insert(max(at for at, line in enumerate(stanza) if _tag(line) in earlier) + 1, clause)


def _joined(terms: str, new_terms: list[str], rest: str, new_typedefs: list[str]) -> str:
    text = terms
    for part in filter(None, ("".join(new_terms), rest, "".join(new_typedefs))):
        text += part if part is rest or text.endswith("\n\n") else f"\n{part}"
    return text


def _unquoted(text: str) -> str:
    return re.sub(r"[\\!{}]", r"\\\g<0>", text)


def _quoted(text: str) -> str:
    return '"' + re.sub(r'[\\"]', r"\\\g<0>", text) + '"'


def _reference(text: str) -> str:
    return re.sub(r'[\\,"\[\]{}! ]', r"\\\g<0>", text)
