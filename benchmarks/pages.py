"""The time that the curator's pages take to answer, through a real Airflow, on a small and on a large taxonomy."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import requests

from benchmarks.bench import Bench
from benchmarks.proposing import proposal, published
from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.graph import lineage
from taxo_platform.domain.table import Table
from taxo_platform.formats import read_taxonomy
from taxo_platform.runtime.airflow import LocalAirflow

WORDNET = Path("/usr/share/wordnet")
_SMALL_CONCEPTS = 2000
_OPEN_PROPOSALS = {"wordnet-small": 100, "wordnet-large": 10_000}
_ROUNDS = 50
_ANIMAL = "00015388-n"


def pages(bench: Bench) -> None:
    if not WORDNET.is_dir():
        print(f"pages: skipped, as {WORDNET} is missing. Debian's wordnet-base has it.")
        return
    chance = random.Random(0)
    nouns = [concept for concept in read_taxonomy(WORDNET).concepts if concept.id.endswith("-n")]
    concepts = {"wordnet-small": _sample(nouns, chance), "wordnet-large": nouns}
    ids = {name: _load(bench, name, own, chance) for name, own in concepts.items()}
    airflow = LocalAirflow(bench.workspace.settings)
    airflow.start()
    try:
        times = _timed(_caller(airflow), concepts["wordnet-small"], ids, chance)
    finally:
        airflow.stop()
    for action, by_name in times.items():
        small, large = (1000 * median(by_name[name]) for name in concepts)
        figures = {"ms on 2,000": small, f"ms on {len(nouns):,}": large, "ratio": large / small}
        bench.print_row(f"pages: {action}", "wordnet", figures)


def _sample(nouns: Sequence[Concept], chance: random.Random) -> list[Concept]:
    """Random nouns with all that lies above them."""
    parents, kept = {noun.id: noun.parents for noun in nouns}, set[str]()
    while len(kept) < _SMALL_CONCEPTS:
        kept |= lineage(parents, chance.choice(nouns).id)
    return [noun for noun in nouns if noun.id in kept]


def _load(bench: Bench, name: str, concepts: Sequence[Concept], chance: random.Random) -> list[int]:
    rows = [(c.id, c.label, c.parents, c.definition, c.synonyms) for c in concepts]
    source = bench.write(name, Table(("id", "label", "parents", "definition", "synonyms"), rows))
    bench.workspace.ingest(source, name, catch_up=False)
    started = time.perf_counter()
    bench.workspace.prepare_review(name)
    bench.print_row("pages: indexing names, once", name, {"seconds": time.perf_counter() - started})
    batch = []
    for number in range(_OPEN_PROPOSALS[name]):
        near = chance.sample(concepts, 5)
        label = f"{near[0].label} variant {number}"
        made = proposal(label, *(c.id for c in near), confidence=chance.random(), definition=near[1].definition)
        evidence = {"path": tuple(c.label for c in near) * 2, "siblings": tuple(c.label for c in near[:3])}
        batch.append(replace(made, alternatives=tuple(replace(a, **evidence) for a in made.alternatives)))  # type: ignore[arg-type]
    return published(bench.workspace, name, batch)


def _caller(airflow: LocalAirflow) -> Callable[..., Any]:
    login, session = airflow.login, requests.Session()
    session.trust_env = False
    token = session.post(f"{login.address}/auth/token", json={"username": login.user, "password": login.password})
    session.headers["Authorization"] = f"Bearer {token.json()['access_token']}"

    def call(route: str, body: object = None, **parameters: object) -> None:
        address = f"{login.address}/taxo/api/{route}"
        session.request("POST" if body else "GET", address, json=body, params=parameters).raise_for_status()  # type: ignore[arg-type]

    return call


def _timed(
    call: Callable[..., Any], known: Sequence[Concept], ids: dict[str, list[int]], chance: random.Random
) -> dict[str, dict[str, list[float]]]:
    """The two taxonomies take turns, so that other work on the machine slows both alike."""
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for turn in range(_ROUNDS):
        label = chance.choice(known).label
        for name, own in ids.items():
            verdict = {"ids": [own[turn]]}
            for action, route, body, parameters in (
                ("queue page", "queue", None, {}),
                ("queue page by label", "queue", None, {"order": "label"}),
                ("queue of one branch", "queue", None, {"branch": _ANIMAL}),
                ("filter choices", "tally", None, {}),
                ("one proposal", f"proposals/{own[turn]}", None, {}),
                ("search, whole label", "search", None, {"text": label}),
                ("search, three letters", "search", None, {"text": label[:3]}),
                ("accept", "accept", verdict, {}),
                ("undo", "undo", verdict, {}),
                ("reject", "reject", verdict, {}),
            ):
                started = time.perf_counter()
                call(route, body, taxonomy=name, **parameters)
                times[action][name].append(time.perf_counter() - started)
            call("undo", verdict)
    return times
