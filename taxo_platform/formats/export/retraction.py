"""Cutting single statements out of RDF/XML and Turtle, which no RDF library can do and leave the rest as it is.

Each function gives None if a statement is spelled in a way that it does not find.
"""

import re
from collections.abc import Iterable, Iterator
from typing import AnyStr
from urllib.parse import urljoin
from xml.parsers import expat

from taxo_platform.formats.export.facts import Link
from taxo_platform.formats.ontology import vocabulary as v
from taxo_platform.formats.ontology.names import UNKNOWN_BASE

Span = tuple[int, int]

_XML_BASE = "http://www.w3.org/XML/1998/namespacebase"
_ENCODING = re.compile(r"""\A(<\?xml[^>]*encoding\s*=\s*["'])(?!(?i:utf-8))[^"']*""")
_START_TAG = re.compile(rb"""<(?:[^>"']|"[^"]*"|'[^']*')*+>""")
_TURTLE_TOKEN = re.compile(
    r"#[^\n]*|<[^<>\s]*>"
    r'''|(?:"""(?:[^"\\]|\\.|"(?!""))*+"""|"(?:[^"\\]|\\.)*+"'''
    r"""|'''(?:[^'\\]|\\.|'(?!''))*+'''|'(?:[^'\\]|\\.)*+')(?:@[\w-]+)?"""
    r"""|(?:[^\s<>"'#;,.()\[\]{}\\]|\\.|\.+(?=[\w:%-]))++|\S""",
    re.DOTALL,
)


def as_utf8_xml(text: str) -> bytes:
    return _ENCODING.sub(r"\1UTF-8", text).encode()


def without_spans(text: AnyStr, spans: Iterable[Span]) -> AnyStr:
    """The text without the spans, and without the lines that they leave blank."""
    newline = b"\n" if isinstance(text, bytes) else "\n"
    kept = [text[:0]]
    at = 0
    for start, end in sorted(spans):
        line_start, line_end = text.rfind(newline, 0, start) + 1, text.find(newline, end) + 1
        if line_end and not (text[line_start:start] + text[end:line_end]).strip():
            start, end = line_start, line_end
        kept.append(text[at:start])
        at = max(at, end)
    kept.append(text[at:])
    return text[:0].join(kept)


def xml_root(content: bytes) -> tuple[str, dict[str, str], int]:
    """The root's name, the prefixes that it declares, and where its end tag starts."""
    parser = expat.ParserCreate(namespace_separator="")
    prefixes: dict[str, str] = {}
    last = ("", 0)

    def on_root(name: str, attributes: dict[str, str]) -> None:
        parser.StartNamespaceDeclHandler = parser.StartElementHandler = None

    def on_end(name: str) -> None:
        nonlocal last
        last = name, parser.CurrentByteIndex

    parser.StartNamespaceDeclHandler = lambda prefix, iri: prefixes.update({prefix: iri} if prefix else {})
    parser.StartElementHandler, parser.EndElementHandler = on_root, on_end
    parser.Parse(content, True)
    return last[0], prefixes, last[1]


def without_xml_links(content: bytes, links: set[Link]) -> bytes | None:
    if not links:
        return content
    parser = expat.ParserCreate(namespace_separator="")
    predicates = {predicate for _, predicate, _ in links}
    # Each open element's base, the subject that it describes, and its start if it is to be cut.
    stack: list[tuple[str, str | None, int | None]] = [(UNKNOWN_BASE, None, None)]
    spans: list[Span] = []
    missing = set(links)

    def on_start(name: str, attributes: dict[str, str]) -> None:
        base, subject, _ = stack[-1]
        base = attributes.get(_XML_BASE, base)
        about = f"#{attributes[v.RDF + 'ID']}" if v.RDF + "ID" in attributes else attributes.get(v.RDF + "about")
        link = None
        if name in predicates and subject is not None and v.RDF + "resource" in attributes:
            link = subject, name, _absolute(attributes[v.RDF + "resource"], base)
            missing.discard(link)
        start = parser.CurrentByteIndex if link in links else None
        stack.append((base, None if about is None else _absolute(about, base), start))

    def on_end(name: str) -> None:
        if (start := stack.pop()[2]) is not None and (tag := _START_TAG.match(content, start)):
            end = tag.end() if tag[0].endswith(b"/>") else content.index(b">", parser.CurrentByteIndex) + 1
            spans.append((start, end))

    parser.StartElementHandler, parser.EndElementHandler = on_start, on_end
    parser.Parse(content, True)
    return None if missing else without_spans(content, spans)


def without_turtle_links(text: str, links: set[Link]) -> str | None:
    if not links:
        return text
    prefixes: dict[str, str] = {}
    base = UNKNOWN_BASE
    subjects = {subject for subject, _, _ in links}
    spans: list[Span] = []
    missing = set(links)

    def iri(token: re.Match[str]) -> str:
        if token[0].startswith("<"):
            return _absolute(token[0][1:-1], base)
        prefix, _, rest = token[0].partition(":")
        return prefixes.get(prefix, "") + rest.replace("\\", "")

    for statement in _turtle_statements(text):
        keyword = statement[0][0].lower().lstrip("@")
        if keyword == "prefix":
            prefixes[statement[1][0].removesuffix(":")] = iri(statement[2])
        elif keyword == "base":
            base = iri(statement[1])
        elif (subject := iri(statement[0])) in subjects:
            groups = _split(statement[1:-1], ";")
            cut = []
            for group in groups:
                objects = _split(group[1:], ",")
                stated = [(subject, iri(group[0]), iri(tokens[0]) if len(tokens) == 1 else "") for tokens in objects]
                missing.difference_update(stated)
                flags = [link in links for link in stated]
                cut.append(all(flags))
                spans += [] if all(flags) else _list_spans(objects, flags)
            spans += [(statement[0].start(), statement[-1].end())] if all(cut) else _list_spans(groups, cut)
    return None if missing else without_spans(text, spans)


def _turtle_statements(text: str) -> Iterator[list[re.Match[str]]]:
    tokens = []
    for token in _TURTLE_TOKEN.finditer(text):
        if token[0][0] != "#":
            tokens.append(token)
            # PREFIX and BASE, unlike their forms with an @, have no closing full stop.
            if token[0] == "." or (token[0][0] == "<" and tokens[0][0].lower() in ("prefix", "base")):
                yield tokens
                tokens = []


def _split(tokens: list[re.Match[str]], separator: str) -> list[list[re.Match[str]]]:
    parts: list[list[re.Match[str]]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token[0] in ("[", "(")) - (token[0] in ("]", ")"))
        if token[0] == separator and not depth:
            parts.append([])
        else:
            parts[-1].append(token)
    return list(filter(None, parts))


def _list_spans(items: list[list[re.Match[str]]], cut: list[bool]) -> list[Span]:
    """What to take out of a list of which some items stay: each cut item with one of its separators."""
    first_kept = cut.index(False)
    return [
        (item[0].start(), items[at + 1][0].start()) if at < first_kept else (items[at - 1][-1].end(), item[-1].end())
        for at, item in enumerate(items)
        if cut[at]
    ]


def _absolute(iri: str, base: str) -> str:
    return iri if ":" in iri else urljoin(base, iri)
