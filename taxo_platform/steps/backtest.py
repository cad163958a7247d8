"""Replaying history: a model learns from an older release, and places what a later one added."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from taxo_platform.domain.changes import changes
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.proposals import Proposal, term_as_parent
from taxo_platform.evaluation.placement import RANKS_SCORED, Attempt, coverage_curve, placement_metrics
from taxo_platform.progress import log
from taxo_platform.steps import saved, train, tune
from taxo_platform.steps.context import Context
from taxo_platform.steps.options import ModelOptions
from taxo_platform.steps.results import Replayed
from taxo_platform.steps.run import recorded
from taxo_platform.store import releases
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.joint import jointly
from taxo_platform.tasks.placement.placer import RankingPlacer
from taxo_platform.tasks.placement.practice import practise


def backtest(context: Context, name: str, first: int | None, last: int | None, options: ModelOptions) -> Replayed:
    """By default the newest two releases. Nothing is proposed, and no model is kept."""
    taxonomy = context.taxonomy(name)
    last = taxonomy.release if last is None else last
    first = last - 1 if first is None else first
    if not 1 <= first < last <= taxonomy.release:
        raise InputError(
            f"A backtest needs an older and a newer release, and {name!r} has 1 to {taxonomy.release}. "
            "Ingest an older version first, and then the newer under the same name."
        )
    with recorded(context, "backtest", name, options.as_inputs() | {"from": first, "to": last}, options.seed) as run:
        encoder = tune.encoder_for(context, taxonomy, options)
        run.note(release=last, model=encoder.name, model_revision=encoder.revision)
        with context.database.transaction() as connection:
            before, after = (releases.concepts(connection, name, number) for number in (first, last))
        old, new = (Catalogue(concepts, context.embeddings(encoder)) for concepts in (before, after))
        old_id = {c.id: c.before or c.id for c in changes(before, after) if c.kind == "id_changed"}
        terms = [new.term(i) for i, above in new.parents.items() if above and old_id.get(i, i) not in old.parents]
        if not terms:
            raise InputError(f"Release {last} of {name!r} adds no concept with a parent to release {first}.")
        log.info("Learning from release %d, to place the %s concepts that release %d added", first, len(terms), last)
        if options.effort == "best":
            seen = saved.widened(context, old, train.best_recipe(encoder, old))
            weights, tuned = train.fit_best(context, run, seen, options)
        else:
            seen, weights, tuned = old, train.fit_ranker(run, old, practise(old, options.seed), options.seed), None
        held_out = {"held_out_hit@1": run.metrics["hit@1"]} if "hit@1" in run.metrics else {}
        alone = RankingPlacer(seen, weights, tuned.model if tuned else None).place(terms, RANKS_SCORED)
        names = old_id | {term.id: term_as_parent(term) for term in terms}
        true = {term.id: {names.get(parent, parent) for parent in new.parents[term.id]} for term in terms}
        parents = old.parents | {names[term.id]: tuple(true[term.id]) for term in terms}
        together = jointly(alone, old.embed)
        attempts = _attempts(together, true)
        run.metrics = placement_metrics(attempts, parents) | _by_kind(old, alone, together, true) | held_out
        run.curves["precision_at_coverage"] = curve = coverage_curve(attempts)
        run.publish()
        if tuned:
            tune.forget_checkpoint(context, tuned)
    return Replayed(run.id, run.metrics, curve)


def _attempts(proposals: Sequence[Proposal], true: Mapping[str, set[str]]) -> list[Attempt]:
    return [Attempt([parent.id for parent in p.alternatives], true[p.term.id], p.confidence) for p in proposals]


def _by_kind(
    old: Catalogue, alone: Sequence[Proposal], together: Sequence[Proposal], true: Mapping[str, set[str]]
) -> dict[str, float]:
    """Also of the additions that hang under an existing concept, of the others, and of the further parents."""
    under_new = {term_id for term_id, parents in true.items() if parents.isdisjoint(old.parents)}
    hits = {p.term.id: p.alternatives[0].id in true[p.term.id] for p in together}
    shares = {
        "existing_only_hit@1": [attempt.rank == 1 for attempt in _attempts(alone, true)],
        "under_existing_hit@1": [hit for term_id, hit in hits.items() if term_id not in under_new],
        "under_new_hit@1": [hits[term_id] for term_id in under_new],
        "further_parents_precision": [parent in true[p.term.id] for p in together for parent in p.further_parents],
    }
    counts = {
        "additions": len(true),
        "under_new": len(under_new),
        "further_parents": len(shares["further_parents_precision"]),
    }
    return {name: fmean(values) for name, values in shares.items() if values} | counts
