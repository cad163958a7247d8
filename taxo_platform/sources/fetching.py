"""A source as a local path with its digest, downloaded if need be."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from taxo_platform.domain.errors import InputError
from taxo_platform.formats import limits
from taxo_platform.sources.access import Access, confine, confined_files
from taxo_platform.sources.urls import is_url, redact


@dataclass(frozen=True)
class Validators:
    """What a server said of a file's version, for asking later whether it has changed."""

    etag: str = ""
    last_modified: str = ""


@dataclass(frozen=True)
class Fetched:
    path: Path
    name: str
    sha256: str
    validators: Validators


@contextmanager
def fetch(
    source: str, *, access: Access | None = None, validators: Validators | None = None
) -> Iterator[Fetched | None]:
    """Yield the source, or None if its server says that it has not changed. A download is deleted on exit."""
    if not is_url(source):
        yield _local(source, access)
        return
    from taxo_platform.sources.download import download

    known = validators or Validators()
    with tempfile.TemporaryDirectory(prefix="taxo-") as folder:
        path = Path(folder, "download")
        answer = download(source.strip(), path, access, known.etag, known.last_modified)
        if answer is None:
            yield None
        else:
            yield Fetched(path, answer.name, _digest(path), Validators(answer.etag, answer.last_modified))


def _local(source: str, access: Access | None) -> Fetched:
    if not source.strip():
        raise InputError("No source was given. Give a path or a URL.")
    path = confine(source, access)
    try:
        if path.is_dir():
            whole = hashlib.sha256()
            for name, file in confined_files(path, access).items():
                whole.update(f"{name!r} {_digest(file)}\n".encode())
            return Fetched(path, path.name, whole.hexdigest(), Validators())
        if not path.is_file():
            raise InputError(f"{redact(source)} does not exist, or is not a regular file. Check the path.")
        limits.check_size(path.stat().st_size, source)
        return Fetched(path, Path(source).name, _digest(path), Validators())
    except OSError as error:
        raise InputError(f"{redact(source)} cannot be read: {error.strerror}. Check its permissions.") from None


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
