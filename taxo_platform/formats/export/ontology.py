"""OWL, RDFS and SKOS exports, in any syntax that is read."""

import json
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from taxo_platform.formats.export import owl_syntax
from taxo_platform.formats.export.facts import (
    Link,
    Style,
    added_facts,
    header_facts,
    learn_style,
    retracted_links,
    usual_style,
)
from taxo_platform.formats.export.obo import relation_iris
from taxo_platform.formats.export.plan import Plan
from taxo_platform.formats.export.rdf_syntax import RDF_SYNTAXES, patched_rdf, quads_of, rdf_content, rdf_document
from taxo_platform.formats.files import File
from taxo_platform.formats.ontology import vocabulary as v
from taxo_platform.formats.ontology.obographs import graph_statements
from taxo_platform.formats.ontology.owl import functional_nodes, statements_of, xml_nodes
from taxo_platform.formats.ontology.rdf import parse_statements
from taxo_platform.formats.ontology.safe_xml import checked_xml
from taxo_platform.formats.ontology.statements import Statements

# For each syntax that is not RDF: how to write a file, and how to add to one.
_AXIOM_SYNTAXES = {
    "owl-functional": (owl_syntax.functional_document, owl_syntax.patched_functional),
    "owlxml": (owl_syntax.owl_xml_document, owl_syntax.patched_owl_xml),
    "obographs": (owl_syntax.graph_document, owl_syntax.patched_graphs),
}
ONTOLOGY_SYNTAXES = (*RDF_SYNTAXES, *_AXIOM_SYNTAXES)
_AXIOM_PARTS = tuple(f"{v.OWL}annotated{part}" for part in ("Source", "Property", "Target"))


@dataclass(frozen=True)
class Vocabulary:
    """A source in one of these syntaxes."""

    file: File
    style: Style
    # "owl" or "skos".
    format: str


def source_vocabulary(plan: Plan) -> Vocabulary | None:
    if plan.original is None or plan.source.format not in ONTOLOGY_SYNTAXES:
        return None
    style, thesaurus = learn_style(_statements(plan.original.file, plan.source.format), plan)
    return Vocabulary(plan.original.file, style, "skos" if thesaurus else "owl")


def fresh_style(plan: Plan, vocabulary: Vocabulary | None, format: str) -> Style:
    """The style of a file that is not a copy of the source. It still uses the source's addresses."""
    if vocabulary and vocabulary.format == format and plan.additions_only:
        return vocabulary.style
    style = usual_style(plan, thesaurus=format == "skos")
    if plan.additions_only and vocabulary:
        style.iris = vocabulary.style.iris
        style.relations |= {name: (iri, format == "owl") for name, (iri, _) in vocabulary.style.relations.items()}
    elif plan.additions_only and plan.original and plan.source.format == "obo":
        style.relations |= {name: (iri, format == "owl") for name, iri in relation_iris(plan).items()}
    return style


def write_ontology(path: Path, plan: Plan, style: Style, syntax: str) -> None:
    plan.warn_of_lost_parents()
    facts = chain(header_facts(plan, style), added_facts(plan.written, plan, style))
    text = rdf_document(facts, syntax) if syntax in RDF_SYNTAXES else _AXIOM_SYNTAXES[syntax][0](plan, facts)
    path.write_text(text, encoding="utf-8", newline="")


def patch_ontology(path: Path, plan: Plan, vocabulary: Vocabulary, syntax: str) -> None:
    """An RDF source can be written in any RDF syntax, and the others only in their own."""
    facts = list(added_facts(plan.changes, plan, vocabulary.style))
    retracted = retracted_links(plan, vocabulary.style)
    if syntax in RDF_SYNTAXES:
        text = patched_rdf(plan, facts, retracted, syntax)
        _warn_of_annotated_links(plan, vocabulary.file, retracted)
    else:
        text = _AXIOM_SYNTAXES[syntax][1](vocabulary.file.text(), facts, retracted)
    path.write_text(text, encoding="utf-8", newline="\r\n" if b"\r\n" in vocabulary.file.start[:4096] else "\n")


def _statements(file: File, syntax: str) -> Statements:
    if syntax in RDF_SYNTAXES:
        return parse_statements(rdf_content(file, syntax), RDF_SYNTAXES[syntax], file.name)
    if syntax == "obographs":
        return graph_statements(json.loads(file.text()), file.name)
    nodes = xml_nodes(checked_xml(file), file.name) if syntax == "owlxml" else functional_nodes(file.text(), file.name)
    return statements_of(nodes, file.name)


def _warn_of_annotated_links(plan: Plan, file: File, retracted: set[Link]) -> None:
    """An OWL tool makes an edge again from the notes on it."""
    if not retracted or "annotatedSource" not in file.text():
        return
    axioms: dict[object, dict[str, str]] = {}
    for quad in quads_of(file, plan.source.format):
        if quad.predicate.value in _AXIOM_PARTS:
            axioms.setdefault(quad.subject, {})[quad.predicate.value] = quad.object.value
    annotated = {tuple(map(parts.get, _AXIOM_PARTS)) for parts in axioms.values()}
    plan.warn_of(
        {link[0] for link in retracted if link in annotated},
        "An owl:Axiom still holds the notes on an edge that was taken from",
        "Delete it, or OWL tools will restore the edge.",
    )
