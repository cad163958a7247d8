"""From a file or URL to a checked release."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Literal, TypeVar

from sqlalchemy import Connection

from taxo_platform.checks.suites import RELEASE
from taxo_platform.domain.changes import Change, changes
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.graph import levels
from taxo_platform.domain.schedule import NEVER, next_due
from taxo_platform.formats import Reading, ReadOptions, read_taxonomy
from taxo_platform.models.defaults import encoder_for
from taxo_platform.progress import log
from taxo_platform.sources import Fetched, is_url, redact
from taxo_platform.steps import uploads
from taxo_platform.steps.context import Context
from taxo_platform.steps.options import require_name
from taxo_platform.steps.results import Ingested
from taxo_platform.steps.run import Run, recorded
from taxo_platform.store import releases, runs, source_files, taxonomies
from taxo_platform.store.locks import Lock, lock
from taxo_platform.store.releases import Release
from taxo_platform.store.review.reconciling import reconcile
from taxo_platform.store.source_files import SourceFile
from taxo_platform.store.taxonomies import Source, Taxonomy

T = TypeVar("T")

# A release that loses more than this share of the live concepts, and more than a couple, needs a person's word.
_LARGE_LOSS = 0.2
_FEW = 2


def ingest(
    context: Context,
    address: str,
    name: str,
    options: ReadOptions,
    *,
    schedule: str | None,
    encoder: str | None,
    confirm: bool,
    needs_encoder: bool,
) -> Ingested:
    require_name(name)
    next_due(schedule)
    inputs = {"source": redact(address), **{key: value for key, value in asdict(options).items() if value}}
    with recorded(context, "ingest", name, inputs) as run, uploads.fetched(context, address, context.access) as fetched:
        assert fetched, "only a conditional request can come back empty"
        with context.database.transaction() as connection:
            known = taxonomies.find(connection, name)
            former = taxonomies.source_of(connection, name) if known else None
        if former:
            options = replace(options, language=options.language or former.read_options["language"])
            schedule = schedule or former.schedule
        reading = read(context, fetched, options)
        if not reading.concepts:
            return _attach_examples(context, run, name, fetched, reading)
        if encoder:
            encoder = context.chosen_model(encoder).name
        elif needs_encoder:
            # Found out now, a model that cannot be had leaves the store as it was.
            from taxo_platform.models.hub import locate

            locate(_encoder(context, known, reading.language))
        source = Source(
            address=address.strip() if is_url(address) else str(_lasting_path(address, context)),
            read_options=asdict(options),
            confined=context.access is not None,
            schedule=None if schedule is None or schedule.lower() == NEVER else schedule,
        )
        return add_release(context, run, name, source, fetched, reading, encoder, "publish" if confirm else "refuse")


def read(context: Context, fetched: Fetched, options: ReadOptions) -> Reading:
    context.checker.start()
    log.info("Reading %s", fetched.name)
    return read_taxonomy(fetched.path, options, name=fetched.name)


def add_release(
    context: Context,
    run: Run,
    name: str,
    source: Source,
    fetched: Fetched,
    reading: Reading,
    encoder: str | None,
    on_large_loss: Literal["publish", "hold", "refuse"],
) -> Ingested:
    deflating = _meanwhile(source_files.deflated, fetched.path, fetched.sha256) if source.address else None
    depths = reading.levels or levels({concept.id: concept.parents for concept in reading.concepts})
    with context.database.transaction() as connection:
        staged = releases.stage(connection, run.id, reading.concepts, depths)
    with run.publishing() as connection, ExitStack() as checks:
        lock(connection, Lock.RELEASES, name)
        known = taxonomies.find(connection, name)
        number = known.release if known else 0
        current, held = (releases.find(connection, name, at) for at in (number, number + 1))
        releases.discard(connection, name, number + 1)
        old, new = releases.staged_differences(connection, run.id, name, number) if known else ([], [])
        found = changes(old, new)
        status: Literal["published", "unchanged", "held"] = "published"
        if current and not old and not new:
            status, release = "unchanged", current
        else:
            # The release is written while it is checked. A failed check rolls that back, and is the error shown.
            checks.callback(_meanwhile(run.check, RELEASE, {"concepts": staged}).result)
            release = _described(name, number + 1, source, fetched, reading)
            if current and (loss := _large_loss(current, found)) and on_large_loss != "publish":
                if on_large_loss == "refuse":
                    raise InputError(f"{fetched.name} {loss}. If that is right, ingest it again with --confirm.")
                status = "held"
                if not held or held.sha256 != release.sha256:
                    advice = f"Look with `taxo diff {name}`, then run `taxo confirm {name}` or `taxo discard {name}`."
                    runs.add_alert(connection, run.id, "release_held", f"The new release of {name} {loss}. {advice}")
        taxonomy = known if known and status == "held" else following(context, known, release)
        taxonomies.save(connection, replace(taxonomy, encoder=encoder or taxonomy.encoder))
        taxonomies.save_source(connection, name, replace(source, sha256=fetched.sha256, **asdict(fetched.validators)))
        if status != "unchanged":
            edited = sorted({concept.id for concept in (*old, *new)}) if known else None
            releases.add(connection, run.id, release, edited, found)
            releases.update_statistics(connection)
        # Also for an unchanged release: its source may differ in what the platform does not model.
        if deflating:
            kept = SourceFile(fetched.name, source.read_options, deflating.result())
            source_files.save(connection, name, release.release, kept)
        checks.close()
        if known and status == "published":
            carry_over(connection, run, release)
        run.note(release=release.release)
        run.note_inputs(sha256=fetched.sha256)
        run.metrics |= {key: getattr(release, key) for key in ("concepts", "edges", "roots", "depth")}
        run.metrics |= {"findings": len(reading.findings), **Counter(change.kind for change in found)}
        _store_examples(connection, run, name, fetched, reading)
    return Ingested(run.id, run.metrics, status, release)


def _meanwhile(function: Callable[..., T], *arguments: object) -> Future[T]:
    """For work that leaves the interpreter free."""
    thread = ThreadPoolExecutor(1)
    future = thread.submit(function, *arguments)
    thread.shutdown(wait=False)
    return future


def carry_over(connection: Connection, run: Run, release: Release) -> None:
    """What follows from a release taking the place of the last."""
    source_files.forget_before(connection, release.taxonomy, release.release)
    run.metrics |= (counts := reconcile(connection, release.taxonomy, release.release))
    if counts.get("accepted_merged"):
        log.info("Accepted proposals that upstream now has, and that were merged: %d", counts["accepted_merged"])
    if counts.get("accepted_flagged"):
        advice = f"taxo review {release.taxonomy} --status flagged"
        log.warning("Accepted proposals that need another look: %d. See `%s`.", counts["accepted_flagged"], advice)


def following(context: Context, known: Taxonomy | None, release: Release) -> Taxonomy:
    """The taxonomy as it stands once this release is its newest."""
    return Taxonomy(release.taxonomy, release.release, release.language, _encoder(context, known, release.language))


def _encoder(context: Context, known: Taxonomy | None, language: str) -> str:
    if known and (known.language == language or known.encoder != encoder_for(known.language)):
        return known.encoder
    return context.settings.encoder or encoder_for(language)


def _lasting_path(address: str, context: Context) -> Path:
    """Absolute, but with its links kept: a link named "latest" is meant to be followed anew at each refresh."""
    # What a form named is looked for anew as well, by whichever worker does the refresh.
    return Path(address) if context.access else Path(address).expanduser().absolute()


def _described(name: str, number: int, source: Source, fetched: Fetched, reading: Reading) -> Release:
    live = {concept.id for concept in reading.concepts if concept.live}
    links = {c.id: [parent for parent in c.parents if parent in live] for c in reading.concepts if c.live}
    depths = reading.levels if len(reading.levels) == len(live) else levels(links)
    return Release(
        taxonomy=name,
        release=number,
        source=redact(source.address),
        sha256=fetched.sha256,
        format=reading.format,
        language=reading.language,
        version=reading.version,
        license=reading.license,
        concepts=len(live),
        edges=sum(map(len, links.values())),
        roots=sum(not parents for parents in links.values()),
        depth=max(depths.values(), default=-1) + 1,
        findings=reading.findings,
    )


def _large_loss(current: Release, found: Sequence[Change]) -> str | None:
    counts = Counter(change.kind for change in found)
    lost = counts["removed"] + counts["obsoleted"] - counts["id_changed"]
    if lost > max(_FEW, _LARGE_LOSS * current.concepts):
        return f"loses {lost:,} of the {current.concepts:,} concepts of release {current.release}"
    return None


def _attach_examples(context: Context, run: Run, name: str, fetched: Fetched, reading: Reading) -> Ingested:
    with run.publishing() as connection:
        lock(connection, Lock.RELEASES, name)
        known = taxonomies.find(connection, name)
        release = releases.find(connection, name, known.release) if known else None
        if release is None:
            raise InputError(
                f"{fetched.name} holds typed examples and no concepts. First ingest their types (the GeoNames "
                f"feature codes, or the UMLS Semantic Network) as {name!r}, then this file under the same name."
            )
        run.note(release=release.release)
        run.note_inputs(sha256=fetched.sha256)
        _store_examples(connection, run, name, fetched, reading)
        if run.metrics.get("examples") == run.metrics.get("examples_of_unknown_type"):
            raise InputError(f"No example in {fetched.name} has a type that {name!r} holds. Check the name.")
    return Ingested(run.id, run.metrics, "unchanged", release)


def _store_examples(connection: Connection, run: Run, name: str, fetched: Fetched, reading: Reading) -> None:
    if count := releases.replace_examples(connection, name, fetched.name, reading.examples):
        unknown = releases.examples_of_unknown_type(connection, name, fetched.name)
        run.metrics |= {"examples": count, "examples_of_unknown_type": unknown}
