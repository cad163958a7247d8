"""Commands that have a language model think of new terms."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.console import Console
from rich.text import Text
from rich.tree import Tree
from typer import Argument, Option

from taxo_platform.cli.common import Adapter, Gold, Method, Model, Name, Output, Retrieved, Seed, Shuffles, workspace
from taxo_platform.cli.output import printable, say_metrics, show

if TYPE_CHECKING:
    from taxo_platform.steps.results import Constructed

AlwaysBest = Annotated[str, Option(metavar="best", help="Generating always needs the language model.")]


def expand(
    seeds: Annotated[list[str] | None, Argument(metavar="SEED...", help="A few members of a class.")] = None,
    file: Annotated[
        Path | None, Option("--from", help="A table with one set of `seeds` a row, separated by |.")
    ] = None,
    top: Annotated[int, Option(help="The most to propose for each set.")] = 20,
    class_name: Annotated[str, Option("--class", help="The seeds' class, if you can name it.")] = "",
    negative: Annotated[list[str] | None, Option(help="Something that does not belong.")] = None,
    vocabulary: Annotated[Path | None, Option(help="A list of terms to pick from.")] = None,
    taxonomy: Annotated[str | None, Option(help="Leave out its concepts, and give the results parents in it.")] = None,
    concept: Annotated[str | None, Option(help="An id or label in that taxonomy: find its missing children.")] = None,
    effort: AlwaysBest = "best",
    method: Method = "default",
    model: Model = None,
    adapter: Adapter = None,
    shuffles: Shuffles = None,
    seed: Seed = 0,
    gold: Gold = None,
    output: Output = None,
) -> None:
    """Propose siblings of some seeds, or the missing children of a concept."""
    with workspace() as opened:
        expanded = opened.expand(
            seeds or (),
            file=file,
            taxonomy=taxonomy,
            concept=concept,
            class_name=class_name,
            negatives=negative or (),
            vocabulary=vocabulary,
            top=top,
            gold=gold,
            effort=effort,
            method=method,
            model=model,
            adapter=adapter,
            shuffles=shuffles,
            seed=seed,
        )
    table = expanded.table()
    show(
        table,
        output,
        for_people=table.only("id", "rank", "label", "confidence", "parent_label" if taxonomy else "class"),
    )
    say_metrics(expanded.metrics)


def construct(
    name: Name,
    top: Annotated[int, Option(help="The most to propose for each level.")] = 20,
    effort: AlwaysBest = "best",
    method: Method = "default",
    model: Model = None,
    adapter: Adapter = None,
    shuffles: Shuffles = None,
    k: Retrieved = 20,
    seed: Seed = 0,
    gold: Gold = None,
    output: Output = None,
) -> None:
    """Grow every level of a small seed taxonomy."""
    with workspace() as opened:
        grown = opened.construct(
            name,
            top=top,
            gold=gold,
            effort=effort,
            method=method,
            model=model,
            adapter=adapter,
            shuffles=shuffles,
            k=k,
            seed=seed,
        )
    if output or not sys.stdout.isatty():
        show(grown.table(), output)
    Console(stderr=not sys.stdout.isatty()).print(_tree(name, grown))
    say_metrics(grown.metrics)


def _tree(name: str, grown: "Constructed") -> Tree:
    """A seed with several parents stands under its first."""
    top = Tree(Text(printable(name), "dim"))
    nodes: dict[str | None, Tree] = {None: top}

    def node(concept_id: str | None) -> Tree:
        if concept_id is not None and concept_id not in nodes:
            label, parents = grown.sketch[concept_id]
            nodes[concept_id] = node(next(iter(parents), None)).add(Text(printable(label), "bold"))
        return nodes[concept_id]

    for concept_id in grown.sketch:
        node(concept_id)
    for proposal in grown.proposals.values():
        parent = proposal.alternatives[0].id if proposal.alternatives else None
        node(parent).add(Text(f"+ {printable(proposal.term.label)}  {proposal.confidence:.2f}", "green"))
    return top
