"""Each check is shown failing, on a fault put in where the results come from."""

from dataclasses import replace

import pytest

from taxo_platform.checks.suites import PROPOSALS, RELEASE, Check, Suite
from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.errors import CheckError
from taxo_platform.formats import Reading
from taxo_platform.tasks.placement.placer import RankingPlacer

NOT_PASSED = "SELECT name, status FROM taxo.checks WHERE run_id = (SELECT max(id) FROM taxo.runs) AND NOT passed"
RELEASE_FAULTS = {
    "unique_ids": [Concept("a", "A"), Concept("a", "Again")],
    "labels_present": [Concept("a", " ")],
    "parents_exist": [Concept("a", "A", ("nowhere",))],
    "no_cycle": [Concept("a", "A", ("b",)), Concept("b", "B", ("a",))],
}


def with_parent(proposal, **fields):
    return replace(proposal, alternatives=(replace(proposal.alternatives[0], **fields), *proposal.alternatives[1:]))


PROPOSAL_FAULTS = [
    ("unique_ids", lambda a, b, _: [a, a, b]),
    ("terms_accounted_for", lambda a, b, _: [a]),
    ("terms_accounted_for", lambda a, b, _: [a, b, replace(b, term=replace(b.term, id="invented"))]),
    ("parents_exist", lambda a, b, _: [a, with_parent(b, id="nowhere")]),
    (
        "parents_exist",
        lambda a, b, _: [a, replace(b, alternatives=(b.alternatives[0], replace(b.alternatives[1], id="nowhere")))],
    ),
    ("parents_not_obsolete", lambda a, b, _: [a, with_parent(b, id="dodo")]),
    ("no_cycle", lambda a, b, n: [with_parent(a, id=f"proposal:{n + 1}"), with_parent(b, id=f"proposal:{n}")]),
    ("sane_confidences", lambda a, b, _: [a, replace(b, confidence=float("nan"))]),
    ("sane_confidences", lambda a, b, _: [a, with_parent(b, confidence=1.5)]),
    ("sane_confidences", lambda a, b, _: [a, with_parent(b, confidence=0.0)]),
]


@pytest.fixture
def ingest(workspace, as_file, animals, name, monkeypatch):
    def run(concepts):
        monkeypatch.setattr("taxo_platform.steps.ingest.read", lambda *_: Reading("table", concepts, []))
        return workspace.ingest(as_file(animals), name, catch_up=False)

    return run


@pytest.fixture(scope="module")
def aviary(workspace, as_file, animals):
    workspace.ingest(as_file([*animals, Concept("dodo", "dodo", obsolete=True)]), "aviary")
    workspace.train("aviary")
    return "aviary"


def test_no_check_goes_without_its_fault():
    assert {check.name for check in RELEASE.checks if check.blocks} == RELEASE_FAULTS.keys()
    assert {check.name for check in PROPOSALS.checks} == dict(PROPOSAL_FAULTS).keys()


@pytest.mark.parametrize("check", RELEASE_FAULTS)
def test_a_faulty_release_is_not_published(workspace, ingest, name, rows, check):
    with pytest.raises(CheckError, match=f"Nothing was published. Check {check} failed"):
        ingest(RELEASE_FAULTS[check])
    assert rows(NOT_PASSED) == [(check, "failed")]
    assert name not in workspace.taxonomies() and not rows("SELECT FROM pg_tables WHERE schemaname = 'taxo_staging'")


def test_a_publishers_obsolete_parent_is_kept_with_a_warning(ingest, rows):
    assert ingest([Concept("a", "A", ("b",)), Concept("b", "B", obsolete=True)]).status == "published"
    assert rows(NOT_PASSED) == [("parents_not_obsolete", "warned")]
    assert rows("SELECT sample FROM taxo.checks WHERE status = 'warned' ORDER BY run_id DESC")[0] == (
        [{"id": "a", "parent_id": "b"}],
    )


def test_a_check_that_cannot_run_blocks_too(ingest, rows, monkeypatch):
    monkeypatch.setattr(
        "taxo_platform.steps.ingest.RELEASE", Suite("concepts", (Check("typo", "SELECT nope FROM {batch}"),))
    )
    with pytest.raises(CheckError, match="typo broken"):
        ingest([Concept("a", "A")])
    assert rows(NOT_PASSED) == [("typo", "broken")]


@pytest.mark.parametrize(("check", "spoil"), PROPOSAL_FAULTS)
def test_faulty_proposals_are_not_published(workspace, aviary, rows, monkeypatch, check, spoil):
    [(next_id,)], place = rows("SELECT nextval('taxo_store.proposals_id_seq') + 1"), RankingPlacer.place
    monkeypatch.setattr(RankingPlacer, "place", lambda *arguments: spoil(*place(*arguments), next_id))
    with pytest.raises(CheckError, match=f"{check} failed"):
        workspace.place(aviary, ["elf owl", "heron"], existing_only=True)
    assert rows(NOT_PASSED) == [(check, "failed")]
    assert not rows("SELECT FROM taxo.proposals WHERE taxonomy = %s", aviary)


def test_a_checker_that_dies_publishes_nothing_and_is_replaced(workspace, ingest, name, monkeypatch):
    checker = workspace._context.checker
    dead = checker.start()
    dead.kill()
    dead.wait()
    with monkeypatch.context() as patch, pytest.raises(CheckError, match="runs the checks stopped"):
        patch.setattr(checker, "start", lambda: dead)
        ingest([Concept("a", "A")])
    assert name not in workspace.taxonomies()
    assert ingest([Concept("a", "A")]).status == "published"
