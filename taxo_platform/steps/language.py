"""The language model of a step that can work with any back end."""

from collections.abc import Mapping

from taxo_platform.domain.errors import InputError
from taxo_platform.models import defaults
from taxo_platform.models.prompts import LanguageModel
from taxo_platform.steps.context import Context
from taxo_platform.steps.options import ModelOptions
from taxo_platform.steps.run import Run


def any_model(
    context: Context, run: Run, options: ModelOptions, default: Mapping[str, str] = defaults.JUDGING_MODEL
) -> LanguageModel:
    from taxo_platform.models.device import best_device
    from taxo_platform.models.hub import locate
    from taxo_platform.models.server import ServerModel

    if options.model and options.model.startswith(defaults.SERVER):
        run.note(model=options.model)
        return ServerModel(options.model, endpoint_for(context, options), context.model_store)
    files = context.chosen_model(options.model) if options.model else locate(default[best_device().type])
    run.note(model=files.name, model_revision=files.revision)
    return context.any_language_model(files)


def endpoint_for(context: Context, options: ModelOptions) -> str:
    # Whoever could name a server in a form would be sent the key.
    if options.endpoint and context.access:
        raise InputError("A form cannot name an endpoint. Set TAXO_ENDPOINT for the workers.")
    if endpoint := options.endpoint or context.settings.endpoint:
        return endpoint
    raise InputError(f"{options.model} is a model on a server. Name that with --endpoint or TAXO_ENDPOINT.")
