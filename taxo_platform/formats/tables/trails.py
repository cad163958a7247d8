"""Hierarchies given as the labels on the way down to each concept: level columns, paths and outlines."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from taxo_platform.formats import limits
from taxo_platform.formats.draft import Draft, Standing, place
from taxo_platform.formats.tables.spelling import commonest, loosely

Path = tuple[str, ...]
# The line, depth, label and id of one item of an outline.
Step = tuple[int, int, str, str]

# Values of `--column id=` that say what makes a concept, where the file has no ids.
IDENTITIES = ("@label", "@path")
_PATH_SEPARATORS = (" > ", ">>", "->", ">", "\u00bb", "\u203a", "\u2192", "::", "|", "\\", " / ", "/")
_REPEATED_BRANCH_SHARE = 0.9


class Trail(NamedTuple):
    line: int
    labels: Path
    # The id of each step, or "" where the source gives none.
    ids: Path


def path_separator(paths: Sequence[str]) -> str:
    """One separator for the whole file, so that "Audio/Video" survives where ">" is used."""
    counts = {separator: sum(separator in path for path in paths) for separator in _PATH_SEPARATORS}
    most = max(counts.values())
    return next(separator for separator, count in counts.items() if count * 2 >= most)


def split_path(paths: Sequence[str]) -> list[Path]:
    separator = path_separator(paths)
    return [tuple(filter(None, map(str.strip, path.split(separator)))) for path in paths]


def trails_by_depth(steps: Iterable[Step], name: str) -> list[Trail]:
    """Put each step under the nearest one before it that is less deep."""
    trails = []
    open_steps: list[tuple[int, Trail]] = [(-1, Trail(0, (), ()))]
    for line, depth, label, key in steps:
        while open_steps[-1][0] >= depth:
            open_steps.pop()
        limits.check_depth(len(open_steps), place(name, line))
        above = open_steps[-1][1]
        trails.append(Trail(line, (*above.labels, label), (*above.ids, key)))
        open_steps.append((depth, trails[-1]))
    return trails


def add_trails(draft: Draft, trails: Sequence[Trail], identity: str | None = None) -> list[str]:
    """Declare every step of every trail, and return the id at the end of each ("" for an empty trail)."""
    trails = _respelled(draft, trails)
    lines: dict[Path, int] = {}
    stated: dict[Path, str] = {}
    for line, labels, keys in trails:
        for depth, key in enumerate(keys, 1):
            lines.setdefault(labels[:depth], line)
            if key:
                stated[labels[:depth]] = min(key, stated.get(labels[:depth], key))
    ids = _ids(draft, lines, stated, identity)

    ends = []
    for line, labels, keys in trails:
        above = ""
        for depth, key in enumerate(keys, 1):
            concept_id = key or ids[labels[:depth]]
            entry = draft.entries.get(concept_id)
            if entry is None or key:
                entry = draft.add(concept_id, labels[depth - 1], line)
            if above and (key or above != concept_id):
                entry.parents.setdefault(above, line)
            above = concept_id
        ends.append(above)
        draft.standings.append(Standing(line, above, labels, bool(keys and keys[-1])))
    return ends


def _respelled(draft: Draft, trails: Sequence[Trail]) -> Sequence[Trail]:
    """Give siblings such as "Food" and "FOOD" their commonest spelling, unless ids tell them apart."""
    for trail in trails:
        if len(trail.labels) > limits.MAX_DEPTH:
            limits.check_depth(len(trail.labels), place(draft.name, trail.line))
    loose = {label: loosely(label) for label in {label for trail in trails for label in trail.labels}}
    if len(set(loose.values())) == len(loose) or any(any(trail.ids) for trail in trails):
        return trails
    spellings: dict[Path, Counter[str]] = defaultdict(Counter)
    keys = [tuple(map(loose.__getitem__, trail.labels)) for trail in trails]
    for trail, key in zip(trails, keys, strict=True):
        for depth, label in enumerate(trail.labels, 1):
            spellings[key[:depth]][label] += 1
    usual = {key: commonest(counts) for key, counts in spellings.items()}
    respelled = []
    for trail, key in zip(trails, keys, strict=True):
        labels = tuple(usual[key[: depth + 1]] for depth in range(len(key)))
        for written, meant in zip(trail.labels, labels, strict=True):
            if written != meant:
                draft.note("spelling", f"'{written}' was taken to mean '{meant}'.", trail.line)
        respelled.append(trail._replace(labels=labels))
    return respelled


def _ids(draft: Draft, lines: dict[Path, int], stated: dict[Path, str], identity: str | None) -> dict[Path, str]:
    places = Counter(path[-1] for path in lines)
    repeated = sum(count > 1 for count in places.values())
    merged = identity == "@label" or (not identity and not stated and _repeats_branches(lines))
    if repeated and not identity and not stated:
        choice = "one concept with several parents" if merged else "a separate concept at each place"
        other = "@path to keep them apart" if merged else "@label to join them"
        message = f"{repeated} labels stand at several places, and each is {choice}. Give --column id={other}."
        draft.note("repeated_labels", message)

    taken = set(stated.values())
    ids: dict[Path, str] = {}
    # A path comes after its beginnings, so its parent's id is known.
    for path, line in lines.items():
        label = path[-1]
        if path in stated:
            ids[path] = stated[path]
            continue
        if len(path) == 1 or (identity != "@path" and (merged or places[label] == 1) and label not in taken):
            ids[path] = label
        else:
            ids[path] = f"{ids[path[:-1]]} > {label}"
        if stated and len(stated) * 2 > len(lines):
            message = f"'{' > '.join(path)}' has no id of its own. It was given '{ids[path]}'."
            draft.note("missing_id", message, line, ids[path])
    return ids


def _repeats_branches(paths: Iterable[Path]) -> bool:
    """A file that writes out a graph lists the same children wherever a label recurs; a tree does not."""
    children: dict[Path, set[str]] = {}
    for path in paths:
        children.setdefault(path, set())
        if len(path) > 1:
            children[path[:-1]].add(path[-1])
    listings = defaultdict(list)
    for path, below in children.items():
        listings[path[-1]].append(below)
    alike = [all(below == lists[0] for below in lists) for lists in listings.values() if len(lists) > 1 and any(lists)]
    return bool(alike) and sum(alike) >= _REPEATED_BRANCH_SHARE * len(alike)
