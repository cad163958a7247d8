"""Files that ontology tools apply to a source: ROBOT templates and KGCL commands."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from taxo_platform.formats.export.facts import Style
from taxo_platform.formats.export.plan import Change, Plan
from taxo_platform.formats.ontology.names import OBO, full_iri, short_id
from taxo_platform.formats.output import TABLE_WRITERS

_ROBOT_COLUMNS = {
    "ID": "ID",
    "Label": "LABEL",
    "Parents": "SC % SPLIT=|",
    "Definition": "A IAO:0000115",
    "Synonyms": "A oboInOwl:hasExactSynonym SPLIT=|",
    "References": "A oboInOwl:hasDbXref SPLIT=|",
    "Obsolete": "AT owl:deprecated^^xsd:boolean",
    "Replaced by": "AI IAO:0100001 SPLIT=|",
}


def write_robot(path: Path, plan: Plan, style: Style, ending: str) -> None:
    """A row for an existing concept holds only what is added to it."""
    changes = plan.written
    relations = sorted({name for change in changes for name, _ in change.relations})
    # A text that holds the separator gets a column that is not split.
    unsplit = max((sum("|" in text for text in change.synonyms) for change in changes), default=0)
    headings = [*_ROBOT_COLUMNS, *relations, *(f"Synonym {number + 1}" for number in range(unsplit))]
    templates = [
        *_ROBOT_COLUMNS.values(),
        *(f"SC {_enclosed(_property(name, plan, style))} some % SPLIT=|" for name in relations),
        *["A oboInOwl:hasExactSynonym"] * unsplit,
    ]

    def row(change: Change) -> list[object]:
        concept, new = change.after, change.before is None
        barred = [text for text in change.synonyms if "|" in text]
        return [
            _curie(style.iri(concept.id)),
            concept.label if new else "",
            [_enclosed(style.iri(parent)) for parent in change.gained_parents],
            concept.definition if new else "",
            [text for text in change.synonyms if "|" not in text],
            [reference.replace("|", "%7C") for reference in change.references],
            "true" if change.obsoleted else "",
            [_curie(style.iri(successor)) for successor in change.successors],
            *([_enclosed(style.iri(to)) for name, to in change.relations if name == wanted] for wanted in relations),
            *barred + [""] * (unsplit - len(barred)),
        ]

    TABLE_WRITERS[".csv" if ending == ".csv" else ".tsv"](path, headings, chain([templates], map(row, changes)))
    plan.warn_of_lost_parents()
    _warn_of_translations(plan)


def write_kgcl(path: Path, plan: Plan, style: Style) -> None:
    changes = plan.written
    respelled: set[str] = set()

    def quoted(change: Change, text: str) -> str:
        if "'" in text:
            respelled.add(change.after.id)
        return "'" + text.replace("'", "\u2019") + "'"

    def name(concept_id: str) -> str:
        return _enclosed(style.iri(concept_id))

    def commands(change: Change) -> Iterator[str]:
        concept, subject = change.after, name(change.after.id)
        if change.before is None and concept.definition:
            yield f"add definition {quoted(change, concept.definition)} to {subject}"
        yield from (f"create exact synonym {quoted(change, text)} for {subject}" for text in change.synonyms)
        yield from (f"delete edge {subject} rdfs:subClassOf {name(parent)}" for parent in change.lost_parents)
        yield from (f"create edge {subject} rdfs:subClassOf {name(parent)}" for parent in change.gained_parents)
        for relation, target in change.relations:
            yield f"create edge {subject} {_enclosed(_property(relation, plan, style))} {name(target)}"

    with path.open("w", encoding="utf-8", newline="") as stream:
        # Every node is there before an edge names it, and none is retired until its edges are gone.
        for change in changes:
            if change.before is None:
                stream.write(f"create node {name(change.after.id)} {quoted(change, change.after.label)}\n")
        stream.writelines(f"{command}\n" for change in changes for command in commands(change))
        for change in changes:
            replacements = [f" with replacement {name(successor)}" for successor in change.successors]
            for replacement in replacements or [""] * change.obsoleted:
                stream.write(f"obsolete {name(change.after.id)}{replacement}\n")
    plan.warn_of(respelled, "KGCL cannot hold a straight apostrophe, so a curly one stands for it in texts of")
    referenced = [change.after.id for change in changes if change.references]
    plan.warn_of(referenced, "KGCL has no command for references, so they are left out for", "--format robot has them.")
    _warn_of_translations(plan)


def _warn_of_translations(plan: Plan) -> None:
    translated = [change.after.id for change in plan.written if change.before is None and change.after.translations]
    plan.warn_of(translated, "Translations are left out for", "--format owl and --format skos hold them.")


def _property(name: str, plan: Plan, style: Style) -> str:
    return style.relations[name][0] if name in style.relations else full_iri(name, f"{plan.address}-relations/")


def _curie(iri: str) -> str:
    """Both tools know the prefixes of OBO ontologies, and no others."""
    return short_id(iri) if iri.startswith(OBO) and re.fullmatch(r"\w+:[\w.-]+", short_id(iri)) else iri


def _enclosed(iri: str) -> str:
    return f"<{iri}>" if _curie(iri) == iri else _curie(iri)
