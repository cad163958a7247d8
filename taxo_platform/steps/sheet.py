"""The queue as a spreadsheet to mark, and the decisions that a marked one holds."""

from collections.abc import Mapping
from pathlib import Path

from taxo_platform.domain.decisions import Addition, Choice, RefusedError, Signature
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.table import Table
from taxo_platform.formats import read_numbered_rows
from taxo_platform.steps import decide
from taxo_platform.steps.context import Context
from taxo_platform.steps.inputs import File, parts, path_of
from taxo_platform.store.review import ledger
from taxo_platform.store.review.ledger import Entry

# The columns that a curator fills in stand beside what they are judged by.
_COLUMNS = (
    *("id", "decision", "kind", "label", "parent_label", "confidence", "alternatives", "other_parent", "duplicate_of"),
    *("definition", "references", "reason", "children", "path", "parent_id", "concept_id", "concept_label", "relation"),
    *("target_id", "target_label", "status", "flag", "run_id"),
)
_MARKS = {
    **dict.fromkeys(("accept", "accepted", "a", "yes", "y"), "accept"),
    **dict.fromkeys(("reject", "rejected", "r", "no", "n"), "reject"),
    **dict.fromkeys(("synonym", "s"), "synonym"),
    **{"accept duplicate": "duplicate", "undo": "undo"},
}


def to_mark(queue: Table) -> Table:
    records = (record | {"path": " > ".join(record["path"] or ())} for record in queue.records())
    return Table(_COLUMNS, [[record.get(column) for column in _COLUMNS] for record in records])


def decide_marked(context: Context, file: File, signed: Signature) -> decide.Decided:
    """A row whose proposal already stands as it is marked is passed over, so a sheet can be read again as it fills."""
    path = path_of(context, file)
    marked = _marked(path)
    with context.database.transaction() as connection:
        entries = ledger.entries(connection, marked)
    accepts, rejects, undos = {}, {}, {}
    for id_, (line, mark, row) in marked.items():
        if (entry := entries.get(id_)) is None:
            raise InputError(f"{path.name}, line {line}: there is no proposal {id_}. Check the `id` column.")
        signature = Signature(signed.curator, row.get("reason") or signed.reason)
        if mark == "reject" and entry.status != "rejected":
            rejects[id_] = signature
        elif mark == "undo" and entry.status != "open":
            undos[id_] = signature
        elif mark not in ("reject", "undo") and (entry.status != "accepted" or _answers_flag(entry, row)):
            accepts[id_] = (_choice(mark, row, entry.addition), signature)
    if not (accepts or rejects or undos):
        return decide.Decided({})
    try:
        return decide.decide(context, accepts=accepts, rejects=rejects, undos=undos)
    except RefusedError as refusal:
        where = f", line {marked[refusal.proposal_id][0]}" if refusal.proposal_id in marked else ""
        raise RefusedError(f"{path.name}{where}: {refusal} Nothing in the file was applied.") from None


def _marked(path: Path) -> dict[int, tuple[int, str, Mapping[str, str]]]:
    marked: dict[int, tuple[int, str, Mapping[str, str]]] = {}
    for line, row in read_numbered_rows(path, ["id", "decision"]):
        if not row["decision"]:
            continue
        where, mark = f"{path.name}, line {line}", _MARKS.get(row["decision"].casefold())
        if mark is None:
            known = "accept, reject, synonym, accept duplicate or undo"
            raise InputError(f"{where}: {row['decision']!r} is not a decision. Write {known}, or leave it empty.")
        if not row["id"].isdecimal() or int(row["id"]) in marked:
            raise InputError(f"{where}: {row['id']!r} is not a proposal's id, or is marked twice. Check the row.")
        marked[int(row["id"])] = (line, mark, row)
    if not marked:
        raise InputError(f"No row of {path.name} is marked. Write accept or reject in its `decision` column.")
    return marked


def _answers_flag(entry: Entry, row: Mapping[str, str]) -> bool:
    """A mark from before the flag was raised does not."""
    return bool(entry.addition.flag and row.get("flag"))


def _choice(mark: str, row: Mapping[str, str], proposed: Addition) -> Choice:
    def edited(column: str, was: str) -> str | None:
        # Cells are read on one line, which is no edit of a text with line breaks.
        return row[column] if column in row and row[column].split() != was.split() else None

    parents = parts(row.get("other_parent", ""))
    if not parents and mark != "synonym" and row.get("parent_id", "") != "|".join(proposed.parent_ids):
        # What the curator saw counts, also if the proposal has been ranked again since.
        parents = parts(row.get("parent_id", ""))
    return Choice(
        parents=parents or None,
        label=edited("label", proposed.label) or None,
        definition=edited("definition", proposed.definition),
        references=parts(row["references"]) if "references" in row else None,
        as_synonym=mark == "synonym",
        allow_duplicate=mark == "duplicate",
    )
