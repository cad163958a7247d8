"""OBO Graphs JSON, restated as the OWL that it was made from."""

from typing import Any

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import Draft, ReadOptions
from taxo_platform.formats.files import Source, parse_json
from taxo_platform.formats.ontology import vocabulary as v
from taxo_platform.formats.ontology.names import local_name
from taxo_platform.formats.ontology.obo import synonym_text
from taxo_platform.formats.ontology.statements import Statements, draft_of

PARENT_EDGES = {"is_a", "rdfs:subClassOf", v.SUBCLASS_OF}
_PROPERTY_EDGES = {"subPropertyOf", "inverseOf", "type"}


def read_obographs(source: Source, options: ReadOptions) -> Draft:
    name = source.file.name
    return draft_of(graph_statements(parse_json(source.file.text(), name), name), options)


def graph_statements(document: Any, name: str) -> Statements:
    statements = Statements(name)
    try:
        for number, graph in enumerate(document.get("graphs", [document])):
            # Later graphs are the imports of the first.
            if not number:
                _add_header(statements, graph)
            _add_graph(statements, graph)
    except (KeyError, TypeError, AttributeError) as error:
        fault = f"an entry lacks {error}" if isinstance(error, KeyError) else "a value is of the wrong kind"
        raise InputError(f"{name} is not valid OBO Graphs JSON: {fault}. Export it again.") from None
    return statements


def _add_header(statements: Statements, graph: dict[str, Any]) -> None:
    ontology, meta = _text(graph.get("id") or ""), graph.get("meta") or {}
    statements.links[v.TYPE].append((ontology, v.OWL + "Ontology"))
    if meta.get("version"):
        statements.links[v.OWL + "versionIRI"].append((ontology, _text(meta["version"])))
    _add_meta(statements, ontology, meta)


def _add_graph(statements: Statements, graph: dict[str, Any]) -> None:
    links = statements.links
    for node in graph.get("nodes") or ():
        iri = _text(node["id"])
        kind = _text(node.get("type") or "CLASS").strip().upper()
        if kind not in ("CLASS", "PROPERTY", "INDIVIDUAL"):
            raise InputError(f"{statements.name}: {iri} has the unknown type '{kind}'. Export the file again.")
        if kind == "CLASS":
            links[v.TYPE].append((iri, v.OWL + "Class"))
        elif kind == "PROPERTY":
            links[v.TYPE].append((iri, v.OWL + "ObjectProperty"))
        if node.get("lbl"):
            statements.literals[v.RDFS + "label"].append((iri, _text(node["lbl"]), ""))
        _add_meta(statements, iri, node.get("meta") or {})
    for edge in graph.get("edges") or ():
        subject, predicate, target = _text(edge["sub"]), _text(edge["pred"]), _text(edge["obj"])
        if predicate in PARENT_EDGES:
            links[v.SUBCLASS_OF].append((subject, target))
        elif predicate not in _PROPERTY_EDGES:
            statements.restrictions.append((subject, predicate, target))
    for axiom in graph.get("logicalDefinitionAxioms") or ():
        statements.genera += [(_text(axiom["definedClassId"]), _text(genus)) for genus in axiom.get("genusIds") or ()]


def _add_meta(statements: Statements, iri: str, meta: dict[str, Any]) -> None:
    literals = statements.literals
    if definition := (meta.get("definition") or {}).get("val"):
        literals[v.OBO_DEFINITIONS[0]].append((iri, _text(definition), ""))
    for synonym in meta.get("synonyms") or ():
        _, language, text = synonym_text(_text(synonym.get("val", "")), local_name(synonym.get("synonymType") or ""))
        literals[v.SKOS + "altLabel"].append((iri, text, language))
    if meta.get("deprecated") is True:
        literals[v.DEPRECATED].append((iri, "true", ""))
    for pair in meta.get("basicPropertyValues") or ():
        predicate, value = _text(pair["pred"]), str(pair.get("val", ""))
        if predicate in v.WANTED_LITERALS:
            literals[predicate].append((iri, value, ""))
        elif "://" in value:
            statements.links[predicate].append((iri, value))


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value.encode(errors="replace").decode()
