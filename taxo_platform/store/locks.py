"""Advisory locks. Postgres frees them when their holder dies."""

from enum import IntEnum

from sqlalchemy import Connection

from taxo_platform.store.database import run


class Lock(IntEnum):
    """The first half of a lock's key, far from the small numbers that other programs use."""

    MIGRATION = 0x7A_0000
    RUN = 0x7A_0001
    RELEASES = 0x7A_0002
    PROPOSALS = 0x7A_0003
    INBOX = 0x7A_0004
    EMBEDDINGS = 0x7A_0010
    TRAINING = 0x7A_0011


def lock(connection: Connection, kind: Lock, name: str = "", *, shared: bool = False) -> None:
    """Wait for the lock, and keep it until the transaction ends."""
    function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
    run(connection, f"SELECT {function}(CAST(:kind AS integer), hashtext(:name))", kind=kind.value, name=name)
