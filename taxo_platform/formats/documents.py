"""Documents to find terms in: text and Markdown files, tables of texts, and folders or archives of them."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from taxo_platform.domain.documents import Document
from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import place
from taxo_platform.formats.files import File, open_source
from taxo_platform.formats.tables.columns import listed, spelled
from taxo_platform.formats.tables.grid import find_header, grids_of, rows_under
from taxo_platform.formats.tidy import one_line

_COLUMNS = ("id", "title", "text")
_MARKDOWN = (".md", ".markdown")
_TABLES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx")
_ENDINGS = (".txt", ".text", *_MARKDOWN, *_TABLES)
_FRONT_MATTER = re.compile(r"\A---\n(?=\w+:).*?\n---\n", re.DOTALL)


def read_documents(path: Path) -> Iterator[Document]:
    """A file is one document with its name for an id, unless it is a table, whose rows are."""
    source = open_source(path)
    several = path.is_dir() or len(source.files) != 1
    # Folders of documents hold pictures and empty files too.
    files = [file for file in source.files if not several or (file.ending in _ENDINGS and file.head.strip())]
    places: dict[str, str] = {}
    for file in files:
        file.check_readable()
        name = file.name.removeprefix(f"{source.name}/")
        for line, document in _rows(file, name) if _is_table(file) else [(0, _whole_file(file, name))]:
            if document.id in places:
                raise InputError(
                    f"{place(file.name, line)} has the id '{document.id}', and so has {places[document.id]}. "
                    "Give each document its own id, or leave the ids out."
                )
            if document.text:
                places[document.id] = place(file.name, line)
                yield document
    if not places:
        raise InputError(f"{source.name} holds no text. Give files that end in one of: {', '.join(_ENDINGS)}.")


def _is_table(file: File) -> bool:
    if file.ending in _TABLES or file.is_workbook or re.match(r'\s*\{\s*"', file.head):
        return True
    # Spreadsheets save tab-separated text as .txt.
    header = [spelled(cell) for cell in file.head.lstrip().partition("\n")[0].split("\t")]
    return len(header) > 1 and "text" in header


def _whole_file(file: File, name: str) -> Document:
    heading, text = _without_markup(file.text()) if file.ending in _MARKDOWN else ("", file.text())
    return Document(name, heading or PurePosixPath(name).stem, _tidy_lines(text))


def _rows(file: File, name: str) -> Iterator[tuple[int, Document]]:
    grids = grids_of(file)
    found = find_header(grids, _known)
    if found is None:
        first = max((grid.first_rows[0].cells for grid in grids if grid.first_rows), key=len, default=[])
        raise InputError(
            f"{file.name} has no column 'text'; its first row holds {listed(first) or 'nothing'}. "
            "It needs a header with: text, and optionally id and title."
        )
    grid, header, _ = found
    columns = [spelled(cell) for cell in header.cells]
    for column in _COLUMNS:
        if columns.count(column) > 1:
            raise InputError(f"{grid.name} has more than one column '{column}'. Rename all but one.")
    for (line, cells), is_note in rows_under(grid, header):
        row = dict(zip(columns, cells, strict=True))
        if row["text"]:
            key = one_line(row.get("id", "")) or f"{name}:{line}"
            yield line, Document(key, one_line(row.get("title", "")), _tidy_lines(row["text"]))
        elif not is_note:
            raise InputError(f"{place(grid.name, line)} has no text. Fill it in or delete the row.")


def _known(header: list[str]) -> int:
    columns = set(map(spelled, header)).intersection(_COLUMNS)
    return len(columns) if "text" in columns else 0


def _without_markup(markdown: str) -> tuple[str, str]:
    """The first heading, and a line of text for each heading, paragraph, list item and table cell."""
    from bs4 import BeautifulSoup
    from markdown_it import MarkdownIt

    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(_FRONT_MATTER.sub("", markdown))
    # Going by way of HTML also drops the tags that Markdown may hold.
    page = BeautifulSoup(f"<div>{' '.join(html.split())}</div>", "html.parser")
    for code in page.select("pre, script, style"):
        code.replace_with("\n")
    for block in page.select("p, li, ul, ol, div, br, td, th, dt, dd, h1, h2, h3, h4, h5, h6"):
        block.insert(0, "\n")
        block.append("\n")
    heading = page.select_one("h1, h2, h3, h4, h5, h6")
    return one_line(heading.get_text()) if heading else "", page.get_text()


def _tidy_lines(text: str) -> str:
    return "\n".join(filter(None, map(one_line, text.splitlines())))
