import re
from pathlib import Path

import pytest

from taxo_platform import TaxoError, Workspace
from taxo_platform.domain.concepts import Concept


@pytest.fixture(scope="module")
def park(workspace, as_file, animals):
    concepts = [*animals, Concept("seabird", "seabird", ("bird",)), Concept("skua", "skua", ("gull", "seabird"))]
    workspace.ingest(as_file(concepts), "park")
    return "park"


def test_the_functions_walk_a_graph_with_several_parents(park, rows):
    assert rows("SELECT id, distance FROM ancestors(%s, 'skua')", park) == [
        ("gull", 1),
        ("seabird", 1),
        ("bird", 2),
        ("animal", 3),
    ]
    assert rows("SELECT count(*), max(distance) FROM descendants(%s, 'bird')", park) == [(19, 2)]
    assert rows("SELECT path FROM paths(%s, 'skua')", park) == [
        ("animal > bird > gull > skua",),
        ("animal > bird > seabird > skua",),
    ]
    assert rows("SELECT * FROM ancestors(%s, 'nothing')", park) == []


def test_nearest_finds_like_concepts_of_this_taxonomy(park, rows):
    found = rows("SELECT label, similarity FROM nearest(%s, 'barn-owl', 4)", park)
    assert len({label for label, _ in found} - {"barn owl"}) == 4 and all("owl" in label for label, _ in found)
    assert sorted(found, key=lambda row: -row[1]) == found


def test_every_view_has_a_taxonomy_column_and_a_comment(rows):
    described = rows(
        """SELECT relname, obj_description(oid) IS NOT NULL AND EXISTS (SELECT FROM pg_attribute
               WHERE attrelid = c.oid AND attname = 'taxonomy')
           FROM pg_class c WHERE relnamespace = 'taxo'::regnamespace AND relkind IN ('v', 'r')"""
    )
    assert len(described) > 12 and [view for view, fine in described if not fine] == []


def test_accepted_proposals_of_each_kind_show_in_the_expanded_views(workspace, zoo, rows):
    [proposal] = workspace.place(zoo, ["elf owl"]).proposals
    rows("UPDATE taxo_store.proposals SET status = 'accepted' WHERE id = %s", proposal)
    rows(
        """INSERT INTO taxo_store.decisions (proposal_id, verdict, curator, parent_ids)
               VALUES (%s, 'accept', 'test', '{owl,bird}')""",
        proposal,
    )
    other = """INSERT INTO taxo_store.proposals (run_id, scored_by, taxonomy, fingerprint, term_id, label,
                   confidence, status, kind, concept_id, parent_id, target_id)
               SELECT run_id, run_id, taxonomy, gen_random_uuid(), '', '', 1, status, %s, %s, %s, %s
               FROM taxo_store.proposals WHERE id = %s"""
    rows(other, "move", "whale", "fish", "mammal", proposal)
    rows(other, "obsoletion", "kit-fox", None, None, proposal)
    edges = """SELECT child_id, parent_id FROM expanded_edges
               WHERE taxonomy = %s AND (origin = 'proposal' OR child_id = 'whale')"""
    assert sorted(rows(edges, zoo)) == [
        (f"proposal:{proposal}", "bird"),
        (f"proposal:{proposal}", "owl"),
        ("whale", "fish"),
    ]
    concepts = (
        "SELECT label FROM expanded_concepts WHERE taxonomy = %s AND (origin = 'proposal' OR obsolete) ORDER BY 1"
    )
    assert rows(concepts, zoo) == [("elf owl",), ("kit fox",)]
    with pytest.raises(TaxoError, match="kind_has_its_parts"):
        rows(other, "merge", "owl", None, None, proposal)
    with pytest.raises(TaxoError, match="never changed or removed"):
        rows("DELETE FROM taxo_store.decisions")


def test_a_statement_runs_as_it_is_written(workspace):
    assert workspace.sql("SELECT '100%' LIKE '1%' AS matches, ':name'::text AS text").records() == [
        {"matches": True, "text": ":name"}
    ]
    with pytest.raises(TaxoError, match='relation "nothing" does not exist'):
        workspace.sql("SELECT * FROM nothing")


def test_the_manuals_queries_run(workspace, park):
    workspace.place(park, ["elf owl"])
    queries = re.findall(r"```sql\n(.*?)```", (Path(__file__).parents[2] / "docs" / "sql.md").read_text(), re.DOTALL)
    assert len(queries) >= 5
    for query in queries:
        query = query.replace("edam-demo", park).replace("http://edamontology.org/topic_0080", "owl")
        assert workspace.sql(query).rows, query


def test_a_store_from_a_newer_version_is_refused(home, workspace, rows):
    [(current,)] = rows("SELECT version_num FROM taxo_store.version")
    rows("UPDATE taxo_store.version SET version_num = '9999'")
    try:
        with Workspace(home) as older, pytest.raises(TaxoError, match="newer Taxo Platform"):
            older.taxonomies()
    finally:
        rows("UPDATE taxo_store.version SET version_num = %s", current)
