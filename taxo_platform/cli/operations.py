"""Commands for looking after a store."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, confirm

from taxo_platform.cli.common import Name, workspace
from taxo_platform.cli.output import printable, show
from taxo_platform.domain.errors import InputError
from taxo_platform.progress import log
from taxo_platform.settings import bundled


def backup(file: Annotated[Path, Argument(help="A new zip file.")]) -> None:
    """Write the store and its models to one file. Other work can go on meanwhile."""
    with workspace() as opened:
        log.info("Wrote %s: %s", file, _counts(opened.backup(file)))


def restore(file: Annotated[Path, Argument(help="A file from `taxo backup`.")]) -> None:
    """Load a backup into an empty store."""
    with workspace() as opened:
        log.info("Restored %s", _counts(opened.restore(file)))
        large = "SELECT taxonomy FROM taxo.taxonomies WHERE concepts > %s"
        for (name,) in opened.sql(large, [opened.settings.exact_up_to]).rows:
            log.info("A backup holds no vector index. `taxo embed %s` builds it again.", name)


def delete(name: Name, yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False) -> None:
    """Remove a taxonomy for good, with its releases, decisions and models."""
    with workspace() as opened:
        everything = f"{name!r} ({_counts(opened.holdings(name))})"
        if not yes:
            if not sys.stdin.isatty():
                raise InputError(f"Deleting {everything} cannot be undone, and nobody is there to ask. Add --yes.")
            confirm(printable(f"Delete {everything}? Only a backup can bring it back."), abort=True, err=True)
        opened.delete(name)
    log.info("Deleted %s. `taxo prune` frees its embeddings.", everything)


def prune(
    keep: Annotated[int, Option(help="How many inactive models of each taxonomy, effort and method stay.")] = 2,
    days: Annotated[float, Option(help="Models and files that were made or used since then stay.")] = 7,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would go.")] = False,
) -> None:
    """Remove old models, what killed runs have left, and unused embeddings."""
    with workspace() as opened:
        show(opened.prune(keep=keep, days=days, dry_run=dry_run))
    if dry_run:
        log.info("Nothing was removed.")


def upload(
    file: Annotated[Path, Argument(help="A file or a folder.")],
    name: Annotated[str | None, Option(help="By default its own. An upload of that name is replaced.")] = None,
) -> None:
    """Keep a file in the store for all workers, and print the name to put in a form."""
    with workspace() as opened:
        print(opened.upload(file, name))


def uploads(remove: Annotated[str | None, Option(metavar="NAME", help="Remove this one first.")] = None) -> None:
    """List the uploads."""
    with workspace() as opened:
        if remove:
            opened.remove_upload(remove)
        show(opened.uploads())


def dags() -> None:
    """Print the folder of the DAG files, for an Airflow of your own."""
    print(bundled("dags"))


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{what}: {count:,}" for what, count in counts.items())


COMMANDS = (backup, restore, delete, prune, upload, uploads, dags)
