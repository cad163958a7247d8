"""Storing the vectors of a release's texts, and indexing those of a large taxonomy."""

import time
from collections.abc import Mapping

from taxo_platform.domain.text import described, spoken
from taxo_platform.models.hub import ModelFiles, locate
from taxo_platform.steps.context import Context
from taxo_platform.steps.results import Outcome
from taxo_platform.steps.run import recorded
from taxo_platform.store import registry, releases, search, taxonomies
from taxo_platform.store.locks import Lock, lock
from taxo_platform.store.taxonomies import Taxonomy

# Embedding a concept is a fraction of the work of placing a term.
_CONCEPTS_PER_TERM = 5


def embed(context: Context, name: str) -> Outcome:
    taxonomy = context.taxonomy(name)
    with recorded(context, "embed", name, {}) as run:
        encoder, (wholes, texts) = indexed_encoder(context, taxonomy), _texts(context, taxonomy)
        run.note(release=taxonomy.release, model=encoder.name, model_revision=encoder.revision)
        embeddings = context.embeddings(encoder)
        run.metrics |= {"texts": len(texts), "embedded": embeddings.ensure(texts)}
        with run.publishing() as connection:
            lock(connection, Lock.EMBEDDINGS, name)
            # A slow run must not put its release in the place of a later one.
            if taxonomies.require(connection, name) == taxonomy:
                embeddings.link(connection, name, wholes)
                if len(wholes) > context.settings.exact_up_to:
                    started = time.perf_counter()
                    search.update(connection, name, len(wholes))
                    run.metrics["index_seconds"] = time.perf_counter() - started
                else:
                    search.drop(connection, name)
    return Outcome(run.id, run.metrics)


def shard_count(context: Context, name: str) -> int:
    """By the concepts that the newest release added or changed, since the others have their vectors."""
    with context.database.transaction() as connection:
        changed = releases.changed_count(connection, name, taxonomies.require(connection, name).release)
    return -(-changed // (_CONCEPTS_PER_TERM * context.settings.shard_size))


def embed_shard(context: Context, name: str, number: int, count: int) -> int:
    """Store a share of the vectors that `embed` will need. Gives how many were new."""
    taxonomy = context.taxonomy(name)
    _, texts = _texts(context, taxonomy, (number, count))
    return context.embeddings(indexed_encoder(context, taxonomy)).ensure(texts)


def indexed_encoder(context: Context, taxonomy: Taxonomy) -> ModelFiles:
    with context.database.transaction() as connection:
        model = registry.active(connection, taxonomy.name, "fast", "default")
    return locate(model.encoder, model.encoder_revision) if model else locate(taxonomy.encoder)


def _texts(
    context: Context, taxonomy: Taxonomy, shard: tuple[int, int] = (0, 1)
) -> tuple[Mapping[str, str], list[str]]:
    """The text that stands for each concept, and all texts."""
    with context.database.transaction() as connection:
        rows = releases.wordings(connection, taxonomy.name, taxonomy.release, *shard)
    wholes = {concept_id: described(label, definition) for concept_id, label, definition in rows}
    return wholes, list(dict.fromkeys([*(spoken(label) for _, label, defined in rows if defined), *wholes.values()]))
