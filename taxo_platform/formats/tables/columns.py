"""Telling from its header what each column of a table holds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from taxo_platform.domain.errors import InputError

_THING = r"(?:concept|term|class|category|cat|node|topic|subject|item|entity|child|taxon|type|descriptor)"
_PARENT = r"(?:parents?|broader|super ?class(?:es)?|sub ?class of|is ?a|hypernyms?|bt|child of)"
_KEY = r"(?:ids?|identifiers?|uris?|iris?|curies?|keys?|uuid|guid|gid|ui)"
_NAME = r"(?:labels?|names?|titles?)"
# A header may have any words in front, except those that make it about another thing.
_ANY = r"(?!.*\b(?:parents?|broader|alt|alternat\w+|old|previous|former|related|replace\w*|slim|file)\b).+ "

# For each role, the spellings of its header from surest to least sure.
_SPELLINGS = {
    "parents": (
        rf"{_PARENT}(?: \w+){{0,2}} {_KEY}|{_KEY} {_PARENT}|pid|parentids?",
        rf"(?:direct |has )?{_PARENT}(?: {_THING}s?| categories)?",
        rf"{_PARENT}(?: \w+)? (?:codes?|no|number)|code {_PARENT}|parentcode",
    ),
    "parent_labels": (rf"{_PARENT}(?: \w+)? {_NAME}|parentname",),
    "replaced_by": (r"(?:term )?(?:replaced|superseded) by|replacements?",),
    "obsolete": (r"(?:is )?(?:obsolete|deprecated|retired)",),
    "synonyms": (
        r"(?:exact |has exact )?synonyms?",
        r"alias(?:es)?|alt(?:ernat\w+)? ?(?:labels?|names?|terms?)|used for|uf",
    ),
    "path": (r"(?:full |category |\w+ )?(?:path|breadcrumbs?)|hierarchy|lineage",),
    "depth": (r"(?:hierarchy |hierarchical )?(?:level|depth|tier)",),
    "context": (r"contexts?|sentences?|examples?|usage", r"evidence"),
    "id": (rf"{_KEY}", rf"(?:unique|{_THING}) ?{_KEY}", rf"{_ANY}{_KEY}"),
    "code": (rf"(?:{_ANY})?tree ?numbers?", r"codes?|notation", rf"{_ANY}codes?"),
    "label": (
        r"(?:pref|preferred) ?(?:label|name|term)|labels?",
        r"names?",
        rf"(?:(?:new|candidate|requested) )?terms?|{_THING} ?{_NAME}",
        r"title|child|narrower|hyponym|sub ?class",
        rf"{_ANY}{_NAME}",
        rf"{_THING}s?|categories|keywords?|heading",
    ),
    "definition": (r"definitions?|def|gloss", rf"(?:{_ANY})?(?:definition|description|desc)s?|scope notes?"),
}
_PATTERNS = {role: [re.compile(pattern) for pattern in tiers] for role, tiers in _SPELLINGS.items()}
_LEVEL = re.compile(
    rf"(?:\w+ )?(?:level|lvl|tier|l|layer|{_THING}) ?(\d+)(?: (?:{_NAME}|{_THING}|(?P<key>{_KEY}|code)))?"
)
_SUBCATEGORY = re.compile(rf"(?:main |top )?((?:sub ?)*){_THING}(?: {_NAME})?")
_RANK = re.compile(
    r"(?:main |top |super ?|sub ?)*(?:domain|kingdom|phylum|class|order|family|genus|species|department|"
    rf"category|sector|segment|section|division|(?:industry )?group|industry|commodity)(?: {_NAME})?"
)
_LANGUAGE = re.compile(
    r"(.+) (ar|bg|ca|cs|da|de|el|en|es|et|fa|fi|fr|ga|he|hi|hr|hu|it|ja|ko|lt|lv|nb|nl|pl|pt|ro|ru|sk|sl|sv|"
    r"th|tr|uk|vi|zh)"
)
_TEXT_ROLES = ("label", "synonyms", "definition")
TAXONOMY_ROLES = (*(role for role in _SPELLINGS if role != "context"), "levels")


@dataclass
class Columns:
    """Positions of columns, by what they hold."""

    roles: dict[str, int] = field(default_factory=dict)
    # Each level's label column, from the top, and its id column if it has one.
    levels: list[tuple[int, int | None]] = field(default_factory=list)
    # Role, language and position of columns such as `label_fr`.
    translated: list[tuple[str, str, int]] = field(default_factory=list)


@lru_cache(maxsize=4096)
def spelled(header: str) -> str:
    """A header as lower-case words: `skos:prefLabel`, `Pref_Label` and `Pref label *` come out the same."""
    header = re.sub(r"^(?:skos|rdfs|owl|dc|dcterms|oboInOwl):|\((?:s|optional|required)\)", "", header, flags=re.I)
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", header).lower()))


def role_of(header: str) -> tuple[str, int, str] | None:
    """A header's role, how unsure that is, and its language."""
    words = spelled(header) if len(header) <= 60 else ""
    tagged = _LANGUAGE.fullmatch(words)
    for role, patterns in _PATTERNS.items():
        for doubt, pattern in enumerate(patterns):
            if pattern.fullmatch(words):
                return role, doubt, ""
            if tagged and role in _TEXT_ROLES and pattern.fullmatch(tagged[1]):
                return role, doubt, tagged[2]
    return None


def count_known(header: Sequence[str], named: Mapping[str, str]) -> int:
    """How many different columns of a would-be header are understood."""
    wanted = {spelled(name) for names in named.values() for name in (names, *names.split(","))} - {""}
    found: set[object] = set()
    for cell in header:
        words = spelled(cell)
        if words in wanted or any(pattern.fullmatch(words) for pattern in (_LEVEL, _SUBCATEGORY, _RANK)):
            found.add(words)
        elif role := role_of(cell):
            found.add((role[0], role[2]))
    return len(found)


def assign(header: Sequence[str], named: Mapping[str, str], roles: Sequence[str], name: str) -> Columns:
    """Give the roles their columns: first as the user named them, then by spelling."""
    columns = Columns()
    for role, wanted in named.items():
        if role == "levels":
            columns.levels = [(_position(header, level, name), None) for level in wanted.split(",") if level]
        elif wanted:
            columns.roles[role] = _position(header, wanted, name)
    if "levels" in roles and "levels" not in named:
        columns.levels = _levels(header, set(columns.roles.values()))
    taken = {*columns.roles.values(), *(position for level in columns.levels for position in level)}

    candidates: dict[str, list[tuple[int, int]]] = {}
    for position, cell in enumerate(header):
        found = role_of(cell)
        if found and position not in taken and found[0] in roles:
            role, doubt, language = found
            if language:
                columns.translated.append((role, language, position))
            elif role not in named:
                candidates.setdefault(role, []).append((doubt, position))
    for role, ranked in candidates.items():
        best = [position for doubt, position in ranked if doubt == min(ranked)[0]]
        if len(best) > 1 and role in ("id", "label", "parents"):
            choices = " and ".join(f"'{header[position]}'" for position in best)
            remedy = "Rename one of them" if "context" in roles else f"Choose with --column {role}=HEADER"
            raise InputError(f"{name}: the columns {choices} could each hold the {role}. {remedy}.")
        columns.roles[role] = best[0]
    return columns


def _position(header: Sequence[str], wanted: str, name: str) -> int:
    for same in (str.strip, spelled):
        for position, cell in enumerate(header):
            if same(cell) == same(wanted):
                return position
    if wanted.strip().isdecimal() and 1 <= int(wanted) <= len(header):
        return int(wanted) - 1
    raise InputError(f"{name} has no column '{wanted}'. Give --column one of: {listed(header)}.")


def _levels(header: Sequence[str], taken: set[int]) -> list[tuple[int, int | None]]:
    labels: dict[int, int] = {}
    keys: dict[int, int] = {}
    nested: dict[int, int] = {}
    for position, cell in enumerate(header):
        if position in taken:
            continue
        if level := _LEVEL.fullmatch(spelled(cell)):
            (keys if level["key"] else labels).setdefault(int(level[1]), position)
        elif category := _SUBCATEGORY.fullmatch(spelled(cell)):
            nested.setdefault(category[1].count("sub"), position)
    if len(labels) > 1:
        return [(labels[depth], keys.get(depth)) for depth in sorted(labels)]
    # Names of ranks are common words, so they count only where nothing else gives a hierarchy.
    if {found[0] for found in map(role_of, header) if found} & {"parents", "parent_labels", "path"}:
        return []
    ranks = [at for at, cell in enumerate(header) if at not in taken and _RANK.fullmatch(spelled(cell))]
    coded = any(found[0] == "code" for found in map(role_of, header) if found)
    found = ranks if len(ranks) > len(nested) and not coded else [nested[depth] for depth in sorted(nested)]
    return [(position, None) for position in found] if len(found) > 1 else []


def listed(header: Sequence[str]) -> str:
    return ", ".join(f"'{cell[:40]}'" for cell in header[:15] if cell)
