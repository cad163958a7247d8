"""The arguments and options that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from taxo_platform.workspace import Workspace


def workspace() -> "Workspace":
    """Imported late, so that `taxo --help` is quick."""
    from taxo_platform.workspace import Workspace

    return Workspace()


def _writable(path: Path | None) -> Path | None:
    """A bad name is found out before the work, not after it."""
    if path:
        from taxo_platform.formats import check_output

        check_output(path)
    return path


Name = Annotated[str, Argument(metavar="NAME", help="The taxonomy.", show_default=False)]
TermsFile = Annotated[
    Path, Argument(help="One label a line, or a table with label and perhaps id, definition, context.")
]
Output = Annotated[
    Path | None, Option("--output", "-o", callback=_writable, help="Write a .tsv, .csv, .jsonl or .xlsx file.")
]
Effort = Annotated[str, Option(metavar="fast|best", help="`best` adds a language model, tuned on the taxonomy.")]
Method = Annotated[str, Option(metavar="default|paper", help="`paper` is the TaxoInstruct recipe as published.")]
Model = Annotated[
    str | None, Option(metavar="NAME_OR_FOLDER", help="The language model or, at effort fast, the encoder.")
]
Encoder = Annotated[str | None, Option(metavar="NAME_OR_FOLDER", help="A sentence-transformers model.")]
Adapter = Annotated[
    str | None, Option(help="An adapter from `taxo pretrain`, or `none`. By default the newest that fits.")
]
Budget = Annotated[
    float | None,
    Option(metavar="MINUTES", help="Time for any tuning: by default 10 on a CPU, 30 on a GPU; 0 for none."),
]
Shuffles = Annotated[int | None, Option(help="In how many orders candidates or seeds are shown to the model.")]
Retrieved = Annotated[int, Option("--k", help="Candidates that the paper's method retrieves.")]
Seed = Annotated[int, Option(help="The same random seed gives the same result.")]
Gold = Annotated[Path | None, Option(help="A table of right answers, to publish this run's accuracy.")]
