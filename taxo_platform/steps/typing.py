"""Giving terms their types, lot by lot, so that memory does not grow with the input."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from os import PathLike

import safetensors.numpy

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.lots import in_lots
from taxo_platform.models import defaults
from taxo_platform.models.hub import ModelFiles
from taxo_platform.progress import log
from taxo_platform.steps import examples, inputs, language, saved, tune
from taxo_platform.steps.context import Context
from taxo_platform.steps.options import MAX_TOP, ModelOptions, require_range
from taxo_platform.steps.publish import Lot, checked, numbered
from taxo_platform.steps.results import Spool, Typed
from taxo_platform.steps.run import Run, recorded
from taxo_platform.steps.shards import Shards
from taxo_platform.store import examples as stored_examples
from taxo_platform.store import proposals as stored
from taxo_platform.store import registry
from taxo_platform.store.locks import Lock, lock
from taxo_platform.store.taxonomies import Taxonomy
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.texts import Texts
from taxo_platform.tasks.typing import training
from taxo_platform.tasks.typing.classifier import Classifier
from taxo_platform.tasks.typing.typer import TypedTerm

_TERMS_PER_LOT = 5000
_CLASSIFIER = "classifier.safetensors"


def assign_types(
    context: Context,
    name: str,
    given: inputs.Terms,
    example_rows: examples.Rows | None,
    top: int,
    options: ModelOptions,
    gold: examples.Rows | None,
) -> Typed:
    require_range("top", top, 1, MAX_TOP)
    taxonomy, from_file = context.taxonomy(name), isinstance(given, str | PathLike)
    lots = _lots(context, inputs.streamed_terms(context, given))
    # A file that cannot be read is found out before anything is trained.
    lots = chain([next(lots)], lots)
    files = {"file": str(given) if from_file else None, "examples": example_rows and examples.name_of(example_rows)}
    with recorded(context, "type", name, options.as_inputs() | files | {"top": top}, options.seed) as run:
        context.checker.start()
        encoder = tune.encoder_for(context, taxonomy, options)
        catalogue = context.catalogue(taxonomy, encoder)
        answers = _answers(context, catalogue, gold) if gold else {}
        known = _examples(context, name, catalogue, example_rows, options.seed)
        shards, spool = _shards(context, run, taxonomy, catalogue, encoder, known, top, options), Spool()

        def typed() -> Iterator[Lot]:
            hits, count = [], 0
            for terms in lots:
                batch = numbered(context, shards.proposals(terms))
                spool.add(Typed.rows_of(batch))
                hits += [p.alternatives[0].id in answers[p.term.id] for p in batch.values() if p.term.id in answers]
                log.info("Typed %s terms", f"{(count := count + len(terms)):,}")
                yield batch, (term.id for term in terms)
            run.metrics |= shards.metrics
            if gold and not hits:
                raise InputError(f"No id in {examples.name_of(gold)} is that of a term.")
            run.metrics |= {"map@1": sum(hits) / len(hits), "gold_terms": len(hits)} if hits else {}

        with checked(context, run, name, typed()) as connection:
            decided = stored.publish(connection, run.id, name)
    shards.forget()
    return Typed(run.id, run.metrics, spool, decided)


def type_shard(
    context: Context,
    name: str,
    given: inputs.Terms,
    number: int,
    example_rows: examples.Rows | None,
    top: int,
    options: ModelOptions,
) -> None:
    """Do a share of the work of an `assign_types` with the same arguments."""
    require_range("top", top, 1, MAX_TOP)
    taxonomy, size = context.taxonomy(name), context.settings.shard_size
    with recorded(context, "type_shard", name, options.as_inputs() | {"shard": number}, options.seed) as run:
        encoder = tune.encoder_for(context, taxonomy, options)
        catalogue = context.catalogue(taxonomy, encoder)
        known = _examples(context, name, catalogue, example_rows, options.seed)
        with context.database.transaction() as turn:
            # Shards that start together must not each train a model.
            lock(turn, Lock.TRAINING, name)
            shards = _shards(context, run, taxonomy, catalogue, encoder, known, top, options)
        for terms in _lots(context, islice(inputs.streamed_terms(context, given), number * size, (number + 1) * size)):
            shards.leave(terms)
        run.publish()


def _lots(context: Context, terms: Iterator[Term]) -> Iterator[Sequence[Term]]:
    """None reaches from one shard into the next."""
    return (lot for shard in in_lots(terms, context.settings.shard_size) for lot in in_lots(shard, _TERMS_PER_LOT))


def _answers(context: Context, catalogue: Catalogue, gold: examples.Rows) -> Mapping[str, Sequence[str]]:
    return {
        row["id"]: examples.type_ids(catalogue, place, row) for place, row in examples.rows_of(context, gold, ["id"])
    }


def _examples(
    context: Context, name: str, catalogue: Catalogue, given: examples.Rows | None, seed: int
) -> list[TypedTerm]:
    rows = examples.rows_of(context, given, ["label"]) if given else []
    found = [
        TypedTerm(
            Term("", row["label"], row.get("definition", ""), row.get("context", "")),
            examples.type_ids(catalogue, place, row),
        )
        for place, row in rows
    ]
    if len({type_id for example in found for type_id in example.type_ids}) == 1:
        raise InputError(
            f"{rows[0][0]}, and every example after it, has the type {found[0].type_ids[0]!r}. "
            "Give examples of at least two types."
        )
    with context.database.transaction() as connection:
        for label, where, type_ids in stored_examples.held(connection, name):
            if live := tuple(type_id for type_id in type_ids if type_id in catalogue.parents):
                found.append(TypedTerm(Term("", label, context=where), live))
    return training.thinned(found, seed)


def _shards(
    context: Context,
    run: Run,
    taxonomy: Taxonomy,
    catalogue: Catalogue,
    encoder: ModelFiles,
    known: Sequence[TypedTerm],
    top: int,
    options: ModelOptions,
) -> Shards:
    """With the model that these very types and examples have made before, or else with a new one."""
    run.note(release=taxonomy.release, model=encoder.name, model_revision=encoder.revision)
    run.metrics["examples"] = len(known)
    asked = language.any_model(context, run, options, defaults.SCORING_MODEL) if options.effort == "best" else None
    made_of = (
        catalogue.concepts,
        known,
        encoder.revision,
        run.facts["model"],
        run.facts["model_revision"],
        options.seed,
    )
    digest = hashlib.sha256(repr(made_of).encode()).hexdigest()
    with context.database.transaction() as connection:
        models = registry.find(connection, taxonomy.name, options.effort, "typing")
    if model := next((model for model in models if model.digest == digest), None):
        arrays = safetensors.numpy.load(context.model_store.read(f"{model.folder}/{_CLASSIFIER}"))
        taught = training.Taught(
            Classifier.from_arrays(arrays) if arrays else None, saved.weights_of(context, model), {}
        )
    else:
        settings = replace(options, method="typing")
        with recorded(context, "train_types", taxonomy.name, settings.as_inputs(), options.seed) as fitting:
            log.info("Learning from %s examples", f"{len(known):,}")
            taught = training.teach(catalogue, known, asked, options.seed)
            arrays = taught.classifier.arrays() if taught.classifier else {}
            files = {saved.WEIGHTS: taught.weights.to_bytes(), _CLASSIFIER: safetensors.numpy.save(arrays)}
            model = replace(tune.saved_model(context, fitting, taxonomy, settings, encoder, files, None), digest=digest)
            fitting.metrics |= taught.metrics
            with fitting.publishing() as connection:
                model = registry.add(connection, model)
                fitting.facts |= run.facts | {"model_id": model.id}
    run.note(model_id=model.id)
    typer = cache(lambda: training.typer_of(catalogue, known, taught, asked))
    # Such terms seldom come again, so their vectors are not stored.
    embed = context.embeddings(encoder).encoder
    return Shards(context, (model.folder, top), lambda terms: typer().assign(terms, Texts.of(terms, embed), top))
