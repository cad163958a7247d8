"""Exports into the source's own layout: tables, path files and outlines."""

import gzip
import json

import openpyxl
import pytest
from openpyxl.styles import Font

from taxo_platform.domain.edits import Move, NewConcept, NewEdge, NewSynonym, Obsoletion
from taxo_platform.domain.errors import InputError
from taxo_platform.formats import read_rows

FIG = NewConcept("9", "Fig", ("2",))
OWNED = "id,name,parent,owner\n1,Food,,Ann\n2,Fruit,1,Bo\n3,Jam,1,Cy\n"


@pytest.mark.parametrize(
    ("source", "edits", "result"),
    [
        (
            'Our list\r\n\r\nid;name;parent;note\r\n1;Food;;"a\r\n"\r\n# soft\r\n2;Fruit;1;\r\n3;Jam;1; 07\r\n',
            [NewConcept("9", "=Fig; dried", ("2",), children=("3",)), Move("3", "1", "2")],
            'Our list\r\n\r\nid;name;parent;note\r\n1;Food;;"a\r\n"\r\n# soft\r\n2;Fruit;1;\r\n3;Jam;2|9; 07\r\n'
            '9;"\'=Fig; dried";2;\r\n',
        ),
        (
            "id,name,parent name\n1,Food,\n2,Fruit,Food\n",
            [NewConcept("9", "Fig", ("2",), "Sweet.")],
            "id,name,parent name,definition\n1,Food,,\n2,Fruit,Food,\n9,Fig,Fruit,Sweet.\n",
        ),
        (
            "id\tparent\tname\tTier 1\tTier 2\n1\t\tFood\tFood\t\n2\t1\tFruit\tFood\tFruit\n",
            [FIG],
            "id\tparent\tname\tTier 1\tTier 2\tTier 3\n1\t\tFood\tFood\t\t\n2\t1\tFruit\tFood\tFruit\t\n"
            "9\t2\tFig\tFood\tFruit\tFig\n",
        ),
        (
            "Level 1,Level 2,sku\nFood,Tea,7\n,Jam,8\nDrink,Milk,9\n",
            [Move("Tea", "Food", "Drink")],
            "Level 1,Level 2,sku\nFood,Jam,8\nDrink,Milk,9\nDrink,Tea,7\n",
        ),
        (
            "name,path\nPear,Food/Fruit\nTea,Drink\n",
            [NewConcept("Fig", "Fig", ("Fruit",))],
            "name,path\nPear,Food/Fruit\nFig,Food/Fruit\nTea,Drink\n",
        ),
        (
            "id,name,depth\n1,Food,0\n3,Pear,1\n4,Nashi,2\n2,Fruit,1\n5,Tea,0\n",
            [Move("3", "1", "2"), FIG],
            "id,name,depth\n1,Food,0\n2,Fruit,1\n3,Pear,2\n4,Nashi,3\n9,Fig,2\n5,Tea,0\n",
        ),
        (
            "id,name,tree number\n1,Food,F01\n2,Fruit,F01.200\n3,Jam,F01.300\n",
            [FIG, NewEdge("3", "9")],
            "id,name,tree number\n1,Food,F01\n2,Fruit,F01.200\n9,Fig,F01.200.9001\n3,Jam,F01.200.9001.9001\n"
            "3,Jam,F01.300\n",
        ),
        (
            '{"id": 1, "name": "Food", "x": {"y": 1}}\n{"id": 2, "name": "Fruit", "parents": ["1"]}\n',
            [FIG, NewSynonym("1", "Fare")],
            '{"id": 1, "name": "Food", "x": {"y": 1}, "synonyms": "Fare"}\n'
            '{"id": 2, "name": "Fruit", "parents": ["1"]}\n{"id": 9, "name": "Fig", "parents": ["2"]}\n',
        ),
        (
            "# v1\n1     : Food\n2     : Food > Fruit\n30000 : Food > Jam\n",
            [FIG],
            "# v1\n1     : Food\n2     : Food > Fruit\n9     : Food > Fruit > Fig\n30000 : Food > Jam\n",
        ),
        (
            "# Food\n\n## Fruit\n* Pear\n\n## Sweets\n",
            [NewConcept("Jam", "Jam", ("Sweets",)), NewConcept("Nashi", "Nashi", ("Pear",))],
            "# Food\n\n## Fruit\n* Pear\n  * Nashi\n\n## Sweets\n* Jam\n",
        ),
        (
            "1 Food\n  1.1 Fruit\n2 Drink\n  2.1 Tea\n",
            [NewConcept("1.9001", "Jam", ("1",))],
            "1 Food\n  1.1 Fruit\n  1.9001 Jam\n2 Drink\n  2.1 Tea\n",
        ),
    ],
    ids=["ids", "names", "tiers", "blanks", "path", "depth", "tree", "jsonl", "paths", "markdown", "numbered"],
)
def test_a_source_keeps_its_layout(exported, source, edits, result):
    written = exported(source, edits)
    assert written.path.read_bytes().decode() == result
    assert written.reads_back()


def test_a_packed_json_array_comes_back_unpacked(exported):
    records = [{"id": "1", "name": "Food"}, {"id": "2", "name": "Fruit", "parent": "1"}]
    written = exported(gzip.compress(json.dumps(records).encode()), [FIG], name="a.json.gz")
    assert written.path.name == "pantry-expanded.json"
    assert json.loads(written.text) == [*records, {"id": "9", "name": "Fig", "parent": "2"}]


def test_a_workbook_keeps_its_sheets_styles_and_formulas(exported, tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["id", "name", "parent", "length"], [1, "Food"], [2, "Fruit", 1, "=LEN(B3)"], [], ["Kept by Ann"]]:
        workbook.active.append(row)
    workbook.active["B3"].font = Font(bold=True)
    workbook.create_sheet("Notes").append(["Ask the cook."])
    workbook.save(tmp_path / "a.xlsx")

    written = exported(tmp_path / "a.xlsx", [NewConcept("9", "=Fig", ("2",))])
    result = openpyxl.load_workbook(written.path)
    assert [cell.value for cell in result.active[4]] == [9, "=Fig", 2, "=LEN(B4)"]
    assert (result.active["B4"].data_type, result.active["B4"].font.bold) == ("s", True)
    assert (result.active["A6"].value, result["Notes"]["A1"].value) == ("Kept by Ann", "Ask the cook.")
    assert written.reads_back()
    assert "Formulas show no results" in written.warnings


@pytest.mark.parametrize(
    "rows",
    [
        [["name", "depth"], ["Food", 1], ["Tea", 2], ["Green", 3], ["Jam", 2], ["Drink", 1], ["Milk", 2]],
        [["Level 1", "Level 2", "Level 3"], ["Food", "Tea", "Green"], [None, "Jam"], ["Drink", "Milk"]],
    ],
)
def test_a_branch_moves_in_a_workbook(exported, tmp_path, rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    if rows[2][0] is None:
        workbook.active.merge_cells("A2:A3")
    workbook.save(tmp_path / "a.xlsx")
    assert exported(
        tmp_path / "a.xlsx", [Move("Tea", "Food", "Drink"), NewConcept("Fig", "Fig", ("Food",))]
    ).reads_back()


def test_another_kind_of_table_carries_the_other_columns_along(exported):
    written = exported(OWNED, [FIG], "xlsx")
    rows = read_rows(written.path, ["id"])
    assert [(row["owner"], row["change"]) for row in rows] == [("Ann", ""), ("Bo", ""), ("Cy", ""), ("", "added")]
    assert not written.warnings
    assert "leaves out the column 'owner'" in exported(OWNED, format="obo").warnings


def test_additions_are_the_new_and_changed_concepts(exported):
    edits = [FIG, Move("3", "1", "9")]
    rows = read_rows(exported(OWNED, edits, additions_only=True).path, ["id"])
    assert [(row["id"], row["parents"], row["change"]) for row in rows] == [("3", "9", "moved"), ("9", "2", "added")]
    paths = exported(OWNED, edits, "paths", additions_only=True)
    assert paths.text == "9 : Food > Fruit > Fig\n3 : Food > Fruit > Fig > Jam\n"
    assert "holds no additions" in exported(OWNED, additions_only=True).warnings


@pytest.mark.parametrize(
    ("name", "edit", "words"),
    [
        ("outline.txt", NewEdge("Pear", "Dessert"), "cannot give the parents of these concepts in full: Pear"),
        ("outline.txt", NewConcept("Fig", "Fig", ("Fruit",), "Sweet."), "cannot give the definition"),
        ("paths.txt", Obsoletion("41", None), "so it leaves out: 41"),
        ("paths.txt", NewConcept("9", "a > b", ("10",)), "cannot give the label"),
        ("codes.csv", Move("1.1.1", "1.1", "1.2"), "cannot give the parents of these concepts in full: 1.1.1"),
        ("levels.csv", NewConcept("Dessert > Pear", "Pear", ("Dessert",)), "missing or have other ids: Pear"),
        ("pairs.tsv", NewConcept("=A1", "=A1", ("Food",)), "take for a formula"),
    ],
)
def test_what_a_form_cannot_hold_is_named(exported, samples, name, edit, words):
    assert words in exported(samples / name, [edit]).warnings


def test_a_concept_under_the_last_named_rank_is_refused(exported):
    with pytest.raises(InputError, match="deeper than 'Subcategory'"):
        exported("Category,Subcategory\nFood,Fruit\nFood,Jam\n", [NewConcept("Fig", "Fig", ("Fruit",))])


def test_a_misleading_file_name_is_pointed_out(exported):
    assert "x.obo holds csv. For what its name says, give --format obo" in exported(OWNED, output="x.obo").warnings
