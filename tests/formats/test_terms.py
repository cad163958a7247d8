import gzip
import tracemalloc
from collections import deque

import pytest

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.errors import InputError
from taxo_platform.formats import iter_terms, parse_terms, read_numbered_rows, read_rows, read_terms, write_table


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


def test_rows_come_with_their_lines(saved):
    path = saved('Verdicts\n\nid,why\n1,"too\nvague"\n\n2,fine\n')
    assert [(line, row["id"]) for line, row in read_numbered_rows(path, ["id", "why"])] == [(4, "1"), (7, "2")]


LONG_LISTS = {
    "lines": ("", "poire {n}, pochée\n"),
    "headless": ("", "poire {n}, pochée\tsoft\n"),
    "tsv": ("id\tlabel\n", "t{n}\tpoire {n}, pochée\n"),
    "csv": ("label,id\n", '"poire {n}, pochée",t{n}\r\n'),
    "jsonl": ("", '{{"label": "poire {n}, pochée"}}\n'),
}


def long_list(form, count):
    header, row = LONG_LISTS[form]
    return header + "".join(row.format(n=n) for n in range(count))


@pytest.mark.parametrize("form", LONG_LISTS)
def test_streaming_holds_no_more_of_a_longer_file(saved, form):
    peaks = []
    for count in (5_000, 15_000):
        path = saved(gzip.compress(long_list(form, count).encode()), "terms.gz")
        tracemalloc.start()
        last = deque(iter_terms(path), maxlen=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert last[0].label == f"poire {count - 1}, pochée"
    assert peaks[1] < peaks[0] + 300_000


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_a_long_file_may_show_its_encoding_late(saved, encoding):
    path = saved(("label\tid\n" + "".join(f"plain {n}\t{n}\n" for n in range(6_000)) + "crème\tx\n").encode(encoding))
    assert list(iter_terms(path))[-1] == read_terms(path)[-1] == Term("x", "crème")


def test_streaming_names_a_bad_line_and_lets_ids_repeat(saved):
    terms = iter_terms(saved("id,label\na,Pear\na,Fig\nb,\n"))
    assert [next(terms).id, next(terms).id] == ["a", "a"]
    with pytest.raises(InputError, match="line 4 has no label"):
        next(terms)
