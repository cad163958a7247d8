import pytest

from taxo_platform.domain.concepts import Concept, Relation
from taxo_platform.domain.edits import Merge, Move, NewConcept, NewEdge, NewRelation, NewSynonym, Obsoletion, applied

PARENTS = {"food": (), "fruit": ("food",), "sweet": ("food",), "pear": ("fruit", "sweet"), "nashi": ("pear",)}
CONCEPTS = [Concept(key, key.title(), parents) for key, parents in PARENTS.items()]


def after(*edits):
    return {concept.id: concept for concept in applied(CONCEPTS, edits)}


@pytest.mark.parametrize(
    ("edits", "changed"),
    [
        ([NewConcept("pome", "Pome", ("fruit",), children=("pear",))], {"pome": ("fruit",), "pear": ("pome", "sweet")}),
        ([NewConcept("b", "B", ("a",)), NewConcept("a", "A", ())], {"a": (), "b": ("a",)}),
        ([NewEdge("nashi", "sweet")], {"nashi": ("pear", "sweet")}),
        ([Move("pear", "sweet", "food")], {"pear": ("food", "fruit")}),
        ([NewConcept("all", "All", ()), Move("food", None, "all")], {"all": (), "food": ("all",)}),
        ([Obsoletion("pear", None)], {"pear": (), "nashi": ("fruit", "sweet")}),
        ([Merge("fruit", "sweet")], {"fruit": (), "pear": ("sweet",)}),
        ([Merge("fruit", "nashi")], {"fruit": (), "pear": ("food", "sweet")}),
        ([NewEdge("pear", "gone"), Merge("gone", "pear"), NewConcept("a", "A", ("gone", "food"))], {"a": ("food",)}),
    ],
)
def test_what_edits_do_to_the_hierarchy(edits, changed):
    assert {key: concept.parents for key, concept in after(*edits).items()} == PARENTS | changed


def test_a_merge_leaves_a_synonym_and_a_pointer():
    concepts = after(Merge("nashi", "pear"))
    assert concepts["pear"].synonyms == ("Nashi",)
    assert concepts["nashi"] == Concept("nashi", "Nashi", obsolete=True, replaced_by=("pear",))


def test_repeated_edits_add_nothing():
    edits = [NewSynonym("pear", "Poire"), NewSynonym("pear", "Pear"), NewRelation("pear", "part_of", "food")]
    pear = after(*edits, *edits)["pear"]
    assert (pear.synonyms, pear.relations) == (("Poire",), (Relation("part_of", "food"),))


def test_a_release_that_holds_a_new_concept_keeps_its_own_wording():
    assert after(NewConcept("nashi", "Asian pear", ("pear",), "Round.")) == after()
