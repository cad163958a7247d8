"""Whole-process time and memory of `taxo place`, against a plain script on the same terms."""

import random
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.bench import Bench
from taxo_platform.domain.table import Table
from taxo_platform.formats import read_rows

TERMS = 10_000
_SET = "completion-mesh"
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def placing(bench: Bench) -> None:
    taxonomy = bench.data / "placement" / _SET / "taxonomy.tsv"
    bench.workspace.ingest(taxonomy, "speed")
    bench.workspace.train("speed")
    terms, vectors = bench.write("speed-terms", _new_terms(taxonomy)), bench.scratch / "concepts.npy"
    plain: list[str | Path] = [sys.executable, Path(__file__).with_name("plain_cosine.py"), taxonomy, vectors]
    # Like the product, the plain script has its concepts encoded beforehand.
    subprocess.run(plain, check=True, stderr=subprocess.DEVNULL)
    theirs = measured([*plain, terms])
    ours = measured([sys.executable, "-m", "taxo_platform.cli", "place", "speed", terms])
    bench.print_row(f"plain cosine, {TERMS:,} terms", _SET, theirs)
    bench.print_row(f"taxo place, {TERMS:,} terms", _SET, ours | {"times as fast": theirs["seconds"] / ours["seconds"]})


def _new_terms(taxonomy: Path) -> Table:
    """Real definitions under made-up labels, so that no text has a stored vector."""
    concepts, chance = read_rows(taxonomy, ["label", "definition"]), random.Random()
    vocabulary = sorted({word for concept in concepts for word in concept["label"].split() if word.isalpha()})
    drawn = chance.choices(concepts, k=TERMS)
    return Table(
        ("label", "definition"), [(f"{chance.choice(vocabulary)} {c['label']}", c["definition"]) for c in drawn]
    )


def measured(command: list[str | Path]) -> dict[str, float]:
    # A process of its own does the measuring: a child's peak memory counts that of the parent it forked from.
    started = time.perf_counter()
    peak = int(subprocess.check_output([sys.executable, "-c", _MEASURE, *command]))
    return {"seconds": time.perf_counter() - started, "GiB": peak / (2**30 if sys.platform == "darwin" else 2**20)}
