"""Facts in the RDF syntaxes: as a file, or added to the text of a source."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from itertools import chain
from typing import Any

from taxo_platform.formats.export.facts import Fact, Link, Some, Text
from taxo_platform.formats.export.plan import Plan
from taxo_platform.formats.export.retraction import as_utf8_xml, without_turtle_links, without_xml_links, xml_root
from taxo_platform.formats.files import File
from taxo_platform.formats.ontology import vocabulary as v
from taxo_platform.formats.ontology.names import OBO, UNKNOWN_BASE
from taxo_platform.formats.ontology.safe_xml import checked_xml

# The parser's names. TriG and N-Quads are Turtle and N-Triples with named graphs.
RDF_SYNTAXES = {"rdfxml": "RDF_XML", "turtle": "TRIG", "ntriples": "N_QUADS", "jsonld": "JSON_LD"}
_PREFIXES = {
    "rdf": v.RDF,
    "rdfs": v.RDFS,
    "owl": v.OWL,
    "skos": v.SKOS,
    "dcterms": v.DCTERMS,
    "obo": OBO,
    "oboInOwl": v.OBO_IN_OWL,
}
_TURTLE_PREFIX = re.compile(r"^[ \t]*(?:@prefix|PREFIX)\s+([\w.-]*):\s*<([a-z]+:[^<>\s]*)>", re.MULTILINE)


def quads_of(file: File, syntax: str) -> Iterator[Any]:
    from pyoxigraph import parse

    return parse(rdf_content(file, syntax), _format(syntax), base_iri=UNKNOWN_BASE, lenient=True)


def rdf_content(file: File, syntax: str) -> bytes:
    return checked_xml(file) if syntax == "rdfxml" else file.text().encode()


def rdf_document(facts: Iterable[Fact], syntax: str) -> str:
    return _serialized(_quads(facts), syntax, _PREFIXES)


def patched_rdf(plan: Plan, facts: list[Fact], retracted: set[Link], syntax: str) -> str:
    """The source with these facts and without those links. Its own text is kept wherever that is possible."""
    assert plan.original
    file, own_syntax = plan.original.file, plan.source.format
    if syntax == own_syntax and (text := _in_place(file, facts, retracted, syntax)) is not None:
        return text
    plan.warnings.append(
        f"The file holds every statement of {file.base_name}, but had to be laid out anew. "
        "Comments that are no statements, and the source's abbreviations, are left out."
    )
    kept = (
        quad
        for quad in quads_of(file, own_syntax)
        if (quad.subject.value, quad.predicate.value, getattr(quad.object, "value", "")) not in retracted
    )
    return _serialized(chain(kept, _quads(facts)), syntax, _PREFIXES)


def _in_place(file: File, facts: list[Fact], retracted: set[Link], syntax: str) -> str | None:
    if syntax == "rdfxml":
        content = without_xml_links(as_utf8_xml(file.text()), retracted)
        return None if content is None else _with_xml_facts(content, facts)
    if syntax == "jsonld":
        return None if retracted else _with_json_facts(file.text(), facts)
    text = without_turtle_links(file.text(), retracted)
    if text is None or not facts:
        return text
    prefixes = dict(_TURTLE_PREFIX.findall(text))
    # The prefixes that the serialiser declares are the source's own, so they are in force already.
    added = re.sub(r"\A(?:@prefix .*\n)*", "", _serialized(_quads(facts), syntax, prefixes))
    return text.rstrip("\n") + ("\n" if syntax == "ntriples" else "\n\n") + added


def _with_xml_facts(content: bytes, facts: list[Fact]) -> str | None:
    name, prefixes, end = xml_root(content)
    if not facts:
        return content.decode()
    if name != v.RDF + "RDF" or prefixes.get("rdf") != v.RDF:
        return None
    lines = _serialized(_quads(facts), "rdfxml", prefixes).rstrip().split("\n")
    # Between the declaration with the root's start tag, and its end tag.
    return content[:end].decode() + "\n".join(lines[2:-1]) + "\n" + content[end:].decode()


def _with_json_facts(text: str, facts: list[Fact]) -> str | None:
    document, nodes = json.loads(text), json.loads(rdf_document(facts, "jsonld"))
    if isinstance(document, list):
        document += nodes
    elif isinstance(document.get("@graph"), list):
        # The source's default language and abbreviations must not change what the new nodes say.
        document["@graph"] += [{"@context": None} | node for node in nodes]
    else:
        return None
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"


def _format(syntax: str) -> Any:
    from pyoxigraph import RdfFormat

    return getattr(RdfFormat, RDF_SYNTAXES[syntax])


def _serialized(quads: Iterable[Any], syntax: str, prefixes: Mapping[str, str]) -> str:
    from pyoxigraph import serialize

    valid = {name: iri for name, iri in prefixes.items() if _is_iri(iri)}
    text = (serialize(quads, format=_format(syntax), prefixes=valid) or b"").decode()
    # What was relative in the source stays so.
    return re.sub(f'(?<=[<"]){re.escape(UNKNOWN_BASE)}', "", text).rstrip("\n") + "\n"


def _is_iri(text: str) -> bool:
    from pyoxigraph import NamedNode

    try:
        return bool(NamedNode(text).value)
    except ValueError:
        return False


def _quads(facts: Iterable[Fact]) -> Iterator[Any]:
    from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, parse

    def node(iri: str) -> Any:
        try:
            return NamedNode(iri)
        except ValueError:
            # Reading is lenient with a published file's faulty IRIs, and only the parser can make such a node.
            escaped = "".join(f"\\U{ord(character):08X}" for character in iri)
            return next(parse(f"<{escaped}> <a:b> <a:b> .", RdfFormat.N_TRIPLES, lenient=True)).subject

    for subject, predicate, value in facts:
        if isinstance(value, Some):
            blank = BlankNode("r" + sha256(repr((subject, value)).encode()).hexdigest()[:16])
            yield Quad(node(subject), node(predicate), blank)
            yield Quad(blank, node(v.TYPE), node(v.OWL + "Restriction"))
            yield Quad(blank, node(v.OWL + "onProperty"), node(value.property))
            yield Quad(blank, node(v.OWL + "someValuesFrom"), node(value.target))
        elif isinstance(value, Text):
            yield Quad(node(subject), node(predicate), Literal(value.text, language=value.language or None))
        else:
            yield Quad(node(subject), node(predicate), node(value) if isinstance(value, str) else Literal(value))
