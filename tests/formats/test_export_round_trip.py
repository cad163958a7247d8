"""Export, then ingest, gives the edited taxonomy: from any concepts, and into a copy of any source."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from taxo_platform.domain.concepts import Concept, Relation, Translation
from taxo_platform.domain.edits import Merge, Move, NewConcept, NewEdge, NewSynonym, Obsoletion, applied
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.graph import lineage
from taxo_platform.domain.ids import new_ids
from taxo_platform.formats import read_taxonomy
from taxo_platform.formats.tidy import one_line

QUICK = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=20,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
TEXTS = st.text("ab é,;|\n\"'=!#\\<>&{}[]:", max_size=8).map(lambda text: one_line(f"{text}z"))
ID_FORMS = st.sampled_from(["EX:{:07}", "http://example.org/c#{}", "{}", "a: thing! {}", "x|{}"])
EVERY_EDIT = ("new", "above", "move", "edge", "synonym", "obsolete", "merge")
# Each source, and the edits that its form can express.
SOURCES = {
    **{f"pantry.{ending}": EVERY_EDIT for ending in ("obo", "json", "rdf", "ttl", "ofn", "owx")},
    **dict.fromkeys(("parents.csv", "pairs.tsv"), EVERY_EDIT),
    "levels.csv": ("new", "above", "move", "synonym", "obsolete", "merge"),
    "paths.txt": ("new", "above", "move", "edge"),
    "outline.txt": ("new", "above", "move"),
    "codes.csv": ("new", "synonym"),
}


@st.composite
def taxonomies(draw):
    form = draw(ID_FORMS)
    ids = [form.format(number + 1) for number in range(draw(st.integers(2, 7)))]
    concepts = [Concept(ids[0], "top")]
    for at, key in enumerate(ids[1:], 1):
        parents = tuple(sorted(draw(st.sets(st.sampled_from(ids[:at]), min_size=1, max_size=3))))
        concepts.append(Concept(key, f"{draw(TEXTS)} {at}", parents, draw(TEXTS)))
    return concepts


def draw_edits(data, concepts, kinds):
    edits = []
    for number in range(data.draw(st.integers(1, 4))):
        now = applied(concepts, edits)
        live = {concept.id: concept for concept in now if concept.live}
        one, other = (data.draw(st.sampled_from(sorted(live))) for _ in range(2))
        kind, label = data.draw(st.sampled_from(kinds)), f"new {number}"
        parents = live[one].parents
        if kind in ("new", "above"):
            above, below = ((one,), ()) if kind == "new" else (parents[:1], (one,))
            (key,) = new_ids(concepts, [(label, next(iter(above), None))], taken={concept.id for concept in now})
            edits.append(NewConcept(key, label, above, children=below))
        elif kind == "synonym":
            edits.append(NewSynonym(one, label))
        elif parents and one not in lineage({concept.id: concept.parents for concept in now}, other):
            made = {"move": Move(one, parents[0], other), "edge": NewEdge(one, other), "merge": Merge(one, other)}
            edits.append(made.get(kind, Obsoletion(one, other)))
    return edits


@pytest.mark.parametrize("format", ["tsv", "csv", "xlsx", "obo", "owl", "skos"])
@QUICK
@given(concepts=taxonomies())
def test_any_concepts_read_back_whole(exported, format, concepts):
    written = exported(concepts, format=format)
    assert read_taxonomy(written.path).concepts == sorted(concepts, key=lambda concept: concept.id)
    assert not written.warnings


@QUICK
@given(concepts=taxonomies())
def test_paths_read_back_or_say_why_not(exported, concepts):
    written = exported(concepts, format="paths")
    holdable = not any(" " in c.id or any(sign in c.label for sign in '>|\\:"') for c in concepts)
    named = any(words in written.warnings for words in ("other ids", "the label of", "the parents of"))
    assert written.reads_back(format="paths") or (named and not holdable)


@pytest.mark.parametrize("name", SOURCES)
@QUICK
@given(data=st.data())
def test_edits_are_added_to_the_source(exported, samples, name, data):
    edits = draw_edits(data, read_taxonomy(samples / name).concepts, SOURCES[name])
    written = exported(samples / name, edits)
    assert written.reads_back()
    assert "cannot" not in written.warnings


@pytest.mark.parametrize("name", [name for name in SOURCES if name != "pantry.json"])
def test_without_edits_the_source_comes_back_byte_for_byte(exported, samples, name):
    written = exported(samples / name)
    assert (written.path.read_bytes(), written.warnings) == ((samples / name).read_bytes(), "")


@pytest.mark.parametrize("output", ["x.owl", "x.ttl", "x.nt", "x.jsonld", "x.ofn", "x.owx"])
def test_the_ending_chooses_the_syntax_of_owl(exported, output):
    links, french = (Relation("part_of", "a"),), (Translation("fr", "label", "poire"),)
    concepts = [Concept("a", "food"), Concept("b", "<pear>", ("a",), 'A "b".', translations=french, relations=links)]
    concepts.append(Concept("c", "perry", obsolete=True, replaced_by=("b",)))
    assert read_taxonomy(exported(concepts, format="owl", output=output).path).concepts == concepts


def test_a_refused_export_leaves_the_old_file(exported, saved, tmp_path):
    old = saved("as it was", "out.obo")
    concepts = [Concept("a", "a"), Concept("b", "b", ("a",))]
    with pytest.raises(InputError, match="cycle at or above a"):
        exported(concepts, [NewEdge("a", "b")], "obo", output=old.name)
    with pytest.raises(InputError, match="'pdf' is unknown"):
        exported(concepts, format="pdf", output=old.name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["as it was"]


def test_an_edit_of_a_vanished_concept_is_reported(exported):
    written = exported([Concept("a", "a"), Concept("b", "b", ("a",))], [NewSynonym("gone", "x")], "obo")
    assert "left out: gone" in written.warnings
