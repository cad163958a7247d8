"""Looking after a store: uploads, backups, deletion and pruning."""

from collections.abc import Iterable

from taxo_platform.domain.table import Table
from taxo_platform.sources import confine
from taxo_platform.steps import removal, upkeep, uploads
from taxo_platform.steps.inputs import File
from taxo_platform.workspace.base import Base


class Operations(Base):
    def upload(self, file: File, name: str | None = None) -> str:
        """Keep a file or folder in the store, where every worker finds it. Gives the name to put in a form."""
        return uploads.upload(self._context, str(file), name)

    def uploads(self) -> Table:
        return uploads.listed(self._context)

    def remove_upload(self, name: str) -> None:
        uploads.remove(self._context, name)

    def carry(self, files: Iterable[str]) -> None:
        """Make files that a form names, and that this worker has, reach the other tasks of its DAG run."""
        uploads.carry(self._context, files)

    def tidy(self) -> int:
        """Drop the files of old DAG runs, and close the runs whose process has died. Gives the number of those."""
        uploads.expire(self._context)
        return upkeep.close_abandoned_runs(self._context)

    def backup(self, file: File) -> dict[str, int]:
        """Write the store as it is at one moment, with its models, to a new zip file. Gives what that holds."""
        from taxo_platform.steps.backup import backup

        return backup(self._context, confine(str(file), self._context.access)).summary()

    def restore(self, file: File) -> dict[str, int]:
        """Load a backup, whole or not at all, into an empty store."""
        from taxo_platform.steps.backup import restore

        return restore(self._context, confine(str(file), self._context.access)).summary()

    def holdings(self, name: str) -> dict[str, int]:
        """How many releases, decisions and so on would go with a taxonomy."""
        return removal.holdings(self._context, name)

    def delete(self, name: str) -> None:
        """Remove a taxonomy for good, with its decisions, runs and models. Unlike the command, this does not ask."""
        removal.delete(self._context, name)

    def prune(self, *, keep: int = 2, days: float = 7, dry_run: bool = False) -> Table:
        """Remove unused embeddings and, after `days`, leftovers and all but `keep` inactive models of a kind."""
        return removal.prune(self._context, keep, days, dry_run=dry_run)
