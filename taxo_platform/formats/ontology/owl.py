"""OWL in functional syntax and in OWL/XML, which spell the same tree of axioms."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import urljoin
from xml.parsers import expat

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import Draft, ReadOptions, place
from taxo_platform.formats.files import Source
from taxo_platform.formats.ontology import vocabulary as v
from taxo_platform.formats.ontology.safe_xml import checked_xml
from taxo_platform.formats.ontology.statements import Statements, draft_of

_STANDARD_PREFIXES = {"rdf": v.RDF, "rdfs": v.RDFS, "owl": v.OWL}
_TOKEN = re.compile(
    r'\s*(?:(?P<open>\w+)\s*\(|(?P<close>\))|<(?P<iri>[^<>\n]*)>|"(?P<text>[^"\\]*(?:\\.[^"\\]*)*)"'
    r"(?:@(?P<language>[\w-]+)|\^\^(?:<[^<>\n]*>|[^\s()]+))?|#[^\n]*|=|(?P<group>\()"
    r'|(?P<name>[^\s()<>"=]+)|(?P<stray>\S))',
    re.DOTALL,
)
_ESCAPE = re.compile(r'\\(["\\])')
_XML = "http://www.w3.org/XML/1998/namespace"


class _Literal(NamedTuple):
    text: str
    language: str


class Node(NamedTuple):
    kind: str
    line: int
    # Each is an IRI, a _Literal or a Node.
    parts: list
    # Where it opens and where it closes in the text, or in the bytes of XML.
    start: int = 0
    end: int = 0


def read_functional(source: Source, options: ReadOptions) -> Draft:
    name = source.file.name
    return draft_of(statements_of(functional_nodes(source.file.text(), name), name), options)


def read_owl_xml(source: Source, options: ReadOptions) -> Draft:
    name = source.file.name
    return draft_of(statements_of(xml_nodes(checked_xml(source.file), name), name), options)


def xml_nodes(content: bytes, name: str) -> list[Node]:
    """Each axiom, and the ontology itself last. The content must have passed `checked_xml`."""
    return _XmlTree().parse(content, name)


def without_annotations(node: Node) -> list:
    return [part for part in node.parts if not (isinstance(part, Node) and part.kind == "Annotation")]


def functional_nodes(text: str, name: str) -> Iterator[Node]:
    """Each axiom as soon as it is complete, and the ontology itself last."""
    prefixes = dict(_STANDARD_PREFIXES)
    stack = [Node("", 0, [])]
    line, counted = 1, 0
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup
        if kind == "iri":
            stack[-1].parts.append(token["iri"])
        elif kind in ("text", "language"):
            literal = _Literal(_ESCAPE.sub(r"\1", token["text"]), (token["language"] or "").lower())
            stack[-1].parts.append(literal)
        elif kind == "name":
            stack[-1].parts.append(token["name"] if stack[-1].kind == "Prefix" else _expanded(token["name"], prefixes))
        elif kind == "close" and len(stack) > 1:
            node = stack.pop()
            if node.kind == "Prefix" and [type(part) for part in node.parts] == [str, str]:
                prefixes[node.parts[0].rstrip(":")] = node.parts[1]
            elif stack[-1].kind in ("", "Ontology"):
                yield node._replace(end=token.end())
            else:
                stack[-1].parts.append(node)
        elif kind:
            line += text.count("\n", counted, token.end())
            counted = token.end()
            if kind in ("stray", "close"):
                raise InputError(
                    f"{place(name, line)}: '{token[kind]}' has no partner. "
                    "The file may be cut short; otherwise mend that line."
                )
            stack.append(Node(token["open"] or "Group", line, [], token.start(kind)))
    if len(stack) > 1:
        raise InputError(
            f"{place(name, stack[-1].line)}: '{stack[-1].kind}(' is never closed, "
            "so the file seems cut short. Download it again."
        )


def _expanded(name: str, prefixes: dict[str, str]) -> str:
    prefix, _, rest = name.partition(":")
    return prefixes[prefix] + rest if prefix in prefixes else name


class _XmlTree:
    def __init__(self) -> None:
        self._prefixes = dict(_STANDARD_PREFIXES)
        self._base = ""
        self._stack: list[tuple[Node, dict[str, str], list[str]]] = []
        self._axioms: list[Node] = []
        self._parser = expat.ParserCreate(namespace_separator=" ")

    def parse(self, content: bytes, name: str) -> list[Node]:
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = lambda text: self._stack[-1][2].append(text)
        try:
            self._parser.Parse(content, True)
        except expat.ExpatError as error:
            raise InputError(f"{name} is not valid OWL/XML ({error}). Mend that line.") from None
        return self._axioms

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        node = Node(tag.rpartition(" ")[2], self._parser.CurrentLineNumber, [], self._parser.CurrentByteIndex)
        if not self._stack:
            node.parts.extend(attributes[key] for key in ("ontologyIRI", "versionIRI") if key in attributes)
            self._base = attributes.get(f"{_XML} base") or attributes.get("ontologyIRI", "")
        self._stack.append((node, attributes, []))

    def _end(self, tag: str) -> None:
        node, attributes, texts = self._stack.pop()
        text = "".join(texts)
        if node.kind == "Prefix":
            self._prefixes[attributes.get("name", "")] = attributes.get("IRI", "")
        elif len(self._stack) < 2:
            parts = [text.strip()] if node.kind == "Import" else node.parts
            self._axioms.append(node._replace(parts=parts, end=self._parser.CurrentByteIndex))
        else:
            above = self._stack[-1][0]
            part = self._part(node, attributes, text)
            above.parts.append(
                node._replace(parts=[part]) if above.kind == "Declaration" and part is not node else part
            )

    def _part(self, node: Node, attributes: dict[str, str], text: str) -> Node | _Literal | str:
        if node.kind == "Literal":
            return _Literal(text, attributes.get(f"{_XML} lang", "").lower())
        if "abbreviatedIRI" in attributes or node.kind == "AbbreviatedIRI":
            return _expanded(attributes.get("abbreviatedIRI", text.strip()), self._prefixes)
        if "IRI" in attributes or node.kind == "IRI":
            return self._absolute(attributes.get("IRI", text.strip()))
        return node

    def _absolute(self, iri: str) -> str:
        if ":" in iri:
            return iri
        # Editors shorten an IRI by cutting off the base, even where that leaves a leading slash.
        cut_off = self._base.endswith(("#", "/")) or iri.startswith(("#", "/"))
        return self._base + iri if cut_off else urljoin(self._base, iri)


def statements_of(nodes: Iterable[Node], name: str) -> Statements:
    statements = Statements(name)
    ontology = "_:ontology"
    header = []
    for node in nodes:
        match node.kind, without_annotations(node):
            case "AnnotationAssertion", [str(predicate), str(subject), value]:
                _annotate(statements, subject, predicate, value)
            case "SubClassOf", [str(child), superclass]:
                _add_superclass(statements, child, superclass)
            case "Declaration", [Node("Class", _, [str(iri)])]:
                statements.links[v.TYPE].append((iri, v.OWL + "Class"))
                statements.lines.setdefault(iri, node.line)
            case "Declaration", [Node("ObjectProperty", _, [str(iri)])]:
                statements.links[v.TYPE].append((iri, v.OWL + "ObjectProperty"))
            case "ClassAssertion", [str(kind), str(individual)]:
                statements.links[v.TYPE].append((individual, kind))
            case "ObjectPropertyAssertion" | "DataPropertyAssertion", [str(predicate), str(subject), value]:
                _annotate(statements, subject, predicate, value)
            case "EquivalentClasses", [str(named), Node("ObjectIntersectionOf", _, members)]:
                statements.genera += [(named, member) for member in members if isinstance(member, str)]
            case "Annotation", [str(predicate), value]:
                header.append((predicate, value))
            case "Import", [str(imported)]:
                header.append((v.IMPORTS, imported))
            case "Ontology", [str(ontology), *versions]:
                header += [(v.OWL + "versionIRI", version) for version in versions]
    for predicate, value in [(v.TYPE, v.OWL + "Ontology"), *header]:
        _annotate(statements, ontology, predicate, value)
    return statements


def _annotate(statements: Statements, subject: str, predicate: str, value: object) -> None:
    if isinstance(value, str):
        statements.links[predicate].append((subject, value))
    elif isinstance(value, _Literal) and predicate in v.WANTED_LITERALS:
        statements.literals[predicate].append((subject, *value))


def _add_superclass(statements: Statements, child: str, superclass: object) -> None:
    joint = isinstance(superclass, Node) and superclass.kind == "ObjectIntersectionOf"
    for member in superclass.parts if isinstance(superclass, Node) and joint else [superclass]:
        match member:
            case str(parent):
                statements.links[v.SUBCLASS_OF].append((child, parent))
            case Node("ObjectSomeValuesFrom", _, [str(relation), str(target)]):
                statements.restrictions.append((child, relation, target))
