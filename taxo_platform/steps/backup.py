"""The whole store with its models in one zip file, and back. The file holds data alone, and no SQL."""

import json
import os
import re
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import psycopg
from sqlalchemy import Connection

from taxo_platform.domain.errors import InputError, UnavailableError
from taxo_platform.models.artifacts import DRAFT
from taxo_platform.progress import log
from taxo_platform.steps.context import Context
from taxo_platform.store import dumping, migrations, runs, tables
from taxo_platform.store.database import first_line
from taxo_platform.store.locks import Lock, lock

MANIFEST = "manifest.json"
_MODEL_FILE = re.compile(r"models/(?P<name>(?P<folder>[0-9a-f]{32})/\w[\w.-]*)")


@dataclass(frozen=True)
class Dumped:
    columns: list[str]
    rows: int
    # Vectors take five times the room as text.
    binary: bool


@dataclass(frozen=True)
class Manifest:
    revision: str
    made_at: str
    tables: Mapping[str, Dumped]
    model_files: list[str]

    def summary(self) -> dict[str, int]:
        shown = ("taxonomies", "releases", "proposals", "decisions", "models")
        return {name: self.tables[key].rows for name in shown if (key := f"taxo_store.{name}") in self.tables}


def backup(context: Context, path: Path) -> Manifest:
    database = context.database
    with _new_archive(path) as archive, database.transaction() as guard, database.transaction() as snapshot:
        # Steps go on. Only what removes models, or changes the schema, waits for the backup.
        lock(guard, Lock.MIGRATION, shared=True)
        dumping.begin_snapshot(snapshot)
        dumped = {}
        for table in tables.in_order(snapshot):
            member = _member(table.name, table.has_vectors)
            # A bare ZipInfo is stored as it is: vectors do not compress.
            with archive.open(ZipInfo(member) if table.has_vectors else member, "w", force_zip64=True) as target:
                rows = dumping.dump(snapshot, table, target, binary=table.has_vectors)
            dumped[table.name] = Dumped(table.columns, rows, table.has_vectors)
        made_at = datetime.now(UTC).isoformat(timespec="seconds")
        manifest = Manifest(
            str(migrations.revision(snapshot)), made_at, dumped, _add_models(context, snapshot, archive)
        )
        archive.writestr(MANIFEST, json.dumps(asdict(manifest), indent=1))
    return manifest


def restore(context: Context, path: Path) -> Manifest:
    with _opened(path) as archive, ExitStack() as undo:
        manifest = _manifest(archive)
        if manifest.revision not in migrations.known_revisions():
            raise InputError(f"{path} was written by a newer Taxo Platform. Upgrade, then restore it.")
        with context.database.transaction() as connection:
            _make_room(context, connection, manifest.revision)
            _load_tables(connection, archive, manifest)
            _load_models(context, archive, manifest, dumping.model_folders(connection), undo)
            migrations.upgrade(connection)
            runs.fail_abandoned(connection)
            # If the commit's answer is lost, it may still have happened, and then needs its files.
            undo.pop_all()
    return manifest


def _member(table: str, binary: bool) -> str:
    return f"tables/{table}.{'bin' if binary else 'tsv'}"


@contextmanager
def _new_archive(path: Path) -> Iterator[ZipFile]:
    """Readable by its owner alone, since a source's address may hold a password."""
    if path.exists():
        raise InputError(f"{path} exists, and a backup replaces nothing. Choose another name.")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".taxo-") as folder:
            draft = Path(folder, path.name)
            draft.touch(0o600)
            with draft.open("wb") as file:
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                    yield archive
                file.flush()
                os.fsync(file.fileno())
            draft.rename(path)
    except OSError as error:
        raise UnavailableError(
            f"{path} cannot be written: {error.strerror}. Check its folder and free space."
        ) from None


def _add_models(context: Context, snapshot: Connection, archive: ZipFile) -> list[str]:
    members = []
    for folder in sorted(dumping.model_folders(snapshot)):
        names = [file.name for file in context.model_store.files(folder) if not file.name.endswith(DRAFT)]
        if not names:
            # Decisions are worth more than a model, which can be trained again.
            log.warning("The model store has no folder %s, so one model is backed up without its files.", folder)
        for name in names:
            members.append(f"models/{name}")
            archive.writestr(members[-1], context.model_store.read(name))
    return members


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            yield archive
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except (BadZipFile, zlib.error, EOFError, KeyError, psycopg.DataError, psycopg.IntegrityError) as error:
        raise InputError(
            f"{path} is damaged, or is not from `taxo backup` ({first_line(error)}). Nothing was restored."
        ) from None


def _manifest(archive: ZipFile) -> Manifest:
    try:
        fields = json.loads(archive.read(MANIFEST))
        return Manifest(**fields | {"tables": {name: Dumped(**table) for name, table in fields["tables"].items()}})
    except (ValueError, TypeError, AttributeError):
        raise BadZipFile(f"{MANIFEST} cannot be understood") from None


def _make_room(context: Context, connection: Connection, revision: str) -> None:
    lock(connection, Lock.MIGRATION)
    runs.fail_abandoned(connection)
    present = tables.in_order(connection)
    if content := dumping.content(connection, present):
        raise InputError(
            f"The store at {context.database} has {' and '.join(content)}, and a backup is restored only into an "
            "empty one. Set TAXO_HOME to a new folder, or TAXO_DATABASE_URL to a new database."
        )
    if migrations.revision(connection) == revision:
        dumping.clear(connection, present)
    else:
        migrations.rebuild(connection, revision)


def _load_tables(connection: Connection, archive: ZipFile, manifest: Manifest) -> None:
    present = {table.name: table for table in tables.in_order(connection)}
    for name, dumped in manifest.tables.items():
        if name not in present or not dumped.columns or any(c not in present[name].columns for c in dumped.columns):
            raise BadZipFile(f"its table {name} is not as in revision {manifest.revision}")
    for name in filter(manifest.tables.__contains__, present):
        dumped = manifest.tables[name]
        with archive.open(_member(name, dumped.binary)) as source:
            rows = dumping.load(connection, present[name], dumped.columns, source, binary=dumped.binary)
        if rows != dumped.rows:
            raise BadZipFile(f"{name} has {rows} rows, not {dumped.rows}")


def _load_models(context: Context, archive: ZipFile, manifest: Manifest, folders: set[str], undo: ExitStack) -> None:
    def take_back(folder: str) -> None:
        with suppress(UnavailableError):
            context.model_store.remove(folder)

    for member in manifest.model_files:
        found = _MODEL_FILE.fullmatch(str(member))
        if not found or found["folder"] not in folders:
            raise BadZipFile(f"{member!r} is the file of no model")
        if not context.model_store.has(found["folder"]):
            undo.callback(take_back, found["folder"])
        context.model_store.write(found["name"], archive.read(member))
