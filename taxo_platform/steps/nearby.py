"""Catalogues of the part of a large taxonomy that matters to some terms."""

from collections.abc import Collection, Iterator, Sequence

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.text import described, prose, spoken
from taxo_platform.models.hub import ModelFiles
from taxo_platform.steps.context import Context
from taxo_platform.steps.embed import embed, indexed_encoder
from taxo_platform.store import releases, runs, search
from taxo_platform.store.review import names
from taxo_platform.store.taxonomies import Taxonomy
from taxo_platform.tasks.placement.catalogue import Catalogue

_NEIGHBOURS = 24
_CHILDREN = 8
_HOLDERS = 20
_NAME_WORDS = 4
_DEFINITION_WORDS = 16
# These concepts are in every part, so that word weights and the like are much the same for one term as for many.
_BACKBONE = 1500


def is_large(context: Context, taxonomy: Taxonomy) -> bool:
    with context.database.transaction() as connection:
        release = releases.find(connection, taxonomy.name, taxonomy.release)
    return bool(release and release.concepts > context.settings.exact_up_to)


def to_learn_from(context: Context, taxonomy: Taxonomy, encoder: ModelFiles) -> Catalogue:
    """The whole taxonomy or, of a large one, a sample of concepts with their surroundings."""
    if not is_large(context, taxonomy):
        return context.catalogue(taxonomy, encoder)
    _require_index(context, taxonomy)
    with context.database.transaction() as connection:
        focus = set(search.sample(connection, taxonomy.name, _BACKBONE))
        concepts = search.with_ancestors(connection, taxonomy.name, focus)
    return around(
        context, taxonomy, encoder, [Term(c.id, c.label, c.definition) for c in concepts if c.id in focus], focus
    )


def around(
    context: Context,
    taxonomy: Taxonomy,
    encoder: ModelFiles,
    terms: Sequence[Term],
    focus: Collection[str] | None = None,
) -> Catalogue:
    """The terms' nearest concepts and those that they name, each with its family and its ancestors."""
    name = taxonomy.name
    vectors = context.embeddings(_require_index(context, taxonomy))(
        list(dict.fromkeys(text for t in terms for text in (spoken(t.label), described(t.label, t.definition))))
    )
    with context.database.transaction() as connection:
        names.bring_up_to_date(connection, name)
    with context.database.transaction() as connection:
        holders = names.holders(connection, name, {span for term in terms for span in _spans(term)})
        ids = search.near(connection, name, vectors, _NEIGHBOURS)
        ids.update(concept_id for found in holders.values() for concept_id in sorted(found)[:_HOLDERS])
        ids = search.families(connection, name, ids | set(search.accepted(connection, name)), _CHILDREN)
        concepts = search.with_ancestors(connection, name, ids | set(search.sample(connection, name, _BACKBONE)))
    return Catalogue(concepts, context.embeddings(encoder), focus)


def naming(context: Context, taxonomy: Taxonomy, encoder: ModelFiles, ids_or_labels: Collection[str]) -> Catalogue:
    """At least the concepts with these ids or labels, and their ancestors."""
    if not is_large(context, taxonomy):
        return context.catalogue(taxonomy, encoder)
    with context.database.transaction() as connection:
        holders = names.holders(connection, taxonomy.name, ids_or_labels)
        concepts = search.with_ancestors(connection, taxonomy.name, set(ids_or_labels).union(*holders.values()))
    return Catalogue(concepts, context.embeddings(encoder))


def _require_index(context: Context, taxonomy: Taxonomy) -> ModelFiles:
    """The encoder whose vectors the index holds. A model may rank with another."""
    encoder = indexed_encoder(context, taxonomy)
    with context.database.transaction() as connection:
        ready = search.serves(connection, taxonomy.name, context.embeddings(encoder).encoder_id)
        ready = ready and runs.has_succeeded(connection, "embed", taxonomy.name, taxonomy.release)
    if not ready:
        embed(context, taxonomy.name)
    return encoder


def _spans(term: Term) -> Iterator[str]:
    yield term.label
    for text in (spoken(term.label).split(), prose(term.definition).split()[:_DEFINITION_WORDS]):
        for start in range(len(text)):
            yield from (" ".join(text[start:end]) for end in range(start + 1, min(start + _NAME_WORDS, len(text)) + 1))
