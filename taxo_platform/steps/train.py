"""Training a placement model, and deciding whether it becomes the active one."""

import json
from collections.abc import Callable

from sqlalchemy import Connection

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.models import defaults
from taxo_platform.models.device import best_device
from taxo_platform.models.hub import ModelFiles, locate
from taxo_platform.progress import log
from taxo_platform.steps import nearby, saved, tune
from taxo_platform.steps.context import Context
from taxo_platform.steps.options import ModelOptions
from taxo_platform.steps.results import TrainedModel
from taxo_platform.steps.run import Run, recorded
from taxo_platform.store import registry, runs
from taxo_platform.store.registry import Model
from taxo_platform.store.taxonomies import Taxonomy
from taxo_platform.tasks.curriculum import default_curriculum, paper_curriculum, untuned_concepts, untuned_part
from taxo_platform.tasks.placement import training
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.paper import PaperPlacer
from taxo_platform.tasks.placement.practice import Practice, practise
from taxo_platform.tasks.placement.weights import Weights

# A fall in hit@1 is reported when it passes this, and two standard errors.
_NOTABLE_FALL = 0.05


def train(context: Context, name: str, options: ModelOptions) -> TrainedModel:
    taxonomy = context.taxonomy(name)
    if options.effort == "best":
        # A language model that cannot be had is found out before anything is trained.
        tune.starting_point(context, options, defaults.SCORING_MODEL)
    with recorded(context, "train", name, options.as_inputs(), options.seed) as run:
        log.info("Training on %s, release %d, at effort %s", name, taxonomy.release, options.effort)
        encoder = tune.encoder_for(context, taxonomy, options)
        catalogue = nearby.to_learn_from(context, taxonomy, encoder)
        practice = practise(catalogue, options.seed) if options.effort == "fast" else None

        def assess(model: Model) -> dict[str, float]:
            # Holding concepts out is half of the work, and need not be done again for the same encoder.
            if practice and saved.encoder_of(model) == encoder:
                return training.assess(catalogue, practice, saved.weights_of(context, model))
            return held_out(context, taxonomy, model, options.seed)

        if options.effort == "fast":
            files, tuned = {saved.WEIGHTS: fit_ranker(run, catalogue, practice, options.seed).to_bytes()}, None
        elif options.method == "default":
            recipe = best_recipe(encoder, catalogue)
            weights, tuned = fit_best(context, run, saved.widened(context, catalogue, recipe), options)
            files = {saved.WEIGHTS: weights.to_bytes(), saved.RECIPE: json.dumps(recipe).encode()}
        else:
            files, tuned = _fit_paper(context, run, catalogue, options)
        with context.database.transaction() as connection:
            earlier = registry.find(connection, name, options.effort, options.method)
        wins = _no_worse(run, next((m for m in earlier if m.active), None), assess)
        model = tune.saved_model(context, run, taxonomy, options, encoder, files, tuned)
        with run.publishing() as connection:
            model = registry.add(connection, model)
            model = registry.activate(connection, model) if wins else model
            run.note(release=taxonomy.release)
            run.note_model(model)
            if earlier:
                _alert_on_fall(connection, run, max(earlier, key=lambda m: m.id), model)
        if tuned:
            tune.forget_checkpoint(context, tuned)
    return TrainedModel(run.id, run.metrics, model)


def model_for(context: Context, taxonomy: Taxonomy, options: ModelOptions) -> Model:
    """The active model or, if another encoder or language model is named, the newest of that. Trains if need be."""
    encoder, language_model = (context.chosen_model(n).name if n else None for n in (options.encoder, options.model))
    with context.database.transaction() as connection:
        models = registry.find(connection, taxonomy.name, options.effort, options.method)
    for model in models:
        named = encoder in (None, model.encoder) and language_model in (None, model.language_model)
        if named and (model.active or encoder or language_model):
            return model
    return train(context, taxonomy.name, options).model


def held_out(context: Context, taxonomy: Taxonomy, model: Model, seed: int) -> dict[str, float]:
    """A saved model's metrics on the concepts that a training run with this seed would hold out."""
    placer = saved.placer_in(context, nearby.to_learn_from(context, taxonomy, saved.encoder_of(model)), model)
    if isinstance(placer, PaperPlacer):
        return placer.assess(untuned_concepts(placer.catalogue, seed))
    practice = practise(placer.catalogue, seed)
    if placer.language_model:
        practice = untuned_part(practice)
    return training.assess(placer.catalogue, practice, placer.weights, placer.language_model)


def fit_ranker(run: Run, catalogue: Catalogue, practice: Practice | None, seed: int) -> Weights:
    trained = training.train(catalogue, practice, seed)
    # A taxonomy with nothing to hold out has not yet shown that the encoder loads.
    catalogue.embed([catalogue.concepts[0].label])
    run.metrics |= trained.metrics
    run.curves |= trained.curves
    return trained.weights


def best_recipe(encoder: ModelFiles, catalogue: Catalogue) -> dict[str, object]:
    name, most = defaults.SECOND_ENCODER.get(encoder.name), defaults.SECOND_ENCODER_UP_TO[best_device().type]
    if name is None or catalogue.focus is not None or len(catalogue.concepts) > most:
        return {}
    return {"second_encoder": [name, locate(name).revision]}


def fit_best(context: Context, run: Run, catalogue: Catalogue, options: ModelOptions) -> tuple[Weights, tune.Tuned]:
    start, practice = tune.starting_point(context, options, defaults.SCORING_MODEL), practise(catalogue, options.seed)
    fast = training.train(catalogue, practice, options.seed).weights
    tuning = tune.budget_seconds(options) > 0
    lessons = default_curriculum(catalogue, practice, fast.ranker, options.shuffles, options.seed) if tuning else None
    tuned = tune.tune(context, run, start, lessons, options)
    trained = training.train_blend(catalogue, untuned_part(practice), fast, tuned.model)
    run.metrics |= trained.metrics
    run.curves |= trained.curves
    return trained.weights, tuned


def _fit_paper(
    context: Context, run: Run, catalogue: Catalogue, options: ModelOptions
) -> tuple[dict[str, bytes], tune.Tuned]:
    start, tuning = tune.starting_point(context, options, defaults.SCORING_MODEL), tune.budget_seconds(options) > 0
    curriculum = paper_curriculum(catalogue, options.k, options.shuffles, options.seed) if tuning else None
    tuned = tune.tune(context, run, start, curriculum, options)
    run.metrics |= PaperPlacer(catalogue, tuned.model, options.k).assess(untuned_concepts(catalogue, options.seed))
    # With no confidence to judge, these two would only repeat the accuracy.
    for name in ("calibration_error", "precision_surest_fifth"):
        run.metrics.pop(name, None)
    return {saved.RECIPE: json.dumps({"k": options.k, "accuracy": run.metrics.get("hit@1", 0.0)}).encode()}, tuned


def _no_worse(run: Run, active: Model | None, assess: Callable[[Model], dict[str, float]]) -> bool:
    if active is None or "hit@1" not in run.metrics:
        return True
    try:
        to_beat = assess(active)["hit@1"]
    except UnavailableError as error:
        log.warning("The active model %d is replaced, because it cannot be loaded. %s", active.id, error)
        return True
    run.metrics["previous_model_hit@1"] = to_beat
    return run.metrics["hit@1"] >= to_beat


def _alert_on_fall(connection: Connection, run: Run, last: Model, new: Model) -> None:
    before, now = runs.metrics_of(connection, last.run_id), run.metrics
    if last.release == new.release or "hit@1" not in before or "hit@1" not in now:
        return
    was, is_now = before["hit@1"], max(now["hit@1"], now.get("previous_model_hit@1", 0))
    error = (was * (1 - was) / before["held_out"] + is_now * (1 - is_now) / now["held_out"]) ** 0.5
    if was - is_now > max(_NOTABLE_FALL, 2 * error):
        message = f"With release {new.release} of {new.taxonomy}, held-out hit@1 fell from {was:.0%} to {is_now:.0%}."
        runs.add_alert(connection, run.id, "accuracy_fell", message)
