"""Tuning an adapter on a large taxonomy, for other taxonomies to go on from."""

from collections.abc import Sequence
from dataclasses import replace

from taxo_platform.domain.errors import InputError
from taxo_platform.domain.selection import leave_out
from taxo_platform.models import defaults
from taxo_platform.steps.context import Context
from taxo_platform.steps.options import NO_ADAPTER, ModelOptions
from taxo_platform.steps.results import TrainedModel
from taxo_platform.steps.run import recorded
from taxo_platform.steps.tune import encoder_for, forget_checkpoint, saved_model, starting_point, tune
from taxo_platform.store import registry, releases
from taxo_platform.tasks.curriculum import default_curriculum, paper_curriculum
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.practice import practise
from taxo_platform.tasks.placement.weights import default_weights


def pretrain(
    context: Context,
    name: str,
    adapter_name: str,
    options: ModelOptions,
    labels: Sequence[str],
    branches: Sequence[str],
) -> TrainedModel:
    taxonomy = context.taxonomy(name)
    if not adapter_name.strip() or adapter_name == NO_ADAPTER or options.budget == 0:
        raise InputError(f"Pretraining needs a budget above 0, and a name for its adapter other than {NO_ADAPTER!r}.")
    inputs = options.as_inputs() | {
        "as": adapter_name,
        "left_out_labels": len(labels),
        "left_out_branches": list(branches),
    }
    with recorded(context, "pretrain", name, inputs, options.seed) as run:
        start = starting_point(context, replace(options, adapter=options.adapter or NO_ADAPTER), defaults.SCORING_MODEL)
        encoder = encoder_for(context, taxonomy, options)
        with context.database.transaction() as connection:
            concepts = releases.concepts(connection, name, taxonomy.release)
        kept = leave_out(concepts, labels, branches)
        catalogue = Catalogue(kept, context.embeddings(encoder))
        if options.method == "paper":
            curriculum = paper_curriculum(catalogue, options.k, options.shuffles, options.seed)
        else:
            practice = practise(catalogue, options.seed)
            curriculum = default_curriculum(
                catalogue, practice, default_weights().ranker, options.shuffles, options.seed
            )
        if curriculum is None:
            raise InputError(f"{name!r} has too few concepts with parents to pretrain on. Ingest a larger taxonomy.")
        tuned = tune(context, run, start, curriculum, options)
        if tuned.adapter is None:
            raise InputError(
                "Tuning did not lower the held-out loss, so no adapter was saved. Give it a larger --budget."
            )
        run.metrics["concepts_left_out"] = len(concepts) - len(kept)
        model = replace(saved_model(context, run, taxonomy, options, encoder, {}, tuned), name=adapter_name)
        with run.publishing() as connection:
            model = registry.add(connection, model)
            run.note(release=taxonomy.release)
            run.note_model(model)
        forget_checkpoint(context, tuned)
    return TrainedModel(run.id, run.metrics, model)
