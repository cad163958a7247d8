"""Ontology exports as other libraries see them."""

import csv
import json
from importlib import metadata

import fastobo
import lark
import obonet
import pytest
from rdflib import OWL, RDF, RDFS, SKOS, Graph, Literal, Namespace

from taxo_platform.domain.edits import Merge, Move, NewConcept, NewRelation, NewSynonym

OBO, EX = Namespace("http://purl.obolibrary.org/obo/"), Namespace("http://example.org/")
AWKWARD = '=<b>5\' "end"</b> ! {a=b} | c\\d'
NEW = NewConcept("PANTRY:9", AWKWARD + "\nmore", ("PANTRY:1",), AWKWARD, ("PMID:1", "a, b]"), ("PANTRY:2",))
EDITS = [NEW, NewSynonym("PANTRY:1", "fare | grub"), NewRelation("PANTRY:9", "part_of", "PANTRY:1")]
THESAURUS = """@prefix : <http://example.org/> .
PREFIX skos: <http://www.w3.org/2004/02/skos/core#>
# Kept by the cook.
:s a skos:ConceptScheme ; skos:hasTopConcept :food, :pear .
:food a skos:Concept ; skos:prefLabel "Essen"@de ; skos:narrower :fig , :nut , :jam ; skos:topConceptOf :s .
:pear a skos:Concept ; skos:topConceptOf :s ; skos:prefLabel "Birne"@de ; skos:editorialNote '''a. b; :c''' .
:fig skos:broader :food ; a skos:Concept ; skos:prefLabel "Feige"@de .
:nut a skos:Concept ; skos:prefLabel "Nuss"@de ; :weight 1.5 .
:nut skos:broader :food .
:jam a skos:Concept ; skos:prefLabel "Mus"@de ; skos:broader :food.
"""
THESAURUS_EDITS = [
    NewConcept(f"{EX}fruit", "Obst", (f"{EX}food",), children=(f"{EX}fig", f"{EX}pear")),
    Merge(f"{EX}jam", f"{EX}fig"),
    Move(f"{EX}nut", f"{EX}food", f"{EX}fruit"),
]


@pytest.fixture(scope="module")
def kgcl():
    """The grammar that the KGCL package ships, without the data model that the package builds on it."""
    grammar = metadata.distribution("kgcl-schema").locate_file("kgcl_schema/grammar/kgcl.lark")
    return lark.Lark(grammar.read_text(), start="expression", regex=True)


@pytest.mark.parametrize(("name", "only"), [("pantry.obo", False), ("pantry.obo", True), ("pantry.ttl", False)])
def test_obo_parsers_read_awkward_text(exported, samples, name, only):
    written = exported(samples / name, EDITS, "obo", additions_only=only)
    graph = obonet.read_obo(written.path, encoding="utf-8")
    assert set(graph["PANTRY:9"]["PANTRY:1"]) == {"is_a", "part_of"}
    assert "PANTRY:9" in graph["PANTRY:2"]
    (frame,) = (frame for frame in fastobo.load(str(written.path)) if str(frame.id) == "PANTRY:9")
    assert (frame[0].name, frame[1].definition, len(frame[1].xrefs)) == (f"{AWKWARD} more", AWKWARD, 2)
    assert ("keep their old ones: PANTRY:2" in written.warnings) == only


def test_an_obo_source_keeps_its_other_lines_and_lends_its_namespace(exported):
    old = "ontology: x\n\n[Term]\nid: X:1\nname: a\nnamespace: n\n\n! Ask.\n[Term]\nid: X:2\nname: b\nxref: Y:1\n"
    written = exported(
        f"{old}is_a: X:1 {{by=me}}\ncreated_by: me\n", [NewConcept("X:9", "c", ("X:1",), children=("X:2",))]
    )
    added = "[Term]\nid: X:9\nname: c\nnamespace: n\nis_a: X:1 ! a\n\n"
    assert written.text == f"{old}is_a: X:9 ! c\ncreated_by: me\n\n{added}"
    assert "original's name and IRI" in written.warnings


@pytest.mark.parametrize(("name", "syntax"), [("pantry.rdf", "xml"), ("pantry.ttl", "turtle")])
def test_an_owl_source_loses_only_the_edge_that_was_moved(exported, samples, name, syntax):
    old, new = (Graph().parse(path, format=syntax) for path in (samples / name, exported(samples / name, EDITS).path))
    named = {triple for triple in old if all(node.n3()[0] != "_" for node in triple)}
    assert named - set(new) == {(OBO.PANTRY_2, RDFS.subClassOf, OBO.PANTRY_1)}
    assert str(new.value(OBO.PANTRY_9, RDFS.label)) == f"{AWKWARD} more"
    assert len(set(new.subjects(OWL.onProperty, OBO.BFO_0000050))) == 2


@pytest.mark.parametrize("syntax", ["turtle", "xml", "pretty-xml", "nt", "json-ld"])
def test_a_thesaurus_is_edited_in_its_own_style(exported, syntax):
    old = Graph().parse(data=THESAURUS)
    written = exported(THESAURUS if syntax == "turtle" else old.serialize(format=syntax), THESAURUS_EDITS)
    new = Graph().parse(written.path, format=syntax.removeprefix("pretty-"))
    assert set(old) - set(new) == {
        *((EX[name], SKOS.broader, EX.food) for name in ("fig", "nut", "jam")),
        *((EX.food, SKOS.narrower, EX[name]) for name in ("fig", "nut", "jam")),
        (EX.pear, SKOS.topConceptOf, EX.s),
        (EX.s, SKOS.hasTopConcept, EX.pear),
    }
    assert set(new.predicate_objects(EX.fruit)) == {
        (RDF.type, SKOS.Concept),
        (SKOS.prefLabel, Literal("Obst", "de")),
        (SKOS.inScheme, EX.s),
        (SKOS.broader, EX.food),
        *((SKOS.narrower, EX[name]) for name in ("fig", "pear", "nut")),
    }
    assert written.format == "skos"
    assert ("laid out anew" in written.warnings) == (syntax in ("pretty-xml", "json-ld"))
    assert ("# Kept by the cook." in written.text) == (syntax == "turtle")


def test_the_context_of_json_ld_does_not_reach_what_is_added(exported):
    nodes = [{"@id": f"{EX}{name}", "@type": "Class", "label": {"@value": name}} for name in "ab"]
    source = json.dumps({"@context": {"@vocab": str(RDFS), "@language": "fr"}, "@graph": nodes})
    written = exported(source, [NewConcept(f"{EX}c", "c", (f"{EX}a",))])
    assert Graph().parse(written.path, format="json-ld").value(EX.c, RDFS.label) == Literal("c")
    assert written.reads_back()


def test_relative_ids_stay_relative(exported):
    source = f'@prefix r: <{RDFS}> .\n<#a> a r:Class ; r:label "a" .\n<#b> r:subClassOf <#a> ; r:label "b" .\n'
    written = exported(source, [NewConcept("#c", "c", ("#a",), children=("#b",))])
    assert written.reads_back()
    assert "<#c> a r:Class" in written.text


def test_notes_on_a_removed_edge_are_reported(exported, samples):
    note = "[] owl:annotatedSource obo:PANTRY_2 ; owl:annotatedProperty rdfs:subClassOf ;"
    note += " owl:annotatedTarget obo:PANTRY_1 ."
    assert "owl:Axiom still holds" in exported((samples / "pantry.ttl").read_text("utf-8") + note, EDITS).warnings


def test_another_format_names_what_it_leaves_out(exported, samples):
    written = exported(samples / "pantry.obo", EDITS, "skos")
    graph = Graph().parse(written.path)
    scheme = graph.value(OBO.PANTRY_9, SKOS.inScheme)
    assert set(graph.objects(scheme, SKOS.hasTopConcept)) == {OBO.PANTRY_1}
    assert "leaves out synonym scopes, references" in written.warnings
    assert "not described: OTHER:9" in written.warnings


@pytest.mark.parametrize("name", ["pantry.obo", "pantry.rdf", "pantry.ofn", "pantry.owx", "pantry.json"])
def test_additions_come_in_the_sources_syntax(exported, samples, read, name):
    written = exported(samples / name, EDITS, additions_only=True)
    additions = read(written.path)
    assert additions.reading.format == read(samples / name).reading.format
    assert additions.labels["PANTRY:9"] == f"{AWKWARD} more"
    assert "soft" not in written.text


def test_a_robot_template(exported, samples):
    written = exported(samples / "pantry.ttl", EDITS, "robot", additions_only=True)
    _, templates, *rows = csv.reader(written.text.splitlines(), delimiter="\t")
    cells = {row[0]: {name: cell for name, cell in zip(templates[1:], row[1:], strict=True) if cell} for row in rows}
    assert cells == {
        "PANTRY:1": {"A oboInOwl:hasExactSynonym": "fare | grub"},
        "PANTRY:2": {"SC % SPLIT=|": "PANTRY:9"},
        "PANTRY:9": {
            "LABEL": f"{AWKWARD} more",
            "SC % SPLIT=|": "PANTRY:1",
            "A IAO:0000115": AWKWARD,
            "A oboInOwl:hasDbXref SPLIT=|": "PMID:1|a, b]",
            "SC BFO:0000050 some % SPLIT=|": "PANTRY:1",
        },
    }


def test_kgcl_follows_its_grammar(exported, samples, kgcl):
    written = exported(samples / "pantry.obo", [*EDITS, Merge("PANTRY:2", "PANTRY:9")], "kgcl", additions_only=True)
    commands = [kgcl.parse(line) for line in written.text.splitlines()]
    assert [command.data for command in commands] == [
        *("create", "create_synonym", "delete_edge", "add_definition", "create_synonym"),
        *("create_edge", "create_edge", "obsolete"),
    ]
    assert commands[0].children[1].children == ["'" + f"{AWKWARD} more".replace("'", "\u2019") + "'"]
    assert "apostrophe" in written.warnings


def test_kgcl_of_a_whole_table(exported, samples, kgcl):
    kinds = [kgcl.parse(line).data for line in exported(samples / "pairs.tsv", format="kgcl").text.splitlines()]
    assert kinds == ["create"] * 6 + ["create_edge"] * 6
