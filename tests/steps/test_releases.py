from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from taxo_platform import TaxoError, Workspace
from taxo_platform.domain.concepts import Concept, Relation, Translation
from taxo_platform.models.defaults import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from taxo_platform.store import releases

OWLS = "SELECT label FROM taxo.concepts WHERE taxonomy = %s AND id = 'owl'"


def edited(concepts, concept_id, **fields):
    return [replace(concept, **fields) if concept.id == concept_id else concept for concept in concepts]


def test_the_same_content_makes_no_release(workspace, zoo, animals, as_file):
    again = workspace.ingest(as_file(reversed(animals)), zoo)
    assert (again.status, again.release.release, again.release.concepts) == ("unchanged", 1, len(animals))


def test_a_release_costs_what_changed_and_the_older_stays(workspace, zoo, animals, as_file, rows):
    second = [*edited(animals, "owl", label="night owl"), Concept("elf-owl", f"elf owl of {zoo}", ("owl",))]
    assert workspace.ingest(as_file(second), zoo).release.release == 2
    assert rows("SELECT count(*) FROM taxo_store.concept_versions WHERE taxonomy = %s", zoo) == [(len(animals) + 2,)]
    assert rows("SELECT value FROM taxo.metrics WHERE taxonomy = %s AND name = 'embedded' AND release = 2", zoo) == [
        (3,)
    ]
    assert rows(
        "SELECT release, label FROM taxo.release_concepts WHERE taxonomy = %s AND id = 'owl' ORDER BY 1", zoo
    ) == [(1, "owl"), (2, "night owl")]
    changes = [("added", "elf-owl"), ("renamed", "owl")]
    assert rows("SELECT kind, id FROM taxo.changes WHERE taxonomy = %s ORDER BY 1", zoo) == changes
    assert [row[:2] for row in workspace.diff(zoo).rows] == changes
    assert [row[:2] for row in workspace.diff(zoo, 2, 1).rows] == [("removed", "elf-owl"), ("renamed", "owl")]


words = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=6)
any_concept = st.builds(
    Concept,
    id=st.sampled_from("abcde"),
    label=words.map("x{}".format),
    definition=words,
    synonyms=st.tuples(words),
    translations=st.lists(st.builds(Translation, words, st.just("label"), words), max_size=1).map(tuple),
    relations=st.lists(st.builds(Relation, words, words), max_size=1).map(tuple),
)


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(any_concept, min_size=1, unique_by=lambda c: c.id), min_size=2, max_size=3), st.uuids())
def test_every_release_reads_back_as_it_went_in(workspace, as_file, animals, monkeypatch, history, unique):
    from taxo_platform.formats import Reading

    numbers = []
    for concepts in history:
        monkeypatch.setattr("taxo_platform.steps.ingest.read", lambda *_, c=concepts: Reading("table", c, []))
        numbers.append(workspace.ingest(as_file(animals), str(unique), confirm=True, catch_up=False).release.release)
    with workspace._context.database.transaction() as connection:
        for number, concepts in zip(numbers, history, strict=True):
            assert set(releases.concepts(connection, str(unique), number)) == set(concepts)


@pytest.mark.parametrize("content", [b"", b"<!DOCTYPE html><html><body>Not found</body></html>", b"\x1f\x8b\x08cut"])
def test_a_bad_file_leaves_the_last_good_release(workspace, zoo, tmp_path, rows, content):
    (tmp_path / "next.tsv").write_bytes(content)
    with pytest.raises(TaxoError, match=r"next\.tsv") as failure:
        workspace.ingest(tmp_path / "next.tsv", zoo)
    assert rows("SELECT release FROM taxo.taxonomies WHERE taxonomy = %s", zoo) == [(1,)]
    assert rows("SELECT error FROM taxo.runs WHERE taxonomy = %s AND status = 'failed'", zoo) == [(str(failure.value),)]


def test_an_ingest_that_loses_much_must_be_confirmed(workspace, zoo, animals, as_file, rows):
    with pytest.raises(TaxoError, match=r"loses 60 of the 70 concepts.*--confirm"):
        workspace.ingest(as_file(animals[:10]), zoo)
    assert workspace.ingest(as_file(animals[:10]), zoo, confirm=True).release.release == 2
    assert rows("SELECT count(*) FROM taxo.edges WHERE taxonomy = %s", zoo) == [(9,)]


def test_new_ids_for_the_same_concepts_are_no_loss(workspace, zoo, animals, as_file):
    renumbered = [replace(c, id=f"x-{c.id}", parents=tuple(f"x-{p}" for p in c.parents)) for c in animals]
    assert workspace.ingest(as_file(renumbered), zoo).metrics["id_changed"] == len(animals)


def test_ingests_at_the_same_time_make_one_release_each(home, workspace, name, animals, as_file, rows):
    def ingest(label):
        with Workspace(home) as own:
            return own.ingest(as_file(edited(animals, "owl", label=label)), name, catch_up=False).release.release

    with ThreadPoolExecutor() as pool:
        label_of = dict(zip(pool.map(ingest, "AB"), "AB", strict=True))
    assert sorted(label_of) == [1, 2] and rows(OWLS, name) == [(label_of[2],)]


def test_a_cycle_is_reported_and_broken(workspace, name, animals, as_file, rows):
    workspace.ingest(as_file(edited(animals, "bird", parents=("animal", "barn-owl"))), name, catch_up=False)
    assert rows("SELECT code, line IS NOT NULL FROM taxo.findings WHERE taxonomy = %s", name) == [("cycle", True)]
    assert rows("SELECT path FROM taxo.paths(%s, 'barn-owl')", name) == [("animal > bird > owl > barn owl",)]


def test_the_working_language_picks_the_encoder_and_is_remembered(workspace, name, tmp_path, rows):
    path = tmp_path / "fruit.ttl"
    path.write_text(
        '@prefix s: <http://www.w3.org/2004/02/skos/core#> . <urn:a> a s:Concept; s:prefLabel "apple"@en, "pomme"@fr .'
    )
    state = "SELECT label, encoder FROM taxo.concepts JOIN taxo.taxonomies USING (taxonomy) WHERE taxonomy = %s"
    workspace.ingest(path, name, catch_up=False)
    assert rows(state, name) == [("apple", ENGLISH_ENCODER)]
    workspace.ingest(path, name, language="fr", catch_up=False)
    assert workspace.ingest(path, name, catch_up=False).status == "unchanged"
    assert rows(state, name) == [("pomme", MULTILINGUAL_ENCODER)]
    assert rows("SELECT language, text FROM taxo.translations WHERE taxonomy = %s", name) == [("en", "apple")]


def test_places_become_examples_of_their_feature_codes(workspace, name, tmp_path, rows):
    codes, places = tmp_path / "featureCodes_en.txt", tmp_path / "XX.txt"
    codes.write_text("H.LK\tlake\ta large inland body of standing water\nT.MT\tmountain\ta high elevation\n")
    place = "{}\t{}\t{}\t\t1.5\t2.5\t{}\t{}\tXX\t\t01\t\t\t\t0\t\t12\tEtc/UTC\t2020-01-01\n"
    places.write_text(
        place.format(1, "Blue Water", "Blue Water", "H", "LK") + place.format(2, "Peak", "Peak", "T", "MT")
    )
    with pytest.raises(TaxoError, match="First ingest their types"):
        workspace.ingest(places, name, catch_up=False)
    for path in (codes, places, places):
        workspace.ingest(path, name, catch_up=False)
    typed = """SELECT e.label, c.label FROM taxo.examples e
               JOIN taxo.concepts c ON c.taxonomy = e.taxonomy AND c.id = e.type_ids[1]
               WHERE e.taxonomy = %s ORDER BY 1"""
    assert rows(typed, name) == [("Blue Water", "lake"), ("Peak", "mountain")]
