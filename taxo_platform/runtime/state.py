"""What the embedded servers share: a private folder, a lock, remembered facts, ports and processes."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock

from taxo_platform.domain.errors import UnavailableError

LOOPBACK = "127.0.0.1"


class StateFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Only one process at a time may start or stop a server."""
        try:
            for folder in (self.path.parent, self.path):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = FileLock(self.path / "lock").acquire()
        except OSError as error:
            raise UnavailableError(
                f"Cannot write to {self.path}: {error.strerror}. Set TAXO_HOME to a folder of your own."
            ) from None
        with lock:
            yield

    def recall(self) -> dict[str, Any]:
        file = self.path / "state.json"
        return json.loads(file.read_text()) if file.exists() else {}

    def remember(self, **facts: Any) -> None:
        write_private(self.path / "state.json", json.dumps(self.recall() | facts))


def write_private(path: Path, text: str) -> None:
    draft = path.with_suffix(".draft")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def free_port(preferred: int = 0) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, preferred))
        except OSError:
            probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def process_in(folder: Path, pid: int) -> psutil.Process | None:
    """The process, if it works in this folder: after a restart its id may belong to a stranger."""
    try:
        process = psutil.Process(pid)
        return process if folder.samefile(process.cwd()) else None
    except (psutil.Error, OSError):
        return None


def last_lines(log: Path, count: int = 5) -> str:
    return " ".join(log.read_text(errors="replace").strip().splitlines()[-count:])
