"""Judging is-a pairs and other relations, and proposing those that hold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.proposals import Alternative, Proposal
from taxo_platform.domain.statements import IS_A, Verdict
from taxo_platform.evaluation.statements import statement_metrics
from taxo_platform.progress import log
from taxo_platform.steps import examples, language, tune
from taxo_platform.steps.context import Context
from taxo_platform.steps.options import ModelOptions, require_range
from taxo_platform.steps.publish import publish
from taxo_platform.steps.results import Judged
from taxo_platform.steps.run import recorded
from taxo_platform.tasks.statements import judging
from taxo_platform.tasks.statements.ends import Subject
from taxo_platform.tasks.statements.holdings import Holdings


def judge(
    context: Context,
    columns: Sequence[str],
    name: str | None,
    given: examples.Rows | None,
    example_rows: examples.Rows | None,
    options: ModelOptions,
    gold: examples.Rows | None,
    *,
    relations: examples.Rows | None = None,
    top: int = 1,
) -> Judged:
    """Without statements, up to `top` that the taxonomy is missing."""
    require_range("top", top, 1, 1_000_000)
    taxonomy = context.taxonomy(name) if name else None
    statements = None if given is None else examples.statements(context, given, columns)
    known = examples.verdicts(context, example_rows, columns) if example_rows else {}
    meanings = examples.rows_of(context, relations, ["relation"]) if relations else []
    answers = {r["id"]: examples.holds(at, r) for at, r in examples.rows_of(context, gold, ["id"])} if gold else {}
    if answers and answers.keys().isdisjoint(statements or ()):
        raise InputError(f"No id in {examples.name_of(gold or '')} is that of a statement.")
    files = {key: examples.name_of(rows) for key, rows in (("file", given), ("examples", example_rows)) if rows}
    step = "isa" if columns == examples.PAIR else "relate"
    with recorded(context, step, name, options.as_inputs() | files, options.seed) as run:
        context.checker.start()
        encoder = tune.encoder_for(context, taxonomy, options)
        run.note(release=taxonomy and taxonomy.release, model=encoder.name, model_revision=encoder.revision)
        catalogue = context.catalogue(taxonomy, encoder) if taxonomy else None
        if statements is None and catalogue and not known and not Holdings(catalogue).stated:
            raise InputError(f"{name!r} has no relations between its concepts to go by. Give triples, or --examples.")
        definitions = {row["relation"]: row.get("definition", "") for _, row in meanings}
        subject = Subject(context.embeddings(encoder), catalogue, definitions)
        judged = judging.judge(
            subject,
            None if statements is None else list(statements.values()),
            known,
            lambda: language.any_model(context, run, options),
            ask=options.effort == "best",
            seed=options.seed,
        )
        verdicts = dict(zip(statements or map(str, range(1, top + 1)), judged.verdicts, strict=False))
        unreadable = [id_ for id_, verdict in verdicts.items() if verdict.holds is None]
        if unreadable:
            log.warning(
                "%d answers could not be read, the first for the row with id %s.", len(unreadable), unreadable[0]
            )
        run.metrics |= judged.metrics | {"statements": len(verdicts), "unreadable": len(unreadable)}
        run.note_inputs(unreadable=unreadable[:1000])
        if answers:
            shared = [id_ for id_ in verdicts if id_ in answers]
            run.metrics |= statement_metrics([verdicts[i].holds for i in shared], [answers[i] for i in shared])
        proposals = list(_proposals(subject, verdicts))
        batch = publish(context, run, name, proposals, [proposal.term.id for proposal in proposals])
    shown = statements or {
        id_: replace(v.statement, head=subject.term(v.statement.head).label, tail=subject.term(v.statement.tail).label)
        for id_, v in verdicts.items()
    }
    return Judged(run.id, run.metrics, batch, columns, {i: replace(v, statement=shown[i]) for i, v in verdicts.items()})


def _proposals(subject: Subject, verdicts: Mapping[str, Verdict]) -> Iterator[Proposal]:
    """What holds, and is not in the taxonomy yet. Within a taxonomy, a tail must be one of its concepts."""
    catalogue, seen = subject.catalogue, set()
    for id_, verdict in verdicts.items():
        statement, chance = verdict.statement, verdict.confidence or 0.0
        if not verdict.holds or verdict.ground == "implied" or statement in seen:
            continue
        seen.add(statement)
        head, tail = subject.term(statement.head), subject.term(statement.tail)
        head_exists = not catalogue or head.id in catalogue.parents
        if catalogue and tail.id not in catalogue.parents:
            continue
        term, path = Term(id_, head.label), catalogue.path(catalogue.hierarchy.row_of[tail.id]) if catalogue else ()
        if statement.relation == IS_A:
            proposal = Proposal(term, chance, (Alternative(tail.id, tail.label, chance, path),))
            yield replace(proposal, kind="edge", concept_id=head.id) if head_exists else proposal
        elif head_exists:
            yield Proposal(
                term,
                chance,
                kind="relation",
                concept_id=head.id,
                relation=statement.relation,
                target_id=tail.id,
                evidence={"target": tail.label},
            )
