"""A registered model's files, and the placer that they make."""

import json
from functools import partial
from typing import TYPE_CHECKING

from taxo_platform.models.hub import ModelFiles, locate
from taxo_platform.steps import nearby
from taxo_platform.steps.context import Context
from taxo_platform.store.registry import Model
from taxo_platform.store.taxonomies import Taxonomy
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.paper import PaperPlacer
from taxo_platform.tasks.placement.placer import NearbyPlacer, RankingPlacer
from taxo_platform.tasks.placement.weights import Weights

if TYPE_CHECKING:
    from taxo_platform.models.causal import CausalModel

WEIGHTS = "weights.safetensors"
ADAPTER = "adapter.safetensors"
RECIPE = "recipe.json"


def encoder_of(model: Model) -> ModelFiles:
    return locate(model.encoder, model.encoder_revision)


def weights_of(context: Context, model: Model) -> Weights:
    return Weights.from_bytes(context.model_store.read(f"{model.folder}/{WEIGHTS}"))


def adapter_of(context: Context, model: Model | None) -> bytes | None:
    return context.model_store.read(f"{model.folder}/{ADAPTER}") if model and model.tuned else None


def language_model_of(context: Context, model: Model) -> "CausalModel | None":
    if model.language_model is None:
        return None
    files = locate(model.language_model, model.language_model_revision)
    return context.language_model(files, adapter_of(context, model))


def placer_of(context: Context, taxonomy: Taxonomy, model: Model) -> RankingPlacer | PaperPlacer | NearbyPlacer:
    """A model holds nothing of the release that it was trained on, so it serves the newest."""
    if model.method != "paper" and nearby.is_large(context, taxonomy):
        around = partial(nearby.around, context, taxonomy, encoder_of(model))
        return NearbyPlacer(around, weights_of(context, model), language_model_of(context, model))
    return placer_in(context, context.catalogue(taxonomy, encoder_of(model)), model)


def placer_in(context: Context, catalogue: Catalogue, model: Model) -> RankingPlacer | PaperPlacer:
    language_model = language_model_of(context, model)
    if model.method == "paper" and language_model:
        recipe = json.loads(context.model_store.read(f"{model.folder}/{RECIPE}"))
        return PaperPlacer(catalogue, language_model, **recipe)
    return RankingPlacer(catalogue, weights_of(context, model), language_model)
