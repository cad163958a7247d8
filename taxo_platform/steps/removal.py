"""Deleting a taxonomy, and pruning what nothing needs any more."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from taxo_platform.domain.errors import InputError
from taxo_platform.domain.table import Table
from taxo_platform.steps import upkeep
from taxo_platform.steps.context import Context
from taxo_platform.steps.options import require_range
from taxo_platform.store import dumping, removal, runs, taxonomies, uploads
from taxo_platform.store.locks import Lock, lock

if TYPE_CHECKING:
    from taxo_platform.models.artifacts import StoredFile

# A younger file may belong to work that has no run yet, or carry the time of a clock that is behind.
_GRACE = timedelta(hours=1)


def holdings(context: Context, name: str) -> dict[str, int]:
    with context.database.transaction() as connection:
        taxonomies.require(connection, name)
        return removal.holdings(connection, name)


def delete(context: Context, name: str) -> None:
    upkeep.close_abandoned_runs(context)
    with _removing(context) as connection:
        if running := runs.hold_off(connection, name):
            raise InputError(f"{name!r} is in use by a run of {' and '.join(running)}. Wait for that, or stop it.")
        taxonomies.require(connection, name)
        folders = removal.delete_taxonomy(connection, name)
    # After the commit: a kill here leaves folders for `prune`, and never a model without its files.
    for folder in folders:
        context.model_store.remove(folder)


def prune(context: Context, keep: int, days: float, *, dry_run: bool) -> Table:
    require_range("keep", keep, 0, 10**6)
    require_range("days", days, 0, 36_500)
    upkeep.close_abandoned_runs(context)
    age, store, old_models = timedelta(days=days), context.model_store, list[str]()
    leftovers = _leftovers(context, age)
    for name in upkeep.names(context, due=False):
        with _removing(context, dry_run=dry_run) as connection:
            # A run says which model it uses only as it ends.
            if not runs.hold_off(connection, name):
                old_models += removal.delete_old_models(connection, name, keep, age)
    rows = [("old models", len(old_models), sum(file.size for name in old_models for file in store.files(name)))]
    rows += [(kind, len(sizes), sum(sizes.values())) for kind, sizes in leftovers.items()]
    if not dry_run:
        for name in (*old_models, *(name for sizes in leftovers.values() for name in sizes)):
            store.remove(name)
    with _removing(context, dry_run=dry_run) as connection:
        carried = uploads.remove_carried(connection, max(age, _GRACE))
    with _removing(context, dry_run=dry_run) as connection:
        vectors = removal.delete_unused_embeddings(connection, dry_run=dry_run)
    rows += [("files of DAG runs", len(carried), sum(carried)), ("embeddings", *vectors)]
    return Table(("what", "count", "bytes"), rows)


@contextmanager
def _removing(context: Context, *, dry_run: bool = False) -> Iterator[Connection]:
    """A transaction that waits for any backup or restore."""
    with context.database.connection() as connection:
        lock(connection, Lock.MIGRATION)
        yield connection
        if not dry_run:
            connection.commit()


def _leftovers(context: Context, age: timedelta) -> dict[str, dict[str, int]]:
    """By kind, the sizes of what killed runs have left. Exports, servers' answers and strangers' files stay."""
    from taxo_platform.models.artifacts import DRAFT, MODEL_FOLDER

    with _removing(context) as connection:
        # In this order, a run that ends between the two has either its start or its model counted.
        before, registered = runs.busy_since(connection) - max(age, _GRACE), dumping.model_folders(connection)
    found: dict[str, dict[str, int]] = {kind: {} for kind in ("orphaned models", "drafts", "checkpoints", "shards")}
    orphans: dict[str, list[StoredFile]] = defaultdict(list)
    for file in context.model_store.files():
        folder, inside, _ = file.name.partition("/")
        if inside and MODEL_FOLDER.fullmatch(folder) and folder not in registered:
            orphans[folder].append(file)
        elif file.modified.timestamp() >= before.timestamp():
            continue
        elif file.name.endswith(DRAFT):
            found["drafts"][file.name] = file.size
        elif inside and folder in ("checkpoints", "shards"):
            found[folder][file.name] = file.size
    for folder, files in orphans.items():
        if all(file.modified.timestamp() < before.timestamp() for file in files):
            found["orphaned models"][folder] = sum(file.size for file in files)
    return found
