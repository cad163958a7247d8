"""Whole-process time and memory of `taxo place`, against a plain script and against OntoLearner."""

import json
import random
import subprocess
import sys
import time
import venv
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from statistics import fmean, median
from typing import Any
from uuid import uuid4

from benchmarks.bench import Bench
from taxo_platform import Term
from taxo_platform.domain.table import Table
from taxo_platform.formats import read_rows
from taxo_platform.models import defaults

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
    vectors = bench.scratch / "concepts.npy"
    plain: list[str | Path] = [sys.executable, Path(__file__).with_name("plain_cosine.py"), taxonomy, vectors]
    # Like the product, the plain script has its concepts encoded beforehand.
    subprocess.run(plain, check=True, stderr=subprocess.DEVNULL)
    for title, table in (("terms", _new_terms(taxonomy)), ("labels", _new_terms(taxonomy).only("label"))):
        terms = bench.write("speed-terms", table)
        theirs = measured([*plain, terms])
        ours = measured([sys.executable, "-m", "taxo_platform.cli", "place", "speed", terms])
        bench.print_row(f"plain cosine, {TERMS:,} {title}", _SET, theirs)
        ratio = {"times as fast": theirs["seconds"] / ours["seconds"]}
        bench.print_row(f"taxo place, {TERMS:,} {title}", _SET, ours | ratio)


def against_peer(bench: Bench) -> None:
    """Seconds a term once trained, with the same encoder and language model, and no tuning on either side."""
    folder, workspace = bench.data / "placement" / "semeval-science", bench.workspace
    concepts, terms = (read_rows(folder / f"{name}.tsv", ["id", "label"]) for name in ("taxonomy", "queries"))
    models = (defaults.ENGLISH_ENCODER, defaults.SCORING_MODEL["cpu"])
    asked = json.dumps({"labels": [c["label"] for c in concepts], "terms": [term["label"] for term in terms]})
    command: list[str | Path] = [_peer_python(bench), Path(__file__).with_name("ontolearner_peer.py"), *models]
    theirs = json.loads(subprocess.check_output(command, input=asked, text=True, stderr=subprocess.DEVNULL))
    ids = {concept["label"]: concept["id"] for concept in concepts}
    gold = {row["id"]: row["parents"].split("|") for row in read_rows(folder / "gold.tsv", ["id", "parents"])}
    hits = [ids.get(first) in gold[term["id"]] for term, first in zip(terms, theirs["firsts"], strict=True)]
    bench.print_row("OntoLearner", folder.name, {"hit@1": 100 * fmean(hits), "s/term": theirs["seconds"] / len(terms)})
    workspace.ingest(folder / "taxonomy.tsv", "peer")
    for effort in ("fast", "best"):
        options: dict[str, Any] = {"effort": effort, "budget": 0, "adapter": "none", "existing_only": True}
        workspace.place("peer", ["a term that warms up the model"], **options)
        # A mark of its own keeps every text from having a stored vector.
        fresh = [Term(t["id"], t["label"], f"{t['definition']} {uuid4().hex[:4]}") for t in terms]
        seconds = _seconds(workspace.place, "peer", fresh, **options)
        one = median(_seconds(workspace.place, "peer", [f"new {t['label']}"], **options) for t in terms[:21])
        figures = {"s/term": seconds / len(terms), "times as fast": theirs["seconds"] / seconds, "one term, s": one}
        bench.print_row(f"taxo place, {effort}", folder.name, figures)


def _peer_python(bench: Bench) -> Path:
    folder = bench.scratch / "peer"
    if not (folder / "bin" / "python").exists():
        venv.create(folder, with_pip=True)
        torch = f"torch=={version('torch').partition('+')[0]}"
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", torch, "ontolearner==1.6.1"], check=True)
    return folder / "bin" / "python"


def _seconds(function: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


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
