"""Proposing parents: for given terms, for the inbox, and again for open proposals after a new release."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.lots import in_lots
from taxo_platform.domain.proposals import Proposal, shortened, term_as_parent
from taxo_platform.evaluation.placement import RANKS_SCORED, Attempt, coverage_curve, placement_metrics
from taxo_platform.models.encoder import Embed
from taxo_platform.progress import log
from taxo_platform.steps import inputs, nearby, saved
from taxo_platform.steps.context import Context
from taxo_platform.steps.embed import indexed_encoder
from taxo_platform.steps.options import DEFAULT_PARENTS, MAX_TOP, ModelOptions, require_range
from taxo_platform.steps.publish import checked, numbered, publish, renamed
from taxo_platform.steps.results import Outcome, Placed
from taxo_platform.steps.run import Run, recorded
from taxo_platform.steps.shards import Shards
from taxo_platform.steps.train import held_out, model_for
from taxo_platform.store import batches
from taxo_platform.store import proposals as stored
from taxo_platform.store.locks import Lock, lock
from taxo_platform.store.registry import Model
from taxo_platform.store.review import curation
from taxo_platform.store.taxonomies import Taxonomy
from taxo_platform.tasks.placement import joint


def place(
    context: Context,
    name: str,
    given: inputs.Terms,
    top: int,
    options: ModelOptions,
    gold: inputs.File | None,
    *,
    existing_only: bool,
) -> Placed:
    require_range("top", top, 1, MAX_TOP)
    terms, taxonomy = inputs.terms_from(context, given), context.taxonomy(name)
    answers = inputs.true_parents(context, gold, terms) if gold else None
    asked = inputs.described_terms(given, terms) | {"top": top, "existing_only": existing_only}
    with recorded(context, "place", name, options.as_inputs() | asked, options.seed) as run:
        model = _model(context, run, taxonomy, options)
        log.info("Placing %s terms", f"{len(terms):,}")
        shards = _shards(context, taxonomy, model, top)
        proposals = [p for lot in in_lots(terms, context.settings.shard_size) for p in shards.proposals(lot)]
        run.metrics |= shards.metrics
        if not existing_only and model.method != "paper":
            proposals = joint.jointly(proposals, _batch_embed(context, taxonomy))
        proposals = [shortened(proposal, top) for proposal in proposals]
        if answers:
            run.metrics |= _against_gold(context, run, taxonomy, model, proposals, answers)
        batch = publish(context, run, name, proposals, [term.id for term in terms])
    shards.forget()
    return Placed(run.id, run.metrics, batch)


def place_shard(context: Context, name: str, given: inputs.Terms, number: int, top: int, options: ModelOptions) -> None:
    """Do a share of the work of a `place` with the same arguments."""
    taxonomy = context.taxonomy(name)
    with context.database.transaction() as turn:
        # Shards that start together must not each train a model.
        lock(turn, Lock.TRAINING, name)
        model = model_for(context, taxonomy, options)
    size = context.settings.shard_size
    _shards(context, taxonomy, model, top).leave(inputs.terms_from(context, given)[number * size :][:size])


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
            run.metrics |= _against_gold(context, run, taxonomy, model, proposals, answers)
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
            batch = numbered(context, placed_jointly(context, run, context.taxonomy(name), ModelOptions(), terms))
            with checked(context, run, name, [(batch, [term.id for term in terms])]) as connection:
                decided = stored.publish(connection, run.id, name)
                stored.mark_placed(connection, {p.term.id: decided.get(id_, id_) for id_, p in batch.items()})
    return Placed(run.id, run.metrics, batch)


def rescore(context: Context, name: str) -> list[Outcome]:
    """Rank open proposals against the newest release, at the effort that each was made with."""
    taxonomy, outcomes = context.taxonomy(name), []
    groups: dict[tuple[str, str, int, bool], list[Term]] = defaultdict(list)
    with context.database.transaction() as connection:
        free = batches.free_to_go_together(connection, name)
        for stale in stored.stale(connection, name, taxonomy.release):
            together = int(stale.term.id) in free and stale.method != "paper"
            groups[stale.effort, stale.method, max(stale.alternatives, 1), together].append(stale.term)
    for (effort, method, top, together), terms in groups.items():
        options = ModelOptions(effort, method)
        with recorded(context, "rescore", name, options.as_inputs() | {"terms": len(terms)}, options.seed) as run:
            log.info("Scoring %s open proposals again", f"{len(terms):,}")
            placer = saved.placer_of(context, taxonomy, _model(context, run, taxonomy, options))
            proposals = placer.place(terms, max(top, joint.PARENTS_NEEDED))
            if together:
                proposals = joint.jointly(proposals, _batch_embed(context, taxonomy))
            batch = renamed({int(p.term.id): shortened(p, top) for p in proposals})
            with checked(context, run, name, [(batch, [term.id for term in terms])]) as connection:
                stored.publish_scores(connection, run.id)
        outcomes.append(Outcome(run.id, run.metrics))
    return outcomes


def placed_jointly(
    context: Context, run: Run, taxonomy: Taxonomy, options: ModelOptions, terms: Sequence[Term]
) -> list[Proposal]:
    placer = saved.placer_of(context, taxonomy, _model(context, run, taxonomy, options))
    proposals = joint.jointly(placer.place(terms, joint.PARENTS_NEEDED), _batch_embed(context, taxonomy))
    return [shortened(proposal, DEFAULT_PARENTS) for proposal in proposals]


def _model(context: Context, run: Run, taxonomy: Taxonomy, options: ModelOptions) -> Model:
    context.checker.start()
    model = model_for(context, taxonomy, options)
    run.note(release=taxonomy.release)
    run.note_model(model)
    return model


def _shards(context: Context, taxonomy: Taxonomy, model: Model, top: int) -> Shards:
    with context.database.transaction() as connection:
        edition = curation.read(connection, taxonomy.name).edition
    placer, top = cache(lambda: saved.placer_of(context, taxonomy, model)), max(top, joint.PARENTS_NEEDED)
    job = (taxonomy, edition, model.folder, top, context.settings.exact_up_to)
    return Shards(context, job, lambda terms: placer().place(terms, top))


def _batch_embed(context: Context, taxonomy: Taxonomy) -> Embed:
    return context.embeddings(indexed_encoder(context, taxonomy))


def _against_gold(
    context: Context,
    run: Run,
    taxonomy: Taxonomy,
    model: Model,
    proposals: Sequence[Proposal],
    answers: Mapping[str, Sequence[str]],
) -> dict[str, float]:
    """A gold parent is a concept, or else another of the terms."""
    named = {parent for parents in answers.values() for parent in parents}
    catalogue = nearby.naming(
        context, taxonomy, saved.encoder_of(model), named | {p.alternatives[0].id for p in proposals}
    )
    others = {key: term_as_parent(p.term) for p in proposals for key in (p.term.label, p.term.id)}

    def ids(parent: str) -> Sequence[str]:
        return catalogue.resolve(parent) or ([others[parent]] if parent in others else [])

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
    run.curves["precision_at_coverage"] = coverage_curve(attempts)
    return placement_metrics(attempts, catalogue.parents) | {"gold_terms": len(attempts)}
