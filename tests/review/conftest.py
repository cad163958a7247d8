import pytest

from benchmarks.proposing import published as publish


@pytest.fixture
def zoo(workspace, as_file, animals, name):
    """Not embedded, since few of these tests need a model."""
    workspace.ingest(as_file(animals), name, catch_up=False)
    return name


@pytest.fixture
def propose(workspace, name):
    return lambda *proposals: publish(workspace, name, proposals)


@pytest.fixture
def parents(rows, name):
    """A concept's parents in the expanded taxonomy."""
    query = "SELECT parent_id FROM expanded_edges WHERE taxonomy = %s AND child_id = %s ORDER BY 1"
    return lambda concept_id: [parent for (parent,) in rows(query, name, concept_id)]


@pytest.fixture
def accept(workspace):
    """Accepts one proposal, and gives the id of its concept."""
    return lambda id_, **choice: workspace.accept(id_, **choice).entries[id_].addition.concept_id


@pytest.fixture
def snapshot(rows):
    """All that a decision could change."""
    tables = ("proposals", "decisions", "accepted", "link_edits")
    return lambda: [rows(f"SELECT count(*), sum(hashtext(t::text)) FROM taxo_store.{table} t") for table in tables]
