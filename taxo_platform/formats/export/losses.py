"""Finding out what an export leaves out, so that nothing is lost in silence."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import ReadOptions
from taxo_platform.formats.export.ontology import ONTOLOGY_SYNTAXES
from taxo_platform.formats.export.plan import Plan
from taxo_platform.formats.export.rdf_syntax import RDF_SYNTAXES, quads_of
from taxo_platform.formats.files import Source
from taxo_platform.formats.ontology import vocabulary as v
from taxo_platform.formats.ontology.names import local_name
from taxo_platform.formats.tables.reader import read_sheet
from taxo_platform.formats.taxonomy import read_taxonomy

_FIELDS = {
    "label": "label",
    "parents": "parents",
    "definition": "definition",
    "synonyms": "synonyms",
    "obsolete": "obsolete flag",
    "replaced_by": "replacement",
    "relations": "relations",
    "translations": "translations",
}
_MODELLED_TAGS = {"id", "name", "def", "synonym", "is_a", "relationship", "is_obsolete", "replaced_by", "alt_id"}
_MODELLED_PREDICATES = {v.TYPE, v.SUBCLASS_OF, v.DEPRECATED, *v.BROADER, *v.NARROWER, *v.REPLACED_BY, *v.SKOS_RELATIONS}
_MOST_NAMED = 12


def compare_read_back(
    path: Path, plan: Plan, options: ReadOptions, *, unread: Collection[str] = (), removed: Collection[str] = ()
) -> None:
    """Warn of every way in which reading the file does not give the edited taxonomy.

    `unread` names fields that the file holds but reading skips, and `removed` concepts that it rightly lacks.
    """
    try:
        reading = read_taxonomy(path, options, name="The export")
    except InputError as error:
        raise InputError(
            f"{plan.source.name} cannot be written in this form, since it could not be read again. ({error}) "
            "Choose another --format, such as owl or skos."
        ) from None
    found = {concept.id: concept for concept in reading.concepts if not concept.external}
    wanted = {key: concept for key, concept in plan.after.items() if not concept.external and key not in removed}
    remedy = "--format owl and --format skos can hold that."
    if options.format in ONTOLOGY_SYNTAXES:
        remedy = "Other axioms may decide that, such as a class's logical definition: check them in the file."
    plan.warn_of(wanted.keys() - found.keys(), "In the file, these concepts are missing or have other ids", remedy)
    plan.warn_of(found.keys() - wanted.keys(), "The file holds ids that the taxonomy does not")
    pairs = [(concept, found[key]) for key, concept in wanted.items() if key in found and concept != found[key]]
    for field, name in _FIELDS.items():
        differing = [a.id for a, b in pairs if field not in unread and not _same(getattr(a, field), getattr(b, field))]
        plan.warn_of(differing, f"The file cannot give the {name} of these concepts in full", remedy)


def warn_of_unmodelled(plan: Plan, *, columns_kept: bool) -> None:
    """For a whole export that is written afresh."""
    outside = [c.id for c in plan.after.values() if c.external and (c.parents or c.label != c.id)]
    plan.warn_of(outside, "Concepts of other vocabularies are named as parents or targets, but not described")
    if plan.original is None:
        left_out = ["whatever it holds beside them"] if plan.source.format else []
    else:
        left_out = _unmodelled(plan.original, plan, columns_kept)
    if left_out:
        more = f" and {len(left_out) - _MOST_NAMED} more" if len(left_out) > _MOST_NAMED else ""
        plan.warnings.append(
            f"The file holds the concepts of {plan.source.file_name or plan.source.name}, but leaves out "
            f"{', '.join(left_out[:_MOST_NAMED])}{more}."
        )


def _unmodelled(original: Source, plan: Plan, columns_kept: bool) -> list[str]:
    kind = plan.source.format
    if kind == "obo":
        tags = re.findall(r"^([\w-]+):", original.file.text(), re.MULTILINE)
        return ["synonym scopes", "references", *_by_frequency(tag for tag in tags if tag not in _MODELLED_TAGS)]
    if kind in RDF_SYNTAXES:
        predicates = (quad.predicate.value for quad in quads_of(original.file, kind))
        kept = _MODELLED_PREDICATES | v.TEXT_KINDS.keys() - {v.COMMENT, v.SKOS + "scopeNote"}
        return _by_frequency(local_name(predicate) for predicate in predicates if predicate not in kept)
    if kind == "table":
        _, sheet, _ = read_sheet(original, plan.source.options)
        columns = [] if columns_kept else [f"the column '{name}'" for name in sheet.other_columns().values()]
        notes = ["titles and notes"] if sheet.table.header_line > 1 or sheet.table.skipped else []
        return columns + notes + (["formatting and any other sheets"] if original.file.is_workbook else [])
    if kind in ("paths", "outline"):
        return ["comments"] if kind == "paths" and re.search(r"^# ", original.file.text(), re.MULTILINE) else []
    return ["its other axioms, annotations and fields"]


def _by_frequency(names: Iterable[str]) -> list[str]:
    return [name for name, _ in Counter(names).most_common()]


def _same(wanted: object, found: object) -> bool:
    return set(wanted) == set(found) if isinstance(wanted, tuple) and isinstance(found, tuple) else wanted == found
