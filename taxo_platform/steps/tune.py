"""Tuning a language model on a taxonomy: choosing where to start, and running the tuning as part of a run."""

import hashlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

from taxo_platform.domain.errors import InputError, NotFoundError
from taxo_platform.models import defaults
from taxo_platform.models.device import best_device
from taxo_platform.models.hub import ModelFiles, locate
from taxo_platform.progress import log
from taxo_platform.steps import saved
from taxo_platform.steps.context import Context
from taxo_platform.steps.options import NO_ADAPTER, ModelOptions
from taxo_platform.steps.run import Run
from taxo_platform.store import registry
from taxo_platform.store.registry import Model
from taxo_platform.store.taxonomies import Taxonomy
from taxo_platform.tasks.curriculum import Curriculum

if TYPE_CHECKING:
    from taxo_platform.models.causal import CausalModel
    from taxo_platform.models.local import LocalModel


@dataclass(frozen=True)
class Start:
    """A language model, and the pretrained adapter that goes on it, if any."""

    files: ModelFiles
    adapter: Model | None


@dataclass(frozen=True)
class Tuned:
    model: "CausalModel"
    adapter: bytes | None
    checkpoint: str | None = None

    @property
    def files(self) -> dict[str, bytes]:
        return {saved.ADAPTER: self.adapter} if self.adapter else {}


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

    from taxo_platform.models.causal import CausalModel

    context.release_language_model()
    model = CausalModel(start.files)
    learned, checkpoint = in_place(context, run, model, adapter, curriculum, options)
    return Tuned(model, learned, checkpoint)


def in_place(
    context: Context,
    run: Run,
    model: "LocalModel",
    adapter: bytes | None,
    curriculum: Curriculum,
    options: ModelOptions,
) -> tuple[bytes | None, str]:
    """Tune a loaded model, going on from an adapter. Gives the adapter that it ends with, and its checkpoint."""
    from taxo_platform.models.tuning import Tuning

    log.info("Tuning for up to %g minutes; --budget sets another time", budget_seconds(options) / 60)
    job = repr((model.files.revision, options.seed, model.device.type, curriculum)).encode() + (adapter or b"")
    checkpoint = f"checkpoints/{hashlib.sha256(job).hexdigest()}.safetensors"
    tuning = Tuning(model, adapter, context.model_store, checkpoint, options.seed)
    record = tuning.record
    run.metrics["resumed_at_step"] = record.step
    learned = tuning.run(
        curriculum.examples, curriculum.held_out, seconds=budget_seconds(options), epochs=curriculum.epochs
    )
    run.curves |= {"training_loss": dict(enumerate(record.losses, 1)), "held_out_loss": dict(record.reviews)}
    run.metrics |= {"tuning_steps": record.step, "tuning_seconds": record.seconds, "kept_step": record.best[0]}
    run.metrics |= {"held_out_loss_before": record.reviews[0][1], "held_out_loss_after": record.best[1]}
    return learned if record.best[0] else adapter, checkpoint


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


def forget_checkpoint(context: Context, tuned: Tuned) -> None:
    if tuned.checkpoint:
        context.model_store.remove(tuned.checkpoint)


def saved_model(
    context: Context,
    run: Run,
    taxonomy: Taxonomy,
    options: ModelOptions,
    encoder: ModelFiles,
    files: dict[str, bytes],
    tuned: Tuned | None,
) -> Model:
    """Write a model's files, and give the entry that the run has yet to publish."""
    return Model(
        taxonomy=taxonomy.name,
        release=taxonomy.release,
        run_id=run.id,
        effort=options.effort,
        method=options.method,
        encoder=encoder.name,
        encoder_revision=encoder.revision,
        folder=context.model_store.add(files | (tuned.files if tuned else {})),
        language_model=tuned.model.files.name if tuned else None,
        language_model_revision=tuned.model.files.revision if tuned else None,
        tuned=bool(tuned and tuned.adapter),
    )
