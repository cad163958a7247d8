from hypothesis import given
from hypothesis import strategies as st

from taxo_platform.domain.changes import changes
from taxo_platform.domain.concepts import Concept


def kinds(before, after):
    return {(change.kind, change.id) for change in changes(before, after)}


def test_each_kind_of_change():
    before = [Concept(i, i.upper()) for i in "abcdef"] + [Concept("g", "G", obsolete=True)]
    after = [
        Concept("a", "Other"),
        Concept("b", "B", ("a",)),
        Concept("c", "C", definition="Now defined."),
        Concept("d", "obsolete D", obsolete=True),
        Concept("f2", "F"),
        Concept("g", "G"),
        Concept("h", "H"),
        Concept("x", "X", external=True),
    ]
    assert kinds(before, after) == {
        *(("renamed", "a"), ("moved", "b"), ("redefined", "c"), ("obsoleted", "d")),
        *(("removed", "e"), ("restored", "g"), ("added", "h")),
        *(("removed", "f"), ("added", "f2"), ("id_changed", "f2")),
    }


def test_repeated_labels_follow_their_parents_to_new_ids():
    before = [
        Concept("1", "Bikes", ("x",)),
        Concept("1-1", "Parts", ("1",)),
        Concept("2", "Boats"),
        Concept("2-1", "Parts", ("2",)),
    ]
    after = [
        Concept("8", "Bikes", ("y",)),
        Concept("8-1", "Parts", ("8",)),
        Concept("9", "Boats"),
        Concept("9-1", "Parts", ("9",)),
    ]
    found = changes(before, after)
    assert {(c.before, c.after) for c in found if c.kind == "id_changed"} == {
        ("1", "8"),
        ("1-1", "8-1"),
        ("2", "9"),
        ("2-1", "9-1"),
    }


def test_an_ambiguous_label_is_not_guessed():
    assert kinds([Concept("1", "A"), Concept("2", "A")], [Concept("3", "A")]) == {
        ("removed", "1"),
        ("removed", "2"),
        ("added", "3"),
    }


releases = st.lists(
    st.builds(Concept, st.sampled_from("abcdefgh"), st.sampled_from("UVWXYZ"), obsolete=st.booleans()),
    unique_by=lambda concept: concept.id,
)


@given(releases, releases)
def test_the_changes_lead_from_one_set_of_live_ids_to_the_other(before, after):
    live = {concept.id for concept in before if concept.live}
    for change in changes(before, after):
        live -= {change.id} if change.kind in ("removed", "obsoleted") else set()
        live |= {change.id} if change.kind in ("added", "restored") else set()
    assert live == {concept.id for concept in after if concept.live}
