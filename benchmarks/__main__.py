"""Run the public benchmarks, and print one table."""

import argparse
import logging
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks import accuracy, commands, dag, history, learning, pages, reading, scale, speed
from benchmarks.bench import Bench
from taxo_platform import Workspace
from taxo_platform.runtime.postgres import EmbeddedPostgres

# From the quickest to the slowest.
PARTS = {
    "fast": accuracy.fast,
    "extraction": learning.extraction,
    "induction": learning.induction,
    "statements": learning.statements,
    "typing": learning.typing,
    "typing-speed": learning.typing_speed,
    "published-row": learning.published_row,
    "few-shots": learning.few_shots,
    "asking": learning.asking,
    "backtests": history.backtests,
    "audits": history.audits,
    "duplicates": history.duplicates,
    "pages": pages.pages,
    "refresh": reading.refreshing,
    "reading": reading.ingesting,
    "speed": speed.placing,
    "dag": dag.dag_overhead,
    "commands": commands.commands,
    "dags": commands.dags,
    "peer": speed.against_peer,
    "construction": accuracy.construction,
    "sets": accuracy.sets,
    "best": accuracy.best,
    "paper": accuracy.paper,
    "wordnet": scale.wordnet,
    "scale": scale.generated,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of benchmark sets")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--budget", type=float, default=1, help="minutes of tuning on each taxonomy")
    parser.add_argument("--pretraining", type=float, default=4, help="minutes of tuning on the outside taxonomy")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the store and the result files")
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    if not (arguments.data / "placement").is_dir():
        parser.error(f"{arguments.data} has no folder `placement`")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("taxo_platform").setLevel(logging.INFO if arguments.verbose else logging.ERROR)

    with ExitStack() as cleanup:
        folder = (arguments.keep or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        # A store of its own, and the default models, whatever the user has set.
        for name in [name for name in os.environ if name.startswith("TAXO_")]:
            del os.environ[name]
        os.environ["TAXO_HOME"] = str(folder)
        cleanup.callback(EmbeddedPostgres(folder).stop)
        bench = Bench(
            cleanup.enter_context(Workspace()), arguments.data, folder, arguments.budget, arguments.pretraining
        )
        bench.print_heading()
        for part in arguments.parts:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
