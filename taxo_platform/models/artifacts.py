"""Model files, in a folder or an object store."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from uuid import uuid4

import fsspec

from taxo_platform.domain.errors import UnavailableError


class ModelStore:
    def __init__(self, address: str) -> None:
        try:
            self._files, self._root = fsspec.url_to_fs(address)
        except (ImportError, ValueError) as error:
            raise UnavailableError(f"TAXO_MODEL_STORE cannot be opened: {error}") from None

    def add(self, files: Mapping[str, bytes]) -> str:
        """Write a new folder, and give its name. Nothing refers to it until the caller records that name."""
        folder = uuid4().hex
        for name, data in files.items():
            self.write(f"{folder}/{name}", data)
        return folder

    def write(self, name: str, data: bytes) -> None:
        path = f"{self._root}/{name}"
        with self._reporting("written"):
            self._files.makedirs(path.rpartition("/")[0], exist_ok=True)
            self._files.pipe_file(f"{path}.draft", data)
            self._files.mv(f"{path}.draft", path)

    def read(self, name: str) -> bytes:
        with self._reporting("read"):
            return self._files.cat_file(f"{self._root}/{name}")

    def has(self, name: str) -> bool:
        with self._reporting("read"):
            return self._files.exists(f"{self._root}/{name}")

    def remove(self, name: str) -> None:
        if self.has(name):
            with self._reporting("written"):
                self._files.rm_file(f"{self._root}/{name}")

    @contextmanager
    def _reporting(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UnavailableError(
                f"The model store cannot be {action}: {error}. Check its free space, and that every worker "
                "has the same TAXO_MODEL_STORE."
            ) from None
