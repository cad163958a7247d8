"""Following a taxonomy's source, and looking at what it changed."""

from contextlib import nullcontext
from dataclasses import asdict, replace

from taxo_platform.domain.changes import Change, changes
from taxo_platform.domain.errors import InputError, NotFoundError, TaxoError
from taxo_platform.domain.table import Table
from taxo_platform.formats import ReadOptions
from taxo_platform.sources import Validators, redact
from taxo_platform.steps import uploads
from taxo_platform.steps.context import Context
from taxo_platform.steps.ingest import add_release, carry_over, following, read
from taxo_platform.steps.results import Ingested
from taxo_platform.steps.run import recorded
from taxo_platform.store import releases, runs, taxonomies
from taxo_platform.store.locks import Lock, lock


def refresh(context: Context, name: str) -> Ingested:
    with context.database.transaction() as connection:
        taxonomies.require(connection, name)
        source = taxonomies.source_of(connection, name)
    access = context.form_access if source.confined else None
    seen = Validators(source.etag, source.last_modified)
    with recorded(context, "refresh", name, {"source": redact(source.address)}) as run:
        try:
            # An induced taxonomy has no source to follow.
            with uploads.fetched(context, source.address, access, seen) if source.address else nullcontext() as fetched:
                if fetched and fetched.sha256 != source.sha256:
                    reading = read(context, fetched, ReadOptions(**source.read_options))
                    if not reading.concepts:
                        raise InputError(f"{fetched.name} no longer holds any concept. Check the source.")
                    return add_release(context, run, name, source, fetched, reading, None, "hold")
        except TaxoError as error:
            with context.database.transaction() as connection:
                # The next try waits for the schedule, so a dead source is reported once each time it is due.
                taxonomies.note_checked(connection, name)
                runs.add_alert(connection, run.id, "refresh_failed", f"The refresh of {name} failed: {error}")
            raise
        with run.publishing() as connection:
            lock(connection, Lock.RELEASES, name)
            if fetched and taxonomies.source_of(connection, name) == source:
                taxonomies.save_source(connection, name, replace(source, **asdict(fetched.validators)))
            taxonomies.note_checked(connection, name)
            number = taxonomies.require(connection, name).release
            held, current = (releases.find(connection, name, at) for at in (number + 1, number))
            release = held or current
            assert release, "a taxonomy is made together with its first release"
            run.note(release=release.release)
    return Ingested(run.id, run.metrics, "held" if held else "unchanged", release)


def decide_held(context: Context, name: str, *, publish: bool) -> Ingested:
    context.taxonomy(name)
    with recorded(context, "confirm" if publish else "discard", name, {}) as run, run.publishing() as connection:
        lock(connection, Lock.RELEASES, name)
        taxonomy = taxonomies.require(connection, name)
        held = releases.find(connection, name, taxonomy.release + 1)
        if held is None:
            raise NotFoundError(f"{name!r} has no held release.")
        if publish:
            taxonomies.save(connection, following(context, taxonomy, held))
            carry_over(connection, run, held)
        else:
            releases.discard(connection, name, held.release)
        run.note(release=held.release)
    return Ingested(run.id, run.metrics, "published" if publish else "discarded", held)


def diff(context: Context, name: str, first: int | None, last: int | None) -> Table:
    """By default, what the newest release changed, also if that one is held."""
    with context.database.transaction() as connection:
        newest = taxonomies.require(connection, name).release
        newest += releases.find(connection, name, newest + 1) is not None
        last = newest if last is None else last
        first = max(last - 1, 1) if first is None else first
        for number in (first, last):
            if not 1 <= number <= newest:
                raise NotFoundError(f"{name!r} has no release {number}. Its releases are 1 to {newest}.")
        before = releases.concepts(connection, name, first, unless_in=last)
        after = releases.concepts(connection, name, last, unless_in=first)
    return Table(Change._fields, changes(before, after))
