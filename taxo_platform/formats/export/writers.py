"""The export formats, and the choice between adding to the source and writing afresh."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.edits import Edit
from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import ReadOptions
from taxo_platform.formats.export.losses import compare_read_back, warn_of_unmodelled
from taxo_platform.formats.export.obo import patch_obo, write_obo
from taxo_platform.formats.export.ontology import (
    ONTOLOGY_SYNTAXES,
    fresh_style,
    patch_ontology,
    source_vocabulary,
    write_ontology,
)
from taxo_platform.formats.export.patches import write_kgcl, write_robot
from taxo_platform.formats.export.plan import Exported, ExportSource, Plan
from taxo_platform.formats.export.rdf_syntax import RDF_SYNTAXES
from taxo_platform.formats.export.sheet import patch_table
from taxo_platform.formats.export.table import write_plain_table
from taxo_platform.formats.export.text import patch_outline, patch_paths, write_paths
from taxo_platform.formats.ontology.names import OBO
from taxo_platform.formats.output import whole_or_nothing
from taxo_platform.formats.tables.columns import count_known
from taxo_platform.formats.tables.grid import find_header, grids_of
from taxo_platform.formats.taxonomy import no_cycle_collection


@dataclass(frozen=True)
class _Writer:
    """One way to write a plan."""

    format: str
    write: Callable[[Path, Plan], None]
    # The reader that checks the result, if there is one.
    reader: str = ""
    copies_source: bool = False


def _table(format: str, plan: Plan, ending: str) -> _Writer:
    if plan.source.format == "table" and _adds_to_source(plan) and _container(plan.source) == format:
        return _Writer(format, patch_table, "table", copies_source=True)
    return _Writer(format, partial(write_plain_table, ending=f".{format}"), "table")


def _text(format: str, plan: Plan, ending: str) -> _Writer:
    if plan.source.format == format and _adds_to_source(plan):
        return _Writer(format, patch_paths if format == "paths" else patch_outline, format, copies_source=True)
    return _Writer("paths", write_paths, "paths")


def _obo(format: str, plan: Plan, ending: str) -> _Writer:
    copies_source = plan.source.format == "obo" and _adds_to_source(plan)
    return _Writer("obo", patch_obo if copies_source else write_obo, "obo", copies_source)


def _ontology(format: str, plan: Plan, ending: str) -> _Writer:
    """`format` is "owl", "skos", or the syntax that the source came in."""
    vocabulary, own_syntax = source_vocabulary(plan), plan.source.format
    as_it_came = format == own_syntax
    family = format if not as_it_came else vocabulary.format if vocabulary else "owl"
    akin = vocabulary is not None and vocabulary.format == family and (as_it_came or own_syntax != "obographs")
    usual = own_syntax if akin or as_it_came else "turtle" if family == "skos" else "rdfxml"
    syntax = usual if akin and ending == _own_ending(plan.source) else _SYNTAX_OF_ENDING.get(ending, usual)
    name = "obographs" if syntax == "obographs" else family
    convertible = syntax == own_syntax or {syntax, own_syntax} <= RDF_SYNTAXES.keys()
    if vocabulary and akin and convertible and not plan.additions_only:
        return _Writer(name, partial(patch_ontology, vocabulary=vocabulary, syntax=syntax), syntax, copies_source=True)
    return _Writer(name, partial(write_ontology, style=fresh_style(plan, vocabulary, family), syntax=syntax), syntax)


def _robot(format: str, plan: Plan, ending: str) -> _Writer:
    return _Writer(format, partial(write_robot, style=fresh_style(plan, source_vocabulary(plan), "owl"), ending=ending))


def _kgcl(format: str, plan: Plan, ending: str) -> _Writer:
    return _Writer(format, partial(write_kgcl, style=fresh_style(plan, source_vocabulary(plan), "owl")))


_Choice = Callable[[str, Plan, str], _Writer]
# Each format's usual ending, and what chooses its writer.
_FORMATS: dict[str, tuple[str, _Choice]] = {
    "tsv": (".tsv", _table),
    "csv": (".csv", _table),
    "xlsx": (".xlsx", _table),
    "paths": (".txt", _text),
    "obo": (".obo", _obo),
    "owl": (".owl", _ontology),
    "skos": (".ttl", _ontology),
    "robot": (".robot.tsv", _robot),
    "kgcl": (".kgcl", _kgcl),
}
# Forms that only a taxonomy which came in them goes out in.
_SOURCE_FORMS: dict[str, tuple[str, _Choice]] = {
    "jsonl": (".jsonl", _table),
    "outline": (".txt", _text),
    "rdfxml": (".rdf", _ontology),
    "turtle": (".ttl", _ontology),
    "ntriples": (".nt", _ontology),
    "jsonld": (".jsonld", _ontology),
    "owlxml": (".owx", _ontology),
    "owl-functional": (".ofn", _ontology),
    "obographs": (".json", _ontology),
}
_SYNTAX_OF_ENDING = {_SOURCE_FORMS[syntax][0]: syntax for syntax in ONTOLOGY_SYNTAXES if syntax != "obographs"}
EXPORT_FORMATS = tuple(_FORMATS)


def export(
    path: Path,
    format: str | None,
    *,
    concepts: Sequence[Concept],
    edits: Sequence[Edit],
    source: ExportSource,
    additions_only: bool,
) -> Exported:
    """Write a release's concepts with the edits, or only what the edits change.

    Without a format, the taxonomy goes out in the form that it came in. The file appears whole or not at all.
    """
    form, ending = _form(format, source), path.suffix.lower()
    with whole_or_nothing(path) as unfinished, no_cycle_collection():
        plan = Plan(concepts, edits, source, additions_only)
        writer = (_FORMATS | _SOURCE_FORMS)[form][1](form, plan, ending)
        writer.write(unfinished, plan)
        if not additions_only:
            _check_whole(unfinished, plan, writer)
        elif not plan.changes:
            plan.warnings.append(f"No accepted change alters {source.name}, so the file holds no additions.")
    if not format and form == "tsv" and source.format not in ("table", ""):
        plan.warnings.append(f"The format {source.format} is read but not written, so the file is a table.")
    _warn_of_misreading(path, plan, writer.format)
    return Exported(writer.format, tuple(plan.warnings))


def default_file_name(format: str | None, source: ExportSource, additions_only: bool) -> str:
    """A name that is not the original's, under which an altered ontology may not be published."""
    form = _form(format, source)
    as_it_came = form == _form(None, source) and source.format in ("table", *_FORMATS, *_SOURCE_FORMS)
    # Additions to a table or an outline are a plain table or paths, whatever the source was called.
    renamed = additions_only and source.format in ("table", "outline")
    ending = _own_ending(source) if as_it_came and not renamed else ""
    name = re.sub(r"[^\w.-]+", "-", source.name).strip(".-") or "taxonomy"
    return f"{name}-{'additions' if additions_only else 'expanded'}{ending or (_FORMATS | _SOURCE_FORMS)[form][0]}"


def _form(format: str | None, source: ExportSource) -> str:
    if not format:
        if source.format == "table":
            return _container(source)
        return source.format if source.format in _FORMATS | _SOURCE_FORMS else "tsv"
    if format.strip().lower() not in _FORMATS:
        raise InputError(f"The export format '{format}' is unknown. Give --format one of: {', '.join(_FORMATS)}.")
    return format.strip().lower()


def _adds_to_source(plan: Plan) -> bool:
    return plan.original is not None and not plan.additions_only


def _container(source: ExportSource) -> str:
    """Which kind of table the source is."""
    original = source.open()
    if original is None:
        return "tsv"
    if original.file.is_workbook:
        return "xlsx"
    grids = grids_of(original.file)
    found = find_header(grids, lambda header: max(0, count_known(header, source.options.columns) - 1))
    separator = (found[0] if found else max(grids, key=lambda grid: grid.usual_width)).separator
    return {"": "jsonl", "\t": "tsv"}.get(separator, "csv")


def _own_ending(source: ExportSource) -> str:
    """The ending of the source's data file, which may lie in an archive."""
    original = source.open()
    names = [file.name for file in original.files] if original else []
    if original and len(names) > 1 and source.format in ("table", *_FORMATS, *_SOURCE_FORMS):
        names = [original.file.name]
    ending = PurePosixPath(names[0]).suffix.lower() if names else ""
    return ending if re.fullmatch(r"\.[a-z][a-z0-9]{0,7}", ending) else ""


def _warn_of_misreading(path: Path, plan: Plan, format: str) -> None:
    ending = path.suffix.lower()
    promised = ending[1:] if ending[1:] in ("tsv", "csv", "xlsx", "obo", "kgcl") else format
    if format not in (promised, "robot") and ending != _own_ending(plan.source):
        plan.warnings.append(f"{path.name} holds {format}. For what its name says, give --format {promised}.")
    if format == "tsv":
        plan.warn_of(
            [change.after.id for change in plan.changes if change.after.label.startswith("=")],
            "TSV holds text as it is, so a spreadsheet would take for a formula the label of",
            "Open a CSV or XLSX export instead.",
        )


def _check_whole(path: Path, plan: Plan, writer: _Writer) -> None:
    source = plan.source
    plain_table = writer.reader == "table" and not writer.copies_source
    if writer.reader:
        options = source.options if writer.copies_source else ReadOptions()
        lines = writer.reader in ("paths", "outline")
        compare_read_back(
            path,
            plan,
            replace(options, format=writer.reader, language=source.language),
            unread=["relations"] if plain_table else [],
            removed={key for key, concept in plan.after.items() if concept.obsolete and lines},
        )
    if not writer.copies_source:
        warn_of_unmodelled(plan, columns_kept=plain_table)
    elif plan.changes and plan.original and source.format in ("obo", *ONTOLOGY_SYNTAXES):
        head = plan.original.file.head
        if re.search(rf"^ontology: (?!\w+://)|{re.escape(OBO)}\w+(/[\w/-]+)?\.owl", head, re.MULTILINE):
            plan.warnings.append(
                "The file keeps the original's name and IRI, so that it can go back to its editors. "
                "To publish it yourself, change both: the OBO Foundry requires that of an altered ontology."
            )
