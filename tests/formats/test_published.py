"""Publishers' own files, against figures that were counted by another program."""

from collections import Counter
from functools import cache
from importlib.resources import files

import pytest

from taxo_platform.formats import read_taxonomy

SO = "so/2020-04/so.obo", "so/2025-09/so.obo"
PATO = "pato/v2021-04-14/pato.obo", "pato/v2025-05-14/pato.obo"
EDAM = "edam/EDAM_1.21.owl", "edam/EDAM_2026-06.owl"
UAT = "uat/v3.1.0/UAT.rdf", "uat/v.5.1.0/UAT.rdf"
LIVE = {
    **dict(zip(SO + PATO + EDAM + UAT, (2246, 2404, 1809, 1887, 2231, 2418, 2097, 2275), strict=True)),
    "po/po.obo": 1659,
    "schemaorg/9.0/schemaorg-current-https.ttl": 835,
    "schemaorg/30.0/schemaorg-current-https.ttl": 919,
    "unesco/later/unesco-thesaurus.ttl": 4420,
    "shopify/2024-07/categories.txt": 10281,
    "shopify/2025-08-unstable/categories.txt": 10595,
    "iab/Content Taxonomy 3.1.tsv": 704,
    "naics/2-6 digit_2022_Codes.xlsx": 2125,
    "umls-semantic-network": 127,
}


@pytest.fixture(scope="module")
def concepts(published):
    return cache(lambda name: {concept.id: concept for concept in read_taxonomy(published / name).concepts})


def live(concepts):
    return {concept.id for concept in concepts.values() if concept.live}


@pytest.mark.parametrize(("name", "count"), LIVE.items())
def test_live_concepts(concepts, name, count):
    assert len(live(concepts(name))) == count


@pytest.mark.parametrize(
    ("names", "changes"),
    [(SO, (164, 6, 0, 18, 50)), (PATO, (83, 5, 0, 13, 43)), (EDAM, (210, 25, 1, 96, 98)), (UAT, (210, 32, 0, 20, 40))],
)
def test_changes_between_stored_releases(workspace, published, name, rows, names, changes):
    for file in names:
        assert workspace.ingest(published / file, name, catch_up=False).release.concepts == LIVE[file]
    counts = Counter(kind for (kind,) in rows("SELECT kind FROM taxo.changes WHERE taxonomy = %s", name))
    assert tuple(counts[kind] for kind in ("added", "obsoleted", "removed", "renamed", "moved")) == changes
    assert Counter(kind for kind, *_ in workspace.diff(name).rows) == counts


@pytest.mark.parametrize("twin", ["pato-simple.json", "pato-simple.owl"])
def test_twins_agree(concepts, twin):
    assert concepts(f"pato/v2025-05-14/{twin}") == concepts(PATO[1])


def test_level_columns_give_the_graph_of_the_thesaurus(concepts):
    def edges(by_id):
        return {(child.label, by_id[parent].label) for child in by_id.values() for parent in child.parents}

    assert edges(concepts("uat/v.5.1.0/UAT.csv")) == edges(concepts(UAT[1]))


def test_a_translated_list_is_recognised(published):
    assert read_taxonomy(published / "shopify/2025-08-unstable/categories.de.txt").language == "de"


def test_places_are_typed_by_known_feature_codes(published, concepts):
    types = {place.type_ids[0] for place in read_taxonomy(published / "geonames/SG.zip").examples}
    assert types and types <= concepts("geonames/featureCodes_en.txt").keys()


def test_the_edam_table_that_the_demo_reads():
    reading = read_taxonomy(files("edam_ontology") / "EDAM.tsv")
    roots = {concept.label for concept in reading.concepts if concept.live and not concept.parents}
    assert roots == {"Data", "Format", "Operation", "Topic"}
