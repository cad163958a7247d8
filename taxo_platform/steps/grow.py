"""Proposing terms that a language model thinks of: siblings of seeds, and whole levels of a sketch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from statistics import fmean

from taxo_platform.domain.errors import InputError
from taxo_platform.domain.proposals import Proposal
from taxo_platform.domain.text import name_key
from taxo_platform.evaluation.members import KnownMember, average_precision_at, matches, precision_at
from taxo_platform.models import defaults
from taxo_platform.models.hub import ModelFiles
from taxo_platform.progress import log
from taxo_platform.steps import inputs, saved, tune
from taxo_platform.steps.context import Context
from taxo_platform.steps.options import MAX_TOP, ModelOptions, require_range
from taxo_platform.steps.publish import publish
from taxo_platform.steps.results import Constructed, Expanded
from taxo_platform.steps.run import Run, recorded
from taxo_platform.steps.train import model_for
from taxo_platform.store import registry
from taxo_platform.store.taxonomies import Taxonomy
from taxo_platform.tasks import construction
from taxo_platform.tasks.expansion.expander import DEFAULT_ORDERS, ListingExpander
from taxo_platform.tasks.expansion.paper import PAPER_ORDERS, PaperExpander
from taxo_platform.tasks.expansion.seeds import SeedSet
from taxo_platform.tasks.growth import proposed_members, situated
from taxo_platform.tasks.placement.paper import PaperPlacer
from taxo_platform.tasks.placement.placer import Placer, RankingPlacer
from taxo_platform.tasks.placement.rescoring import DEFAULT_BLEND

_NOTHING_USABLE = "The model {} generated nothing usable that is new. Try other seeds, or a larger model with --model."


def expand(
    context: Context,
    seed_sets: Sequence[SeedSet],
    name: str | None,
    concept: str | None,
    vocabulary: inputs.Terms | None,
    top: int,
    options: ModelOptions,
    gold: inputs.File | None,
) -> Expanded:
    require_range("top", top, 1, MAX_TOP)
    if concept and not name:
        raise InputError("A concept can be expanded only within its taxonomy. Name that with --taxonomy.")
    for seed_set in seed_sets:
        if seed_set.seeds or not concept:
            seed_set.check()
    taxonomy = context.taxonomy(name) if name else None
    choices = [term.label for term in inputs.terms_from(context, vocabulary)] if vocabulary else []
    known = inputs.known_members(context, gold) if gold else None
    given = {"seeds": {s.id: s.seeds for s in seed_sets}, "concept": concept, "vocabulary": len(choices), "top": top}
    with recorded(context, "expand", name, options.as_inputs() | given, options.seed) as run:
        start, encoder = _models(context, run, taxonomy, options)
        placer = _ranking_placer(context, taxonomy, options) if taxonomy else None
        jobs = [situated(placer.catalogue, s, concept) if placer else (s, None) for s in seed_sets]
        expander, proposals = _expander(context, run, start, encoder, options), []
        for seed_set, parent in jobs:
            members = expander.expand(seed_set, top, placer.catalogue.named if placer else lambda _: False, choices)
            if not members:
                log.warning("Nothing usable was generated for the seeds %s.", ", ".join(seed_set.seeds[:5]))
            proposals += proposed_members(seed_set, members, placer, parent)
        if not proposals:
            raise InputError(_NOTHING_USABLE.format(start.files.name))
        if known:
            run.metrics |= _set_metrics([seed_set for seed_set, _ in jobs], proposals, known)
        batch = publish(context, run, name, proposals, [proposal.term.id for proposal in proposals])
    return Expanded(run.id, run.metrics, batch)


def construct(context: Context, name: str, top: int, options: ModelOptions, gold: inputs.File | None) -> Constructed:
    require_range("top", top, 1, MAX_TOP)
    taxonomy = context.taxonomy(name)
    known = inputs.known_members(context, gold) if gold else None
    with recorded(context, "construct", name, options.as_inputs() | {"top": top}, options.seed) as run:
        start, encoder = _models(context, run, taxonomy, options)
        if options.method == "paper":
            expander = _expander(context, run, start, encoder, options)
            placer: Placer = PaperPlacer(context.catalogue(taxonomy, encoder), expander.model, options.k, accuracy=1.0)
        else:
            ranking = _ranking_placer(context, taxonomy, options)
            expander = _expander(context, run, start, encoder, options)
            # The model is loaded anyway, so it has its say on the parents too.
            placer = RankingPlacer(ranking.catalogue, replace(ranking.weights, blend=DEFAULT_BLEND), expander.model)
        proposals = construction.construct(placer, expander, top, whole_levels=options.method == "paper")
        if not proposals:
            raise InputError(_NOTHING_USABLE.format(start.files.name))
        sketch = {c.id: (c.label, placer.catalogue.parents[c.id]) for c in placer.catalogue.concepts}
        if known:
            run.metrics |= _level_metrics(proposals, [label for label, _ in sketch.values()], known)
        batch = publish(context, run, name, proposals, [proposal.term.id for proposal in proposals])
    return Constructed(run.id, run.metrics, batch, sketch)


def _models(
    context: Context, run: Run, taxonomy: Taxonomy | None, options: ModelOptions
) -> tuple[tune.Start, ModelFiles]:
    """A taxonomy's own tuned adapter serves both skills, where it is for the same language model."""
    context.checker.start()
    start = tune.starting_point(context, options, defaults.GENERATING_MODEL)
    run.note(model=start.files.name, model_revision=start.files.revision)
    if taxonomy:
        run.note(release=taxonomy.release)
        with context.database.transaction() as connection:
            own = registry.active(connection, taxonomy.name, "best", options.method)
        if own and own.tuned and not options.adapter and own.language_model_revision == start.files.revision:
            start = replace(start, adapter=own)
    return start, tune.encoder_for(context, taxonomy, options)


def _expander(
    context: Context, run: Run, start: tune.Start, encoder: ModelFiles, options: ModelOptions
) -> ListingExpander | PaperExpander:
    model, embed = tune.tune(context, run, start, None, options).model, context.embeddings(encoder)
    if options.method == "paper":
        return PaperExpander(model, embed, options.shuffles or PAPER_ORDERS, options.seed)
    return ListingExpander(model, embed, options.shuffles or DEFAULT_ORDERS, options.seed)


def _ranking_placer(context: Context, taxonomy: Taxonomy, options: ModelOptions) -> RankingPlacer:
    model = model_for(context, taxonomy, ModelOptions(seed=options.seed))
    return RankingPlacer(context.catalogue(taxonomy, saved.encoder_of(model)), saved.weights_of(context, model))


def _set_metrics(
    seed_sets: Sequence[SeedSet], proposals: Sequence[Proposal], known: Mapping[str, list[KnownMember]]
) -> dict[str, float]:
    hits = [
        matches(
            [p.term.label for p in proposals if p.evidence["set"] == s.id],
            known.get(s.id) or known.get("", []),
            s.seeds,
        )
        for s in seed_sets
    ]
    return {f"map@{k}": fmean(average_precision_at(found, k) for found in hits) for k in (10, 20)}


def _level_metrics(
    proposals: Sequence[Proposal], seeds: Sequence[str], known: Mapping[str, list[KnownMember]]
) -> dict[str, float]:
    """Of the lowest level, as in the paper."""
    lowest = [p for p in proposals if p.evidence["level"] == proposals[-1].evidence["level"]]
    siblings = matches([p.term.label for p in lowest], chain.from_iterable(known.values()), seeds)
    parents = [
        member and p.alternatives and name_key(p.alternatives[0].label) in map(name_key, member.parents)
        for p, member in zip(lowest, siblings, strict=True)
    ]
    return {
        f"{name}_p@{k}": precision_at(hits, k)
        for name, hits in (("sibling", siblings), ("parent", parents))
        for k in (20, 40)
    }
