"""Tuning a language model on a taxonomy: for that taxonomy, or as an adapter that others go on from."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from taxo_platform.domain.errors import InputError, NotFoundError
from taxo_platform.domain.selection import leave_out
from taxo_platform.models import defaults
from taxo_platform.models.causal import CausalModel
from taxo_platform.models.device import best_device
from taxo_platform.models.hub import ModelFiles, locate
from taxo_platform.progress import log
from taxo_platform.steps import saved
from taxo_platform.steps.context import Context
from taxo_platform.steps.options import NO_ADAPTER, ModelOptions
from taxo_platform.steps.results import TrainedModel
from taxo_platform.steps.run import Run, recorded
from taxo_platform.store import registry, releases
from taxo_platform.store.registry import Model
from taxo_platform.store.taxonomies import Taxonomy
from taxo_platform.tasks.curriculum import Curriculum, default_curriculum, paper_curriculum
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.practice import practise
from taxo_platform.tasks.placement.weights import default_weights


@dataclass(frozen=True)
class Start:
    """A language model, and the pretrained adapter that goes on it, if any."""

    files: ModelFiles
    adapter: Model | None


@dataclass(frozen=True)
class Tuned:
    model: CausalModel
    adapter: bytes | None
    checkpoint: str | None = None


def starting_point(context: Context, options: ModelOptions, default: dict[str, str]) -> Start:
    """Unless one is named, the adapter is the newest that was pretrained for this model and method."""
    with context.database.transaction() as connection:
        adapters = registry.adapters(connection)
    chosen = context.chosen_model(options.model) if options.model else None
    if options.adapter not in (None, NO_ADAPTER):
        named = next((adapter for adapter in adapters if adapter.name == options.adapter), None)
        if named is None or named.language_model is None:
            raise NotFoundError(
                f"There is no adapter {options.adapter!r}. Make it with `taxo pretrain NAME --as ADAPTER`."
            )
        if chosen and chosen.name != named.language_model:
            raise InputError(f"The adapter {named.name!r} belongs to {named.language_model}, not to {chosen.name}.")
        return Start(locate(named.language_model, named.language_model_revision), named)
    files = chosen or locate(context.settings.language_model or default[best_device().type])
    fitting = (
        adapter
        for adapter in adapters
        if (adapter.language_model, adapter.language_model_revision, adapter.method)
        == (files.name, files.revision, options.method)
    )
    return Start(files, None if options.adapter == NO_ADAPTER else next(fitting, None))


def budget_seconds(options: ModelOptions) -> float:
    return 60 * (defaults.TUNING_MINUTES[best_device().type] if options.budget is None else options.budget)


def tune(context: Context, run: Run, start: Start, curriculum: Curriculum | None, options: ModelOptions) -> Tuned:
    """Without a curriculum, the model is taken as it starts."""
    adapter = saved.adapter_of(context, start.adapter)
    if start.adapter:
        adapter_name = start.adapter.name or f"of model {start.adapter.id}"
        log.info("Using the adapter %s", adapter_name)
        run.note_inputs(adapter=adapter_name)
    if curriculum is None:
        return Tuned(context.language_model(start.files, adapter), adapter)

    from taxo_platform.models.tuning import Tuning

    log.info("Tuning for up to %g minutes; --budget sets another time", budget_seconds(options) / 60)
    context.release_language_model()
    model = CausalModel(start.files)
    job = repr(
        (start.files.revision, start.adapter and start.adapter.folder, options.seed, model.device.type, curriculum)
    )
    checkpoint = f"checkpoints/{hashlib.sha256(job.encode()).hexdigest()}.safetensors"
    tuning = Tuning(model, adapter, context.model_store, checkpoint, options.seed)
    record = tuning.record
    run.metrics["resumed_at_step"] = record.step
    learned = tuning.run(
        curriculum.examples, curriculum.held_out, seconds=budget_seconds(options), epochs=curriculum.epochs
    )
    run.curves |= {"training_loss": dict(enumerate(record.losses, 1)), "held_out_loss": dict(record.reviews)}
    run.metrics |= {"tuning_steps": record.step, "tuning_seconds": record.seconds, "kept_step": record.best[0]}
    run.metrics |= {"held_out_loss_before": record.reviews[0][1], "held_out_loss_after": record.best[1]}
    return Tuned(model, learned if record.best[0] else adapter, checkpoint)


def encoder_for(context: Context, taxonomy: Taxonomy | None, options: ModelOptions) -> ModelFiles:
    if options.encoder:
        return context.chosen_model(options.encoder)
    if options.method == "paper":
        return locate(defaults.PAPER_ENCODER)
    if taxonomy is None:
        return locate(context.settings.encoder or defaults.ENGLISH_ENCODER)
    with context.database.transaction() as connection:
        active = registry.active(connection, taxonomy.name, "fast", "default")
    return saved.encoder_of(active) if active else locate(taxonomy.encoder)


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
        folder = context.model_store.add({saved.ADAPTER: tuned.adapter})
        model = Model(
            name,
            taxonomy.release,
            run.id,
            "best",
            options.method,
            encoder.name,
            encoder.revision,
            folder,
            start.files.name,
            start.files.revision,
            tuned=True,
            name=adapter_name,
        )
        with run.publishing() as connection:
            model = registry.add(connection, model)
            run.note(release=taxonomy.release)
            run.note_model(model)
        forget_checkpoint(context, tuned)
    return TrainedModel(run.id, run.metrics, model)


def forget_checkpoint(context: Context, tuned: Tuned) -> None:
    if tuned.checkpoint:
        context.model_store.remove(tuned.checkpoint)
