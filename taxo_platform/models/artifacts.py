"""Model files, in a folder or an object store."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from uuid import uuid4

import fsspec
from fsspec.implementations.local import LocalFileSystem

from taxo_platform.domain.errors import UnavailableError

MODEL_FOLDER = re.compile(r"[0-9a-f]{32}")
DRAFT = ".draft"


@dataclass(frozen=True)
class StoredFile:
    name: str
    size: int
    modified: datetime


class ModelStore:
    def __init__(self, address: str) -> None:
        try:
            self._files, root = fsspec.url_to_fs(address)
        except (ImportError, ValueError) as error:
            raise UnavailableError(f"TAXO_MODEL_STORE cannot be opened: {error}") from None
        self._root = root.rstrip("/")

    def add(self, files: Mapping[str, bytes]) -> str:
        """Write a new folder, and give its name. Nothing refers to it until the caller records that name."""
        folder = uuid4().hex
        try:
            for name, data in files.items():
                self.write(f"{folder}/{name}", data)
        except UnavailableError:
            with suppress(UnavailableError):
                self.remove(folder)
            raise
        return folder

    def write(self, name: str, data: bytes) -> None:
        path = f"{self._root}/{name}"
        # Two workers may write the same name at once.
        draft = f"{path}.{uuid4().hex[:8]}{DRAFT}"
        with self._reporting("written"):
            self._files.makedirs(path.rpartition("/")[0], exist_ok=True)
            try:
                with self._files.open(draft, "wb") as file:
                    file.write(data)
                    if isinstance(self._files, LocalFileSystem):
                        # The row that names this file will survive a power cut, so the file must too.
                        file.flush()
                        os.fsync(file.fileno())
                self._files.mv(draft, path)
            except OSError:
                with suppress(OSError):
                    self._files.rm_file(draft)
                raise

    def read(self, name: str) -> bytes:
        with self._reporting("read"):
            return self._files.cat_file(f"{self._root}/{name}")

    def has(self, name: str) -> bool:
        with self._reporting("read"):
            self._files.invalidate_cache()
            return self._files.exists(f"{self._root}/{name}")

    def files(self, folder: str = "") -> list[StoredFile]:
        """All files under a folder, or in the whole store."""
        found = []
        with self._reporting("read"):
            # An object store's client remembers listings, which other workers make untrue.
            self._files.invalidate_cache()
            for path, details in self._files.find(f"{self._root}/{folder}", detail=True).items():
                with suppress(FileNotFoundError):
                    name = path.removeprefix(f"{self._root}/")
                    found.append(StoredFile(name, details["size"], self._files.modified(path)))
        return found

    def remove(self, name: str) -> None:
        """A file or a folder, which another worker may have removed already."""
        if self.has(name):
            with self._reporting("written"), suppress(FileNotFoundError):
                self._files.rm(f"{self._root}/{name}", recursive=True)

    @contextmanager
    def _reporting(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UnavailableError(
                f"The model store cannot be {action}: {error}. Check its free space, and that every worker "
                "has the same TAXO_MODEL_STORE."
            ) from None
