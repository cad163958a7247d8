import pytest

from taxo_platform.domain.concepts import Concept, Translation
from taxo_platform.domain.errors import InputError

# The next line is line 8.
START = "format-version: 1.2\n[Term]\nid: X:1\nname: fruit\n\n[Term]\nid: X:2\n"


@pytest.mark.parametrize(
    "line",
    [
        "creation_date: 2026-13-01T1:00",
        "xref: BOOK:page 12",
        "namespace: stone fruit",
        'def: "Soft." [BOOK:page 12]',
        'def: "A "soft" fruit." []',
        "def: Soft. []",
        "stray words",
    ],
)
def test_a_malformed_line_is_noted_and_the_term_kept(read, line):
    result = read(f"{START}{line}\nname: pear\nis_a: X:1\n")
    assert (result.labels["X:2"], result.parents["X:2"]) == ("pear", ("X:1",))
    assert result.findings == [("malformed_line", 8)]


def test_comments_escapes_and_qualifiers(read):
    result = read(
        f"! made by a cook\n{START}"
        "! name: not this\n"
        'name: pear\\! {x} \\{ripe\\} {source="a ! b"} ! a comment\n'
        'def: "Say \\"pear\\"! [sic]\\nTwice." [BOOK:1, BOOK:2 "two words"] {source="x"}\n'
        'is_a: X:1 {source="x"} ! fruit\n'
        'xref: BOOK:1 "a book"\n'
    )
    assert result.by_id["X:2"] == Concept("X:2", "pear! {x} {ripe}", ("X:1",), 'Say "pear"! [sic] Twice.')
    assert result.findings == []


def test_an_undeclared_parent_is_an_outside_stub(read):
    result = read(f"{START}name: pear\nis_a: Y:7 ! plant\n")
    assert result.by_id["Y:7"] == Concept("Y:7", "Y:7", external=True)
    assert result.findings == [("undeclared_parent", 9)]


def test_a_term_without_a_name_keeps_its_place(read):
    result = read(f"{START}is_a: X:1\n")
    assert result.by_id["X:2"] == Concept("X:2", "X:2", ("X:1",))
    assert result.findings == [("missing_label", 7)]


def test_synonyms_in_other_languages(read):
    pear = read(f'{START}name: pear\nsynonym: "pera (Spanish, exact)" EXACT Spanish []\n').by_id["X:2"]
    assert (pear.synonyms, pear.translations) == ((), (Translation("es", "synonym", "pera"),))


def test_a_merged_id_is_obsolete_and_replaced(read):
    merged = read(f"{START}name: pear\nalt_id: X:3\n").by_id["X:3"]
    assert (merged.obsolete, merged.replaced_by) == (True, ("X:2",))


def test_a_defined_term_hangs_under_its_genus(read):
    text = f"{START}name: pear\nintersection_of: X:1\nintersection_of: part_of Y:1\n"
    assert read(text).parents["X:2"] == ("X:1",)


def test_an_edge_to_an_obsolete_parent_is_kept_and_noted(read):
    result = read(f"{START}is_obsolete: true\n[Term]\nid: X:3\nname: nashi\nis_a: X:2\n")
    assert (result.parents["X:3"], result.findings) == (("X:2",), [("obsolete_parent", 12)])


def test_the_ontologys_name_settles_whose_terms_are_whose(read):
    text = f"ontology: y\nimport: other.obo\n{START}name: pear\n[Term]\nid: Y:1\nname: nashi\n"
    assert read(text).live == {"Y:1"}
    assert ("import_skipped", 2) in read(text).findings
    assert read(text, namespace="X").live == {"X:1", "X:2"}
    assert read(text, namespace="X,Y").live == read(text, namespace="*").live == {"X:1", "X:2", "Y:1"}
    with pytest.raises(InputError, match="--namespace"):
        read(text, namespace="Z")


@pytest.mark.parametrize("end", ["", "nam", 'name: pear\ndef: "A so', "name: pear\nis_a: X:", "name: pear\n\n[Te"])
def test_a_file_cut_in_a_term_is_refused(read, end):
    with pytest.raises(InputError, match=r"line \d+: .* cut short"):
        read((START + end).rstrip())


def test_a_whole_file_needs_no_last_line_break(read):
    assert read(f"{START}name: pear\nis_a: X:1").parents["X:2"] == ("X:1",)
