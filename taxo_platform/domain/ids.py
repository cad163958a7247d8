"""Ids for new concepts, in the taxonomy's own pattern but away from where its publisher is counting."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, pairwise
from string import ascii_uppercase
from typing import Literal
from urllib.parse import quote
from uuid import NAMESPACE_URL, uuid5

from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.errors import InputError

_NUMBERED = re.compile(r"(.*?)(?<![0-9])([0-9]{1,15})([^0-9]{0,3})")
_CODE_RANGE = re.compile(r"^([0-9]+)[-\u2013][0-9]+$")
_SAMPLE = 5_000
_MOST_PREFIXES = 20
# Publishers number the children of a code from 1, with at most three digits.
_FIRST_CHILD_NUMBER = 9001


@dataclass(frozen=True)
class IdRange:
    """Numbers that are allotted to one editor. Both ends belong to it."""

    prefix: str
    first: int
    last: int
    digits: int


@dataclass(frozen=True)
class IdPattern:
    """How a taxonomy spells its ids. `asdict` gives JSON, and `IdPattern(**that)` the pattern again."""

    style: Literal["label", "path", "named", "nested", "counted", "opaque"] = "label"
    prefix: str = ""
    # Between the words of a named id, or between a nested id's parent and its own part.
    joint: str = ""
    # Whether the words of a named id start with a capital.
    capitals: bool = False
    digits: int = 1
    first: int = 1
    suffix: str = ""
    # Where branches count under prefixes of their own, a child takes its parent's.
    branch_prefixes: list[str] = field(default_factory=list)


def learn_pattern(concepts: Iterable[Concept]) -> IdPattern:
    own = sorted((concept for concept in concepts if not concept.external), key=lambda concept: concept.id)
    sample = [concept for concept in own if concept.live] or own
    sample = sample[:: len(sample) // _SAMPLE + 1]
    if not sample:
        return IdPattern()
    prefix = _commonest(_split(concept.id)[0] for concept in sample)
    return (
        _labels_as_ids(sample)
        or _named(sample, prefix)
        or _nested(sample, prefix)
        or _counted([concept.id for concept in own])
        or IdPattern("opaque", prefix)
    )


def candidates(
    pattern: IdPattern, label: str, parent_id: str | None, id_range: IdRange | None = None, *, minted: int = 0
) -> Iterator[str]:
    """Ids for a new concept, best first. The caller takes the first that is free.

    `minted` is how many ids were given out before, and spares the caller from trying those numbers again.
    A range that has no id left raises `InputError`; every other series is endless.
    """
    if id_range:
        return _allotted(id_range, minted)
    match pattern.style:
        case "label" | "path":
            path = f"{parent_id} > {label}" if parent_id else label
            plain = dict.fromkeys([label, path] if pattern.style == "label" else [path])
            return chain(plain, (f"{path} ({number})" for number in count(2)))
        case "named":
            name = pattern.prefix + (quote(_spelled(label, pattern.joint, pattern.capitals)) or "Concept")
            return chain([name], (f"{name}{pattern.joint}{number}" for number in count(2)))
        case "nested":
            return _extensions(pattern, parent_id)
        case "counted":
            parent = _NUMBERED.fullmatch(parent_id or "")
            prefix = parent[1] if parent and parent[1] in pattern.branch_prefixes else pattern.prefix
            return (f"{prefix}{number:0{pattern.digits}}{pattern.suffix}" for number in count(pattern.first + minted))
        case "opaque":
            return (f"{pattern.prefix}{uuid5(NAMESPACE_URL, f'{parent_id} {label} {number}')}" for number in count())


def new_ids(
    concepts: Sequence[Concept],
    wanted: Iterable[tuple[str, str | None]],
    id_range: IdRange | None = None,
    taken: Container[str] = (),
) -> list[str]:
    """An id for each label and parent id. `taken` holds ids that the concepts do not show, such as retired ones."""
    pattern, used = learn_pattern(concepts), {concept.id for concept in concepts}
    minted: list[str] = []
    for label, parent_id in wanted:
        series = candidates(pattern, label, parent_id, id_range, minted=len(minted))
        minted.append(next(found for found in series if found not in used and found not in taken))
        used.add(minted[-1])
    return minted


def _labels_as_ids(sample: Sequence[Concept]) -> IdPattern | None:
    paths = sum(concept.id.endswith(f" > {concept.label}") for concept in sample)
    if not _mostly(paths + sum(concept.id == concept.label for concept in sample), sample):
        return None
    return IdPattern("path" if paths and paths == sum(bool(concept.parents) for concept in sample) else "label")


def _named(sample: Sequence[Concept], prefix: str) -> IdPattern | None:
    names = [name for c in sample if _letters(name := _split(c.id)[1]) == _letters(c.label) != ""]
    if not _mostly(len(names), sample):
        return None
    joints = [joint for name in names for joint in "_-" if joint in name]
    joint = _commonest(joints) if len(joints) * 5 > len(names) else ""
    return IdPattern("named", prefix, joint, capitals=_mostly(sum(name[0].isupper() for name in names), names))


def _nested(sample: Sequence[Concept], prefix: str) -> IdPattern | None:
    children = [concept for concept in sample if concept.parents]
    tails = [
        tail
        for child in children
        if (tail := next((child.id[len(p) :] for p in child.parents if child.id.startswith(p)), ""))
    ]
    if not _mostly(len(tails), children):
        return None
    joint = _commonest("" if tail[0].isalnum() else tail[0] for tail in tails)
    return IdPattern("nested", prefix, joint, digits=len(_commonest("0" * len(tail) for tail in tails)))


def _counted(ids: Sequence[str]) -> IdPattern | None:
    parts = [found.groups() for found in map(_NUMBERED.fullmatch, ids) if found]
    common = Counter(prefix for prefix, _, _ in parts).most_common(_MOST_PREFIXES)
    prefixes = [prefix for rank, (prefix, uses) in enumerate(common) if uses > 1 or not rank]
    parts = [part for part in parts if part[0] in prefixes]
    if not _mostly(len(parts), ids):
        return None
    widths = [len(number) for _, number, _ in parts if len(number) > 1 and number[0] == "0"]
    digits = Counter(widths).most_common(1)[0][0] if widths else 1
    first = _far_number(sorted({int(number) for _, number, _ in parts}), digits)
    suffix = _commonest(suffix for _, _, suffix in parts)
    return IdPattern("counted", prefixes[0], digits=digits, first=first, suffix=suffix, branch_prefixes=prefixes)


def _far_number(numbers: Sequence[int], digits: int) -> int:
    """Near the top of the widest unused stretch, which counting on from any used number reaches last."""
    ceiling = 10**digits
    low, high = max(pairwise([0, *(n for n in numbers if n < ceiling), ceiling]), key=lambda gap: gap[1] - gap[0])
    step = 10 ** max(0, len(str(high - low)) - 2)
    first = ceiling // 10 * 9 if high == ceiling and low * 2 < ceiling else (high - (high - low) // 10) // step * step
    # The publisher must have room to more than double the taxonomy before it gets there.
    if digits > 1 and first - low > len(numbers):
        return first
    return 9 * 10 ** (len(str(numbers[-1])) + 1)


def _extensions(pattern: IdPattern, parent_id: str | None) -> Iterator[str]:
    if pattern.joint:
        stem = parent_id + pattern.joint if parent_id else pattern.prefix + "x"
        return (f"{stem}{number}" for number in count(_FIRST_CHILD_NUMBER))
    # Where each level adds a digit or two, the publisher may come to use any of them, but not a letter.
    # Z is only ever a lead-in, so that no sibling's code starts with another's.
    stem = _CODE_RANGE.sub(r"\1", parent_id) if parent_id else pattern.prefix
    tails = ("Z" * lead + letter for lead in count() for letter in ascii_uppercase[:-1])
    return (stem + tail.ljust(pattern.digits, "0") for tail in tails)


def _allotted(id_range: IdRange, minted: int) -> Iterator[str]:
    numbers = range(id_range.first, id_range.last + 1)
    for number in chain(numbers[minted:], numbers[:minted]):
        yield f"{id_range.prefix}{number:0{id_range.digits}}"
    raise InputError(
        f"Every id of {id_range.prefix} from {id_range.first} to {id_range.last} is taken. Give another id range."
    )


def _spelled(label: str, joint: str, capitals: bool) -> str:
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", label) if not unicodedata.combining(c))
    words = re.findall(r"[^\W_]+", re.sub(r"['\u2019]", "", unaccented))
    if joint:
        return joint.join(words)[:1].upper() + joint.join(words)[1:] if capitals else joint.join(words).lower()
    name = "".join(word[0].upper() + word[1:] for word in words)
    return name if capitals else name[:1].lower() + name[1:]


def _split(concept_id: str) -> tuple[str, str]:
    """An id's namespace and its last part."""
    end = max(map(concept_id.rfind, "/#:")) + 1
    return concept_id[:end], concept_id[end:]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _mostly(hits: int, among: Sequence[object]) -> bool:
    return hits * 2 > len(among)


def _commonest(values: Iterable[str]) -> str:
    return Counter(values).most_common(1)[0][0]
