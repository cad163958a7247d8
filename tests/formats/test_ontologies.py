import socket

import pyoxigraph
import pytest

from taxo_platform.domain.concepts import Concept, Relation, Translation
from taxo_platform.domain.errors import InputError

PANTRY = [
    Concept("OTHER:9", "tree", external=True),
    Concept("PANTRY:1", "food"),
    Concept(
        "PANTRY:2",
        "pear",
        ("PANTRY:1",),
        'A "soft" fruit.',
        ("poire belle-Hélène",),
        relations=(Relation("part_of", "OTHER:9"),),
    ),
    Concept("PANTRY:3", "perry fruit", obsolete=True, replaced_by=("PANTRY:2",)),
]
SYNTAXES = {
    "obo": "obo",
    "json": "obographs",
    "rdf": "rdfxml",
    "ttl": "turtle",
    "ofn": "owl-functional",
    "owx": "owlxml",
}
X = "http://pantry.test/"
# The next line is line 7.
PREFIXES = f"""@prefix : <{X}> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix schema: <https://schema.org/> .
"""


def rdf_xml(body, doctype=""):
    return f"""{doctype}<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
        xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">
        <rdfs:Class rdf:ID="pear"><rdfs:label>{body}</rdfs:label></rdfs:Class></rdf:RDF>"""


@pytest.mark.parametrize(("ending", "format_name"), SYNTAXES.items())
def test_one_release_is_the_same_in_every_syntax_whatever_its_ending(read, samples, ending, format_name):
    reading = read((samples / f"pantry.{ending}").read_bytes(), "pantry.owl").reading
    assert reading.concepts == PANTRY
    assert (reading.format, reading.version, reading.license) == (format_name, "2026-05", "CC0")


@pytest.mark.parametrize(("syntax", "format_name"), [("N_TRIPLES", "ntriples"), ("JSON_LD", "jsonld")])
def test_the_other_rdf_syntaxes(read, samples, syntax, format_name):
    triples = pyoxigraph.parse(path=samples / "pantry.ttl")
    reading = read(pyoxigraph.serialize(triples, format=getattr(pyoxigraph.RdfFormat, syntax))).reading
    assert (reading.format, reading.concepts) == (format_name, PANTRY)


@pytest.mark.parametrize("ending", SYNTAXES.keys() - {"obo"})
def test_a_truncated_file_is_refused_with_its_place(read, samples, ending):
    lines = (samples / f"pantry.{ending}").read_text("utf-8").splitlines(keepends=True)
    with pytest.raises(InputError, match=r"line \d+.* cut short"):
        read("".join(lines[:-3]))


@pytest.mark.parametrize("encoding", ["UTF-16", "ISO-8859-1"])
def test_xml_in_its_declared_encoding(read, samples, encoding):
    text = (samples / "pantry.rdf").read_text("utf-8").replace("UTF-8", encoding)
    assert read(text.encode(encoding)).reading.concepts == PANTRY


def test_skos_with_narrower_links_xl_labels_and_collections(read):
    result = read(
        PREFIXES
        + """:fruit a skos:Concept ; skos:prefLabel "Fruit"@en ; skos:narrower :pear ;
            skos:broader :scheme .
        :pear xl:prefLabel :l1 ; xl:altLabel [ xl:literalForm "Pyrus"@en ] ;
            skos:related :fruit ;
            skos:scopeNote "Not for perry."@en .
        :l1 a xl:Label ; xl:literalForm "Pear"@en-GB .
        :scheme a skos:ConceptScheme ; skos:prefLabel "Pantry"@en .
        :shelf a skos:Collection ; skos:prefLabel "Shelf"@en ; skos:member :pear ."""
    )
    related = (Relation("related", X + "fruit"),)
    assert result.reading.concepts == [
        Concept(X + "fruit", "Fruit"),
        Concept(X + "pear", "Pear", (X + "fruit",), "Not for perry.", ("Pyrus",), relations=related),
    ]


def test_a_label_missing_in_the_chosen_language(read):
    text = PREFIXES + (
        ':fruit a skos:Concept ; skos:prefLabel "Fruit"@en, "Obst"@de .\n'
        ':pear a skos:Concept ; skos:prefLabel "Pear"@en, "Poire"@fr ; skos:broader :fruit .\n'
    )
    german = read(text, language="de")
    assert german.by_id[X + "fruit"] == Concept(
        X + "fruit", "Obst", translations=(Translation("en", "label", "Fruit"),)
    )
    assert (german.labels[X + "pear"], german.parents[X + "pear"]) == ("Pear", (X + "fruit",))
    assert german.findings == [("missing_label", 8)]
    assert read(text).reading.language == "en"


def test_labels_in_one_other_language_set_the_working_language(read):
    assert read(PREFIXES + ':pear a skos:Concept ; skos:prefLabel "Päärynä"@fi .').reading.language == "fi"


def test_rdfs_with_comments_superseded_classes_and_instances(read):
    result = read(
        PREFIXES
        + """:Fruit a rdfs:Class ; rdfs:label "Fruit" ; rdfs:comment "Sweet produce." .
        :Pear rdfs:label "Pear" ; rdfs:subClassOf :Fruit .
        :Pome a rdfs:Class ; rdfs:label "Pome" ; schema:supersededBy :Pear .
        :thisPear a :Pear ; rdfs:subClassOf :Fruit ."""
    )
    assert result.live == {X + "Fruit", X + "Pear"}
    assert result.by_id[X + "Fruit"].definition == "Sweet produce."
    assert result.by_id[X + "Pome"].replaced_by == (X + "Pear",)


def test_classes_without_annotations_are_named_by_their_iris_and_placed_by_their_genus(read):
    result = read(
        PREFIXES
        + """:Fruit a owl:Class .
        :RedFruit a owl:Class ;
            owl:equivalentClass [ owl:intersectionOf ( :Fruit [ a owl:Restriction ] ) ] ."""
    )
    assert result.by_id[X + "RedFruit"] == Concept(X + "RedFruit", "RedFruit", (X + "Fruit",))


def test_relative_iris_do_not_depend_on_where_the_file_lies(read):
    result = read(PREFIXES + "@prefix here: <#> . <#Fruit> a owl:Class . here:Pear rdfs:subClassOf <#Fruit> .")
    assert result.parents == {"#Fruit": (), "#Pear": ("#Fruit",)}


@pytest.fixture
def offline(monkeypatch):
    for name in ("getaddrinfo", "create_connection"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("The reader used the network"))


def test_imports_are_noted_and_not_read(read, saved, offline):
    other = saved(PREFIXES + ":Fig a owl:Class .", "other.ttl")
    result = read(PREFIXES + f":o a owl:Ontology ; owl:imports <{other.as_uri()}> . :Pear a owl:Class .")
    assert (result.live, result.findings) == ({X + "Pear"}, [("import_skipped", None)])


def test_a_json_ld_context_is_not_read(read, saved, offline):
    context = saved('{"@context": {}}', "context.jsonld")
    with pytest.raises(InputError, match="not fetched"):
        read(f'{{"@context": "{context.as_uri()}", "@id": "{X}pear"}}')


@pytest.mark.parametrize("declaration", ['<!ENTITY x SYSTEM "{uri}">', '<!ENTITY % x SYSTEM "{uri}"> %x;'])
def test_entities_reach_no_file(read, saved, declaration):
    doctype = f"<!DOCTYPE r [{declaration.format(uri=saved('private', 'private.txt').as_uri())}]>"
    with pytest.raises(InputError, match="line 1: the entity 'x' is not plain text"):
        read(rdf_xml("&x;", doctype))


def test_an_outside_dtd_is_not_read(read, saved):
    doctype = f'<!DOCTYPE r SYSTEM "{saved("<!ENTITY x {}>".format(repr("private")), "r.dtd").as_uri()}">'
    with pytest.raises(InputError, match="not valid RDF/XML"):
        read(rdf_xml("&x;", doctype))


NESTED = ['<!ENTITY e0 "pear">', *(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 6))]


@pytest.mark.parametrize("entities", [NESTED, NESTED[::-1]])
def test_entities_cannot_multiply(read, entities):
    with pytest.raises(InputError, match="limit"):
        read(rdf_xml("&e5;", f"<!DOCTYPE r [{''.join(entities)}]>"))


def test_an_entity_in_a_comment_is_not_declared(read):
    doctype = '<!DOCTYPE r [<!ENTITY x "pear &amp; fig"><!-- <!ENTITY x "hidden"> -->]>'
    assert list(read(rdf_xml("&x;<![CDATA[ <ripe>]]>", doctype)).labels.values()) == ["pear & fig <ripe>"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (PREFIXES + ":o a owl:Ontology .", "no concepts"),
        (PREFIXES + ":a a nowhere:Class .", "line 7"),
        ("<Error><Code>AccessDenied</Code></Error>", "root <Error>"),
        ("Prefix: : <http://pantry.test/>\nClass: Pear\n", "Manchester"),
        ('{"graphs": [{"nodes": [{"lbl": "pear"}]}]}', "lacks 'id'"),
        ('{"@id": "a", "b": ' + "[" * 5000, "nested too deeply"),
        ('{"message": "Not Found"}', "no header"),
        (PREFIXES + ":a :b " + "<<( :a :b " * 1001 + ":c" + " )>>" * 1001 + " .", "triple terms"),
    ],
    ids=range(8),
)
def test_bad_ontologies(read, text, words):
    with pytest.raises(InputError, match=words):
        read(text)
