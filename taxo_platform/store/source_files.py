"""The bytes of a release's source, which a whole export adds to."""

import hashlib
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from taxo_platform.store.database import copy_rows, cursor, run

LARGEST_KEPT = 256 * 2**20


@dataclass(frozen=True)
class SourceFile:
    name: str
    read_options: dict[str, Any]
    # None for a folder, or a file over `LARGEST_KEPT`.
    deflated: bytes | None

    def content(self) -> bytes | None:
        return None if self.deflated is None else zlib.decompress(self.deflated)


def deflated(path: Path, sha256: str) -> bytes | None:
    """None also if the file is no longer the one that was read."""
    try:
        if not path.is_file() or path.stat().st_size > LARGEST_KEPT:
            return None
        content = path.read_bytes()
    except OSError:
        return None
    return zlib.compress(content, 1) if hashlib.sha256(content).hexdigest() == sha256 else None


def save(connection: Connection, taxonomy: str, release: int, file: SourceFile) -> None:
    statement = "DELETE FROM taxo_store.source_files WHERE taxonomy = :taxonomy AND release = :release"
    run(connection, statement, taxonomy=taxonomy, release=release)
    types = {"taxonomy": "text", "release": "int4", "name": "text", "read_options": "jsonb", "deflated": "bytea"}
    row = (taxonomy, release, file.name, file.read_options, file.deflated)
    copy_rows(connection, "taxo_store.source_files", types, [row])


def forget_before(connection: Connection, taxonomy: str, release: int) -> None:
    statement = "DELETE FROM taxo_store.source_files WHERE taxonomy = :taxonomy AND release < :release"
    run(connection, statement, taxonomy=taxonomy, release=release)


def find(connection: Connection, taxonomy: str, release: int) -> SourceFile | None:
    query = "SELECT name, read_options, deflated FROM taxo_store.source_files WHERE taxonomy = %s AND release = %s"
    with cursor(connection, binary=True) as rows:
        row = rows.execute(query, (taxonomy, release)).fetchone()
    return SourceFile(*row) if row else None
