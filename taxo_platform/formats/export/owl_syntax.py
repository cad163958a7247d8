"""Facts as axioms of OWL functional syntax and OWL/XML, and as nodes and edges of OBO Graphs JSON."""

import json
import re
from collections.abc import Iterable
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from taxo_platform.formats.export.facts import CROSS_REFERENCE, LABEL, OBJECT_PROPERTY, Fact, Link, Some, Text
from taxo_platform.formats.export.plan import Plan, ending_in_line_break
from taxo_platform.formats.export.retraction import as_utf8_xml, without_spans
from taxo_platform.formats.ontology import vocabulary as v
from taxo_platform.formats.ontology.obographs import PARENT_EDGES
from taxo_platform.formats.ontology.owl import Node, functional_nodes, without_annotations, xml_nodes

_BOOLEAN = "http://www.w3.org/2001/XMLSchema#boolean"
_DECLARED = {
    **dict.fromkeys(v.CLASS_TYPES, "Class"),
    OBJECT_PROPERTY: "ObjectProperty",
    v.RDF + "Property": "AnnotationProperty",
}
_FUNCTIONAL_PREFIX = re.compile(r"Prefix\(\s*([\w.-]*:)\s*=\s*<([^<>]*)>")

# An axiom or a part of one: its kind, then an IRI, a literal or further parts.
_Tree = tuple[Any, ...]


def functional_document(plan: Plan, facts: Iterable[Fact]) -> str:
    return f"Ontology(<{plan.address}>\n{_functional_axioms(facts, {})})\n"


def patched_functional(text: str, facts: list[Fact], retracted: set[Link]) -> str:
    *axioms, ontology = functional_nodes(text, "")
    prefixes = {iri: name for name, iri in _FUNCTIONAL_PREFIX.findall(text)}
    end = ontology.end - 1
    kept = without_spans(text[:end], [(axiom.start, axiom.end) for axiom in axioms if _link(axiom) in retracted])
    return kept + ("\n" if facts else "") + _functional_axioms(facts, prefixes) + text[end:]


def owl_xml_document(plan: Plan, facts: Iterable[Fact]) -> str:
    root = f'<Ontology xmlns="{v.OWL}" ontologyIRI={quoteattr(plan.address)}>'
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{root}\n{_xml_axioms(facts, "")}</Ontology>\n'


def patched_owl_xml(text: str, facts: list[Fact], retracted: set[Link]) -> str:
    content = as_utf8_xml(text)
    *axioms, ontology = xml_nodes(content, "")
    spans = [(axiom.start, content.index(b">", axiom.end) + 1) for axiom in axioms if _link(axiom) in retracted]
    closing = content[ontology.end :].decode()
    prefix = closing[2 : closing.index("Ontology")]
    return without_spans(content[: ontology.end], spans).decode() + _xml_axioms(facts, prefix) + closing


def graph_document(plan: Plan, facts: Iterable[Fact]) -> str:
    return patched_graphs(json.dumps({"graphs": [{"id": plan.address}]}), list(facts), set())


def patched_graphs(text: str, facts: list[Fact], retracted: set[Link]) -> str:
    document = json.loads(text)
    graphs = document.get("graphs", [document])
    for graph in graphs:
        graph["edges"] = [
            edge
            for edge in graph.get("edges") or ()
            if edge["pred"] not in PARENT_EDGES or (edge["sub"], v.SUBCLASS_OF, edge["obj"]) not in retracted
        ]
    nodes = {node["id"]: node for node in _list(graphs[0], "nodes")}
    for subject, predicate, value in facts:
        if predicate == v.SUBCLASS_OF:
            relation, target = value if isinstance(value, Some) else ("is_a", value)
            graphs[0]["edges"].append({"sub": subject, "pred": relation, "obj": target})
        elif value != v.OWL + "Ontology":
            if subject not in nodes:
                nodes[subject] = {"id": subject, "type": "CLASS"}
                graphs[0]["nodes"].append(nodes[subject])
            _describe(nodes[subject], predicate, value)
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"


def _describe(node: dict[str, Any], predicate: str, value: str | Text | Some | bool) -> None:
    text = value.text if isinstance(value, Text) else value
    if predicate == v.TYPE:
        node["type"] = "CLASS" if value in v.CLASS_TYPES else "PROPERTY"
        return
    if predicate == LABEL:
        node["lbl"] = text
        return
    meta = node["meta"] = node.get("meta") or {}
    if predicate == v.DEPRECATED:
        meta["deprecated"] = True
    elif predicate in v.OBO_DEFINITIONS:
        meta["definition"] = {"val": text}
    elif predicate == CROSS_REFERENCE:
        _list(meta, "xrefs").append({"val": text})
    elif v.TEXT_KINDS.get(predicate) == v.SYNONYM:
        _list(meta, "synonyms").append({"pred": "hasExactSynonym", "val": text})
    else:
        _list(meta, "basicPropertyValues").append({"pred": predicate, "val": text})


def _list(holder: dict[str, Any], key: str) -> list[Any]:
    holder[key] = holder.get(key) or []
    return holder[key]


def _link(axiom: Node) -> Link | None:
    match axiom.kind, without_annotations(axiom):
        case "SubClassOf", [str(child), str(parent)]:
            return child, v.SUBCLASS_OF, parent
        case "AnnotationAssertion" | "ObjectPropertyAssertion", [str(predicate), str(subject), str(value)]:
            return subject, predicate, value
    return None


def _axioms(facts: Iterable[Fact]) -> Iterable[_Tree]:
    for subject, predicate, value in facts:
        if isinstance(value, Some):
            restriction = "ObjectSomeValuesFrom", ("ObjectProperty", value.property), ("Class", value.target)
            yield "SubClassOf", ("Class", subject), restriction
        elif predicate == v.SUBCLASS_OF:
            yield "SubClassOf", ("Class", subject), ("Class", value)
        elif predicate != v.TYPE:
            stated = "IRI" if isinstance(value, str) else "Literal", value
            yield "AnnotationAssertion", ("AnnotationProperty", predicate), ("IRI", subject), stated
        elif isinstance(value, str) and value in _DECLARED:
            yield "Declaration", (_DECLARED[value], subject)
        elif value != v.OWL + "Ontology":
            yield "ClassAssertion", ("Class", value), ("NamedIndividual", subject)


def _functional_axioms(facts: Iterable[Fact], prefixes: dict[str, str]) -> str:
    def name(iri: str) -> str:
        end = max(map(iri.rfind, "/#")) + 1
        short = iri[:end] in prefixes and re.fullmatch(r"\w+", iri[end:], re.ASCII)
        return prefixes[iri[:end]] + iri[end:] if short else f"<{iri}>"

    def spelled(tree: _Tree) -> str:
        match tree:
            case "Literal", Text(text, language):
                return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"' + (f"@{language}" if language else "")
            case "Literal", True:
                return f'"true"^^{name(_BOOLEAN)}'
            case "Declaration", (kind, iri):
                return f"Declaration({kind}({name(iri)}))"
            case _, str(iri):
                return name(iri)
        return f"{tree[0]}({' '.join(map(spelled, tree[1:]))})"

    return ending_in_line_break(map(spelled, _axioms(facts)))


def _xml_axioms(facts: Iterable[Fact], prefix: str) -> str:
    def spelled(tree: _Tree) -> str:
        match tree:
            case "Literal", Text(text, language):
                attributes, content = f' xml:lang="{language}"' if language else "", escape(text)
            case "Literal", True:
                attributes, content = f' datatypeIRI="{_BOOLEAN}"', "true"
            case "IRI", str(iri):
                attributes, content = "", escape(iri)
            case kind, str(iri):
                return f"<{prefix}{kind} IRI={quoteattr(iri)}/>"
            case _:
                attributes, content = "", "".join(map(spelled, tree[1:]))
        return f"<{prefix}{tree[0]}{attributes}>{content}</{prefix}{tree[0]}>"

    return ending_in_line_break(f"    {spelled(axiom)}" for axiom in _axioms(facts))
