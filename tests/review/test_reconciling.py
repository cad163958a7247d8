"""What a new release does to accepted proposals."""

from dataclasses import replace

import pytest

from benchmarks.proposing import proposal
from taxo_platform import TaxoError
from taxo_platform.domain.concepts import Concept


@pytest.fixture
def release(workspace, as_file, name):
    return lambda concepts: workspace.ingest(as_file(concepts), name, catch_up=False)


@pytest.fixture
def outcome(rows):
    return lambda id_: rows("SELECT state, concept_id, flag FROM additions WHERE proposal_id = %s", id_)[0]


def test_an_obsoleted_parent_flags_its_child_until_a_curator_answers(
    workspace, zoo, animals, propose, accept, release, outcome, parents
):
    elf, stale = propose(proposal("elf barn owl", "barn-owl"), proposal("lesser barn owl", "barn-owl"))
    new = accept(elf)
    later = [replace(c, obsolete=True, parents=()) if c.id == "barn-owl" else c for c in animals]
    assert release(later).metrics["accepted_flagged"] == 1
    release([*later, Concept("newt", "newt", ("animal",))])
    assert outcome(elf) == ("standing", new, "Upstream has obsoleted its parent barn-owl.")
    assert workspace.queue(zoo, status="flagged")[1] == 1
    for id_ in (elf, stale):
        with pytest.raises(TaxoError, match="is obsolete"):
            workspace.accept(id_)
    assert accept(elf, parents=["owl"]) == new and outcome(elf)[2] is None and parents(new) == ["owl"]


def test_what_upstream_adds_too_is_merged_and_keeps_its_children(
    workspace, zoo, animals, propose, release, outcome, parents, rows
):
    ids = propose(
        *(proposal("gecko", "animal"), proposal("day gecko", "proposal:term:gecko")),
        proposal("x", "animal", kind="edge", concept_id="eel"),
    )
    workspace.accept(ids)
    [waiting] = propose(proposal("tokay", outcome(ids[0])[1]))
    upstream = [replace(c, parents=("fish", "animal")) if c.id == "eel" else c for c in animals]
    assert release([*upstream, Concept("G1", "Geckos", ("fish",))]).metrics["accepted_merged"] == 2
    assert [outcome(id_)[0] for id_ in ids] == ["merged", "standing", "merged"]
    assert rows("SELECT merged_into FROM proposals WHERE id = %s", ids[0]) == [("G1",)]
    assert rows("SELECT parent_id FROM proposals WHERE id = %s", waiting) == [("G1",)]
    assert parents(outcome(ids[1])[1]) == ["G1"] and parents("eel") == ["animal", "fish"]
    assert [found["label"] for found in workspace.search(zoo, "gecko")] == ["Geckos", "day gecko"]


def test_a_namesake_in_another_branch_is_not_the_same_concept(zoo, animals, propose, accept, release, outcome):
    [young] = propose(proposal("young", "owl"))
    new = accept(young)
    release([*animals, Concept("y1", "young", ("duck",)), Concept("y2", "young", ("fox",))])
    assert outcome(young)[:2] == ("standing", new) and "with this name" in outcome(young)[2]


def test_an_id_that_upstream_takes_is_given_up(workspace, zoo, animals, propose, release, outcome, parents):
    gecko, day = propose(proposal("gecko", "animal"), proposal("day gecko", "proposal:term:gecko"))
    old = workspace.accept([gecko, day]).entries[gecko].addition.concept_id
    release([*animals, Concept(old, "something else", ("fish",))])
    state, new, flag = outcome(gecko)
    assert state == "standing" and new != old and f"so it is now {new}" in flag
    assert (parents(old), parents(new), parents(outcome(day)[1])) == (["fish"], ["animal"], [new])


def test_a_parent_is_followed_to_its_new_id_and_a_lost_one_is_flagged(
    zoo, animals, propose, accept, release, outcome, parents
):
    followed, lost = propose(proposal("pup", "kit-fox"), proposal("cub", "sun-bear"))
    pup, cub = accept(followed), accept(lost)
    release([replace(c, id="kit") if c.id == "kit-fox" else c for c in animals if c.id != "sun-bear"])
    assert (parents(pup), outcome(followed)[2]) == (["kit"], None)
    assert (parents(cub), outcome(lost)[2]) == ([], "Upstream has removed its parent 'sun-bear'.")


def test_an_edge_that_would_close_a_cycle_is_suspended_until_it_fits_again(
    workspace, zoo, animals, propose, release, outcome, parents
):
    [link] = propose(proposal("x", "shark", kind="edge", concept_id="owl"))
    workspace.accept(link)
    release([replace(c, parents=("owl",)) if c.id == "shark" else c for c in animals])
    assert outcome(link)[0] == "suspended" and "cycle" in outcome(link)[2] and parents("owl") == ["bird"]
    release(animals)
    assert outcome(link) == ("standing", "owl", None) and parents("owl") == ["bird", "shark"]


def test_a_held_release_counts_only_once_it_is_confirmed(workspace, name, publisher, animals, propose, outcome, rows):
    workspace.ingest(publisher.publish(animals), name, catch_up=False)
    [cub] = propose(proposal("cub", "bear"))
    workspace.accept(cub)
    publisher.publish(animals[:20])
    assert workspace.refresh(name, catch_up=False).status == "held" and outcome(cub)[2] is None
    kept = "SELECT release FROM taxo_store.source_files WHERE taxonomy = %s ORDER BY 1"
    assert rows(kept, name) == [(1,), (2,)]
    workspace.confirm(name, catch_up=False)
    assert "removed its parent" in outcome(cub)[2] and rows(kept, name) == [(2,)]
