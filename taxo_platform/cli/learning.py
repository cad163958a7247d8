"""Commands for types, is-a pairs, other relations, and terms from text."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from taxo_platform.cli.common import Budget, Effort, Gold, Model, Name, Output, Seed, TermsFile, workspace
from taxo_platform.cli.output import say_metrics, show, show_rows

Endpoint = Annotated[
    str | None, Option(metavar="URL", help="The OpenAI-compatible server that has a --model named `server:NAME`.")
]
Taxonomy = Annotated[str | None, Option(help="A taxonomy to learn from, and to make the proposals for.")]
Verdicts = Annotated[Path | None, Option(help="The same columns with `holds`, some true and some false.")]


def type_(
    name: Name,
    terms: TermsFile,
    examples: Annotated[Path | None, Option(help="A table with `label`, `types` and perhaps `context`.")] = None,
    top: Annotated[int, Option(help="Types to rank for each term.")] = 3,
    effort: Effort = "fast",
    model: Model = None,
    endpoint: Endpoint = None,
    seed: Seed = 0,
    gold: Gold = None,
    output: Output = None,
) -> None:
    """Give terms their types from a taxonomy."""
    with workspace() as opened:
        typed = opened.type(
            name, terms, examples=examples, top=top, gold=gold, effort=effort, model=model, endpoint=endpoint, seed=seed
        )
    show_rows(typed.COLUMNS, typed.rows(), output)
    say_metrics(typed.metrics)


def isa(
    pairs: Annotated[Path, Argument(help="A table with `child`, `parent` and perhaps `id`.")],
    examples: Verdicts = None,
    taxonomy: Taxonomy = None,
    effort: Effort = "fast",
    model: Model = None,
    endpoint: Endpoint = None,
    seed: Seed = 0,
    gold: Gold = None,
    output: Output = None,
) -> None:
    """Judge is-a pairs, each on its own."""
    with workspace() as opened:
        judged = opened.isa(
            pairs,
            taxonomy=taxonomy,
            examples=examples,
            gold=gold,
            effort=effort,
            model=model,
            endpoint=endpoint,
            seed=seed,
        )
    show(judged.table(), output)
    say_metrics(judged.metrics)


def relate(
    name: Name,
    triples: Annotated[
        Path | None, Argument(help="A table with `head`, `relation` and `tail`. Without one, find missing links.")
    ] = None,
    examples: Verdicts = None,
    relations: Annotated[Path | None, Option(help="A table with `relation` and `definition`.")] = None,
    top: Annotated[int, Option(help="The most missing links to propose.")] = 200,
    effort: Effort = "fast",
    model: Model = None,
    endpoint: Endpoint = None,
    seed: Seed = 0,
    gold: Gold = None,
    output: Output = None,
) -> None:
    """Judge other relations than is-a, or find those that are missing."""
    chosen = {"effort": effort, "model": model, "endpoint": endpoint, "seed": seed}
    with workspace() as opened:
        judged = opened.relate(name, triples, examples=examples, relations=relations, top=top, gold=gold, **chosen)
    show(judged.table(), output)
    say_metrics(judged.metrics)


def induce(
    terms: TermsFile,
    name: Annotated[str, Option(help="What to call the new taxonomy.")],
    examples: Annotated[Path | None, Option(help="Edges that you know, as `child` and `parent`.")] = None,
    effort: Effort = "fast",
    model: Model = None,
    endpoint: Endpoint = None,
    seed: Seed = 0,
    gold: Gold = None,
    output: Output = None,
) -> None:
    """Turn a flat list of terms into a hierarchy."""
    with workspace() as opened:
        induced = opened.induce(
            terms, name, examples=examples, gold=gold, effort=effort, model=model, endpoint=endpoint, seed=seed
        )
    show(induced.table(), output, for_people=induced.table().only("child", "parent", "confidence"))
    say_metrics(induced.metrics)


def extract(
    documents: Annotated[Path, Argument(help="A text, Markdown or JSON Lines file, or a folder of them.")],
    taxonomy: Annotated[str | None, Option(help="Leave out its concepts, and learn from those that occur.")] = None,
    examples: Annotated[Path | None, Option(help="Terms that you have already, to the same end.")] = None,
    least: Annotated[float, Option(help="The lowest confidence to list.")] = 0.5,
    place: Annotated[bool, Option("--place", help="Give the terms parents in the taxonomy too.")] = False,
    effort: Annotated[str, Option(metavar="fast|best", help="The effort of --place.")] = "fast",
    model: Model = None,
    gold: Gold = None,
    output: Output = None,
) -> None:
    """Find new terms in documents, each with its sentence."""
    with workspace() as opened:
        found = opened.extract(
            documents,
            taxonomy=taxonomy,
            examples=examples,
            least=least,
            place=place,
            gold=gold,
            effort=effort,
            model=model,
        )
    table = found.table()
    show(
        table, output, for_people=table.only("label", "confidence", "document", "placed_under" if place else "evidence")
    )
    say_metrics(found.metrics)


def probe(
    task: Annotated[str, Argument(metavar="type|isa|relate", help="What the models are asked.")],
    cases: Annotated[Path, Argument(help="That command's input, with the answers in `types` or `holds`.")],
    gold: Annotated[Path | None, Option(help="The answers, if in a table of their own with `id`.")] = None,
    taxonomy: Annotated[str | None, Option(help="The types, for the task `type`.")] = None,
    model: Annotated[
        list[str] | None, Option(metavar="NAME_OR_FOLDER", help="Causal, masked, encoder-decoder or `server:NAME`.")
    ] = None,
    templates: Annotated[
        list[str] | None, Option(help="A file, or isa, relate, type-wordnet, type-geonames or type-umls.")
    ] = None,
    examples: Annotated[Path | None, Option(help="Other cases with answers, to tune each model on too.")] = None,
    shots: Annotated[int, Option(help="Examples to tune on for each type, parent or relation.")] = 8,
    limit: Annotated[int, Option(help="The most cases to ask about, drawn at random.")] = 500,
    endpoint: Endpoint = None,
    budget: Budget = None,
    seed: Seed = 0,
    output: Output = None,
) -> None:
    """Compare prompt templates across language models."""
    with workspace() as opened:
        probed = opened.probe(
            task,
            cases,
            gold=gold,
            taxonomy=taxonomy,
            models=model or (),
            templates=templates or (),
            examples=examples,
            shots=shots,
            limit=limit,
            endpoint=endpoint,
            budget=budget,
            seed=seed,
        )
    show(probed.table(), output)
    say_metrics(
        {name: value for name, value in probed.metrics.items() if name.startswith(("cases", "unread")) and value}
    )
