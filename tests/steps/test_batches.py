"""Placing terms together, in shards, and in a taxonomy that is searched by its index."""

from dataclasses import replace

import pytest

from taxo_platform import Workspace
from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.errors import InputError

HERONS = ["heron", "grey heron", "purple heron", "night heron", "elf owl"]


def first_parents(placed):
    return {p.term.label: p.alternatives[0].label for p in placed.proposals.values()}


def test_a_new_term_goes_under_another_unless_that_is_forbidden(workspace, zoo, rows):
    placed = workspace.place(zoo, HERONS)
    assert [first_parents(placed)[label] for label in HERONS[1:]] == ["heron", "heron", "heron", "owl"]
    heron, grey, *_ = placed.proposals
    assert rows("SELECT parent_id FROM taxo.proposals WHERE id = %s", grey) == [(f"proposal:{heron}",)]
    assert "heron" not in first_parents(workspace.place(zoo, HERONS, existing_only=True)).values()


def test_a_new_parent_is_kept_when_a_release_has_proposals_scored_again(workspace, zoo, animals, as_file, rows):
    heron, grey, *_ = workspace.place(zoo, HERONS).proposals
    workspace.ingest(as_file([*animals, Concept("newt", "newt", ("animal",))]), zoo)
    assert rows("SELECT release, parent_id FROM taxo.proposals WHERE id = %s", grey) == [(2, f"proposal:{heron}")]


def test_a_term_is_inserted_above_existing_concepts(workspace, animals, as_file, name):
    flat = [replace(c, parents=("bird",)) if c.parents == ("owl",) else c for c in animals if c.id != "owl"]
    workspace.ingest(as_file(flat), name)
    owl, gull = workspace.place(name, ["owl", "kelp gull"], existing_only=True).proposals.values()
    assert owl.children and all(child.endswith("-owl") for child in owl.children) and not gull.children


def test_a_paraphrase_is_a_likely_duplicate_and_a_stranger_is_unsure(workspace, zoo):
    same, new, stranger = workspace.place(
        zoo, ["beetle, stag", "elf owl", "income tax"], existing_only=True
    ).proposals.values()
    assert (same.duplicate_of, new.duplicate_of) == (("stag-beetle",), ())
    assert stranger.confidence < 0.3 < new.confidence


def test_shards_give_the_result_of_one_run(workspace, home, zoo, monkeypatch):
    whole = workspace.place(zoo, HERONS).table().only("label", "parent_label", "confidence").rows
    monkeypatch.setenv("TAXO_SHARD_SIZE", "2")
    with Workspace(home) as worker:
        for number in range(worker.shards_of(HERONS)):
            worker.place_shard(zoo, HERONS, number)
        placed = worker.place(zoo, HERONS)
    assert placed.metrics["shards_from_workers"] == 3 and not list((home / "models" / "shards").iterdir())
    sharded = placed.table().only("label", "parent_label", "confidence").rows
    assert sharded == [[*row[:2], pytest.approx(row[2], abs=2e-4)] for row in whole]


def test_a_large_taxonomy_is_searched_by_its_index(home, topics, as_file, name, workspace, monkeypatch, rows):
    workspace.ingest(as_file(topics), name)
    concept, terms = topics[-1].id, ["plant genomics", "protein folding", topics[5].label]
    nearest = "SELECT id FROM taxo.nearest(%s, %s, 5)"
    exact, placed = rows(nearest, name, concept), workspace.place(name, terms, existing_only=True)
    monkeypatch.setenv("TAXO_EXACT_UP_TO", "10")
    with Workspace(home) as large:
        approximate = large.place(name, terms, existing_only=True)
        assert first_parents(approximate) == first_parents(placed) and rows(nearest, name, concept) == exact
        assert [*approximate.proposals.values()][-1].duplicate_of == (topics[5].id,)
        [(table,)] = rows("SELECT taxo_store.search_table(%s)", name)
        large.ingest(as_file([*topics, Concept("new", f"{topics[-1].label} studies", (concept,))]), name)
        assert rows(f"SELECT count(*) FROM {table}") == [(len(topics) + 1,)] and ("new",) in rows(
            nearest, name, concept
        )


def test_a_backtest_replays_all_additions(workspace, zoo, animals, as_file, rows):
    with pytest.raises(InputError, match="older and a newer release"):
        workspace.backtest(zoo)
    added = [
        Concept(label, label, (parent,)) for label, parent in zip(HERONS, ["bird", *["heron"] * 3, "owl"], strict=True)
    ]
    workspace.ingest(as_file(animals + added), zoo)
    replayed = workspace.backtest(zoo)
    figures = replayed.metrics
    assert (figures["additions"], figures["under_new"], figures["under_new_hit@1"]) == (5, 3, 1)
    assert figures["existing_only_hit@1"] < figures["hit@1"] == replayed.precision_at_coverage[100]
    assert not rows("SELECT FROM taxo.proposals WHERE taxonomy = %s", zoo)


def test_an_audit_finds_planted_faults_that_can_be_accepted(workspace, animals, as_file, name, rows):
    faulty = [replace(c, parents=("shark",)) if c.id == "snowy-owl" else c for c in animals]
    workspace.ingest(as_file([*faulty, Concept("twin", "Red foxes", ("fox",))]), name)
    audited = workspace.audit(name, top=2)
    found = {(row["kind"], row["id"], row["to_id"]) for row in audited.table().records()}
    assert found == {("move", "snowy-owl", "owl"), ("merge", "twin", "red-fox")}
    workspace.accept(list(audited.proposals))
    query = "SELECT parent_id FROM taxo.expanded_edges WHERE taxonomy = %s AND child_id = 'snowy-owl'"
    assert rows(query, name) == [("owl",)]
