import pytest

from taxo_platform.domain.concepts import Concept, Relation, TypedExample
from taxo_platform.domain.errors import InputError

NOUNS = """  1 This software and database is an example.
  2 WordNet 9.9 Copyright
00000100 13 n 01 fruit 0 001 ~ 00000200 n 0000 | sweet produce
00000200 13 n 02 pear 0 Pyrus_fruit 1 002 @ 00000100 n 0000 #p 00000300 n 0000 | soft; juicy; "eat a pear"
"""
SRDEF = """STY|T900|Thing|A|Anything.|||||
STY|T901|Food|A1|Something eaten.|||||
STY|T902|Fruit|A1.10|Sweet food.|||||
RL|T990|feeds|R1|Nourishes.|||||
"""


def place(number, name, feature_class, code):
    return "\t".join([number, name, name, "", "1.5", "-2.5", feature_class, code, "XX", *[""] * 9, "2026-01-01"]) + "\n"


def atom(concept, vocabulary, text, term_type="SY", language="ENG", suppress="N"):
    return f"{concept}|{language}|S|L1|PF|S1|Y|A1||||{vocabulary}|{term_type}|1|{text}|0|{suppress}||\n"


@pytest.fixture
def metathesaurus(saved):
    saved(
        "C0000001|T902|A1.10|Fruit|AT1||\nC0000001|T901|A1|Food|AT2||\nC0000002|T901|A1|Food|AT3||\n", "META/MRSTY.RRF"
    )
    atoms = [
        atom("C0000001", "COOK", "Pyrus"),
        atom("C0000001", "COOK", "Pear", "PT"),
        atom("C0000001", "SHOP", "Pears"),
        atom("C0000001", "CHEF", "Poire", language="FRE"),
        atom("C0000002", "COOK", "Sweetmeat", suppress="O"),
    ]
    return saved("".join(atoms), "META/MRCONSO.RRF").parent


def test_wordnet(read, saved):
    saved("00000100 00 s 01 ripe(p) 0 000 | ready to eat\n", "dict/data.adj")
    saved("pear n 1 0 1 0 00000200\n", "dict/index.noun")
    result = read(saved(NOUNS, "dict/data.noun").parent)
    relations = (Relation("part_of", "00000300-n"),)
    pear = Concept("00000200-n", "pear", ("00000100-n",), "soft; juicy", ("Pyrus fruit",), relations=relations)
    assert result.by_id["00000200-n"] == pear
    assert (result.labels["00000100-a"], result.reading.version) == ("ripe", "9.9")


def test_geonames_places_have_the_ids_of_the_feature_codes(read):
    codes = read("V.ORCH\torchard\tfruit trees\nV.VIN\tvineyard\t\nnull\tnot available\t\n")
    assert codes.parents == {"V": (), "V.ORCH": ("V",), "V.VIN": ("V",)}
    dump = read(place("1", "Pear Acre", "V", "ORCH") + place("2", "Wood", "V", "") + place("3", "Nowhere", "", ""))
    assert dump.reading.concepts == []
    assert list(dump.reading.examples) == [
        TypedExample("1", "Pear Acre", ("V.ORCH",)),
        TypedExample("2", "Wood", ("V",)),
    ]


def test_places_are_streamed_and_a_cut_row_is_refused(read):
    examples = iter(read(place("1", "Pear Acre", "V", "ORCH") + "2\tWo").reading.examples)
    assert next(examples).label == "Pear Acre"
    with pytest.raises(InputError, match=r"line 2 .* cut short"):
        next(examples)


def test_the_semantic_network(read, saved):
    alone = read(saved(SRDEF, "NET/SRDEF"))
    assert alone.parents == {"T900": (), "T901": ("T900",), "T902": ("T901",)}
    both = read(saved("Fruit|isa|Food|D|\nFood|feeds|Thing|D|\nFruit|feeds|Food|B|\n", "NET/SRSTR").parent)
    assert both.parents == alone.parents
    assert [concept.relations for concept in both.reading.concepts] == [(), (Relation("feeds", "T900"),), ()]


def test_umls_terms_by_vocabulary_and_language(read, metathesaurus):
    def examples(**options):
        return list(read(metathesaurus, **options).reading.examples)

    assert examples(vocabulary="cook") == [TypedExample("COOK:C0000001", "Pear", ("T901", "T902"), "COOK")]
    assert [example.label for example in examples()] == ["Pear", "Pears"]
    assert [example.label for example in examples(language="fr")] == ["Poire"]
    with pytest.raises(InputError, match="--vocabulary one of: COOK, SHOP"):
        examples(vocabulary="FARM")


def test_terms_need_their_types(read, metathesaurus):
    with pytest.raises(InputError, match=r"both MRCONSO\.RRF and MRSTY\.RRF"):
        read(metathesaurus / "MRCONSO.RRF")


@pytest.mark.parametrize("text", [NOUNS[:-60], SRDEF[:-20]])
def test_a_cut_dump_is_refused(read, text):
    with pytest.raises(InputError, match=r"line 4 .* cut short"):
        read(text)
