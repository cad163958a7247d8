"""Reading a taxonomy from any supported source."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.detect import detect_format
from taxo_platform.formats.draft import Draft, Reading, ReadOptions
from taxo_platform.formats.dumps.geonames import read_geonames
from taxo_platform.formats.dumps.umls import read_umls
from taxo_platform.formats.dumps.wordnet import read_wordnet
from taxo_platform.formats.files import Source, open_source
from taxo_platform.formats.language import working_language
from taxo_platform.formats.ontology.obo import read_obo
from taxo_platform.formats.ontology.obographs import read_obographs
from taxo_platform.formats.ontology.owl import read_functional, read_owl_xml
from taxo_platform.formats.ontology.rdf import read_json_ld, read_n_triples, read_rdf_xml, read_turtle
from taxo_platform.formats.tables.reader import read_table
from taxo_platform.formats.tables.text import read_outline, read_paths
from taxo_platform.formats.tidy import one_line, tidy

FORMATS: dict[str, Callable[[Source, ReadOptions], Draft]] = {
    "obo": read_obo,
    "obographs": read_obographs,
    "rdfxml": read_rdf_xml,
    "turtle": read_turtle,
    "ntriples": read_n_triples,
    "jsonld": read_json_ld,
    "owlxml": read_owl_xml,
    "owl-functional": read_functional,
    "table": read_table,
    "paths": read_paths,
    "outline": read_outline,
    "wordnet": read_wordnet,
    "geonames": read_geonames,
    "umls": read_umls,
}
# Names that people use for a table, or for a vocabulary whose syntax still has to be told from the content.
_OTHER_NAMES = (
    dict.fromkeys(("csv", "tsv", "xlsx", "jsonl"), "table")
    | dict.fromkeys(("owl", "rdf", "rdfs", "skos"), "")
    | {"ttl": "turtle"}
)
_DEFAULTS = ReadOptions()


def read_taxonomy(path: Path, options: ReadOptions = _DEFAULTS, *, name: str | None = None) -> Reading:
    """Read a file, an archive or a folder. `name` stands for the file's own name, as for a download."""
    source = open_source(path, name)
    chosen = (options.format or "").strip().lower()
    format_name = _OTHER_NAMES.get(chosen, chosen) or detect_format(source, options)
    if format_name not in FORMATS:
        raise InputError(f"The format '{chosen}' is unknown. Give --format one of: {', '.join(FORMATS)}.")
    with no_cycle_collection():
        draft = FORMATS[format_name](source, options)
        language = working_language(draft, options.language)
        concepts = tidy(draft, language)
    if draft.examples is None and all(concept.external for concept in concepts):
        raise InputError(
            f"{draft.name} was read as {format_name}, but holds no concepts. "
            "Check that it is the right file, or give --format."
        )
    for file in source.files:
        if not file.encoding.startswith(("utf", "ascii")):
            message = f"{file.name} was read as {file.encoding}. If letters look wrong, save it as UTF-8."
            draft.note("encoding", message)
    findings = sorted(dict.fromkeys(draft.findings), key=lambda finding: finding.line or 0)
    version, licence = one_line(draft.version), one_line(draft.license)
    return Reading(format_name, concepts, findings, language, version, licence, draft.examples or (), draft.levels)


@contextmanager
def no_cycle_collection() -> Iterator[None]:
    """Reading makes millions of objects and no garbage, and the collector would visit them over and over."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
