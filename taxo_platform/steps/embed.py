"""Storing the vectors of a release's texts."""

from taxo_platform.domain.text import described, spoken
from taxo_platform.models.hub import locate
from taxo_platform.steps.context import Context
from taxo_platform.steps.results import Outcome
from taxo_platform.steps.run import recorded
from taxo_platform.store import registry, releases


def embed(context: Context, name: str) -> Outcome:
    taxonomy = context.taxonomy(name)
    with recorded(context, "embed", name, {}) as run:
        with context.database.transaction() as connection:
            concepts = [c for c in releases.concepts(connection, name, taxonomy.release) if c.live]
            model = registry.active(connection, name, "fast", "default")
        encoder = locate(taxonomy.encoder, model.encoder_revision if model else None)
        run.note(release=taxonomy.release, model=encoder.name, model_revision=encoder.revision)
        embeddings = context.embeddings(encoder)
        wholes = {concept.id: described(concept.label, concept.definition) for concept in concepts}
        texts = list(dict.fromkeys([*(spoken(concept.label) for concept in concepts), *wholes.values()]))
        run.metrics |= {"texts": len(texts), "embedded": embeddings.ensure(texts)}
        with run.publishing() as connection:
            embeddings.link(connection, name, wholes)
    return Outcome(run.id, run.metrics)
