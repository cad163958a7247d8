from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from benchmarks.proposing import proposal, published
from taxo_platform import TaxoError, Term
from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.ids import IdRange


def edge(child, parent, **parts):
    return proposal(f"{child} under {parent}", parent, kind="edge", concept_id=child, **parts)


def test_a_decision_records_who_why_and_what(workspace, zoo, propose, rows, parents, accept):
    [elf] = propose(proposal("elf owl", "duck", "owl"))
    new = accept(elf, parents=["owl", "Birds"], label="Elf owl", references=["PMID:1"], curator="kim", reason="wings")
    assert parents(new) == ["bird", "owl"]
    columns = "verdict, curator, reason, label, citations, release, now() - decided_at < '1 min'"
    assert rows(f"SELECT {columns} FROM decisions WHERE proposal_id = %s", elf) == [
        ("accept", "kim", "wings", "Elf owl", ["PMID:1"], 1, True)
    ]
    assert rows("SELECT label, proposal_id FROM expanded_concepts WHERE taxonomy = %s AND id = %s", zoo, new) == [
        ("Elf owl", elf)
    ]
    assert [found["id"] for found in workspace.search(zoo, "elf")] == [new]
    workspace.undo(elf)
    assert parents(new) == [] and workspace.search(zoo, "elf") == []
    assert accept(elf) == new and parents(new) == ["duck"]
    assert rows("SELECT verdict FROM decisions WHERE proposal_id = %s ORDER BY id", elf) == [
        *(("accept",), ("undo",), ("accept",))
    ]


def test_every_kind_takes_effect_and_can_be_undone(workspace, zoo, propose, rows, parents):
    edges = "SELECT child_id, parent_id FROM expanded_edges WHERE taxonomy = %s ORDER BY 1, 2"
    before = rows(edges, zoo)
    ids = propose(
        proposal("raptor", "bird", further_parents=("animal",), children=("owl",)),
        edge("eel", "animal"),
        proposal("whale", "fish", kind="move", concept_id="whale", target_id="mammal"),
        proposal("Hedwig", "snowy-owl", kind="type", further_parents=("bird",)),
        proposal("reynard", kind="synonym", concept_id="fox"),
        proposal("eats", kind="relation", concept_id="fox", relation="eats", target_id="duck"),
        proposal("gull", kind="merge", concept_id="gull", target_id="duck"),
        proposal("moth", kind="obsoletion", concept_id="moth"),
    )
    raptor = workspace.accept(ids).entries[ids[0]].addition.concept_id
    assert [parents(id_) for id_ in (raptor, "owl", "eel", "whale", "ivory-gull", "luna-moth", "gull")] == [
        *(["animal", "bird"], [raptor], ["animal", "fish"], ["fish"], ["duck"], ["insect"], [])
    ]
    assert rows("SELECT label, type_ids FROM taxo_store.accepted_types WHERE taxonomy = %s", zoo) == [
        ("Hedwig", ["snowy-owl", "bird"])
    ]
    odd = "SELECT label FROM expanded_concepts WHERE taxonomy = %s AND (obsolete OR origin = 'proposal') ORDER BY 1"
    assert rows(odd, zoo) == [("gull",), ("moth",), ("raptor",)]
    fox = workspace.concept(zoo, "fox")
    assert (fox["synonyms"], fox["relations"]) == (("reynard",), (("eats", "duck"),))
    assert workspace.search(zoo, "gull")[0]["id"] == "duck"
    workspace.undo(ids)
    assert rows(edges, zoo) == before and rows(odd, zoo) == []


@pytest.mark.parametrize(
    ("proposed", "choice", "cause"),
    [
        (proposal("Barn Owls", "owl"), {}, "duplicate: 'barn owl'"),
        (proposal("bruins", "mammal"), {}, "duplicate: 'bear'"),
        (proposal("elf owl", "owl"), {"label": "Snowy owl"}, "duplicate"),
        (proposal("elf owl", "gone"), {}, "'gone' is not in the taxonomy"),
        (proposal("elf owl"), {}, "has no parent"),
        (proposal("elf owl", "owl"), {"label": " "}, "A label needs"),
        (proposal("elf owl", "owl"), {"definition": "a\0b"}, "NUL"),
        (proposal("flier", "owl", children=("bird",)), {}, "cycle"),
        (edge("bird", "barn-owl"), {}, "cycle"),
        (edge("bird", "bird"), {}, "cycle"),
        (edge("owl", "bird"), {}, "already"),
        (edge("owl", "fish"), {"as_synonym": True}, "cannot be taken as a synonym"),
        (proposal("x", "fish", kind="move", concept_id="owl", target_id="insect"), {}, "no longer under"),
        (proposal("x", kind="merge", concept_id="bird", target_id="barn-owl"), {}, "cycle"),
        (proposal("bruin", kind="synonym", concept_id="bear"), {}, "that very name"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(workspace, zoo, propose, snapshot, proposed, choice, cause):
    fine, bad = propose(proposal("reef shark", "shark"), proposed)
    before = snapshot()
    with pytest.raises(TaxoError, match=cause):
        workspace.accept(bad if choice else [fine, bad], **choice)
    assert snapshot() == before


def test_proposed_children_do_not_follow_a_term_to_another_parent(workspace, zoo, propose, accept, parents):
    [raptor] = propose(proposal("raptor", "bird", children=("owl",)))
    accept(raptor, parents=["fish"])
    assert parents("owl") == ["bird"]
    workspace.undo(raptor)
    assert [accept(raptor, parents=["birds", "animal"])] == parents("owl")


def test_a_duplicate_can_be_insisted_on_or_become_a_synonym(workspace, zoo, propose, accept, parents):
    tiger, bruin = propose(proposal("tiger shark", "mammal"), proposal("Bruins", "fox", duplicate_of=("bear",)))
    assert parents(accept(tiger, allow_duplicate=True)) == ["mammal"]
    assert accept(bruin, as_synonym=True) == "bear"
    assert workspace.concept(zoo, "bear")["synonyms"] == ("Bruins", "bruin")
    with pytest.raises(TaxoError, match="2 concepts are named"):
        workspace.accept(propose(proposal("pup", "fox")), parents=["Tiger sharks"])


def test_a_term_under_another_proposal_waits_for_it_and_holds_it(workspace, zoo, propose, parents):
    day, gecko = propose(proposal("day gecko", "proposal:term:gecko"), proposal("gecko", "animal"))
    with pytest.raises(TaxoError, match="which is open"):
        workspace.accept(day)
    [again] = propose(proposal("gecko", "animal"))
    with pytest.raises(TaxoError, match="proposed it again"):
        workspace.reject(gecko)
    assert [step["label"] for step in workspace.proposal(day)["concepts"][f"proposal:{again}"]["path"]] == [
        *("animal", "gecko")
    ]
    assert workspace.queue(zoo, branch="animal")[1] == 2 and workspace.queue(zoo, branch="Fishes")[1] == 0
    decided = workspace.accept(day, with_parents=True).entries
    assert parents(decided[day].addition.concept_id) == [decided[again].addition.concept_id]
    with pytest.raises(TaxoError, match=r"'day gecko'.* depends on it"):
        workspace.undo(again)
    with pytest.raises(TaxoError, match="cycle"):
        workspace.accept(again, parents=["day gecko"], amend=True)
    workspace.accept(again, parents=["fish"], amend=True)
    assert workspace.concept(zoo, decided[day].addition.concept_id)["path"][1]["id"] == "fish"
    assert {entry.status for entry in workspace.undo([again, day]).entries.values()} == {"open"}


def test_an_undo_that_would_close_a_cycle_is_refused(workspace, zoo, propose):
    move, back = propose(proposal("x", "fish", kind="move", concept_id="owl", target_id="bird"), edge("bird", "owl"))
    workspace.accept([move, back])
    with pytest.raises(TaxoError, match="close a cycle"):
        workspace.undo(move)


@pytest.mark.parametrize(
    "rivals",
    [
        (edge("owl", "shark"), edge("shark", "owl")),
        (proposal("gecko", "animal"), proposal("Geckos", "fish")),
        (proposal("elf owl", "owl"), proposal("owl", kind="obsoletion", concept_id="owl", target_id="gone")),
    ],
)
def test_of_two_curators_at_once_only_one_gets_a_clashing_change(workspace, zoo, propose, rivals):
    first, second = propose(*rivals)
    with ThreadPoolExecutor(4) as curators:
        outcomes = [curators.submit(workspace.accept, id_) for id_ in (first, second, first, second)]
    assert sorted(isinstance(outcome.exception(), TaxoError) for outcome in outcomes) == [False, True, True, True]


def test_what_was_decided_does_not_come_back(workspace, zoo, propose, rows):
    junk, bank, link = propose(
        proposal("junk term", "owl"), proposal("bank", "fish", definition="A shoal."), edge("eel", "bird")
    )
    workspace.reject([junk, link])
    workspace.accept(bank, label="fish bank")
    again = propose(
        *(proposal("Junk Terms", "duck", definition="New words."), proposal("BANKS", "fish")),
        *(proposal("fish-bank", "eel"), edge("eel", "bird"), proposal("shoal", "proposal:term:BANKS")),
        proposal("bank", "animal", definition="A lender."),
    )
    assert again[:4] == [junk, bank, bank, link]
    opened = "SELECT label, parent_id FROM proposals WHERE taxonomy = %s AND status = 'open' ORDER BY id"
    assert rows(opened, zoo) == [("shoal", f"proposal:{bank}"), ("bank", "animal")]
    workspace.undo(junk)
    assert propose(proposal("junk term", "owl")) != [junk]


def test_a_proposal_of_no_taxonomy_can_only_be_rejected(workspace, name):
    [loose] = published(workspace, None, [proposal(name)])
    with pytest.raises(TaxoError, match="belongs to no taxonomy"):
        workspace.accept(loose)
    workspace.reject(loose)
    assert published(workspace, None, [proposal(name.upper())]) == [loose]
    assert name in workspace.review(None, status="rejected").only("label").rows[0]


def test_bulk_acceptance_takes_what_it_can_and_says_what_it_expects(workspace, zoo, propose, parents):
    ids = propose(
        *(edge("shark", "owl", confidence=0.85), edge("owl", "shark", confidence=0.95)),
        *(proposal("elf owl", "owl"), proposal("unsure", "owl", confidence=0.5)),
        proposal("owls", "bird", duplicate_of=("owl",)),
    )
    forecast = workspace.forecast(zoo, above=0.8)
    assert (forecast["proposals"], forecast["duplicates"], forecast["expected_precision"]) == (4, 1, pytest.approx(0.9))
    propose(proposal("unseen", "owl"))
    decided = workspace.accept_above(zoo, 0.8, through=forecast["through"])
    assert list(decided.entries) == ids[1:3] and parents("owl") == ["bird", "shark"]
    assert sorted(refusal.proposal_id for refusal in decided.skipped) == [ids[0], ids[4]]
    workspace.reject(ids[0])
    assert [workspace.forecast(zoo, above=0.8)[key] for key in ("reviewed", "observed_precision")] == [1, 0]


def test_nothing_is_accepted_automatically_until_that_is_set_up(workspace, zoo, propose, rows):
    decided = "SELECT label, curator FROM decisions WHERE taxonomy = %s"
    propose(proposal("elf owl", "owl", confidence=1))
    workspace.set_automatic_acceptance(zoo, 0.8)
    retire = proposal("ant", kind="obsoletion", concept_id="ant")
    propose(proposal("reef shark", "shark"), proposal("unsure", "owl", confidence=0.7), proposal("Owl", "bird"), retire)
    workspace.set_automatic_acceptance(zoo, None)
    propose(proposal("cat shark", "shark"))
    assert rows(decided, zoo) == [("reef shark", "automatic")]


def test_ids_come_from_the_pattern_or_the_range_and_are_never_given_twice(workspace, name, as_file, propose, accept):
    concepts = [Concept(f"EX:{n:07}", f"thing {n}", ("EX:0000001",) * (n > 1)) for n in range(1, 12)]
    workspace.ingest(as_file(concepts), name, catch_up=False)
    workspace.ingest(as_file(concepts[:-1]), name, catch_up=False)
    ids = propose(*(proposal(label, "EX:0000001") for label in ("one", "two", "three", "four")))
    assert accept(ids[0]) == "EX:9000000"
    workspace.set_id_range(name, IdRange("EX:", 10, 13, 7))
    assert accept(ids[1]) == "EX:0000012"
    workspace.undo(ids[1])
    assert accept(ids[2]) == "EX:0000013"
    with pytest.raises(TaxoError, match="Every id of EX: from 10 to 13 is taken"):
        accept(ids[3])
    assert accept(ids[1]) == "EX:0000012"


def test_accepted_concepts_are_learned_from_and_become_parents(workspace, zoo, rows):
    workspace.embed(zoo)
    gecko, junk = workspace.place(zoo, [Term("1", "gecko", "A small lizard."), Term("2", "junk")]).proposals
    new = workspace.accept(gecko, parents=["animal"]).entries[gecko].addition.concept_id
    workspace.reject(junk)
    assert rows("SELECT DISTINCT model_id IS NOT NULL FROM decisions WHERE taxonomy = %s", zoo) == [(True,)]
    placed = list(workspace.place(zoo, ["leopard gecko", "Junk"]).proposals.values())
    assert placed[0].alternatives[0].id == new and placed[1].alternatives
    assert [row[0] for row in workspace.review(zoo).only("label").rows] == ["leopard gecko"]
    assert workspace.search(zoo, "a little reptile", by_meaning=True)[0]["id"] == new
    assert workspace.near_duplicates(workspace.review(zoo).rows[0][0])[0]["id"] == new


def test_search_ranks_whole_names_before_their_parts(workspace, as_file, animals, name):
    workspace.ingest(as_file(animals), name, catch_up=False)

    def found(text):
        return [concept["label"] for concept in workspace.search(name, text, limit=3)]

    assert found("Whales") == ["whale", "blue whale", "minke whale"]
    assert (found("bru"), found("shark tig"), found("kit-fox"), found("%")) == (
        ["bear"],
        ["tiger shark"],
        ["kit fox"],
        [],
    )
    renamed = [replace(c, label="grizzly", synonyms=()) if c.id == "bear" else c for c in animals]
    workspace.ingest(as_file(renamed), name, catch_up=False)
    assert (found("bru"), found("griz")) == ([], ["grizzly"])
