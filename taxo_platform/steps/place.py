"""Proposing parents: for given terms, for the inbox, and again for open proposals after a new release."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.proposals import Proposal
from taxo_platform.evaluation.placement import RANKS_SCORED, Attempt, placement_metrics
from taxo_platform.progress import log
from taxo_platform.steps import inputs, saved
from taxo_platform.steps.context import Context
from taxo_platform.steps.options import DEFAULT_PARENTS, MAX_TOP, ModelOptions, require_range
from taxo_platform.steps.publish import checked, numbered, publish
from taxo_platform.steps.results import Outcome, Placed
from taxo_platform.steps.run import Run, recorded
from taxo_platform.steps.train import held_out, model_for
from taxo_platform.store import proposals as stored
from taxo_platform.store.locks import Lock, lock
from taxo_platform.store.taxonomies import Taxonomy
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.placer import Placer


def place(
    context: Context, name: str, given: inputs.Terms, top: int, options: ModelOptions, gold: inputs.File | None
) -> Placed:
    require_range("top", top, 1, MAX_TOP)
    terms, taxonomy = inputs.terms_from(context, given), context.taxonomy(name)
    answers = inputs.true_parents(context, gold, terms) if gold else None
    recorded_inputs = options.as_inputs() | inputs.described_terms(given, terms) | {"top": top}
    with recorded(context, "place", name, recorded_inputs, options.seed) as run:
        placer = placer_for(context, run, taxonomy, options)
        log.info("Placing %s terms", f"{len(terms):,}")
        proposals = placer.place(terms, top)
        if answers:
            run.metrics |= _against_gold(placer.catalogue, proposals, answers)
        batch = publish(context, run, name, proposals, [term.id for term in terms])
    return Placed(run.id, run.metrics, batch)


def evaluate(
    context: Context, name: str, given: inputs.File | None, gold: inputs.File | None, options: ModelOptions
) -> Outcome:
    """Measure a model and propose nothing: on terms with known parents, or else on held-out concepts."""
    taxonomy, recorded_inputs = context.taxonomy(name), options.as_inputs()
    if given := given or gold:
        terms = inputs.terms_from(context, given)
        answers = inputs.true_parents(context, gold or given, terms)
        recorded_inputs |= inputs.described_terms(given, terms)
    with recorded(context, "evaluate", name, recorded_inputs, options.seed) as run:
        model = model_for(context, taxonomy, options)
        run.note(release=taxonomy.release)
        run.note_model(model)
        if given:
            placer = saved.placer_of(context, taxonomy, model)
            proposals = placer.place([term for term in terms if term.id in answers], RANKS_SCORED)
            run.metrics |= _against_gold(placer.catalogue, proposals, answers)
        else:
            run.metrics |= held_out(context, taxonomy, model, options.seed)
        run.publish()
    return Outcome(run.id, run.metrics)


def place_inbox(context: Context, name: str) -> Placed | None:
    with context.database.transaction() as turn:
        # Held to the end, so that two refreshes at once cannot both place the same rows.
        lock(turn, Lock.INBOX, name)
        if not (terms := stored.waiting_terms(turn, name)):
            return None
        with recorded(context, "place", name, {"file": "taxo.inbox", "terms": len(terms)}, 0) as run:
            placer = placer_for(context, run, context.taxonomy(name), ModelOptions())
            batch = numbered(context, placer.place(terms, DEFAULT_PARENTS))
            with checked(context, run, name, [(batch, [term.id for term in terms])]) as connection:
                stored.publish(connection, run.id, name)
                stored.mark_placed(connection, {proposal.term.id: id_ for id_, proposal in batch.items()})
    return Placed(run.id, run.metrics, batch)


def rescore(context: Context, name: str) -> list[Outcome]:
    """Rank open proposals against the newest release, at the effort that each was made with."""
    taxonomy, outcomes = context.taxonomy(name), []
    groups: dict[tuple[str, str, int], list[Term]] = defaultdict(list)
    with context.database.transaction() as connection:
        for stale in stored.stale(connection, name, taxonomy.release):
            groups[stale.effort, stale.method, max(stale.alternatives, 1)].append(stale.term)
    for (effort, method, top), terms in groups.items():
        options = ModelOptions(effort, method)
        with recorded(context, "rescore", name, options.as_inputs() | {"terms": len(terms)}, options.seed) as run:
            log.info("Scoring %s open proposals again", f"{len(terms):,}")
            batch = {int(p.term.id): p for p in placer_for(context, run, taxonomy, options).place(terms, top)}
            with checked(context, run, name, [(batch, [term.id for term in terms])]) as connection:
                stored.publish_scores(connection, run.id)
        outcomes.append(Outcome(run.id, run.metrics))
    return outcomes


def placer_for(context: Context, run: Run, taxonomy: Taxonomy, options: ModelOptions) -> Placer:
    context.checker.start()
    model = model_for(context, taxonomy, options)
    run.note(release=taxonomy.release)
    run.note_model(model)
    return saved.placer_of(context, taxonomy, model)


def _against_gold(
    catalogue: Catalogue, proposals: Sequence[Proposal], answers: Mapping[str, Sequence[str]]
) -> dict[str, float]:
    def ids(parent: str) -> Sequence[str]:
        return [parent] if parent in catalogue.parents else catalogue.named(parent)

    true_ids = {term_id: {i for parent in parents for i in ids(parent)} for term_id, parents in answers.items()}
    if unknown := [answers[term_id][0] for term_id, found in true_ids.items() if not found]:
        if len(unknown) == len(answers):
            raise InputError(f"No gold parent, such as {unknown[0]!r}, is an id or a label of the taxonomy.")
        log.warning(
            "%d terms count as wrong, as no gold parent of theirs is in the taxonomy: %r, ...", len(unknown), unknown[0]
        )
    attempts = [
        Attempt([parent.id for parent in p.alternatives], true_ids[p.term.id], p.confidence)
        for p in proposals
        if p.term.id in true_ids
    ]
    return placement_metrics(attempts, catalogue.parents) | {"gold_terms": len(attempts)}
