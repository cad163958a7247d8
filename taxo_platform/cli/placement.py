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
from taxo_platform.domain.table import Table
from taxo_platform.progress import log

if TYPE_CHECKING:
    from taxo_platform.steps.results import Placed


def place(
    name: Name,
    terms: TermsFile,
    top: Annotated[int, Option(help="Parents to rank for each term.")] = 5,
    existing_only: Annotated[
        bool, Option("--existing-only", help="Never put a new term under another. This version never does.")
    ] = False,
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
            name, terms, top=top, gold=gold, effort=effort, method=method, model=model, budget=budget, seed=seed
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
            " > ".join(parent.path[-2:]),
            parent.confidence,
            parent.siblings,
        )
        for proposal in placed.proposals.values()
        for rank, parent in enumerate(proposal.alternatives, 1)
    ]
    return Table(("term", "rank", "parent", "confidence", "nearest siblings"), rows)
