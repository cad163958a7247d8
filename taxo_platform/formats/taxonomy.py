"""Reading a taxonomy from any supported source."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import Draft, Reading, ReadOptions
from taxo_platform.formats.files import Source, open_source
from taxo_platform.formats.language import working_language
from taxo_platform.formats.table import read_table
from taxo_platform.formats.tidy import one_line, tidy

FORMATS: dict[str, Callable[[Source, ReadOptions], Draft]] = {
    "table": read_table,
}
_DEFAULTS = ReadOptions()


def read_taxonomy(path: Path, options: ReadOptions = _DEFAULTS, *, name: str | None = None) -> Reading:
    """Read a file, an archive or a folder. `name` stands for the file's own name, as for a download."""
    source = open_source(path, name)
    format_name = "table"
    with _no_cycle_collection():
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
    return Reading(format_name, concepts, findings, language, version, licence, draft.examples or ())


@contextmanager
def _no_cycle_collection() -> Iterator[None]:
    """Reading makes millions of objects and no garbage, and the collector would visit them over and over."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
