"""From a flat list to a taxonomy: its terms become a release, and its edges are proposed."""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.text import name_key
from taxo_platform.evaluation.statements import set_metrics
from taxo_platform.formats import ReadOptions, write_table
from taxo_platform.sources import fetch
from taxo_platform.steps import examples, ingest, inputs, language, tune
from taxo_platform.steps.context import Context
from taxo_platform.steps.options import ModelOptions, require_name
from taxo_platform.steps.publish import publish
from taxo_platform.steps.results import Induced
from taxo_platform.steps.run import recorded
from taxo_platform.store import releases, taxonomies
from taxo_platform.store.taxonomies import Source
from taxo_platform.tasks import induction


def induce(
    context: Context,
    given: inputs.Terms,
    name: str,
    example_rows: examples.Rows | None,
    options: ModelOptions,
    gold: examples.Rows | None,
) -> Induced:
    require_name(name)
    # A label that stands twice is one concept.
    terms = list({term.label.casefold(): term for term in reversed(inputs.terms_from(context, given))}.values())[::-1]
    if not 2 <= len(terms) <= induction.MAX_TERMS:
        raise InputError(f"A hierarchy is induced from 2 to {induction.MAX_TERMS:,} terms, not from {len(terms):,}.")
    known = _known_edges(context, terms, example_rows) if example_rows else []
    true = examples.rows_of(context, gold, examples.PAIR) if gold else []
    recorded_inputs = options.as_inputs() | inputs.described_terms(given, terms)
    with recorded(context, "induce", name, recorded_inputs, options.seed) as run:
        model = language.any_model(context, run, options) if options.effort == "best" else None
        _store_flat(context, name, terms, options.encoder and context.chosen_model(options.encoder).name)
        taxonomy = context.taxonomy(name)
        encoder = tune.encoder_for(context, taxonomy, options)
        run.note(release=taxonomy.release)
        if not model:
            run.note(model=encoder.name, model_revision=encoder.revision)
        proposals = induction.induce(terms, known, context.embeddings(encoder), model, options.seed)
        run.metrics |= {"terms": len(terms), "roots": len(terms) - len(proposals)}
        if true:
            said = {(p.term.label.casefold(), p.alternatives[0].label.casefold()) for p in proposals}
            figures = set_metrics(said, {(row["child"].casefold(), row["parent"].casefold()) for _, row in true})
            run.metrics |= {f"edge_{key}": value for key, value in figures.items()}
        batch = publish(context, run, name, proposals, [proposal.term.id for proposal in proposals])
    return Induced(run.id, run.metrics, batch)


def _known_edges(context: Context, terms: Sequence[Term], given: examples.Rows) -> list[tuple[int, int]]:
    positions = {key(term.label): at for key in (name_key, str.casefold) for at, term in enumerate(terms)}

    def position(place: str, label: str) -> int:
        if (found := positions.get(label.casefold(), positions.get(name_key(label)))) is None:
            raise InputError(f"{place}: {label!r} is not among the terms. Add it to them, or delete the row.")
        return found

    rows = examples.rows_of(context, given, examples.PAIR)
    true = ((place, row) for place, row in rows if "holds" not in row or examples.holds(place, row))
    return [(position(place, row["child"]), position(place, row["parent"])) for place, row in true]


def _store_flat(context: Context, name: str, terms: Sequence[Term], encoder: str | None) -> None:
    with context.database.transaction() as connection:
        if known := taxonomies.find(connection, name):
            # Decisions name concepts by id, so no id may come to mean another term.
            held = {(c.id, c.label, c.parents) for c in releases.concepts(connection, name, known.release)}
            if taxonomies.source_of(connection, name).address or not held <= {(t.id, t.label, ()) for t in terms}:
                raise InputError(f"There is already a taxonomy {name!r} with other concepts. Choose another --name.")
    with tempfile.TemporaryDirectory() as folder, recorded(context, "ingest", name, {"terms": len(terms)}) as run:
        path = Path(folder, "terms.tsv")
        write_table(path, ("id", "label", "definition", "parents"), [(t.id, t.label, t.definition, "") for t in terms])
        with fetch(str(path)) as fetched:
            assert fetched, "a local file is always there to read"
            source = Source("", asdict(ReadOptions()), confined=False, schedule=None)
            reading = ingest.read(context, fetched, ReadOptions())
            ingest.add_release(context, run, name, source, fetched, reading, encoder, "refuse")
