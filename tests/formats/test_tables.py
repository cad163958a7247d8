import json

import pytest
from openpyxl import Workbook

from taxo_platform.domain.concepts import Concept, Translation
from taxo_platform.domain.errors import InputError

PEAR_UNDER_FRUIT = {"1": (), "2": ("1",)}


def test_every_column_is_kept(read, samples):
    table = read(samples / "parents.csv")
    assert table.by_id["20"] == Concept("20", "Fruit", ("10",), "Seed-bearing produce", ("Fruits", "Tree fruit"))
    assert table.by_id["42"].definition == 'Custard under "burnt" sugar'
    assert table.parents["43"] == ("30", "41")
    assert table.by_id["50"].obsolete
    assert table.findings == []


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "\n,,,,,\n\n"),
        lambda text: text.replace("\n", ",\n"),
        lambda text: text.rstrip(),
        lambda text: "Pantry report\n\n" + text,
        lambda text: "sep=,\n" + text,
        lambda text: f"```csv\n{text}```\n",
        lambda text: text + text.partition("\n")[0],
        lambda text: text + "\nExported on Monday\n",
        lambda text: text.replace("id,label,parents", "ID , Preferred_Label , Parent IDs"),
        lambda text: text.replace("è", "e\u0300").replace("Tree fruit", "Tree\u00a0fruit"),
        lambda text: text.replace("Pear,20", "Pe\0ar,20.0"),
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(read, samples, resave):
    path = samples / "parents.csv"
    assert read(resave(path.read_text("utf-8"))).by_id == read(path).by_id


@pytest.mark.parametrize(
    "text",
    [
        "id;name;parent\n1;Fruit;0\n2;Pear;1\n",
        "CategoryID|CategoryName|ParentCategoryID\n1|Fruit|NULL\n2|Pear|1\n",
        "id,name,parent name\n1,Fruit,\n2,Pear,Fruit\n",
        "id,name,parent\n1.0,Fruit,\n2.0,Pear,fruit\n",
        "code,description,parent code\n1,Fruit,\n2,Pear,1\n",
        "id,code,name,parent code\n7,1,Fruit,\n8,2,Pear,1\n",
        "child_id,child_label,parent_id,parent_label\n2,Pear,1,Fruit\n",
        "id,path\n1,Fruit\n2,Fruit/Pear\n",
        "id,name,path\n1,Fruit,\n2,Pear,Fruit\n",
        "id,category\n1,Fruit\n2,Fruit > Pear\n",
        "id,tier 1,tier 2\n1,Fruit,\n2,Fruit,Pear\n",
        "L1 code,L1 name,L2 code,L2 name\n1,Fruit,2,Pear\n",
        "level,code,title\n1,1,Fruit\n2,2,Pear\n",
        '{"id": 1, "label": "Fruit"}\n{"id": 2, "label": "Pear", "parents": [1]}\n',
        json.dumps([{"id": 1, "name": "Fruit", "parent": None}, {"id": 2, "name": "Pear", "parent": 1}], indent=1),
    ],
)
def test_layouts_with_ids(read, text):
    table = read(text)
    assert (table.parents, table.labels) == (PEAR_UNDER_FRUIT, {"1": "Fruit", "2": "Pear"})


@pytest.mark.parametrize(
    "text",
    [
        "label\tparents\nFruit\t\nPear\tFruit\nQuince\tFruit\n",
        "parent,child\nFruit,Pear\nFRUIT,Quince\n",
        "Category,Subcategory\nFruit,Pear\nFRUIT,Quince\n",
        "Department,Category\nFruit,Pear\nFruit,Quince\n",
        "Level 1,Level 2\nFruit,\n,Pear\n,Quince\n",
        "depth,term\n0,Fruit\n1,Pear\n1,Quince\n",
    ],
)
def test_layouts_without_ids(read, text):
    table = read(text)
    assert table.parents == {"Fruit": (), "Pear": ("Fruit",), "Quince": ("Fruit",)}
    assert table.live == {"Fruit", "Pear", "Quince"}


def test_a_header_inside_leading_comments(read):
    table = read(
        "# A list of ailments, with notes\n#\n# Fields:\n"
        "# DiseaseName\tDiseaseID\tAltDiseaseIDs\tDefinition\tParentIDs\tTreeNumbers\t"
        "ParentTreeNumbers\tSynonyms\n#\n"
        "Ache\tX:1\t\t\t\tC\t\t\n"
        'Toothache\tX:2\tY:7\t"Sharp" pain\tX:1\tC01\tC\tDental pain|Odontalgia\n'
    )
    assert table.by_id["X:2"] == Concept("X:2", "Toothache", ("X:1",), '"Sharp" pain', ("Dental pain", "Odontalgia"))
    assert table.live == {"X:1", "X:2"}


def test_commas_separate_parents_only_where_the_pieces_are_concepts(read):
    table = read('label,parents\nNuts,\nSeeds,\nMix,"Nuts, Seeds"\nCashew,"Nuts, salted"\n')
    assert table.parents["Mix"] == ("Nuts", "Seeds")
    assert table.parents["Cashew"] == ("Nuts, salted",)


def test_an_undeclared_parent_id_is_an_outside_stub(read):
    table = read("id,label,parent\n1,Fruit,owl:Thing\n2,Pear,9\n")
    assert table.by_id["9"] == Concept("9", "9", external=True)
    assert table.parents["1"] == ()
    assert table.findings == [("undeclared_parent", 3)]


def test_a_parent_column_beats_the_tiers_unless_it_names_no_other_row(read):
    table = read("id,parent,name,tier 1,tier 2\n1,,Fruit,Fruit,\n2,,Nut,Nut,\n3,2,Pear,Fruit,Pear\n4,4,Fig,Fruit,Fig\n")
    assert (table.parents["3"], table.parents["4"]) == (("2",), ("1",))
    assert table.findings == [("parent_conflict", 4), ("parent_conflict", 5)]


def test_one_id_with_two_labels_is_reported(read):
    table = read("id,label,parent\n1,Fruit,\n2,Pear,1\n2,Fig,1\n")
    assert (table.labels["2"], table.by_id["2"].synonyms) == ("Fig", ("Pear",))
    assert table.findings == [("several_labels", 3)]


def test_language_columns(read):
    table = read("id,label_en,label_fr,parent\n1,Fruit,Fruits,\n2,Pear,Poire,1\n", language="fr")
    assert table.by_id["2"] == Concept("2", "Poire", ("1",), translations=(Translation("en", "label", "Pear"),))


@pytest.mark.parametrize(
    "parents",
    [
        {"1": "", "1.1": "1", "1.2": "1", "1.10": "1", "2": "", "10": "", "10.1.1": "10"},
        {"01": "", "01.1": "01", "01.11": "01.1", "01.12": "01.1", "01.2": "01", "01.21": "01.2"},
        {"11": "", "111": "11", "1112": "111", "31-33": "", "311": "31-33", "332": "31-33"},
        {"10000000": "", "10100000": "10000000", "10101500": "10100000", "10110000": "10000000"},
        {"11-0000": "", "11-1000": "11-0000", "11-1010": "11-1000", "11-1011": "11-1010"},
        {"A00-A09": "", "A00": "A00-A09", "A00.1": "A00", "A01": "A00-A09"},
    ],
)
def test_codes(read, parents):
    table = read("code,title\n" + "".join(f"{code},Item\n" for code in parents))
    assert table.parents == {code: (parent,) if parent else () for code, parent in parents.items()}


def test_a_concept_at_several_tree_numbers(read):
    table = read("id,name,tree number\nf,Fruit,A1\nd,Dessert,A2\np,Pear,A1.1\np,Pear,A2.7\nq,Quince,A1.2|A2.8\n")
    assert table.parents["p"] == table.parents["q"] == ("d", "f")


@pytest.mark.parametrize("ids", [range(1, 30), (1, 2, 7, 12, 25, 71, 118, 760, 2503)])
def test_plain_ids_are_not_taken_for_codes(read, ids):
    text = "id,name\n" + "".join(f"{number},Item\n" for number in ids)
    with pytest.raises(InputError, match=r"no hierarchy .* --column parents=HEADER"):
        read(text)
    assert set(read(text, columns={"parents": ""}).parents.values()) == {()}


def test_options_name_columns_by_header_or_number(read):
    named = {"id": "Nr", "label": "Begriff", "parents": "Oberbegriff"}
    assert read("Nr;Begriff;Oberbegriff\n1;Obst;\n2;Birne;1\n", columns=named).parents == PEAR_UNDER_FRUIT
    numbered = {"id": "1", "levels": "2,3"}
    assert read("1\tFruit\n2\tFruit\tPear\n", columns=numbered).parents == PEAR_UNDER_FRUIT
    overruled = read("id,label,parent,Gang\n1,Fruit,2,A\n2,Pear,,A.1\n", columns={"code": "Gang"})
    assert overruled.parents == PEAR_UNDER_FRUIT


def test_a_workbook_with_a_cover_sheet_and_numbers_for_codes(read, tmp_path):
    workbook = Workbook()
    workbook.active.append(["About this list"])
    sheet = workbook.create_sheet("Codes")
    for row in (["Pantry codes"], [], ["Code", "Title"], [1, "Fruit"], [11, "Pear"]):
        sheet.append(row)
    sheet["A4"].number_format, sheet["A5"].number_format = "00", "000"
    workbook.save(tmp_path / "codes.xlsx")
    assert read(tmp_path / "codes.xlsx").parents == {"01": (), "011": ("01",)}


@pytest.mark.parametrize(
    ("text", "columns", "words"),
    [
        ("label,parent\nFruit,\nPears, poached,Fruit\n", {}, "line 3 has 3 cells"),
        ('label,parent\nFruit,\n"Pear,Fru', {}, "line 3: a quoted cell is not closed"),
        ("id,label,parent\n" + "1,Fruit,\n" * 6 + "2,Pe", {}, "line 8: .* cut short"),
        ("id,label,parent\n1,Fig,\n2,Fig,\n3,Jam,Fig\n", {}, "line 4: .* line 2 or 3"),
        ("id,short name,long name,parent\n1,a,b,\n", {}, "--column label=HEADER"),
        ("label,parent,obsolete\nFruit,,perhaps\n", {}, "line 2: 'perhaps'"),
        ("Fruit,Food\nPear,Fruit\n", {}, "no header .* 'Fruit', 'Food'"),
        ("label,parent\n", {}, "no concepts"),
        ("label,parent\nFruit,\n", {"label": "Name"}, "no column 'Name'"),
        ("label,parent\nFruit,\n", {"colour": "label"}, "no role 'colour'"),
    ],
)
def test_bad_tables(read, text, columns, words):
    with pytest.raises(InputError, match=words):
        read(text, columns=columns)
