"""Hierarchies that are spelled by codes: `A01.2` under `A01`, `3111` under `311`, `1010` under `1000`."""

import re
from collections.abc import Collection

_RANGE = re.compile(r"([A-Za-z]?)(\d+)\s*[-\u2013]\s*\1(\d+)")
_WIDEST_RANGE = 100


def parents_by_code(codes: Collection[str]) -> dict[str, str]:
    """Each code's parent, which is the longest other code that it starts with. Empty for mere serial numbers."""
    stems = _stems(codes)
    if _serial(codes):
        return {}
    # With 1.1 and 1.10 side by side, only whole parts count. With 01.1 above 01.11, every digit does.
    by_parts = _parents(stems, whole_parts=True)
    by_digits = _parents(stems, whole_parts=False)
    if not by_parts or _digits_nest(by_parts, by_digits):
        return by_digits if len(by_digits) * 2 >= len(codes) else {}
    return by_parts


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
        if span := _RANGE.fullmatch(code):
            letter, first, last = span.groups()
            if (
                len(first) == len(last)
                and 0 < int(last) - int(first) <= _WIDEST_RANGE
                and letter + first not in codes
            ):
                del stems[code]
                for number in range(int(first), int(last) + 1):
                    stems.setdefault(f"{letter}{number:0{len(first)}}", code)
    return stems


def _parents(stems: dict[str, str], *, whole_parts: bool) -> dict[str, str]:
    parents = {}
    for stem, code in stems.items():
        for end in range(len(stem) - 1, 0, -1):
            if not (whole_parts and stem[end].isalnum()) and stems.get(stem[:end], code) != code:
                parents[code] = stems[stem[:end]]
                break
    return parents


def _digits_nest(by_parts: dict[str, str], by_digits: dict[str, str]) -> bool:
    """Whether longer last parts are children. Counting reaches 1.10 only by way of 1.9."""
    for code, parent in by_digits.items():
        if by_parts.get(code) != parent and (last := re.fullmatch(r"(.*?)(\d+)\.?", code)):
            start, number = last.groups()
            counted = {f"{start}{earlier}{end}" for earlier in (9, int(number) - 1) for end in ("", ".")}
            if len(number) > 1 and counted & by_digits.keys() and number[0] != "0":
                if {f"{start}9", f"{start}9."} & by_digits.keys() and {
                    f"{start}10",
                    f"{start}10.",
                } & by_digits.keys():
                    return False
    return sum(by_parts.get(code) != parent for code, parent in by_digits.items()) * 5 > len(by_digits)


def _serial(codes: Collection[str]) -> bool:
    """Row numbers such as 1, 2, ... 12 start with each other by chance."""
    parts = [re.fullmatch(r"(\D*)(\d{1,18})", code) for code in codes]
    if not parts or not all(parts) or len({part[1] for part in parts if part}) > 1:
        return False
    numbers = {int(part[2]) for part in parts if part}
    return len(numbers) >= 0.6 * (max(numbers) - min(numbers) + 1)
