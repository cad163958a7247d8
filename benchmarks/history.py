"""Backtests, audits and duplicates, on publishers' releases in the folder `files` beside the benchmark sets."""

import random
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from benchmarks.bench import Bench
from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.graph import children_of
from taxo_platform.domain.table import Table
from taxo_platform.domain.text import name_key
from taxo_platform.formats import read_taxonomy

_PAIRS = {"so": "*/so.obo", "pato": "*/pato.obo", "edam": "*.owl", "uat": "*/UAT.rdf", "shopify": "*/categories.txt"}
_WITH_SYNONYMS = ("so", "edam", "uat")
_PLANTED = 40
_AUDITED = 100
_SYNONYMS = 300


def backtests(bench: Bench) -> None:
    rows = []
    for name in _PAIRS:
        for path in releases(bench, name):
            bench.workspace.ingest(path, f"history {name}", confirm=True, catch_up=False)
        replayed = bench.workspace.backtest(f"history {name}")
        shown = ("hit@1", "existing_only_hit@1", "under_new_hit@1", "held_out_hit@1", "precision_surest_fifth")
        rows.append({key: 100 * replayed.metrics[key] for key in shown})
        counts = {key: replayed.metrics[key] for key in ("additions", "under_new", "further_parents")}
        further = 100 * replayed.metrics.get("further_parents_precision", 0)
        bench.print_row("backtest", name, rows[-1] | counts | {"of them right": further})
    bench.print_mean("backtest", rows)


def audits(bench: Bench) -> None:
    for name in _WITH_SYNONYMS:
        old, new = (_live(path) for path in releases(bench, name))
        moved = {i for i in old.keys() & new.keys() if not set(old[i].parents) <= set(new[i].parents)}
        found = [row["id"] for row in _audit(bench, f"audit {name}", old) if row["kind"] == "move"]
        figures = {"moves": len(found), "% moved later": 100 * fmean(i in moved for i in found)}
        bench.print_row("audit, real moves", name, figures | {"% of all moved": 100 * len(moved) / len(old)})

        faulty, misplaced, twins = _planted(old, random.Random(0))
        rows = _audit(bench, f"planted {name}", faulty)
        moves = [row["to_id"] in old[row["id"]].parents for row in rows if row["id"] in misplaced]
        merges = [row for row in rows if row["kind"] == "merge" and {row["id"], row["to_id"]} in twins]
        figures = {"moves found": len(moves), "put right": sum(moves), "twins found": len(merges)}
        bench.print_row("audit, planted", name, figures, f"(of {_PLANTED} each, among {len(rows)} proposals)")


def duplicates(bench: Bench) -> None:
    """Synonyms that the taxonomy has lost should be flagged, and concepts that it has lost should not."""
    for name in _WITH_SYNONYMS:
        concepts, chance = _live(releases(bench, name)[0]), random.Random(0)
        labels, children = {name_key(c.label) for c in concepts.values()}, children_of(_parents(concepts))
        gone = chance.sample([i for i in concepts if i not in children], _SYNONYMS // 3)
        kept = {i: replace(c, synonyms=()) for i, c in concepts.items() if i not in gone}
        owners = {s: i for i in kept for s in concepts[i].synonyms if name_key(s) not in labels}
        synonyms = chance.sample(sorted(owners), min(_SYNONYMS, len(owners)))
        _ingest(bench, f"synonyms {name}", kept)
        terms = [*synonyms, *(concepts[i].label for i in gone)]
        placed = [*bench.workspace.place(f"synonyms {name}", terms, existing_only=True).proposals.values()]
        found = fmean(owners[p.term.label] in p.duplicate_of for p in placed[: len(synonyms)])
        alarms = fmean(bool(p.duplicate_of) for p in placed[len(synonyms) :])
        strangers = bench.workspace.place(
            f"synonyms {name}", bench.data / "placement/semeval-food/queries.tsv", existing_only=True
        )
        figures = {"% of synonyms flagged": found, "% of new concepts flagged": alarms}
        figures["confidence of foods"] = strangers.metrics["mean_confidence"]
        bench.print_row("duplicates", name, {key: 100 * value for key, value in figures.items()})


def releases(bench: Bench, name: str) -> list[Path]:
    """The older first. Versions such as "v3.1.0" and "v.5.1.0" sort by their digits."""
    paths = (bench.data.resolve().parent / "files" / name).glob(_PAIRS[name])
    return sorted(paths, key=lambda path: [character for character in str(path) if character.isdigit()])


def _live(path: Path) -> dict[str, Concept]:
    live = {concept.id: concept for concept in read_taxonomy(path).concepts if concept.live}
    return {i: replace(c, parents=tuple(parent for parent in c.parents if parent in live)) for i, c in live.items()}


def _parents(concepts: dict[str, Concept]) -> dict[str, tuple[str, ...]]:
    return {i: concept.parents for i, concept in concepts.items()}


def _planted(
    concepts: dict[str, Concept], chance: random.Random
) -> tuple[dict[str, Concept], set[str], list[set[str]]]:
    """Leaves under a random other parent, and leaves that stand again under one of their synonyms."""
    children, faulty = children_of(_parents(concepts)), dict(concepts)
    leaves = [i for i, concept in concepts.items() if concept.parents and i not in children]
    misplaced = chance.sample(leaves, _PLANTED)
    for i in misplaced:
        faulty[i] = replace(concepts[i], parents=(chance.choice(sorted(children.keys() - set(concepts[i].parents))),))
    doubled = chance.sample([i for i in leaves if concepts[i].synonyms and i not in misplaced], _PLANTED)
    for i in doubled:
        faulty[i] = replace(concepts[i], synonyms=())
        faulty[f"{i}-twin"] = Concept(f"{i}-twin", concepts[i].synonyms[0], concepts[i].parents)
    return faulty, set(misplaced), [{i, f"{i}-twin"} for i in doubled]


def _ingest(bench: Bench, name: str, concepts: dict[str, Concept]) -> None:
    rows = [(c.id, c.label, c.parents, c.definition, c.synonyms) for c in concepts.values()]
    bench.workspace.ingest(bench.write(name, Table(("id", "label", "parents", "definition", "synonyms"), rows)), name)


def _audit(bench: Bench, name: str, concepts: dict[str, Concept]) -> list[dict[str, str]]:
    _ingest(bench, name, concepts)
    return bench.workspace.audit(name, top=_AUDITED).table().records()
