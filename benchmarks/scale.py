"""Each step on large taxonomies, as whole processes."""

import os
import random
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from unittest import mock

from benchmarks.bench import Bench
from benchmarks.speed import measured
from taxo_platform import Workspace
from taxo_platform.domain.table import Table
from taxo_platform.formats import read_taxonomy

WORDNET = Path("/usr/share/wordnet")
SIZES = (100_000, 1_000_000)
_TERMS = 1000
_HEADER = ("id", "label", "parents")
_QUERIES = {
    "nearest": "SELECT * FROM taxo.nearest(%s, %s, 10)",
    "ancestors": "SELECT * FROM taxo.ancestors(%s, %s)",
    "paths": "SELECT * FROM taxo.paths(%s, %s)",
    "label": "SELECT id FROM taxo.concepts WHERE taxonomy = %s AND label = %s",
}
Row = tuple[str, str, Sequence[str]]


def generated(bench: Bench) -> None:
    nouns = sorted({c.label for c in read_taxonomy(WORDNET).concepts if c.label.isalpha() and 3 < len(c.label) < 7})
    seconds = []
    for size in SIZES:
        rows = list(_grown(size + _TERMS, nouns))
        seconds.append(_steps(bench, f"generated {size}", rows[:size], rows[size:]))
    ratios = {step: seconds[1][step] / seconds[0][step] for step in seconds[0]}
    bench.print_row("times as long at ten times", "generated", ratios)


def wordnet(bench: Bench) -> None:
    """The nouns, by labels alone. Leaves are taken out and placed again, by exact search and by the index."""
    concepts = [concept for concept in read_taxonomy(WORDNET).concepts if concept.id.endswith("-n")]
    rows: list[Row] = [(c.id, c.label, c.parents) for c in concepts]
    inner = {parent for concept in concepts for parent in concept.parents}
    asked = random.Random(0).sample([row for row in rows if row[2] and row[0] not in inner], _TERMS)
    gone = {row[0] for row in asked}
    _steps(bench, "wordnet", [row for row in rows if row[0] not in gone], asked)
    terms = bench.write("wordnet-terms", Table(_HEADER, asked))
    for search, most in (("exact", len(rows)), ("approximate", 1)):
        with mock.patch.dict(os.environ, TAXO_EXACT_UP_TO=str(most)), Workspace() as workspace:
            # This drops the vector index, or builds it.
            workspace.embed("wordnet")
            metrics = workspace.evaluate("wordnet", terms).metrics
            ids = [row[0] for row in rows[::400] if row[0] not in gone]
            near = [{found for found, *_ in workspace.sql(_QUERIES["nearest"], ["wordnet", i]).rows} for i in ids]
        if search == "exact":
            true = near
        recall = sum(len(a & b) for a, b in zip(near, true, strict=True)) / sum(map(len, true))
        figures = {"hit@1": metrics["hit@1"], "hit@5": metrics["hit@5"], "recall of nearest": recall}
        bench.print_row(f"{search} search", "wordnet", {key: 100 * value for key, value in figures.items()})


def _grown(count: int, nouns: Sequence[str]) -> Iterator[Row]:
    """Each concept is its parent's first word with a word before it, so that labels say where they belong."""
    chance, firsts = random.Random(count), list[str]()
    for number in range(count):
        parent = chance.randrange(number // 12, number // 6 + 1) if number else None
        firsts.append(chance.choice(nouns))
        label = firsts[-1] if parent is None else f"{firsts[-1]} {firsts[parent]}"
        yield f"G:{number:07}", label, () if parent is None else (f"G:{parent:07}",)


def _steps(bench: Bench, name: str, rows: Sequence[Row], terms: Sequence[Row]) -> dict[str, float]:
    source, asked = bench.write(name, Table(_HEADER, rows)), bench.write(f"{name}-terms", Table(_HEADER, terms))
    commands: dict[str, list[str | Path]] = {
        "ingest": ["ingest", source, "--name", name, "--no-embed"],
        "embed": ["embed", name],
        "train": ["train", name],
        "place": ["place", name, asked],
        "refresh": ["refresh", name],
        "export": ["export", name, "--output", bench.scratch / "exported.tsv"],
    }
    seconds = {}
    for step, arguments in commands.items():
        if step == "refresh":
            renamed = [row if n % 100 else (row[0], f"new {row[1]}", row[2]) for n, row in enumerate(rows)]
            bench.write(name, Table(_HEADER, renamed))
        figures = measured([sys.executable, "-m", "taxo_platform.cli", *arguments])
        seconds[step] = figures["seconds"]
        bench.print_row(f"taxo {step}", name, figures)
    query = "SELECT value FROM taxo.metrics WHERE taxonomy = %s AND name = 'index_seconds' AND release = 1"
    for (value,) in bench.workspace.sql(query, [name]).rows:
        seconds |= {"embed": seconds["embed"] - value, "index": value}
        bench.print_row("of embed, the vector index", name, {"seconds": value})
    sample = random.Random(0).sample(rows, 21)
    times = {
        f"{title} ms": median(_milliseconds(bench, query, name, row[title == "label"]) for row in sample)
        for title, query in _QUERIES.items()
    }
    bench.print_row("SQL", name, times)
    return seconds


def _milliseconds(bench: Bench, query: str, *parameters: object) -> float:
    started = time.perf_counter()
    bench.workspace.sql(query, parameters)
    return 1000 * (time.perf_counter() - started)
