"""The time of each command as a whole process, and of each DAG from its trigger, in a curator's order of work."""

import shutil
import sys
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench
from benchmarks.history import releases
from benchmarks.speed import measured
from taxo_platform.domain.errors import TaxoError
from taxo_platform.domain.table import Table
from taxo_platform.formats import read_rows
from taxo_platform.runtime.airflow import LocalAirflow

Words = list[str | Path]

_SETS = ("so", "shopify")
_SEEDS = ("Haskell", "OCaml", "Erlang")
_SKETCH = "construction/computer-science/taxonomy.tsv"
_DOCUMENTS = "extraction/scholarly/documents.jsonl"
_TUNING_MINUTES = 0.1


def commands(bench: Bench) -> None:
    for name in _SETS:
        old, new = releases(bench, name)
        terms, pairs = _inputs(bench, name)
        _time(bench, name, ["ingest", old, "--name", name], ["train", name], ["place", name, terms])
        first, second, *_ = (str(row["id"]) for row in bench.workspace.review(name).records())
        sheet = bench.scratch / f"{name}.xlsx"
        _time(
            bench,
            name,
            ["review", name, "--output", sheet],
            ["accept", first, "--allow-duplicate", "--with-parents"],
            ["undo", first],
            ["reject", second],
            ["export", name, "--format", "obo", "--output", bench.scratch / f"{name}.obo"],
            ["evaluate", name],
            ["audit", name],
            ["type", name, terms],
            ["isa", pairs, "--taxonomy", name],
            ["induce", terms, "--name", f"induced {name}"],
            ["extract", bench.data / _DOCUMENTS, "--taxonomy", name],
            ["refresh", name],
            ["ingest", new, "--name", name, "--confirm"],
            ["diff", name],
            ["backtest", name],
            ["models", name],
            ["sql", "SELECT count(*) FROM taxo.concepts"],
        )
    bench.workspace.ingest(bench.data / _SKETCH, "sketch")
    _time(bench, "so", ["relate", "so"])
    _time(bench, "", ["--help"], ["status"], ["backup", bench.scratch / "backup.zip"], ["prune"])
    _time(bench, "", ["expand", *_SEEDS], ["construct", "sketch", "--top", "5"])


def dags(bench: Bench) -> None:
    imports, name = bench.workspace.settings.imports, {"taxonomy": "dags"}
    bench.workspace.ingest(bench.data / _SKETCH, "sketch")
    airflow = LocalAirflow(bench.workspace.settings)
    try:
        airflow.start()
        files = (releases(bench, "so")[0], *_inputs(bench, "so"), bench.data / _DOCUMENTS)
        source, terms, pairs, documents = (Path(shutil.copy(path, imports)).name for path in files)
        forms: dict[str, dict[str, Any]] = {
            "ingest": {"source": source, "name": "dags"},
            "train": name,
            "place": name | {"terms_file": terms},
            "type": name | {"terms_file": terms},
            "discover": name | {"pairs_file": pairs},
            "relate": name,
            "extract": name | {"documents": documents},
            "evaluate": name,
            "export": name | {"format": "obo"},
            "refresh": name,
            "pretrain": name | {"adapter_name": "dags", "budget": _TUNING_MINUTES},
            "expand": {"seeds": "\n".join(_SEEDS)},
            "construct": {"taxonomy": "sketch", "top": 5},
        }
        api = airflow.api()
        for dag, form in forms.items():
            started = time.perf_counter()
            if not api.wait(f"taxo_{dag}", api.trigger(f"taxo_{dag}", form)):
                raise TaxoError(f"taxo_{dag} failed. See the logs in {bench.scratch / 'airflow'}.")
            bench.print_row(f"taxo_{dag}", "so", {"seconds": time.perf_counter() - started})
            # A new release starts taxo_train by itself, which must not share the cores with the next DAG.
            while any(run["state"] in ("queued", "running") for run in api.runs("taxo_train")):
                time.sleep(1)
    finally:
        airflow.stop()


def _inputs(bench: Bench, name: str) -> tuple[Path, Path]:
    """The terms that a release added, and each of them paired with the next."""
    terms = bench.data / "placement" / f"release-{name}" / "queries.tsv"
    labels = [row["label"] for row in read_rows(terms, ["label"])]
    return terms, bench.write(f"{name}-pairs", Table(("child", "parent"), list(pairwise(labels))))


def _time(bench: Bench, name: str, *lines: Words) -> None:
    for words in lines:
        bench.print_row(f"taxo {words[0]}", name, measured([sys.executable, "-m", "taxo_platform.cli", *words]))
