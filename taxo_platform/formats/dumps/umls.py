"""The UMLS: its Semantic Network is the taxonomy, and the Metathesaurus's terms are typed examples."""

from collections.abc import Iterator
from itertools import groupby

from taxo_platform.domain.concepts import Relation, TypedExample
from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import Draft, ReadOptions, place
from taxo_platform.formats.files import File, Source
from taxo_platform.formats.language import primary
from taxo_platform.formats.tidy import one_line

TABLES = ("SRDEF", "SRSTR", "MRCONSO.RRF", "MRSTY.RRF", "MRCONSO", "MRSTY")
# Columns of MRCONSO.
_CUI, _LAT, _TS, _STT, _ISPREF, _SAB, _TTY, _STR, _SUPPRESS = 0, 1, 2, 4, 6, 11, 12, 14, 16
_PREFERRED_TERM_TYPES = {"PT", "MH", "PN", "SCN"}
_LANGUAGES = {
    "ar": "ARA", "cs": "CZE", "da": "DAN", "de": "GER", "el": "GRE", "en": "ENG", "es": "SPA", "et": "EST",
    "eu": "BAQ", "fi": "FIN", "fr": "FRE", "he": "HEB", "hr": "SCR", "hu": "HUN", "it": "ITA", "ja": "JPN",
    "ko": "KOR", "lv": "LAV", "nl": "DUT", "no": "NOR", "pl": "POL", "pt": "POR", "ru": "RUS", "sv": "SWE",
    "tr": "TUR", "uk": "UKR", "zh": "CHI",
}  # fmt: skip


def read_umls(source: Source, options: ReadOptions) -> Draft:
    draft = Draft(source.name, language="en", license="UMLS terms of the U.S. National Library of Medicine")
    definitions, structure = source.named("SRDEF"), source.named("SRSTR")
    atoms, types = source.named("MRCONSO.RRF", "MRCONSO"), source.named("MRSTY.RRF", "MRSTY")
    if not (definitions or atoms or types) and source.file.head.lstrip().startswith(("STY|", "RL|")):
        definitions = [source.file]
    if bool(atoms) != bool(types) or not (definitions or atoms):
        raise InputError(
            f"{source.name} is not enough of the UMLS. Give a folder or archive that holds SRDEF (and SRSTR) "
            "for the Semantic Network, or both MRCONSO.RRF and MRSTY.RRF for terms."
        )
    if definitions:
        _add_network(draft, definitions[0], structure[0] if structure else None)
    if atoms:
        draft.examples = _terms(atoms[0], types[0], options)
    return draft


def _rows(file: File, width: int) -> Iterator[tuple[int, list[str]]]:
    for number, line in file.lines():
        cells = line.split("|")
        if len(cells) < width:
            raise InputError(
                f"{place(file.name, number)} has {len(cells)} fields, but this UMLS table has {width}. "
                "The file may be cut short; download it again."
            )
        yield number, cells


def _add_network(draft: Draft, definitions: File, structure: File | None) -> None:
    by_name, by_position = {}, {}
    for number, (kind, type_id, name, position, definition, *_) in _rows(definitions, 10):
        if kind not in ("STY", "RL"):
            raise InputError(f"{place(definitions.name, number)} starts with neither STY nor RL. Mend that line.")
        if kind == "STY":
            draft.add(type_id, name, number, definition)
            by_name[name] = by_position[position] = type_id
    for position, type_id in by_position.items():
        # A1.1 is under A1, which is under A.
        above = position.rpartition(".")[0] or position[:1]
        if above != position and above in by_position:
            draft.entries[type_id].parents[by_position[above]] = draft.entries[type_id].line
    for number, (head, relation, tail, status, *_) in _rows(structure, 4) if structure else ():
        # Status B says that a relation does not hold, though it would be inherited.
        if head in by_name and tail in by_name and status != "B":
            entry = draft.entries[by_name[head]]
            if relation == "isa":
                entry.parents.setdefault(by_name[tail], number)
            else:
                entry.relations += (Relation(relation, by_name[tail]),)


def _terms(atoms: File, types: File, options: ReadOptions) -> Iterator[TypedExample]:
    """One example for each concept in each source vocabulary, under that vocabulary's preferred name."""
    wanted = {name.strip().upper() for name in (options.vocabulary or "").split(",") if name.strip()}
    code = primary((options.language or "en").lower())
    language = _LANGUAGES.get(code, code.upper())
    type_ids = _types_by_concept(types)
    seen: set[str] = set()
    rows = (cells for _, cells in _rows(atoms, 18) if cells[_LAT] == language and cells[_SUPPRESS] in ("N", ""))
    done: set[str] = set()
    for concept, group in groupby(rows, key=lambda cells: cells[_CUI]):
        if concept in done:
            raise InputError(f"{atoms.name}: the rows of {concept} are not together. Sort the file by its first field.")
        done.add(concept)
        names = {cells[_SAB]: cells[_STR] for cells in sorted(group, key=_preference)}
        seen.update(names)
        for vocabulary, name in sorted(names.items()):
            if concept in type_ids and (not wanted or vocabulary.upper() in wanted) and (label := one_line(name)):
                yield TypedExample(f"{vocabulary}:{concept}", label, type_ids[concept], vocabulary)
    if (missing := wanted - {name.upper() for name in seen}) or not seen:
        sources = ", ".join(sorted(missing)) or "any source"
        raise InputError(
            f"{atoms.name} has no terms in the language {language} from {sources}. "
            f"Change --language, or give --vocabulary one of: {', '.join(sorted(seen)) or 'none'}."
        )


def _types_by_concept(types: File) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    # Millions of concepts share a few thousand sets of types.
    shared: dict[tuple[str, ...], tuple[str, ...]] = {}
    for _, (concept, type_id, *_) in _rows(types, 6):
        type_ids = tuple(sorted({*found.get(concept, ()), type_id}))
        found[concept] = shared.setdefault(type_ids, type_ids)
    return found


def _preference(cells: list[str]) -> tuple[bool, bool, bool, bool, str]:
    return (
        cells[_TTY] in _PREFERRED_TERM_TYPES,
        cells[_TS] == "P",
        cells[_STT] == "PF",
        cells[_ISPREF] == "Y",
        cells[_STR],
    )
