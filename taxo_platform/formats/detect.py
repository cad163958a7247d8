"""Telling a source's format from its content. Endings mislead: `.owl` alone stands for four syntaxes."""

import re

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import ReadOptions
from taxo_platform.formats.dumps import geonames, umls, wordnet
from taxo_platform.formats.files import File, Source, text_file
from taxo_platform.formats.ontology.vocabulary import OWL, RDF
from taxo_platform.formats.tables.columns import count_known
from taxo_platform.formats.tables.grid import find_header, grids_of
from taxo_platform.formats.tables.text import looks_like_outline, looks_like_paths
from taxo_platform.formats.tables.trails import IDENTITIES

_IRI = r"(?:<[^<>\n]*>|_:\S+)"
# Tried in order on the first line that is no comment.
_OPENINGS = {
    "owl-functional": re.compile(r"(?:Prefix|Ontology)\s*\("),
    "turtle": re.compile(r"@(?:prefix|base)\s|(?i:prefix\s+\S*:|base)\s*<"),
    "obo": re.compile(r"format-version:|\[(?:Term|Typedef)\]"),
    "umls": re.compile(r"(?:STY|RL)\|T\d{3}\||C\d{7}\|(?:[A-Z]{3}|T\d{3})\|"),
    "wordnet": re.compile(r"\d{8} \d\d [nvasr] [0-9a-f]{2} |1 This software and database"),
}
_TRIPLE = re.compile(rf'{_IRI}\s*{_IRI}\s*(?:{_IRI}|".*"\S*)\s*(?:{_IRI}\s*)?\.\s*(?:#.*)?')
_TURTLE_SUBJECT = re.compile(r"<[a-z]+:(?://|\w+:)[^<>\s]*>(?!\S)|<#\w*>|_:\w+\s+<")
_XML_ROOT = re.compile(r"<([A-Za-z_][\w.:-]*)([^>]*)")
_XML_PROLOG = re.compile(r"<!--.*?-->|<\?.*?\?>", re.DOTALL)
_JSON = re.compile(r'(\[\s*)?\{\s*["}]|\[\s*\]')


def detect_format(source: Source, options: ReadOptions) -> str:
    if source.named(*wordnet.DATA_FILES):
        return "wordnet"
    if source.named(*umls.TABLES):
        return "umls"
    if any(map(_is_geonames, source.files[:300])):
        return "geonames"
    file = source.file
    if file.is_workbook or any(header not in IDENTITIES for header in options.columns.values()):
        return "table"
    head = file.head.strip()
    lines = [line for line in file.head.split("\n") if line.strip()]
    content = [line.strip() for line in lines if not line.lstrip().startswith(("#", "!"))] or [head]
    for name, opening in _OPENINGS.items():
        if opening.match(content[0]):
            return name
    if re.search(r"^\[Term\]", head, re.MULTILINE):
        return "obo"
    if all(map(_TRIPLE.fullmatch, content[:200])):
        return "ntriples"
    if _TURTLE_SUBJECT.match(content[0]):
        return "turtle"
    if re.match(r"<[?!A-Za-z_]", head):
        return _xml_format(file)
    if _JSON.match(head):
        return _json_format(file)
    if re.match(r"(?:Prefix: +\S*[:=] *<|Ontology: *(?:<|$))", content[0]):
        raise InputError(f"{file.name} is OWL in Manchester syntax, which is not read. Save it as RDF/XML or Turtle.")
    return _text_format(file, lines)


def _is_geonames(file: File) -> bool:
    if file.ending not in ("", ".txt", ".tsv"):
        return False
    lines = file.head.lstrip().split("\n")[:2]
    return bool(geonames.PLACE_LINE.match(lines[0])) or all(map(geonames.FEATURE_CODE_LINE.match, lines))


def _xml_format(file: File) -> str:
    root = _XML_ROOT.search(_XML_PROLOG.sub("", file.head))
    # A root that lies beyond the head is left to the parser.
    if root is None or root[1].endswith("RDF"):
        return "rdfxml"
    if root[1].rpartition(":")[2] == "Ontology" and OWL in file.head and "about=" not in root[2]:
        return "owlxml"
    if RDF in root[2]:
        return "rdfxml"
    raise InputError(
        f"{file.name} is XML with the root <{root[1]}>, which is neither RDF/XML nor OWL/XML. "
        "If it is not an error page, export it as SKOS, OWL or a table."
    )


def _json_format(file: File) -> str:
    if re.search(r'"(?:graphs|nodes)"\s*:\s*\[', file.head):
        return "obographs"
    return "jsonld" if re.search(r'"@(?:context|graph|id)"\s*:', file.head) else "table"


def _text_format(file: File, lines: list[str]) -> str:
    grids = grids_of(text_file(file.head, file.name))
    if find_header(grids, lambda header: max(0, count_known(header, {}) - 1)):
        return "table"
    if looks_like_paths(lines):
        return "paths"
    return "outline" if looks_like_outline(lines) else "table"
