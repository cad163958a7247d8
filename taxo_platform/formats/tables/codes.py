"""Hierarchies that are spelled by codes: `A01.2` under `A01`, `3111` under `311`, `1010` under `1000`."""

import re
from collections.abc import Collection

_RANGE = re.compile(r"([A-Za-z]?)(\d{1,9})\s*[-\u2013]\s*\1(\d{1,9})")
_LAST_NUMBER = re.compile(r"(.*?)(\d*)\.?")
_WIDEST_RANGE = 100
_SERIAL_DENSITY = 0.6


def parents_by_code(codes: Collection[str]) -> dict[str, str]:
    """Each code's parent, which is the longest other code that it starts with."""
    stems = _stems(codes)
    # With 1.1 and 1.10 side by side, only whole parts count. With 01.1 above 01.11, every digit does.
    by_parts = _parents(stems, whole_parts=True)
    by_digits = _parents(stems, whole_parts=False)
    nested = [code for code, above in by_digits.items() if by_parts.get(code) != above and not _counted(code, stems)]
    in_ranges = {covered: code for code in sorted(codes) for covered in _covered(code, codes) if covered in codes}
    return in_ranges | (by_digits if not by_parts or len(nested) * 5 > len(by_digits) else by_parts)


def evident_parents(codes: Collection[str], *, called_codes: bool) -> dict[str, str]:
    """The same, or nothing where the codes may be plain ids that start with each other by chance."""
    parents = parents_by_code(codes)
    if not parents or _serial(codes):
        return {}
    if not all(code.isalnum() for code in parents):
        return parents
    if called_codes:
        return parents if len(parents) * 2 >= len(codes) else {}
    lengths = sorted(set(map(len, codes)))
    shorter = dict(zip(lengths[1:], lengths, strict=False))
    no_level_skipped = all(len(parents.get(code, "")) == shorter.get(len(code), 0) for code in codes)
    return parents if no_level_skipped else {}


def _stems(codes: Collection[str]) -> dict[str, str]:
    """The beginnings that put a code under another, and the code that owns each."""
    padded = len({len(code) for code in codes}) == 1
    if padded and all(re.fullmatch(r"[\d.-]+", code) for code in codes):
        # Levels of two digits each, as in 10101500, are padded two zeros at a time.
        in_pairs = all(code.isdecimal() and len(code) % 2 == 0 for code in codes) and len(min(codes)) >= 6
        padding = re.compile(r"(?<=\d)(?:00)+$" if in_pairs else r"(?<=\d)[0.-]+$")
        return {padding.sub("", code): code for code in sorted(codes)}
    stems = {code.rstrip("."): code for code in sorted(codes)}
    for code in sorted(codes):
        for covered in _covered(code, codes):
            stems.pop(code, None)
            stems.setdefault(covered, code)
    return stems


def _covered(code: str, codes: Collection[str]) -> list[str]:
    """The codes that a range such as 31-33 stands for. Beside a code 31, it is a child of that instead."""
    span = _RANGE.fullmatch(code)
    if not span or (not span[1] and span[2] in codes) or len(span[2]) != len(span[3]):
        return []
    numbers = range(int(span[2]), int(span[3]) + 1)
    return [f"{span[1]}{number:0{len(span[2])}}" for number in numbers] if len(numbers) <= _WIDEST_RANGE else []


def _parents(stems: dict[str, str], *, whole_parts: bool) -> dict[str, str]:
    parents = {}
    for stem, code in stems.items():
        if code in parents:
            continue
        for end in range(len(stem) - 1, 0, -1):
            if not (whole_parts and stem[end].isalnum()) and stems.get(stem[:end], code) != code:
                parents[code] = stems[stem[:end]]
                break
    return parents


def _counted(code: str, stems: Collection[str]) -> bool:
    """Whether the code's last part may have come from counting on past 9."""
    parts = _LAST_NUMBER.fullmatch(code)
    return bool(parts and (parts[2] == "10" or (f"{parts[1]}9" in stems and f"{parts[1]}10" in stems)))


def _serial(codes: Collection[str]) -> bool:
    parts = [found for code in codes if (found := re.fullmatch(r"(\D*)(\d{1,18})", code))]
    if len(parts) < len(codes) or len({part[1] for part in parts}) > 1:
        return False
    numbers = {int(part[2]) for part in parts}
    return len(numbers) >= _SERIAL_DENSITY * (max(numbers) - min(numbers) + 1)
