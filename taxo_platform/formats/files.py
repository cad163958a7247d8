"""The files inside a source, whether it is plain, gzip, zip, tar or a folder. Nothing is unpacked to disk."""

import codecs
import gzip
import io
import json
import lzma
import re
import tarfile
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from taxo_platform.domain.errors import InputError
from taxo_platform.formats import limits
from taxo_platform.formats.draft import place

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

_HEAD_BYTES = 64 * 1024
_DAMAGE = (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)
_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_UNREAD_KINDS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as XLSX or CSV",
    b"%PDF-": "a PDF. Give the taxonomy as a table or an ontology file",
    b"BZh9": "packed with bzip2. Unpack it, or use gzip or zip",
    b"\xfd7zXZ": "packed with xz. Unpack it, or use gzip or zip",
    b"{\\rtf": "rich text. Save it as plain text",
}
_HTML = re.compile(r"(?>\s+|<\?.*?\?>|<!--.*?-->)*+<(?:!doctype html|html|head|body)\b", re.IGNORECASE | re.DOTALL)
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_PAPERWORK = ("readme", "license", "licence", "copying", "changelog", "notice", "citation", "catalog-v0")


@dataclass
class File:
    """One file's content, which can be opened any number of times."""

    name: str
    opener: Opener
    # The size on disk of the file or its archive, against which unpacking is limited.
    packed_size: int
    # Known once the text has been read.
    encoding: str = field(default="utf-8", init=False)

    @property
    def ending(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def base_name(self) -> str:
        return PurePosixPath(self.name).name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _explained(self.name), self.opener() as stream:
            yield io.BufferedReader(_Metered(stream, self), 1 << 18)

    @cached_property
    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @cached_property
    def head(self) -> str:
        """The first text, enough to tell the format by."""
        end = self.start.rfind(b"\n") if len(self.start) == _HEAD_BYTES else -1
        # Stopping at a line end, and at an even length, cuts no character in two.
        return _decode(self.start[: end + end % 2] if end > 4096 else self.start)[0]

    def content(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def text(self) -> str:
        """The whole text, with every line ending as a line feed."""
        text, self.encoding = _decode(self.content())
        return text

    def text_lines(self) -> Iterator[str]:
        """The lines of `text`, each with its line feed, without holding them all."""
        encoding = self._streamed_encoding
        if encoding is None:
            yield from io.StringIO(self.text())
            return
        self.encoding = encoding
        with self.open() as stream:
            yield from io.TextIOWrapper(stream, encoding)

    @cached_property
    def _streamed_encoding(self) -> str | None:
        """The usual encoding that fits the whole file. A short file, or an odd one, is left to `text`."""
        if len(self.start) < _HEAD_BYTES or b"```" in self.start[:100]:
            return None
        utf16 = self.start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        for encoding in ["utf-16"] if utf16 else ["utf-8-sig", "windows-1252"]:
            with self.open() as stream, suppress(UnicodeDecodeError):
                deque(codecs.iterdecode(iter(partial(stream.read, _HEAD_BYTES), b""), encoding), maxlen=0)
                return encoding
        return None

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines of a UTF-8 dump that may be too large to hold."""
        with self.open() as stream:
            for number, line in enumerate(io.TextIOWrapper(stream, "utf-8-sig"), 1):
                if not line.isspace():
                    yield number, line.rstrip("\n")

    def check_readable(self) -> None:
        """Refuse what is neither text nor a workbook."""
        for magic, kind in _UNREAD_KINDS.items():
            if self.start.startswith(magic):
                raise InputError(f"{self.name} is {kind}.")
        if self.is_workbook:
            return
        if not self.head.strip() and len(self.start) < _HEAD_BYTES:
            raise InputError(f"{self.name} is empty. Check the export or download that made it.")
        if sum(character < "\t" for character in self.head[:4096]) > 2 + len(self.head[:4096]) // 100:
            raise InputError(f"{self.name} is not a text file. Save it as UTF-8 text or as XLSX.")
        if _HTML.match(self.head):
            raise InputError(
                f"{self.name} is an HTML page, perhaps an error or sign-in page. "
                "Use the address of the raw file, or download it again."
            )

    @property
    def is_workbook(self) -> bool:
        return self.start.startswith(_ZIP)


@dataclass(frozen=True)
class Source:
    name: str
    files: list[File]

    def named(self, *base_names: str) -> list[File]:
        wanted = {name.lower() for name in base_names}
        return [file for file in self.files if file.base_name.lower() in wanted]

    @cached_property
    def file(self) -> File:
        """The one data file, beside any read-me or licence."""
        data = [file for file in self.files if not file.base_name.lower().startswith(_PAPERWORK)]
        data = data or self.files
        if not data:
            raise InputError(f"{self.name} holds no files. Check the export or download that made it.")
        if len(data) > 1:
            names = ", ".join(file.base_name for file in data[:8])
            raise InputError(f"{self.name} holds {len(data)} files ({names}). Give just the one to read.")
        data[0].check_readable()
        return data[0]


def open_source(path: Path, name: str | None = None) -> Source:
    name = name or path.name or str(path)
    with _explained(name):
        if path.is_dir():
            inside = [_on_disk(file, f"{name}/{file.relative_to(path)}") for file in limits.files_in(path)]
            return Source(name, [_gunzipped(file) if file.ending == ".gz" else file for file in inside])
        if not path.is_file():
            raise InputError(f"{path} does not exist, or is not a regular file. Check the path.")
        file = _on_disk(path, name)
        limits.check_size(file.packed_size, name)
        if file.start.startswith(_GZIP):
            file = _gunzipped(file)
        elif file.start.startswith(_ZIP):
            return Source(name, _zip_files(path, file))
        return Source(name, _tar_files(file) if file.start[257:262] == b"ustar" else [file])


def text_file(text: str, name: str) -> File:
    content = text.encode(errors="replace")
    return File(name, partial(io.BytesIO, content), len(content))


def parse_json(text: str, name: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where, cause = place(name, first_line + error.lineno - 1), error.msg
    except (RecursionError, ValueError):
        where, cause = name, "it is nested too deeply or holds too long a number"
    raise InputError(f"{where} is not valid JSON ({cause}). The file may be cut short; otherwise mend that place.")


def _decode(content: bytes) -> tuple[str, str]:
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(content or b"\n", user_encodings=["utf-8", "windows-1252"])
    text = (decoded.unicode_markup or "").replace("\r\n", "\n").replace("\r", "\n")
    if text[:100].lstrip().startswith("```"):
        # Text copied from a chat or a read-me comes in a code fence.
        text = _FENCE.sub("", text)
    return text, decoded.original_encoding or "utf-8"


def _on_disk(path: Path, name: str) -> File:
    return File(name, lambda: path.open("rb"), path.stat().st_size)


def _gunzipped(packed: File) -> File:
    @contextmanager
    def opener() -> Iterator[Any]:
        with packed.opener() as stream, gzip.GzipFile(fileobj=stream) as unpacked:
            yield unpacked

    return File(packed.name.removesuffix(".gz").removesuffix(".GZ"), opener, packed.packed_size)


def _zip_files(path: Path, packed: File) -> list[File]:
    @contextmanager
    def opener(member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
        if member.flag_bits & 1:
            raise InputError(f"{packed.name} is protected by a password. Unpack it first.")
        try:
            with zipfile.ZipFile(path) as archive:
                stream = archive.open(member)
        except NotImplementedError as error:
            raise InputError(f"{packed.name} cannot be unpacked: {error}. Unpack it first.") from None
        with stream:
            yield stream

    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    limits.check_unpacked_size(sum(member.file_size for member in members), packed.packed_size, packed.name)
    if {"[Content_Types].xml", "mimetype"} & {member.filename for member in members}:
        return [packed]
    files = [
        File(f"{packed.name}/{member.filename}", partial(opener, member), packed.packed_size)
        for member in members
        if not member.is_dir() and not _hidden(member.filename)
    ]
    return [_gunzipped(file) if file.ending == ".gz" else file for file in files]


def _tar_files(packed: File) -> list[File]:
    @contextmanager
    def opener(member: tarfile.TarInfo) -> Iterator[Any]:
        with packed.opener() as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
            yield archive.extractfile(member)

    with packed.open() as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
        return [
            File(f"{packed.name}/{member.name}", partial(opener, member), packed.packed_size)
            for member in archive
            if member.isfile() and not _hidden(member.name)
        ]


def _hidden(member_name: str) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(member_name).parts)


class _Metered(io.RawIOBase):
    """Counts what is unpacked, since the sizes that an archive declares can be false."""

    def __init__(self, stream: IO[bytes], file: File) -> None:
        self._stream, self._file, self._count = stream, file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._stream.read(len(buffer))
        self._count += len(chunk)
        limits.check_unpacked_size(self._count, self._file.packed_size, self._file.name)
        buffer[: len(chunk)] = chunk
        return len(chunk)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{name} is cut short or damaged ({error}). Download or pack it again.") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 ({error.reason}). Use the publisher's own file.") from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}. Check the path.") from None
