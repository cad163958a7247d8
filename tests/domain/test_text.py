import pytest

from taxo_platform.domain.text import described, name_key, spoken


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("PlayGameAction", "Play Game Action"),
        ("AMRadioChannel", "AM Radio Channel"),
        ("five_prime_UTR", "five prime UTR"),
        ("mRNA", "mRNA"),
        ("pH", "pH"),
        ("_", "_"),
    ],
)
def test_identifiers_are_spoken_as_words(label, words):
    assert spoken(label) == words


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Galaxies", "galaxy"),
        ("Crohn's disease", "crohn disease"),
        ("gene_fusion", "Gene-Fusion"),
        ("Boxes", "box"),
        ("PubMed ID", "pubmed id"),
        ("Cookies", "cookie"),
    ],
)
def test_spellings_of_one_name_match(first, second):
    assert name_key(first) == name_key(second)


@pytest.mark.parametrize(
    ("first", "second"), [("C", "C++"), ("CD4+ cell", "CD4- cell"), ("किला", "केला"), ("?", "!"), ("type 1", "type 2")]
)
def test_different_names_do_not(first, second):
    assert name_key(first) != name_key(second)


def test_markup_is_left_out_of_a_description_and_comparisons_are_not():
    assert described("Film", 'A <a href="x">work</a> with a < b and c > d') == "Film: A work with a < b and c > d"
