"""Proposing moves and merges of existing concepts."""

from collections import Counter
from dataclasses import replace

from taxo_platform.steps import nearby, saved
from taxo_platform.steps.context import Context
from taxo_platform.steps.options import ModelOptions, require_range
from taxo_platform.steps.publish import publish
from taxo_platform.steps.results import Audited
from taxo_platform.steps.run import recorded
from taxo_platform.steps.train import model_for
from taxo_platform.tasks import audit as auditing


def audit(context: Context, name: str, top: int, options: ModelOptions) -> Audited:
    """Always by the ranker alone: a language model would take hours over a whole taxonomy."""
    require_range("top", top, 1, 1_000_000)
    taxonomy, options = context.taxonomy(name), replace(options, effort="fast", method="default")
    with recorded(context, "audit", name, options.as_inputs() | {"top": top}, options.seed) as run:
        context.checker.start()
        model = model_for(context, taxonomy, options)
        run.note(release=taxonomy.release)
        run.note_model(model)
        catalogue = nearby.to_learn_from(context, taxonomy, saved.encoder_of(model))
        proposals = auditing.audit(catalogue, saved.weights_of(context, model), options.seed)[:top]
        run.metrics |= {"audited": len(catalogue.focus or catalogue.concepts)}
        run.metrics |= {f"{kind}s": count for kind, count in Counter(p.kind for p in proposals).items()}
        batch = publish(context, run, name, proposals, [proposal.term.id for proposal in proposals])
    return Audited(run.id, run.metrics, batch)
