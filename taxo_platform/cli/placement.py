"""Commands that train, measure and use placement models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from taxo_platform.cli.common import (
    Adapter,
    Budget,
    Effort,
    Encoder,
    Gold,
    Method,
    Model,
    Name,
    Output,
    Retrieved,
    Seed,
    Shuffles,
    TermsFile,
    workspace,
)
from taxo_platform.cli.output import metrics_table, say_metrics, show
from taxo_platform.domain.proposals import PROPOSED, Alternative, Proposal
from taxo_platform.domain.table import Table
from taxo_platform.progress import log

if TYPE_CHECKING:
    from taxo_platform.steps.results import Placed


def place(
    name: Name,
    terms: TermsFile,
    top: Annotated[int, Option(help="Parents to rank for each term.")] = 5,
    existing_only: Annotated[bool, Option("--existing-only", help="Never put a new term under another.")] = False,
    effort: Effort = "fast",
    method: Method = "default",
    model: Model = None,
    budget: Budget = None,
    seed: Seed = 0,
    gold: Gold = None,
    output: Output = None,
) -> None:
    """Propose ranked parents for new terms. Trains a model first if there is none."""
    with workspace() as opened:
        placed = opened.place(
            name,
            terms,
            top=top,
            existing_only=existing_only,
            gold=gold,
            effort=effort,
            method=method,
            model=model,
            budget=budget,
            seed=seed,
        )
    show(placed.table(), output, for_people=_by_term(placed))
    say_metrics(placed.metrics)


def train(
    name: Name,
    effort: Effort = "fast",
    method: Method = "default",
    model: Model = None,
    encoder: Encoder = None,
    adapter: Adapter = None,
    budget: Budget = None,
    shuffles: Shuffles = None,
    k: Retrieved = 20,
    seed: Seed = 0,
    output: Output = None,
) -> None:
    """Fit a model to a taxonomy, and show its accuracy on held-out concepts."""
    with workspace() as opened:
        trained = opened.train(
            name,
            effort=effort,
            method=method,
            model=model,
            encoder=encoder,
            adapter=adapter,
            budget=budget,
            shuffles=shuffles,
            k=k,
            seed=seed,
        )
    show(metrics_table(trained.metrics), output)
    if trained.model.active:
        log.info("Model %d is now the active one.", trained.model.id)
    else:
        log.info(
            "Model %d is worse than the active one, which stays. To use it: taxo activate %s %d",
            trained.model.id,
            name,
            trained.model.id,
        )


def pretrain(
    name: Name,
    adapter_name: Annotated[str, Option("--as", metavar="ADAPTER", help="What to call the adapter.")],
    leave_out: Annotated[list[Path] | None, Option(metavar="TERMS", help="A file of terms not to learn from.")] = None,
    leave_out_branch: Annotated[list[str] | None, Option(metavar="LABEL", help="A concept, with all under it.")] = None,
    method: Method = "default",
    model: Model = None,
    budget: Budget = None,
    shuffles: Shuffles = None,
    k: Retrieved = 20,
    seed: Seed = 0,
    output: Output = None,
) -> None:
    """Tune a reusable adapter on a large taxonomy."""
    with workspace() as opened:
        trained = opened.pretrain(
            name,
            adapter_name,
            leave_out=leave_out or (),
            leave_out_branches=leave_out_branch or (),
            method=method,
            model=model,
            budget=budget,
            shuffles=shuffles,
            k=k,
            seed=seed,
        )
    show(metrics_table(trained.metrics), output)
    log.info("Saved the adapter %r for %s.", adapter_name, trained.model.language_model)


def evaluate(
    name: Name,
    terms: Annotated[
        Path | None, Argument(help="Terms with a `parents` column. Without any, held-out concepts.")
    ] = None,
    gold: Annotated[Path | None, Option(help="The terms' parents, if in a table of their own.")] = None,
    effort: Effort = "fast",
    method: Method = "default",
    model: Model = None,
    budget: Budget = None,
    seed: Seed = 0,
    output: Output = None,
) -> None:
    """Measure a model, and propose nothing."""
    with workspace() as opened:
        outcome = opened.evaluate(
            name, terms, gold=gold, effort=effort, method=method, model=model, budget=budget, seed=seed
        )
    show(metrics_table(outcome.metrics), output)


def backtest(
    name: Name,
    first: Annotated[
        int | None, Option("--from", help="The release to learn from; by default the last but one.")
    ] = None,
    last: Annotated[int | None, Option("--to", help="The release whose additions are placed; the newest.")] = None,
    effort: Effort = "fast",
    model: Model = None,
    budget: Budget = None,
    seed: Seed = 0,
    output: Output = None,
) -> None:
    """Replay history, to see how far to trust the proposals on this taxonomy."""
    with workspace() as opened:
        replayed = opened.backtest(name, first, last, effort=effort, model=model, budget=budget, seed=seed)
    curve = {f"precision_surest_{n}%": value for n, value in replayed.precision_at_coverage.items() if n % 10 == 0}
    show(metrics_table({**replayed.metrics, **curve}).only("metric", "value"), output)


def audit(
    name: Name,
    top: Annotated[int, Option(help="The most to propose.")] = 100,
    model: Encoder = None,
    seed: Seed = 0,
    output: Output = None,
) -> None:
    """List concepts that are probably misplaced or duplicated, as proposals."""
    with workspace() as opened:
        audited = opened.audit(name, top=top, model=model, seed=seed)
    table = audited.table()
    show(table, output, for_people=table.only("proposal_id", "kind", "label", "now_under", "to_label", "confidence"))
    say_metrics(audited.metrics)


def models(name: Name, output: Output = None) -> None:
    """List a taxonomy's models."""
    with workspace() as opened:
        listed = opened.models(name)
    show(
        listed,
        output,
        for_people=listed.only(
            "id", "active", "effort", "method", "name", "release", "language_model", "tuned", "hit_at_1"
        ),
    )


def activate(name: Name, model_id: Annotated[int, Argument(help="From `taxo models`.")]) -> None:
    """Go back to an earlier model."""
    with workspace() as opened:
        model = opened.activate(name, model_id).model
    log.info("Model %d is now the active one at effort %s.", model.id, model.effort)


def _by_term(placed: "Placed") -> Table:
    rows = [
        (
            proposal.term.label + (f" (exists? {', '.join(proposal.duplicate_of)})" if proposal.duplicate_of else "")
            if rank == 1
            else "",
            rank,
            " > ".join(parent.path[-2:]) + _remark(proposal, parent, rank),
            parent.confidence,
            parent.siblings,
        )
        for proposal in placed.proposals.values()
        for rank, parent in enumerate(proposal.alternatives, 1)
    ]
    return Table(("term", "rank", "parent", "confidence", "nearest siblings"), rows)


def _remark(proposal: Proposal, parent: Alternative, rank: int) -> str:
    remarks = {
        "also new": parent.id.startswith(PROPOSED),
        "as well": parent.id in proposal.further_parents,
        f"above {len(proposal.children)} of its children": rank == 1 and proposal.children,
    }
    return "".join(f" ({remark})" for remark, applies in remarks.items() if applies)
