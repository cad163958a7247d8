"""The `taxo` command."""

import gc
import logging
import sys
from collections.abc import Callable

import typer

from taxo_platform.cli import demo, generation, learning, operations, placement, review, servers, sources
from taxo_platform.cli.output import printable
from taxo_platform.domain.errors import TaxoError
from taxo_platform.progress import log

app = typer.Typer(
    help="Keeps taxonomies complete. Start with `taxo demo`.",
    no_args_is_help=True,
    add_completion=False,
    # Typer's own tracebacks can print local variables, passwords among them.
    pretty_exceptions_enable=False,
)
_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Run it": (demo.demo, servers.up, servers.down, servers.status, servers.sql),
    "Load and follow taxonomies": (
        sources.ingest,
        sources.embed,
        sources.refresh,
        sources.diff,
        sources.confirm,
        sources.discard,
    ),
    "Find parents": (
        placement.place,
        placement.train,
        placement.pretrain,
        placement.evaluate,
        placement.backtest,
        placement.audit,
        placement.models,
        placement.activate,
    ),
    "Generate terms": (generation.expand, generation.construct),
    "Types, relations and text": (
        learning.type_,
        learning.isa,
        learning.induce,
        learning.relate,
        learning.extract,
        learning.probe,
    ),
    "Review and export": review.COMMANDS,
    "Look after the store": operations.COMMANDS,
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(command.__name__.strip("_").replace("_", "-"), rich_help_panel=panel)(command)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage(), keep_lines=True), file=sys.stderr)


def main() -> None:
    log.addHandler(_Messages())
    log.setLevel(logging.INFO)
    log.propagate = False
    # Imports and readers make millions of objects that all stay, which the collector need not keep visiting.
    gc.set_threshold(200_000, 50, 100)
    try:
        app()
    except TaxoError as error:
        log.error("Error: %s", error)
        sys.exit(1)
    finally:
        gc.freeze()
