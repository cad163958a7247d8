"""Finding new terms in documents."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike

from taxo_platform.domain.documents import Document
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.text import name_key, stems
from taxo_platform.evaluation.statements import set_metrics
from taxo_platform.formats import read_documents
from taxo_platform.steps import inputs, tune
from taxo_platform.steps.context import Context
from taxo_platform.steps.options import ModelOptions, require_range
from taxo_platform.steps.place import placed_jointly
from taxo_platform.steps.publish import publish
from taxo_platform.steps.results import Extracted
from taxo_platform.steps.run import recorded
from taxo_platform.tasks.extraction import extractor


def extract(
    context: Context,
    given: inputs.File | Iterable[str],
    name: str | None,
    known_terms: inputs.Terms | None,
    options: ModelOptions,
    gold: inputs.Terms | None,
    *,
    least: float,
    place: bool,
) -> Extracted:
    require_range("the least confidence", least, 0, 1)
    if place and not name:
        raise InputError("Terms can be placed only in a taxonomy. Name that with --taxonomy.")
    taxonomy = context.taxonomy(name) if name else None
    known = {name_key(term.label) for term in inputs.terms_from(context, known_terms)} if known_terms else set()
    true = (
        {stems(t.label) for t in inputs.terms_from(context, gold) if name_key(t.label) not in known} if gold else None
    )
    if isinstance(given, str | PathLike):
        documents, source = read_documents(inputs.path_of(context, given)), str(given)
    else:
        documents, source = (Document(str(n), "", text.replace("\0", "")) for n, text in enumerate(given, 1)), None
    with recorded(context, "extract", name, options.as_inputs() | {"file": source, "least": least}) as run:
        context.checker.start()
        encoder = tune.encoder_for(context, taxonomy, options)
        run.note(release=taxonomy and taxonomy.release, model=encoder.name, model_revision=encoder.revision)
        named = context.catalogue(taxonomy, encoder).named if taxonomy else lambda _: ()
        # Most phrases are no terms, so their vectors are not stored.
        proposals, figures = extractor.extract(
            documents,
            context.embeddings(encoder).encoder,
            lambda label: name_key(label) in known or named(label),
            least,
        )
        if not figures["phrases"]:
            raise InputError(f"{source or 'The text'} holds no phrase that could be a term. Check that it has text.")
        run.metrics |= figures
        if true is not None:
            figures = set_metrics({stems(proposal.term.label) for proposal in proposals}, true)
            run.metrics |= {f"term_{key}": value for key, value in figures.items()}
        if place and taxonomy and proposals:
            placed = placed_jointly(context, run, taxonomy, options, [proposal.term for proposal in proposals])
            proposals = [
                replace(new, evidence={**new.evidence, **found.evidence, "term_confidence": found.confidence})
                for found, new in zip(proposals, placed, strict=True)
            ]
        batch = publish(context, run, name, proposals, [proposal.term.id for proposal in proposals])
    return Extracted(run.id, run.metrics, batch)
