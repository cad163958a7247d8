"""The fields of the trigger forms."""

import re
from collections.abc import Sequence
from typing import Any

from airflow.sdk import Param

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.errors import InputError

FILES = "Name a file in the `imports` folder under TAXO_HOME or in TAXO_IMPORT_FOLDERS, or one from `taxo upload`."
# A keyword of our own in a field's JSON schema, which Airflow passes over.
_NAMES_A_FILE = "taxoFile"


def text(title: str, help_: str, *, required: bool = False, more: bool = False, lines: bool = False) -> Param:
    # A DAG must parse with its defaults, so a required field starts empty and the step refuses it so.
    default, types = ("", "string") if required else (None, ["null", "string"])
    return _field(title, help_, default, more, type=types, **({"format": "multiline"} if lines else {}))


def file(title: str, help_: str, *, more: bool = False) -> Param:
    """The first task of a DAG run carries what such a field names to the other tasks."""
    return _field(title, f"{help_} {FILES}".strip(), None, more, type=["null", "string"], **{_NAMES_A_FILE: True})


def is_file(field: Param) -> bool:
    return _NAMES_A_FILE in field.schema


def section(title: str, **fields: Param) -> dict[str, Param]:
    for field in fields.values():
        field.schema["section"] = title
    return fields


def number(
    title: str, help_: str, default: float | None, least: float, most: float, *, whole: bool = True, more: bool = True
) -> Param:
    kind = "integer" if whole else "number"
    return _field(
        title, help_, default, more, type=["null", kind] if default is None else kind, minimum=least, maximum=most
    )


def choice(title: str, help_: str, values: Sequence[str], *, more: bool = False) -> Param:
    return _field(title, help_, values[0], more, type="string", enum=list(values))


def switch(title: str, help_: str) -> Param:
    return Param(False, type="boolean", title=title, description_md=help_)


def taxonomy() -> Param:
    return text("Taxonomy", "The name that it was ingested under.", required=True)


def model_fields(*names: str) -> dict[str, Param]:
    """Some of the fields of `ModelOptions`."""
    fields = {
        "effort": choice(
            "Effort",
            "`fast` takes seconds. `best` adds a language model, and tunes it the first time.",
            ["fast", "best"],
        ),
        "method": choice(
            "Method",
            "`paper` is the TaxoInstruct recipe as published, for comparison.",
            ["default", "paper"],
            more=True,
        ),
        "model": text(
            "Model", "A Hugging Face name or a folder: the language model or, at effort `fast`, the encoder.", more=True
        ),
        "adapter": text(
            "Adapter", "The name of an adapter from taxo_pretrain, or `none`. Empty: the newest that fits.", more=True
        ),
        "budget": number(
            "Minutes of tuning", "Empty: 10 on a CPU, 30 on a GPU. 0: no tuning.", None, 0, 100_000, whole=False
        ),
        "shuffles": number("Shuffles", "In how many orders candidates or seeds are shown to the model.", None, 1, 200),
        "k": number("Candidates", "How many candidates the `paper` method retrieves.", 20, 1, 200),
        "seed": number("Random seed", "The same seed gives the same result.", 0, 0, 2**31 - 1),
    }
    return {name: fields[name] for name in names}


def terms(pasted: str | None, file: str | None) -> list[Term] | str:
    from taxo_platform.formats import parse_terms

    if pasted and file:
        raise InputError("Either paste terms or name a file of them, not both.")
    return file or parse_terms(pasted or "")


def rows(pasted: str | None, file: str | None, columns: Sequence[str]) -> list[dict[str, str]] | str | None:
    """Pasted rows have these columns, with or without their headings, between tabs or `|`."""
    if pasted and file:
        raise InputError("Either paste rows or name a file of them, not both.")
    cells = [[cell.strip() for cell in re.split(r"\t|\|", line)] for line in lines_of(pasted)]
    for number, row in enumerate(cells, 1):
        if len(row) != len(columns):
            raise InputError(f"Pasted row {number} has {len(row)} parts. Write {' | '.join(columns)}.")
    found = [dict(zip(columns, row, strict=True)) for row in cells if [cell.lower() for cell in row] != list(columns)]
    return file or found or None


def documents(pasted: str | None, file: str | None) -> list[str] | str:
    if bool(pasted) == bool(file):
        raise InputError("Either paste a text or name documents.")
    return file or [pasted or ""]


def pasted_terms() -> dict[str, Param]:
    help_ = "One label a line, or rows pasted from a spreadsheet under the headings `label` and `definition`."
    return {"terms": text("Terms", help_, lines=True), "terms_file": file("Or a file of terms", "")}


def gold(columns: str) -> Param:
    return file("Gold answers", f"A table with {columns}, to measure this run against.", more=True)


def lines_of(value: str | None) -> list[str]:
    return [line.strip() for line in (value or "").splitlines() if line.strip()]


def _field(title: str, help_: str, default: object, more: bool, **schema: Any) -> Param:
    if more:
        schema["section"] = "More options"
    return Param(default, title=title, description_md=help_, **schema)
