"""The tasks of LLMs4OL on the public sets, with examples and with none."""

import json
import random
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench
from benchmarks.speed import measured
from taxo_platform.domain.table import Table
from taxo_platform.formats import read_rows

_TYPED = 100_000
_ASKED = 200
_PLAIN_ENCODING = """
import sys
from sentence_transformers import SentenceTransformer
SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(open(sys.argv[1]).read().splitlines()[1:])
"""
# Table 10 of the paper: Flan-T5-Large on UMLS.
_PUBLISHED_ROW = (47.55, 51.22, 55.32, 40.94, 49.45, 50.87, 44.23, 42.90)


def typing(bench: Bench) -> None:
    for folder in bench.folders("typing"):
        run = partial(bench.workspace.type, _ingested(bench, folder), folder / "queries.tsv")
        _timed(bench, "type", folder, partial(run, examples=folder / "train.tsv"))
        _timed(bench, "type, no examples", folder, run)


def statements(bench: Bench) -> None:
    for folder in bench.folders("isa"):
        _timed(
            bench, "isa", folder, partial(bench.workspace.isa, folder / "queries.tsv", examples=folder / "train.tsv")
        )
    for folder in bench.folders("relations"):
        _timed(
            bench,
            "relate",
            folder,
            partial(_relate(bench, folder), folder / "queries.tsv", examples=folder / "train.tsv"),
        )


def asking(bench: Bench) -> None:
    """What needs the language model, with no examples. It is slow, so each set gives its first statements only."""
    runs: list[tuple[str, Path, Callable[..., Any]]] = [
        ("relate", f, _relate(bench, f)) for f in bench.folders("relations")
    ]
    runs += [("isa", folder, bench.workspace.isa) for folder in bench.folders("isa")]
    for title, folder, run in runs:
        rows, started = read_rows(folder / "queries.tsv", ["id"])[:_ASKED], time.perf_counter()
        score = 100 * run(rows, gold=folder / "gold.tsv").metrics["macro_f1"]
        figures = {"macro_f1": score, "seconds": time.perf_counter() - started}
        bench.print_row(f"{title}, no examples", folder.name, figures, f"(first {len(rows)})")


def induction(bench: Bench) -> None:
    for folder in bench.folders("induction"):
        _timed(bench, "induce", folder, partial(bench.workspace.induce, folder / "queries.tsv", f"flat {folder.name}"))


def extraction(bench: Bench) -> None:
    for folder in bench.folders("extraction"):
        _timed(bench, "extract", folder, partial(bench.workspace.extract, folder / "documents.jsonl"))


def typing_speed(bench: Bench) -> None:
    """Whole processes, on real labels under a further word, so that none is an example."""
    folder, chance = bench.data / "typing" / "mesh-categories", random.Random()
    name, labels = _ingested(bench, folder), [row["label"] for row in read_rows(folder / "queries.tsv", ["label"])]
    bench.workspace.type(name, labels[:1], examples=folder / "train.tsv")
    for count in (_TYPED // 5, _TYPED):
        rows = [(f"{chance.choice(labels).split()[0]} {label}",) for label in chance.choices(labels, k=count)]
        terms = bench.write("typing-terms", Table(("label",), rows))
        ours = measured(
            [sys.executable, "-m", "taxo_platform.cli", "type", name, terms, "--examples", folder / "train.tsv"]
        )
        bench.print_row(f"taxo type, {count:,} terms", folder.name, ours)
    theirs = measured([sys.executable, "-c", _PLAIN_ENCODING, terms])
    bench.print_row(
        f"plain encoding, {count:,} terms", folder.name, theirs | {"times ours": theirs["seconds"] / ours["seconds"]}
    )


def published_row(bench: Bench) -> None:
    rows = json.loads((bench.data / "isa" / "paper-umls" / "as-published.json").read_text(encoding="utf-8"))
    # Some of the paper's own pairs have an empty term, which the product would refuse.
    cases = [
        {"parent": r["text_a"].strip() or ".", "child": r["text_b"].strip() or ".", "holds": r["label"]} for r in rows
    ]
    scores = [
        100 * row[-1] for row in bench.workspace.probe("isa", cases, models=["google/flan-t5-large"]).table().rows
    ]
    bench.print_row("probe, flan-t5-large", "paper-umls", {f"t{n}": score for n, score in enumerate(scores, 1)})
    bench.print_row("the paper", "paper-umls", {f"t{n}": score for n, score in enumerate(_PUBLISHED_ROW, 1)})


def few_shots(bench: Bench) -> None:
    for task, path in (("type", "typing/wordnet"), ("isa", "isa/paper-umls"), ("relate", "relations/paper-umls")):
        folder = bench.data / path
        typed = {"taxonomy": _ingested(bench, folder), "templates": ["type-wordnet"]} if task == "type" else {}
        options: dict[str, Any] = {
            "models": ["google/flan-t5-base"],
            "gold": folder / "gold.tsv",
            "examples": folder / "train.tsv",
            **typed,
        }
        table = bench.workspace.probe(
            task, folder / "queries.tsv", limit=_ASKED, budget=bench.budget, **options
        ).table()
        for model in table.columns[2:]:
            scores = [100 * score for (score,) in table.only(model).rows]
            figures = {"mean": sum(scores) / len(scores), "best template": max(scores)}
            bench.print_row(f"probe {task}", folder.name, figures, model)


def _relate(bench: Bench, folder: Path) -> Callable[..., Any]:
    return partial(bench.workspace.relate, _ingested(bench, folder), relations=folder / "relations.tsv")


def _ingested(bench: Bench, folder: Path) -> str:
    name = f"{folder.parent.name} {folder.name}"
    bench.workspace.ingest(folder / "taxonomy.tsv", name)
    return name


def _timed(bench: Bench, title: str, folder: Path, run: Callable[..., Any]) -> None:
    started = time.perf_counter()
    result = run(gold=folder / "gold.tsv")
    bench.report(title, folder, result.table(), result.metrics, seconds=time.perf_counter() - started)
