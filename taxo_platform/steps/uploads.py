"""Getting the files that a form names to whichever worker needs them."""

import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from taxo_platform.domain.errors import InputError, NotFoundError, UnavailableError
from taxo_platform.domain.table import Table
from taxo_platform.formats import limits
from taxo_platform.sources import Access, Fetched, Validators, confine, confined_files, fetch, is_url, redact
from taxo_platform.steps.context import Context
from taxo_platform.store import uploads
from taxo_platform.store.runs import Origin

# How long a DAG run's files stay in the store, and an unused copy on a worker.
KEPT_FOR = timedelta(days=7)


def upload(context: Context, file: str, name: str | None) -> str:
    path = confine(file, context.access)
    name = (name or Path(file).name or path.name).strip()
    if not name.isprintable() or "/" in name or name.startswith(".") or not 0 < len(name.encode()) <= 200:
        raise InputError(f"{name!r} cannot name an upload. Give a plain file name with --name.")
    _save(context, name, uploads.EVERYONE, path)
    return name


def listed(context: Context) -> Table:
    with context.database.transaction() as connection:
        return uploads.named(connection)


def remove(context: Context, name: str) -> None:
    with context.database.transaction() as connection:
        if not uploads.remove(connection, name, uploads.EVERYONE):
            raise NotFoundError(f"There is no upload {name!r}. `taxo uploads` lists them.")


def carry(context: Context, names: Iterable[str]) -> None:
    """Keep those of a form's files that this worker has, for the rest of the DAG run."""
    for name in names:
        try:
            path = confine(name, context.form_access)
        except InputError:
            # Another worker may be allowed to read it. If not, the step that needs it says so.
            continue
        if path.exists():
            _save(context, name, context.origin, path)


def expire(context: Context) -> None:
    with context.database.transaction() as connection:
        uploads.remove_carried(connection, KEPT_FOR)


def path_of(context: Context, name: str) -> Path:
    """For a form: what its DAG run carries under this name, or else an allowed file, or else an upload."""
    if context.access is None:
        return confine(name, None)
    if context.origin.dag_id and (carried := _copy(context, name, context.origin)):
        return carried
    path = _uploaded(context, name, context.access) or confine(name, context.access)
    if path.is_dir() and not path.is_relative_to(_copies(context)):
        confined_files(path, context.access)
    return path


def fetched(
    context: Context, address: str, access: Access | None, validators: Validators | None = None
) -> AbstractContextManager[Fetched | None]:
    """Like `fetch`, where a form's source may also be an upload."""
    if access and address.strip() and not is_url(address) and (copy := _uploaded(context, address, access)):
        return fetch(str(copy))
    return fetch(address, access=access, validators=validators)


def _uploaded(context: Context, name: str, access: Access) -> Path | None:
    """None if this worker has the file itself."""
    if confine(name, access).exists():
        return None
    copy = _copy(context, name, uploads.EVERYONE)
    if copy is None and context.origin.dag_id:
        raise InputError(
            f"{redact(name)} does not exist in this worker's allowed folders ({', '.join(map(str, access.folders))}). "
            "Put it there, or store it for all workers with `taxo upload`."
        )
    return copy


def _save(context: Context, name: str, origin: Origin, path: Path) -> None:
    own_name = Path(name).name.lstrip(".") or "files"
    try:
        if path.is_dir():
            files = {f"{own_name}/{inner}": file for inner, file in confined_files(path, context.access).items()}
        else:
            files = {own_name: path} if path.is_file() else {}
        if not files:
            raise InputError(f"{path} is neither a file nor a folder with files. Check the path.")
        limits.check_size(sum(file.stat().st_size for file in files.values()), name)
        with context.database.transaction() as connection:
            uploads.save(connection, name, origin, files)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from None


def _copies(context: Context) -> Path:
    return context.settings.home / "uploads"


def _copy(context: Context, name: str, origin: Origin) -> Path | None:
    """This worker's copy of an upload, which its tasks share."""
    if not name.isprintable():
        return None
    with context.database.transaction() as connection:
        if (upload_id := uploads.find(connection, name, origin)) is None:
            return None
        folder = _copies(context) / upload_id.hex
        if not folder.exists():
            with _drafted(folder) as draft:
                for inner, content in uploads.parts(connection, upload_id):
                    file = confine(inner, Access((draft,)))
                    file.parent.mkdir(parents=True, exist_ok=True)
                    with file.open("ab") as stream:
                        stream.write(content)
    folder.touch()
    _drop_unused(folder.parent)
    return next(folder.iterdir())


@contextmanager
def _drafted(folder: Path) -> Iterator[Path]:
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
            yield Path(draft)
            Path(draft).rename(folder)
    except OSError as error:
        # Another task on this worker may have been quicker.
        if not folder.exists():
            raise UnavailableError(
                f"An upload cannot be copied to {folder.parent}: {error.strerror}. Check this worker's TAXO_HOME."
            ) from None


def _drop_unused(copies: Path) -> None:
    for folder in copies.iterdir():
        with suppress(FileNotFoundError):
            if folder.stat().st_mtime < time.time() - KEPT_FOR.total_seconds():
                shutil.rmtree(folder)
