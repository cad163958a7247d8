import re
from pathlib import Path

import pytest

from taxo_platform import TaxoError, Workspace
from taxo_platform.domain.concepts import Concept

RECIPES = re.findall(r"```sql\n(.*?)```", (Path(__file__).parents[2] / "docs" / "sql.md").read_text(), re.DOTALL)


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


def test_a_proposal_needs_the_parts_of_its_kind_and_a_decision_stays(workspace, zoo, rows):
    [proposal] = workspace.place(zoo, ["elf owl"]).proposals
    workspace.accept(proposal)
    with pytest.raises(TaxoError, match="kind_has_its_parts"):
        rows("UPDATE taxo_store.proposals SET kind = 'merge' WHERE id = %s", proposal)
    with pytest.raises(TaxoError, match="never changed or removed"):
        rows("DELETE FROM taxo_store.decisions")


def test_a_statement_runs_as_it_is_written(workspace):
    assert workspace.sql("SELECT '100%' LIKE '1%' AS matches, ':name'::text AS text").records() == [
        {"matches": True, "text": ":name"}
    ]
    with pytest.raises(TaxoError, match='relation "nothing" does not exist'):
        workspace.sql("SELECT * FROM nothing")


def test_the_manuals_queries_run(workspace, park):
    workspace.accept(next(iter(workspace.place(park, ["elf owl", "reef shark"]).proposals)))
    assert len(RECIPES) >= 10
    for query in RECIPES:
        query = query.replace("edam-demo", park).replace("http://edamontology.org/topic_0080", "owl")
        assert workspace.sql(query).rows, query


def test_the_recipe_for_a_subtree_includes_additions(workspace, zoo):
    workspace.accept(workspace.place(zoo, ["elf owl"]).proposals)
    [query] = [query for query in RECIPES if "subtree(id)" in query]
    found = workspace.sql(query.replace("edam-demo", zoo).replace("http://edamontology.org/topic_0080", "owl"))
    assert len(found.rows) == 7 and ("elf owl", "proposal") in map(tuple, found.only("label", "origin").rows)


def test_a_store_from_a_newer_version_is_refused(home, workspace, rows):
    [(current,)] = rows("SELECT version_num FROM taxo_store.version")
    rows("UPDATE taxo_store.version SET version_num = '9999'")
    try:
        with Workspace(home) as older, pytest.raises(TaxoError, match="newer Taxo Platform"):
            older.taxonomies()
    finally:
        rows("UPDATE taxo_store.version SET version_num = %s", current)
