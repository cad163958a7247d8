import pytest

from taxo_platform.domain.errors import InputError

TREE = {"Food": (), "Fruit": ("Food",), "Pear": ("Fruit",), "Nuts, raw": ("Food",)}
SHOP = "Bikes > Accessories > Bells\nPhones > Accessories > Cases\n"


@pytest.mark.parametrize(
    "text",
    [
        "Food\nFood > Fruit\nFood > Fruit > Pear\nFood > Nuts, raw\n",
        'category\nFood>Fruit>Pear\n"Food>Nuts, raw"\nFood>Fruit\n',
        "/Food\n/Food/Fruit\n/Food/Fruit/Pear\n/Food/Nuts, raw\n",
        "Food\n\tFruit\n\t\tPear\n\tNuts, raw\n",
        "# My pantry\nFood\n    Fruit\n      Pear\n\n    Nuts, raw\n",
        "- Food\n  * Fruit\n    1. Pear\n  * Nuts, raw\n",
        "Food\n- Fruit\n-- Pear\n- Nuts, raw\n",
        "# Food\n## Fruit\n- Pear\n## Nuts, raw\n",
        "Food\n├── Fruit\n│   └── Pear\n└── Nuts, raw\n",
    ],
)
def test_bare_paths_and_outlines(read, text):
    assert read(text).parents == TREE


@pytest.mark.parametrize("joint", [" - ", "   : ", "\t", ","])
def test_paths_with_ids(read, joint):
    lines = [("x/1", "Audio/Video"), ("x/1-1", "Audio/Video > Hi - Fi"), ("x/2", "Toys")]
    result = read("# Shop version: 2026-05\n" + "".join(f"{key}{joint}{path}\n" for key, path in lines))
    assert result.labels == {"x/1": "Audio/Video", "x/1-1": "Hi - Fi", "x/2": "Toys"}
    assert (result.parents["x/1-1"], result.reading.version) == (("x/1",), "2026-05")


def test_a_numbered_outline_has_its_numbers_as_ids(read):
    assert read("1. Food\n1.1 Fruit\n1.1.1 Pear\n2. Drink\n").parents["1.1.1"] == ("1.1",)


def test_a_repeated_label_stays_apart_in_a_tree(read):
    shop = read(SHOP)
    assert shop.parents["Bells"] == ("Bikes > Accessories",)
    assert shop.parents["Cases"] == ("Phones > Accessories",)
    assert shop.live < read("Tents > Accessories\n" + SHOP).live


def test_a_repeated_branch_is_one_concept_with_several_parents(read):
    assert read("Fruit > Pear > Nashi\nDessert > Pear > Nashi\n").parents["Pear"] == ("Dessert", "Fruit")


def test_an_option_says_what_makes_a_concept(read):
    assert read(SHOP, columns={"id": "@label"}).parents["Accessories"] == ("Bikes", "Phones")
    assert "Bikes > Accessories > Bells" in read(SHOP, columns={"id": "@path"}).live


def test_a_list_cut_in_a_path_is_refused(read):
    whole = "".join(f"{number} - Food > Fruit > Kind {number}\n" for number in range(30))
    assert len(read(whole.rstrip()).live) == 32
    with pytest.raises(InputError, match=r"line 30: .* cut short"):
        read(whole[:-13])


def test_a_line_without_its_path_is_refused(read, samples):
    with pytest.raises(InputError, match=r"line 8: .* cut short"):
        read((samples / "paths.txt").read_text("utf-8") + "44")


@pytest.mark.parametrize(
    "text",
    [
        "404: Not Found",
        "Pear\nFig\nQuince\n",
        "// notes\n{\n  a: [\n    1,\n  ]\n}\n",
        "Read and/or write.\nSee http://host.test/a/b for more.\nThanks\n",
    ],
)
def test_other_text_is_no_taxonomy(read, text):
    with pytest.raises(InputError, match="--format"):
        read(text)
