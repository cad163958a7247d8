"""Routes that take or give a file."""

import io
import json
import re
import tempfile
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from taxo_platform.domain.errors import InputError
from taxo_platform.formats import read_terms, write_table, write_tsv
from taxo_platform.steps.browse import Record
from taxo_platform.web.common import Curator, Filters, Opened, Text
from taxo_platform.web.review import outcome

routes = APIRouter()

# Terms travel in a DAG run's configuration, which is no place for more.
_LARGEST_UPLOAD = 10 * 2**20
_TERM_COLUMNS = ("id", "label", "definition", "context")


async def _uploaded(name: Text, request: Request) -> AsyncIterator[Path]:
    """The body of the request, as a file that lasts until the answer is made."""
    content = bytearray()
    async for part in request.stream():
        content += part
        if len(content) > _LARGEST_UPLOAD:
            raise InputError(f"{name} is over {_LARGEST_UPLOAD >> 20} MiB. Give it to the `taxo` command instead.")
    with tempfile.TemporaryDirectory(prefix="taxo-") as folder:
        path = Path(folder, re.sub(r"[^\w .-]", "_", name)[-60:].lstrip(".") or "upload")
        path.write_bytes(content)
        yield path


Upload = Annotated[Path, Depends(_uploaded)]


@routes.post("/terms")
def terms(file: Upload) -> Record:
    """Any table of terms, as the text that the DAG taxo_place takes."""
    found, text = read_terms(file), io.StringIO()
    numbered = all(term.id == str(number) for number, term in enumerate(found, 1))
    columns = [c for c in _TERM_COLUMNS[numbered:] if c == "definition" or any(getattr(term, c) for term in found)]
    write_tsv(text, columns, ([getattr(term, column) for column in columns] for term in found))
    return {"terms": len(found), "text": text.getvalue()}


@routes.post("/decide")
def decide(file: Upload, workspace: Opened, curator: Curator) -> Record:
    return outcome(workspace.decide(file, curator=curator))


@routes.get("/sheet")
def sheet(filters: Annotated[Filters, Query()], workspace: Opened) -> Response:
    queue = workspace.review(filters.taxonomy, **filters.selection())
    with tempfile.TemporaryDirectory(prefix="taxo-") as folder:
        path = Path(folder, f"{filters.taxonomy or 'loose'}-queue.xlsx")
        write_table(path, queue.columns, queue.rows)
        return _download(path, ())


@routes.get("/export")
def export(taxonomy: Text, workspace: Opened, format: Text | None = None, additions_only: bool = False) -> Response:
    with tempfile.TemporaryDirectory(prefix="taxo-") as folder:
        written = workspace.export(taxonomy, folder, format=format, additions_only=additions_only)
        return _download(Path(written.location), written.warnings)


@routes.get("/settings")
def settings(taxonomy: Text, workspace: Opened) -> Record:
    return workspace.review_settings(taxonomy)


def _download(path: Path, notes: Sequence[str]) -> Response:
    plain_name = re.sub(r"[^\w.-]", "_", path.name, flags=re.ASCII)
    headers = {
        "Content-Disposition": f'attachment; filename="{plain_name}"',
        "X-Taxo-File": json.dumps({"name": path.name, "notes": [note[:400] for note in notes[:8]]}),
    }
    return Response(path.read_bytes(), media_type="application/octet-stream", headers=headers)
