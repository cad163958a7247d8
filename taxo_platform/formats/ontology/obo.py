"""OBO flat files. Published ones often break the grammar, so a fault costs a finding and never a term."""

import re

from taxo_platform.domain.concepts import Relation
from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import DEFINITION, LABEL, SYNONYM, Draft, Entry, ReadOptions, Text, place
from taxo_platform.formats.files import Source
from taxo_platform.formats.ontology.names import mark_outsiders, relation_name, short_id

# The line, tag and value of each clause.
Clauses = list[tuple[int, str, str]]

_QUOTED = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"\s*(.*)')
_TRAILER = re.compile(r'(?<!\s)(?:\s+\{\s*[^\s={}]+\s*=(?:"(?:[^"\\]|\\.)*"|[^"{}])*\})?(?:\s+!.*)?$')
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "W": " "}
_LANGUAGE_QUALIFIER = re.compile(r'\{[^{}]*\blang(?:uage)?="?([A-Za-z-]+)')
_SCOPE_REMARK = re.compile(r" \((?:\w+, )?(?:exact|narrow|broad|related)\)$")
_SYNONYM_TAGS = {"synonym", "exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym"}
_WELL_FORMED = {
    "date": re.compile(r"\d\d:\d\d:\d{4} \d\d:\d\d"),
    "creation_date": re.compile(
        r"\d{4}-(0\d|1[0-2])-[0-3]\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?(\s+[!{].*)?"
    ),
    "namespace": re.compile(r"\S+(\s+[!{].*)?"),
    "xref": re.compile(r'\S+(?:(?<=\\) \S+)*(\s+["!{].*)?'),
}
_SPACED_REFERENCE = re.compile(r'\[[^"\]]*?[^\s,\\\[] +[^\s",\]]')
_LANGUAGES = {
    "arabic": "ar", "chinese": "zh", "czech": "cs", "dutch": "nl", "french": "fr", "german": "de",
    "italian": "it", "japanese": "ja", "korean": "ko", "polish": "pl", "portuguese": "pt", "russian": "ru",
    "spanish": "es", "swedish": "sv", "turkish": "tr",
}  # fmt: skip


def read_obo(source: Source, options: ReadOptions) -> Draft:
    text = source.file.text()
    reader = _Reader(Draft(source.file.name, language="en"))
    stanza, start, clauses = "", 0, Clauses()
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip()
        if not line or line[0] == "!":
            continue
        tag, colon, value = line.partition(":")
        if line[0] == "[" and "]" in line:
            reader.take(stanza, start, clauses)
            stanza, start, clauses = line[1 : line.index("]")].lower(), number, []
        elif colon:
            clauses.append((number, tag.rstrip(), value.lstrip()))
        else:
            reader.draft.note("malformed_line", f"'{line[:60]}' has no tag, and was skipped.", number)
    reader.take(stanza, start, clauses)
    if not text.endswith("\n"):
        _check_not_cut(reader.draft, text.count("\n") + 1, stanza, clauses)
    return reader.finish(options)


def synonym_text(text: str, synonym_type: str) -> Text:
    """Some ontologies mark a translation by its type, and repeat type and scope in brackets after it."""
    return SYNONYM, _LANGUAGES.get(synonym_type.lower(), ""), _SCOPE_REMARK.sub("", text)


class _Reader:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._ontology = ""
        self._relation_names: dict[str, str] = {}
        self._merged: list[tuple[int, str, str]] = []
        self._genera: list[tuple[int, Entry, str]] = []

    def take(self, stanza: str, start: int, clauses: Clauses) -> None:
        if stanza == "term":
            self._term(start, clauses)
        elif stanza == "typedef":
            values = {tag: plain_value(value) for _, tag, value in clauses}
            self._relation_names[values.get("id", "")] = relation_name(values.get("name", ""))
        elif not stanza:
            self._header(clauses)

    def finish(self, options: ReadOptions) -> Draft:
        draft = self.draft
        # The OWL and JSON forms of a release list merged ids as obsolete concepts.
        for line, old_id, concept_id in self._merged:
            if old_id not in draft.entries or draft.entries[old_id].obsolete:
                merged = draft.entry(old_id, line)
                merged.obsolete = True
                merged.replaced_by += (concept_id,)
        for line, entry, genus in [found for found in self._genera if not found[1].parents]:
            entry.parents[genus] = line
        names = self._relation_names
        for entry in draft.entries.values():
            if entry.relations:
                entry.relations = tuple(Relation(names.get(name) or name, to) for name, to in entry.relations)
        mark_outsiders(draft, self._ontology, options.namespace)
        return draft

    def _header(self, clauses: Clauses) -> None:
        draft = self.draft
        for line, tag, value in clauses:
            words = value.split()
            if tag == "ontology":
                self._ontology = plain_value(value)
            elif tag == "data-version":
                draft.version = plain_value(value)
            elif tag == "import":
                draft.note("import_skipped", f"The import {plain_value(value)} was not fetched.", line)
            elif tag == "date":
                self._check(line, tag, value, None)
                draft.version = draft.version or value
            elif tag == "property_value" and len(words) > 1 and words[0].endswith("license"):
                quoted = _QUOTED.search(value)
                draft.license = _unescaped(quoted[1]) if quoted else words[1]

    def _term(self, start: int, clauses: Clauses) -> None:
        ids = [(line, first_id(value)) for line, tag, value in clauses if tag == "id"]
        if len(ids) > 1:
            raise InputError(f"{place(self.draft.name, ids[1][0])}: a second id in one term. Put [Term] before it.")
        if not ids or not ids[0][1]:
            self.draft.note("missing_id", "The term has no id, and was skipped.", start)
            return
        line, concept_id = ids[0]
        if concept_id in self.draft.entries:
            self.draft.note("repeated_id", f"{concept_id} is declared again. Both were merged.", line, concept_id)
        entry = self.draft.entry(concept_id, line)
        for line, tag, value in clauses:
            if tag in _WELL_FORMED:
                self._check(line, tag, value, concept_id)
            elif tag == "is_a":
                entry.parents[first_id(value)] = line
            elif tag in _SYNONYM_TAGS or tag == "def":
                entry.texts.append(self._quoted_text(line, tag, value, concept_id))
            elif tag == "name":
                entry.texts.append((LABEL, _language(value), plain_value(value)))
            elif tag == "relationship" and len(words := plain_value(value).split()) > 1:
                entry.relations += (Relation(words[0], short_id(words[1])),)
            elif tag == "is_obsolete":
                entry.obsolete = plain_value(value).lower() == "true"
            elif tag == "replaced_by":
                entry.replaced_by += (first_id(value),)
            elif tag == "alt_id" and value:
                self._merged.append((line, first_id(value), concept_id))
            elif tag == "intersection_of" and len(plain_value(value).split()) == 1:
                self._genera.append((line, entry, first_id(value)))

    def _quoted_text(self, line: int, tag: str, value: str, concept_id: str) -> Text:
        if quoted := _QUOTED.match(value):
            text, rest = _unescaped(quoted[1]), quoted[2]
        else:
            text, rest = _unescaped(re.sub(r"\s*\[[^\[\]]*\]$", "", value)).strip('"'), ""
            self.draft.note("malformed_line", f"The {tag} of {concept_id} lacks a quote.", line, concept_id)
        if tag == "def" and rest and rest[0] not in "[{!" and (whole := re.match(r'"(.*)"\s*\[', value)):
            text, rest = _unescaped(whole[1]), ""
            self.draft.note("malformed_line", f"The def of {concept_id} has an unescaped quote.", line, concept_id)
        if " " in rest and _SPACED_REFERENCE.search(rest):
            self.draft.note("malformed_line", f"A reference of {concept_id} holds a space.", line, concept_id)
        if tag == "def":
            return DEFINITION, _language(rest), text
        scope_and_type = rest.partition("[")[0].split()
        kind, language, text = synonym_text(text, scope_and_type[-1] if scope_and_type else "")
        return kind, language or _language(rest), text

    def _check(self, line: int, tag: str, value: str, concept_id: str | None) -> None:
        if not _WELL_FORMED[tag].fullmatch(value):
            self.draft.note(
                "malformed_line", f"The {tag} '{value[:60]}' is malformed, and was ignored.", line, concept_id
            )


def _check_not_cut(draft: Draft, last_line: int, stanza: str, clauses: Clauses) -> None:
    """OBO has no end mark. A last line without a line break is a cut if anything else points to one."""
    _, tag, value = clauses[-1] if clauses else (0, "", "")
    prefixes = {concept_id.partition(":")[0] for concept_id in draft.entries}
    missing = {parent for entry in draft.entries.values() for parent in entry.parents} - draft.entries.keys()
    signs = (
        any(finding.line == last_line for finding in draft.findings),
        bool(stanza) and (tag == "id" or not value),
        (tag == "def" or tag == "synonym") and value.count("[") > value.count("]"),
        tag == "is_a"
        and "!" not in value
        and any(known.startswith(value) for known in draft.entries)
        and value in missing,
        sum(parent.partition(":")[0] in prefixes for parent in missing) > 2,
    )
    if any(signs):
        raise InputError(
            f"{place(draft.name, last_line)}: the file stops in the middle of a term, so it seems cut short. "
            "Download it again, or end it with a line break if it is whole."
        )


def first_id(value: str) -> str:
    word = value.partition(" ")[0].partition("\t")[0].partition("!")[0].partition("{")[0]
    return short_id(_unescaped(word))


def plain_value(value: str) -> str:
    """An unquoted value without its qualifiers and comment."""
    return _unescaped(_TRAILER.sub("", value, count=1) if "!" in value or "{" in value else value)


def _language(value: str) -> str:
    qualifier = _LANGUAGE_QUALIFIER.search(value) if "{" in value else None
    return qualifier[1].lower() if qualifier else ""


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), text) if "\\" in text else text
