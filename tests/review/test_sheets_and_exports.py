import zlib

import pytest
from openpyxl import load_workbook

from benchmarks.proposing import proposal
from taxo_platform import TaxoError
from taxo_platform.formats import read_rows, read_taxonomy, write_table
from taxo_platform.store import source_files

ONTOLOGY = """format-version: 1.4

[Term]
id: EX:0000001
name: thing
comment: {comment}

[Term]
id: EX:0000002
name: tool
is_a: EX:0000001
"""


@pytest.fixture
def marked(workspace, name, tmp_path):
    """Writes the queue as a sheet, with each label's row changed as given."""

    def write(changes, ending="xlsx"):
        queue, path = workspace.review(name), tmp_path / f"queue.{ending}"
        write_table(path, queue.columns, [[*(row | changes.get(row["label"], {})).values()] for row in queue.records()])
        return path

    return write


@pytest.mark.parametrize("ending", ["xlsx", "csv", "tsv"])
def test_a_marked_sheet_is_read_back_once(workspace, zoo, propose, marked, rows, ending):
    odd = '=1+1 "two"\nlines'
    labels = (odd, "cub", "junk", "reynard", "owls", "later")
    propose(*(proposal(label, "owl", definition="One\ntwo.") for label in labels))
    changes = {
        odd: {"decision": "Accept"},
        "cub": {"decision": "y", "other_parent": "bear|Foxes", "label": "young", "references": "PMID:1|PMID:2"},
        "junk": {"decision": "reject", "reason": "no animal"},
        "reynard": {"decision": "synonym", "other_parent": "fox"},
        "owls": {"decision": "accept duplicate", "parent_id": "bird", "definition": ""},
    }
    sheet = marked(changes, ending)
    if ending == "xlsx":
        assert "f" not in {cell.data_type for row in load_workbook(sheet).active for cell in row}
    assert len(workspace.decide(sheet, curator="kim").entries) == 5
    accepted = "SELECT kind, label, definition, parent_ids, citations FROM additions WHERE taxonomy = %s"
    assert rows(f"{accepted} ORDER BY proposal_id", zoo) == [
        ("concept", odd, "One\ntwo.", ["owl"], []),
        ("concept", "young", "One\ntwo.", ["bear", "fox"], ["PMID:1", "PMID:2"]),
        ("synonym", "reynard", None, [], []),
        ("concept", "owls", None, ["bird"], []),
    ]
    rejected = "SELECT curator, reason FROM decisions WHERE taxonomy = %s AND verdict = 'reject'"
    assert rows(rejected, zoo) == [("kim", "no animal")] and workspace.decide(sheet).entries == {}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"decision": "perhaps"}, "line 3: 'perhaps' is not a decision"),
        ({"decision": "accept", "other_parent": "nothing"}, "line 3: .*'nothing' is not in the taxonomy"),
        ({"decision": "accept", "id": 10**30}, "line 3: "),
    ],
)
def test_one_bad_row_names_its_line_and_stops_the_sheet(workspace, zoo, propose, marked, snapshot, change, cause):
    propose(proposal("junk", "owl"), proposal("cub", "bear"))
    sheet, before = marked({"junk": {"decision": "reject"}, "cub": change}, "csv"), snapshot()
    with pytest.raises(TaxoError, match=cause):
        workspace.decide(sheet)
    assert snapshot() == before


def test_a_whole_export_adds_to_the_newest_source_and_merges_when_it_returns(workspace, name, propose, tmp_path, rows):
    source = tmp_path / "ex.obo"
    for comment in ("Old.", "Not modelled."):
        source.write_text(ONTOLOGY.format(comment=comment))
        status = workspace.ingest(source, name, catch_up=False).status
    source.unlink()
    workspace.accept(propose(proposal("saw", "EX:0000002"), proposal("Excalibur", "EX:0000002", kind="type")))
    written = workspace.export(name, tmp_path)
    text = (tmp_path / f"{name}-expanded.obo").read_text()
    assert status == "unchanged" and text.startswith(ONTOLOGY.format(comment="Not modelled."))
    assert "id: EX:9000000\nname: saw" in text and "Excalibur" not in text
    edges = "SELECT child_id, parent_id FROM {} WHERE taxonomy = %s ORDER BY 1"
    expanded = rows(edges.format("expanded_edges"), name)
    assert workspace.ingest(written.location, name, catch_up=False).metrics["accepted_merged"] == 1
    assert rows(edges.format("edges"), name) == rows(edges.format("expanded_edges"), name) == expanded
    [(kept,)] = rows("SELECT deflated FROM taxo_store.source_files WHERE taxonomy = %s", name)
    assert zlib.decompress(kept).decode() == text


def test_an_export_says_when_the_source_was_too_large_to_keep(workspace, name, tmp_path, monkeypatch):
    monkeypatch.setattr(source_files, "LARGEST_KEPT", 10)
    (tmp_path / "ex.obo").write_text(ONTOLOGY.format(comment="Lost."))
    workspace.ingest(tmp_path / "ex.obo", name, catch_up=False)
    written = workspace.export(name, tmp_path / "out.obo")
    assert any("was not kept" in warning for warning in written.warnings)
    assert [concept.label for concept in read_taxonomy(tmp_path / "out.obo").concepts] == ["thing", "tool"]


def test_the_commands_decide_and_export(taxo, zoo, propose, tmp_path, rows):
    def succeeds(*arguments):
        finished = taxo(*arguments, TAXO_CURATOR="kim")
        assert finished.returncode == 0, finished.stderr
        return finished.stdout + finished.stderr

    elf, junk, _, _ = propose(*(proposal(label, "duck") for label in ("elf", "junk", "teal", "Ducks")))
    assert "such as Z:010" in succeeds("id-range", zoo, "Z:010..Z:019")
    assert "Z:010\towl" in succeeds("accept", elf, "--parent", "owl", "--label", "elf owl", "--reference", "PMID:1")
    succeeds("review", zoo, "--output", sheet := tmp_path / "queue.xlsx")
    book = load_workbook(sheet)
    book.active["B2"] = "reject"
    book.save(sheet)
    assert "1 rejected" in succeeds("decide", sheet)
    assert "1 opened again" in succeeds("undo", junk) and "1 rejected" in succeeds("reject", junk, "--reason", "no")
    bulk = succeeds("accept", "--taxonomy", zoo, "--above", 0.8)
    assert "Expected precision, by their confidences: 90%" in bulk and "1 accepted, 1 left open" in bulk
    refused = taxo("reject", elf)
    assert refused.returncode == 1 and "accepted already" in refused.stderr and "Traceback" not in refused.stderr
    assert "on, from a confidence of 0.95" in succeeds("auto-accept", zoo, "--above", 0.95)
    succeeds("export", zoo, "--format", "csv", "--additions-only", "--output", out := tmp_path / "new.csv")
    assert [(row["id"], row["label"]) for row in read_rows(out, ["id", "label"])] == [
        *(("Z:010", "elf owl"), ("Z:011", "teal"))
    ]
    assert rows("SELECT DISTINCT curator FROM decisions WHERE taxonomy = %s", zoo) == [("kim",)]
