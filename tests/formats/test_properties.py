"""What holds for any input: a sound graph or an InputError, and tables that read back as written."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from taxo_platform.domain.errors import InputError
from taxo_platform.domain.graph import levels
from taxo_platform.formats import read_rows, write_table
from taxo_platform.formats.tidy import one_line

QUICK = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
SAMPLES = [
    *(f"pantry.{ending}" for ending in ("obo", "json", "rdf", "ttl", "ofn", "owx")),
    *("parents.csv", "pairs.tsv", "levels.csv", "codes.csv", "paths.txt", "outline.txt"),
]
AWKWARD = st.text("ab1 é,;|\t\n\r\"'=+-@\\<>(){}[]:&\0", max_size=8)


@pytest.mark.parametrize("name", SAMPLES)
@QUICK
@given(position=st.floats(0, 1), removed=st.integers(0, 40), inserted=AWKWARD)
def test_a_damaged_file_gives_a_sound_graph_or_a_message(read, samples, name, position, removed, inserted):
    text = (samples / name).read_text("utf-8")
    at = int(position * len(text))
    try:
        result = read(text[:at] + inserted + text[at + removed :], language="en")
    except InputError as error:
        assert "source.txt" in str(error)
        return
    assert len(levels(result.parents)) == len(result.reading.concepts)
    for concept in result.reading.concepts:
        assert concept.label and "\\x00" not in repr(concept)
        assert set(concept.parents) <= result.by_id.keys()


@QUICK
@given(edges=st.lists(st.tuples(st.sampled_from("abcdef"), st.sampled_from("abcdefg")), min_size=1), data=st.data())
def test_the_order_of_rows_does_not_matter(read, edges, data):
    def concepts(rows):
        return read("child,parent\n" + "".join(f"{child},{parent}\n" for child, parent in rows)).by_id

    assert concepts(data.draw(st.permutations(edges))) == concepts(edges)


@pytest.mark.parametrize("ending", ["tsv", "csv", "jsonl", "xlsx"])
@QUICK
@given(cells=st.lists(AWKWARD.filter(lambda cell: "\0" not in cell), min_size=1, max_size=4))
def test_tables_read_back(tmp_path, ending, cells):
    path = tmp_path / f"table.{ending}"
    write_table(path, ["id", "text"], enumerate(cells))
    expected = [{"id": str(number), "text": one_line(cell)} for number, cell in enumerate(cells)]
    assert read_rows(path, ["id", "text"]) == expected
