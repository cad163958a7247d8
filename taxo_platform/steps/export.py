"""Handing the expanded taxonomy back, by default in the form that it came in."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from taxo_platform import formats
from taxo_platform.formats import ExportSource, ReadOptions
from taxo_platform.progress import log
from taxo_platform.sources import confine
from taxo_platform.steps.context import Context
from taxo_platform.steps.inputs import File
from taxo_platform.steps.results import Outcome
from taxo_platform.steps.run import recorded
from taxo_platform.store import releases, source_files, taxonomies
from taxo_platform.store.review import curation, expanded
from taxo_platform.store.source_files import LARGEST_KEPT, SourceFile


@dataclass(frozen=True)
class Export(Outcome):
    # A path or, for one that was put in the model store, its address there.
    location: str
    format: str
    warnings: Sequence[str]


def export(context: Context, name: str, output: File | None, format: str | None, additions_only: bool) -> Export:
    """`output` is a file or a folder. Without one the file goes to the model store, which all workers share."""
    context.taxonomy(name)
    inputs = {"format": format, "additions_only": additions_only}
    with recorded(context, "export", name, inputs) as run, tempfile.TemporaryDirectory(prefix="taxo-") as scratch:
        with context.database.transaction() as connection:
            # The release and the decisions must be of one moment.
            curation.take_turn(connection, name)
            taxonomy = taxonomies.require(connection, name)
            release = releases.find(connection, name, taxonomy.release)
            assert release, "a taxonomy is made together with its first release"
            kept, edits = source_files.find(connection, name, release.release), expanded.edits(connection, name)
            flagged = expanded.additions(connection, "taxonomy = :name AND flag IS NOT NULL", name=name)
        with context.database.transaction() as connection:
            concepts = releases.concepts(connection, name, release.release)
        source = _restored(ExportSource(name, release.language, release.format), kept, Path(scratch, "source"))
        path = confine(Path(output), context.access) if output else Path(scratch)
        if path.is_dir():
            path /= formats.default_file_name(format, source, additions_only)
        written = formats.export(
            path, format, concepts=concepts, edits=edits, source=source, additions_only=additions_only
        )
        warnings = list(written.warnings)
        if kept and not source.path and not additions_only:
            warnings.append(
                f"The source was a folder or over {LARGEST_KEPT >> 20} MiB, and was not kept, so the file holds only "
                "what the platform models. To lose nothing, export the additions alone and add them to the source."
            )
        if flagged:
            warnings.append(
                f"A release has flagged {len(flagged):,} accepted proposals, such as {flagged[0].label!r}, whose "
                f"links may be missing or out of date. See `taxo review {name} --status flagged`."
            )
        location = str(path) if output else _stored(context, f"exports/run-{run.id}/{path.name}", path)
        for warning in warnings:
            log.warning("%s", warning)
        run.note(release=release.release)
        run.note_inputs(format=written.format, file=path.name)
        run.metrics |= {"edits": len(edits), "bytes": path.stat().st_size, "warnings": len(warnings)}
        run.publish()
    return Export(run.id, run.metrics, location, written.format, warnings)


def _restored(source: ExportSource, kept: SourceFile | None, path: Path) -> ExportSource:
    if kept is None or (content := kept.content()) is None:
        return source
    path.write_bytes(content)
    return replace(source, options=ReadOptions(**kept.read_options), path=path, file_name=kept.name)


def _stored(context: Context, name: str, path: Path) -> str:
    context.model_store.write(name, path.read_bytes())
    # The address of an object store may hold credentials.
    return f"TAXO_MODEL_STORE/{name}" if context.settings.model_store else str(context.settings.home / "models" / name)
