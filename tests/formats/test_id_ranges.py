import pytest

from taxo_platform.domain.errors import InputError
from taxo_platform.domain.ids import IdRange
from taxo_platform.formats import read_id_ranges

HEADER = """Prefix: idprefix: <http://purl.obolibrary.org/obo/IAO_0000599>
Ontology: <http://example.org/idranges.owl>
Annotations: idprefix: "http://purl.obolibrary.org/obo/PANTRY_", iddigits: 7
"""


def frame(owner, bounds):
    return f'Datatype: idrange:1\n Annotations: allocatedto: "{owner}"\n EquivalentTo: xsd:integer[{bounds}]\n'


def test_bounds_are_open_or_closed_and_an_empty_range_is_left_out(saved):
    text = HEADER + frame("Ann", "> 0 , <= 99") + frame("Bo", ">= 100, < 200") + frame("Cy", "> 300, <= 299")
    assert read_id_ranges(saved(text)) == {"Ann": IdRange("PANTRY:", 1, 99, 7), "Bo": IdRange("PANTRY:", 100, 199, 7)}


@pytest.mark.parametrize(
    ("text", "words"),
    [("Ontology: <a>\n", "idprefix"), (HEADER, "allots no ids"), (HEADER + frame("Ann", "> 0"), "line 4: the range")],
)
def test_bad_ranges(saved, text, words):
    with pytest.raises(InputError, match=words):
        read_id_ranges(saved(text))
