import pytest

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.errors import InputError
from taxo_platform.formats import parse_terms, read_rows, read_terms, write_table


@pytest.mark.parametrize(
    "labels",
    [
        ["Pears, poached", "Figs, dried", "Nuts; salted", "Jam|jelly"],
        ["Pear", "name", "Fig"],
        ['"Williams" pear', '6" cake', "#1 apples", "C#"],
        ["Category", "1984"],
    ],
)
@pytest.mark.parametrize("top", ["", "Label\n", "# wanted\n\n"])
def test_one_label_a_line(top, labels):
    assert parse_terms(top + "\r\n\r\n".join(labels)) == [Term(str(n), label) for n, label in enumerate(labels, 1)]


@pytest.mark.parametrize(
    "text",
    [
        "Quince\tHard, yellow\nFig\n",
        'Term,Description,Requested by\nQuince,"Hard, yellow",me\nFig,,me\n',
        "New terms for May\n\nDEFINITION;NAME\nHard, yellow;Quince\n;Fig\n",
        '{"label": "Quince", "definition": "Hard, yellow"}\n\n{"label": "Fig"}\n',
    ],
)
def test_terms_with_definitions(text):
    assert parse_terms(text) == [Term("1", "Quince", "Hard, yellow"), Term("2", "Fig")]


def test_a_table_with_every_column(samples):
    assert read_terms(samples / "terms.csv")[1] == Term(
        "b", "Île flottante", "Meringue on custard", "We served île flottante."
    )


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx"])
@pytest.mark.parametrize("first", ["label", "Quince"])
def test_one_column_saved_by_a_spreadsheet(tmp_path, ending, first):
    write_table(tmp_path / f"terms.{ending}", [first], [["Pears, poached"], ["-ology"]])
    labels = [term.label for term in read_terms(tmp_path / f"terms.{ending}")]
    assert labels == [first, "Pears, poached", "-ology"][first == "label" :]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (" \n", "No terms"),
        ("label\n", "holds no terms"),
        ("id,label\na,Pear\nb,Fig\na,Quince\n", "lines 2 and 4 both have the id 'a'"),
        ("id,label\na,\n", "line 2 has no label"),
        ("id,definition\na,Soft\n", "no column of labels"),
        ("a\tPear\tSoft\n", "3 columns and no header"),
        ("1\tPear\n2\tFig\n", "2 columns and no header"),
        ("x" * 4001, "line 1: .* limit"),
    ],
    ids=range(8),
)
def test_bad_term_lists(text, words):
    with pytest.raises(InputError, match=words):
        parse_terms(text)


def test_rows_are_keyed_in_lower_case(saved):
    path = saved("Gold answers\n\nID;Parent Label;Notes\na;Fruit;\n")
    assert read_rows(path, ["id", "parent_label"]) == [{"id": "a", "parent_label": "Fruit", "notes": ""}]
    with pytest.raises(InputError, match="no column 'types'; its header holds 'ID'"):
        read_rows(path, ["id", "types"])


def test_a_paste_may_end_in_a_row_without_a_definition():
    pasted = "label\tdefinition\n" + "".join(f"term {n}\tits meaning\n" for n in range(8)) + "last"
    assert parse_terms(pasted)[-1].label == "last"
