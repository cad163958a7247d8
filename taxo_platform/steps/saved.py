"""A registered model's files, and the placer that they make."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from taxo_platform.models.encoder import Encoder
from taxo_platform.models.hub import ModelFiles, locate
from taxo_platform.steps import nearby
from taxo_platform.steps.context import Context
from taxo_platform.store.embeddings import StoredEmbeddings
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


def recipe_of(context: Context, model: Model) -> dict[str, Any]:
    return json.loads(context.model_store.read(f"{model.folder}/{RECIPE}")) if model.effort == "best" else {}


def widened(context: Context, catalogue: Catalogue, recipe: Mapping[str, Any]) -> Catalogue:
    """With the second encoder, if the recipe names one."""
    if (second := recipe.get("second_encoder")) is None:
        return catalogue
    return catalogue.widened(repr(second), lambda: StoredEmbeddings(context.database, Encoder(locate(*second))))


def placer_of(context: Context, taxonomy: Taxonomy, model: Model) -> RankingPlacer | PaperPlacer | NearbyPlacer:
    """A model holds nothing of the release that it was trained on, so it serves the newest."""
    if model.method == "paper" or not nearby.is_large(context, taxonomy):
        return placer_in(context, context.catalogue(taxonomy, encoder_of(model)), model)
    encoder, recipe = encoder_of(model), recipe_of(context, model)
    return NearbyPlacer(
        lambda terms: widened(context, nearby.around(context, taxonomy, encoder, terms), recipe),
        weights_of(context, model),
        language_model_of(context, model),
    )


def placer_in(context: Context, catalogue: Catalogue, model: Model) -> RankingPlacer | PaperPlacer:
    language_model, recipe = language_model_of(context, model), recipe_of(context, model)
    if model.method == "paper" and language_model:
        return PaperPlacer(catalogue, language_model, **recipe)
    return RankingPlacer(widened(context, catalogue, recipe), weights_of(context, model), language_model)
