"""A taxonomy as a plain table: a row for each concept, and a column for all that is known of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from taxo_platform.formats.export.plan import Change, Plan
from taxo_platform.formats.output import TABLE_WRITERS
from taxo_platform.formats.tables.columns import count_known
from taxo_platform.formats.tables.reader import read_sheet

_COLUMNS = (
    "id", "label", "parents", "parent_labels", "definition", "synonyms", "obsolete", "replaced_by", "relations",
    "references", "change",
)  # fmt: skip
_TRANSLATED = {"label": "label", "synonym": "synonyms", "definition": "definition"}


def write_plain_table(path: Path, plan: Plan, ending: str) -> None:
    """With additions only, the rows are those of new and changed concepts, each as it is now."""
    changes = plan.written
    translated = sorted({(language, kind) for change in changes for language, kind, _ in change.after.translations})
    other_columns, other_cells = ([], {}) if plan.additions_only else _other_columns(plan)
    header = [*_COLUMNS, *(f"{_TRANSLATED[kind]}_{language}" for language, kind in translated), *other_columns]
    kinds = {change.after.id: _kinds(change) for change in plan.changes}

    def rows(change: Change) -> Iterator[list[object]]:
        concept = change.after
        texts = defaultdict(list)
        for language, kind, text in concept.translations:
            texts[language, kind].append(text)
        # Parents share a cell, unless the separator is part of an id.
        apart = any("|" in parent for parent in concept.parents)
        for parents in [(parent,) for parent in concept.parents] if apart else [concept.parents]:
            yield [
                concept.id,
                concept.label,
                parents,
                [plan.label(parent) for parent in parents if plan.owns(parent)],
                concept.definition,
                synonyms_cell(concept.synonyms),
                "true" if concept.obsolete else None,
                concept.replaced_by,
                [f"{name} {target}" for name, target in concept.relations],
                change.references,
                kinds.get(concept.id),
                *(synonyms_cell(texts[key]) if key[1] == "synonym" else texts[key][:1] for key in translated),
                *other_cells.get(concept.id, [None] * len(other_columns)),
            ]

    TABLE_WRITERS[ending](path, header, ([cell or None for cell in row] for change in changes for row in rows(change)))


def synonyms_cell(synonyms: Sequence[str]) -> str:
    """Without a bar in the cell, a semicolon would be read as the separator."""
    return "|".join(synonyms) + ("|" if len(synonyms) == 1 and "; " in synonyms[0] else "")


def _kinds(change: Change) -> list[str]:
    if change.before is None:
        return ["added"]
    moved = change.relocated and not change.obsoleted
    found = {"obsoleted": change.obsoleted, "moved": moved, "synonym": change.synonyms, "relation": change.relations}
    return [kind for kind, holds in found.items() if holds]


def _other_columns(plan: Plan) -> tuple[list[str], dict[str, list[list[str]]]]:
    """The headers of a source table's columns that are not modelled, and each concept's values in them."""
    if plan.original is None or plan.source.format != "table":
        return [], {}
    _, sheet, ids = read_sheet(plan.original, plan.source.options)
    columns = sheet.other_columns()
    cells: dict[str, list[list[str]]] = {}
    for row, concept_id in zip(sheet.table.rows, ids, strict=True):
        for values, at in zip(cells.setdefault(concept_id, [[] for _ in columns]), columns, strict=True):
            if row.cells[at] and row.cells[at] not in values:
                values.append(row.cells[at])
    # Under its own name, such a column could be taken for one of the table's.
    taken = [name for name in columns.values() if count_known([name], {}) or name in _COLUMNS]
    return [f"{name} (source)" if name in taken else name for name in columns.values()], cells
