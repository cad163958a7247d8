"""Where rows go in a file that gives each concept's place by the labels above it, or by the order of its lines."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from taxo_platform.domain.graph import lineage
from taxo_platform.formats.draft import Standing
from taxo_platform.formats.export.plan import Plan, Route


class Placed(NamedTuple):
    """A row of the result."""

    concept_id: str
    # Which of the source's rows it is or was.
    origin: int | None = None
    # Its new place. A row without one stays where it is.
    route: Route | None = None


def displaced(plan: Plan) -> set[str]:
    """The concepts whose ways from the roots are not what they were."""
    top = ""
    children = plan.children | {top: [change.after.id for change in plan.changes if change.relocated]}
    return set(filter(plan.owns, lineage(children, top)))


def needing_rows(plan: Plan, with_rows: Collection[str]) -> list[str]:
    """New concepts, and those that the source names only above others and that can no longer do without a row."""
    bereft = [parent for change in plan.changes for parent in change.lost_parents if parent not in plan.children]
    wanted = dict.fromkeys([*(change.after.id for change in plan.changes), *bereft])
    return [concept_id for concept_id in wanted if concept_id not in with_rows and plan.owns(concept_id)]


def rearranged(rows: Sequence[Standing], plan: Plan, *, keep_obsolete: bool) -> list[Placed]:
    """The rows with every displaced concept at its new places."""
    # Where labels are the only ids, a second place makes a second concept, unless the file spells out a graph.
    every = any(row.states_id for row in rows) or any(len(concept.parents) > 1 for concept in plan.before.values())
    own_rows = rows_by_concept(row.concept_id for row in rows)
    leaving: set[int] = set()
    arriving = []
    for concept_id in [*sorted(displaced(plan) & own_rows.keys()), *needing_rows(plan, own_rows)]:
        wanted = keep_obsolete or not plan.after[concept_id].obsolete
        routes = {plan.labels(route): route for route in plan.routes(concept_id, every=every) if wanted}
        stale = [at for at in own_rows.get(concept_id, ()) if routes.pop(rows[at].labels, None) is None]
        leaving.update(stale)
        arriving += [Placed(concept_id, stale.pop(0) if stale else None, route) for route in routes.values()]
    return merged(rows, arriving, plan, leaving)


def merged(
    rows: Sequence[Standing], arriving: Iterable[Placed], plan: Plan, leaving: Collection[int] = ()
) -> list[Placed]:
    """Put each arriving row after the last one of the branch that it joins."""
    last: dict[tuple[str, ...], int] = {(): len(rows)}
    first: dict[str, int] = {}
    for at, row in enumerate(rows):
        first.setdefault(row.concept_id, at)
        if at not in leaving:
            last.update((row.labels[:depth], at) for depth in range(1, len(row.labels) + 1))

    def position(placed: Placed) -> tuple[int, int, list[tuple[int, str]]]:
        route = placed.route or ()
        labels = plan.labels(route)
        depth = next(depth for depth in reversed(range(len(labels))) if labels[:depth] in last)
        return last[labels[:depth]], -depth, [(first.get(step, len(rows)), step) for step in route]

    after = defaultdict(list)
    for (anchor, _, _), placed in sorted(((position(placed), placed) for placed in arriving), key=lambda pair: pair[0]):
        after[anchor].append(placed)
    result = []
    for at, row in enumerate(rows):
        result += [] if at in leaving else [Placed(row.concept_id, at)]
        result += after.get(at, ())
    return result + after[len(rows)]


def rows_by_concept(ids: Iterable[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for at, concept_id in enumerate(ids):
        if concept_id:
            found.setdefault(concept_id, []).append(at)
    return found


def spliced(
    lines: Sequence[str], spans: Sequence[range], rows: Iterable[tuple[int | None, str | None]]
) -> Iterator[str]:
    """A file's lines with other rows. Comments and blank lines stay where they are.

    `spans` are the lines of the old rows. A row is given as the old one whose place it keeps, if any, and as its
    text, if that is new.
    """
    in_rows = {number for span in spans for number in span}
    at = spans[0].start if spans else len(lines)
    yield from lines[:at]
    for kept, text in rows:
        if kept is not None:
            yield from (lines[number] for number in range(at, spans[kept].start) if number not in in_rows)
            at = spans[kept].stop
        if text is not None:
            yield text
        elif kept is not None:
            yield from (lines[number] for number in spans[kept])
    yield from (lines[number] for number in range(at, len(lines)) if number not in in_rows)
