"""OWL, RDFS and SKOS in the RDF syntaxes: RDF/XML, Turtle, N-Triples and JSON-LD."""

import re
from collections.abc import Iterator

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import Draft, ReadOptions, place
from taxo_platform.formats.files import Source, parse_json
from taxo_platform.formats.ontology import vocabulary as v
from taxo_platform.formats.ontology.names import UNKNOWN_BASE
from taxo_platform.formats.ontology.safe_xml import checked_xml
from taxo_platform.formats.ontology.statements import BLANK, Statements, draft_of

_SYNTAX_NAMES = {"RDF_XML": "RDF/XML", "TRIG": "Turtle", "N_QUADS": "N-Triples", "JSON_LD": "JSON-LD"}
# The parser gives no positions, so a subject's line is found by its name: group 1 is the name's last part.
_XML_SUBJECT = re.compile(rb'about="(?:[^"]*[/#;:])?([^"]*)"')
# One match takes in all the lines that repeat a subject, as N-Triples has one for every statement.
_TURTLE_SUBJECT = re.compile(rb"\n(?=\S*[/#:]([^\s>]+))(\S+)(?:[^\n]*\n\2 )*+")
# The parser follows nested triple terms on the native stack, and running out of that kills the process.
_MAX_TRIPLE_TERMS = 1_000
# Notes on axioms can be half of an OBO ontology's statements.
_UNUSED_LINKS = {v.OWL + "annotatedSource", v.OWL + "annotatedProperty", v.OWL + "annotatedTarget"}


def read_rdf_xml(source: Source, options: ReadOptions) -> Draft:
    content = checked_xml(source.file)
    statements = parse_statements(content, "RDF_XML", source.file.name)
    statements.lines = _subject_lines(content, _XML_SUBJECT)
    return draft_of(statements, options)


def read_turtle(source: Source, options: ReadOptions) -> Draft:
    # TriG is Turtle with named graphs, and Turtle includes N-Triples.
    return _read_text(source, options, "TRIG")


def read_n_triples(source: Source, options: ReadOptions) -> Draft:
    return _read_text(source, options, "N_QUADS")


def read_json_ld(source: Source, options: ReadOptions) -> Draft:
    text = source.file.text()
    # This gives a line for any fault, and refuses nesting that could exhaust the other parser's stack.
    parse_json(text, source.file.name)
    return draft_of(parse_statements(text.encode(), "JSON_LD", source.file.name), options)


def _read_text(source: Source, options: ReadOptions, syntax: str) -> Draft:
    content = source.file.text().encode()
    statements = parse_statements(content, syntax, source.file.name)
    statements.lines = _subject_lines(content, _TURTLE_SUBJECT)
    return draft_of(statements, options)


def parse_statements(content: bytes, syntax: str, name: str) -> Statements:
    from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

    if content.count(b"<<(") + content.count(b'parseType="Triple"') > _MAX_TRIPLE_TERMS:
        raise InputError(
            f"{name} holds more than {_MAX_TRIPLE_TERMS:,} RDF 1.2 triple terms, the limit. Export it as RDF 1.1."
        )
    statements = Statements(name)
    links, literals, wanted = statements.links, statements.literals, v.WANTED_LITERALS
    rdf_format = getattr(RdfFormat, syntax)
    try:
        # Lenient, because published files hold IRIs with spaces and other small faults.
        for quad in parse(content, rdf_format, base_iri=UNKNOWN_BASE, lenient=True):
            predicate = quad.predicate.value
            if predicate in _UNUSED_LINKS:
                continue
            value = quad.object
            if type(value) is Literal and predicate not in wanted:
                continue
            node = quad.subject
            subject = node.value if type(node) is NamedNode else str(node)
            if type(value) is Literal:
                literals[predicate].append((subject, value.value, (value.language or "").lower()))
            elif type(value) is NamedNode:
                links[predicate].append((subject, value.value))
            elif type(value) is BlankNode:
                links[predicate].append((subject, str(value)))
    except (SyntaxError, MemoryError) as error:
        line, cause = getattr(error, "lineno", None), getattr(error, "msg", str(error))
        remedy = "The file may be cut short; otherwise mend that place" if line else "Mend that part"
        if "remote context" in cause or "LoadDocumentCallback" in cause:
            cause, remedy = "its @context is an address, which is not fetched", "Put the context in the file"
        cause = " ".join(re.sub(r"^Parser error (at|between) .*?: ", "", cause).split())
        raise InputError(
            f"{place(name, line)} is not valid {_SYNTAX_NAMES[syntax]}: {cause[:200]}. {remedy}."
        ) from None
    _unfold_class_expressions(statements)
    return statements


def _unfold_class_expressions(statements: Statements) -> None:
    """Follow the blank nodes that spell OWL restrictions and intersections."""
    on_property = dict(statements.linked(v.OWL + "onProperty"))
    filler = dict(statements.linked(v.OWL + "someValuesFrom"))
    intersection = dict(statements.linked(v.OWL + "intersectionOf"))
    first, rest = dict(statements.linked(v.RDF + "first")), dict(statements.linked(v.RDF + "rest"))

    def members(node: str) -> Iterator[str]:
        cell, seen = intersection.get(node), set()
        while cell in first and cell not in seen:
            seen.add(cell)
            yield first[cell]
            cell = rest.get(cell)

    superclasses = statements.links[v.SUBCLASS_OF]
    superclasses += [
        (child, member)
        for child, node in superclasses
        if node in intersection and node.startswith(BLANK)
        for member in members(node)
    ]
    statements.restrictions += [
        (child, on_property[node], filler[node])
        for child, node in superclasses
        if node in filler and node in on_property
    ]
    defined = [*statements.linked(v.EQUIVALENT), *((node, node) for node in intersection)]
    statements.genera += [(named, member) for named, node in defined for member in members(node)]


def _subject_lines(content: bytes, subject: re.Pattern[bytes]) -> dict[str, int]:
    lines: dict[str, int] = {}
    line, counted = 1, 0
    for match in subject.finditer(content):
        end = match.end(1)
        line += content.count(b"\n", counted, end)
        counted = end
        lines.setdefault(match[1].decode(errors="replace"), line)
    return lines
