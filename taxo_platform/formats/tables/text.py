"""Taxonomies in plain text: one path a line, or an indented outline."""

import re
from collections.abc import Sequence

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import Draft, ReadOptions, place
from taxo_platform.formats.files import Source
from taxo_platform.formats.tables.codes import parents_by_code
from taxo_platform.formats.tables.columns import role_of
from taxo_platform.formats.tables.grid import unquoted
from taxo_platform.formats.tables.trails import IDENTITIES, Trail, add_trails, split_path, trails_by_depth
from taxo_platform.formats.tidy import one_line

_ID_AND_PATH = [
    re.compile(rf"([^\s>]+?){joint}(\S.*)")
    for joint in (r"\s+[-\u2013:=]\s+", r"\s*\t\s*", r"[:,;|]\s+", "[,;|]")
]
_VERSION = re.compile(r"#.*?(?:version\W*\s|:\s+(?=v?\d))(\S+)\s*$", re.IGNORECASE)
# Spaces, and the lines that programs draw to show a tree.
_INDENT = re.compile(r"(?:[\s\u2500-\u257f]|[|`+]-- |\|(?=\s))*")
_BULLET = re.compile(r"(?:[-*+\u2022\u25e6\u25aa\u2013]+|\d+[.)]|[a-z]\))\s+")
_HEADING = re.compile(r"(#+)\s+(.*)")
_NUMBERED = re.compile(r"\s*([A-Z]?\d[\d.-]*|[A-Z])\s+(?:[-\u2013:]\s+)?(\S.*)")
_RULE = re.compile(r"[-=_*\s]*")
# Headings rank above any indentation.
_HEADING_LEVELS = 10


def read_paths(source: Source, options: ReadOptions) -> Draft:
    draft = Draft(source.file.name)
    lines = []
    for number, line in enumerate(source.file.text().split("\n"), 1):
        if line.lstrip().startswith("#") and (not lines or re.match(r"\s*#+(\s|$)", line)):
            version = _VERSION.match(line.strip())
            draft.version = draft.version or (version[1] if version else "")
        elif line.strip(",;\t "):
            lines.append((number, unquoted(line.strip())))
    rows = _with_ids(draft, lines) or [(number, "", line) for number, line in lines]
    paths = split_path([one_line(unquoted(path)) for _, _, path in rows])
    trails = [
        Trail(number, path, ("",) * (len(path) - 1) + (key,))
        for (number, key, _), path in zip(rows, paths, strict=True)
        if path
    ]
    if len(trails) > 1 and _is_header(trails):
        del trails[0]
    add_trails(draft, trails, _identity(options))
    return draft


def read_outline(source: Source, options: ReadOptions) -> Draft:
    draft = Draft(source.file.name)
    numbered = enumerate(source.file.text().split("\n"), 1)
    lines = [(number, line) for number, line in numbered if not _RULE.fullmatch(line)]
    if _add_numbered(draft, lines):
        return draft
    steps = []
    for number, line in lines:
        if heading := _HEADING.match(line):
            steps.append((number, len(heading[1]), one_line(heading[2]), ""))
            continue
        indent = _INDENT.match(line)
        end = indent.end() if indent else 0
        depth, label = _HEADING_LEVELS + len(line[:end].expandtabs(4)), line[end:]
        if bullet := _BULLET.match(label):
            # "-- Pear" is one level under "- Fruit", which is one under a line without a bullet.
            depth += len(bullet[0].strip()) if not bullet[0][0].isalnum() else 1
            label = label[bullet.end() :]
        if one_line(label):
            steps.append((number, depth, one_line(label), ""))
    if _headings_are_comments(steps):
        steps = [step for step in steps if step[1] >= _HEADING_LEVELS]
    add_trails(draft, trails_by_depth(steps, draft.name), _identity(options))
    return draft


def looks_like_paths(lines: Sequence[str]) -> bool:
    paths = split_path([line for line in lines if not line.startswith("#")])
    beginnings = [path[0].split()[-1] for path in paths if len(path) > 1]
    shared = len(set(beginnings)) < len(beginnings) or any(" > " in line for line in lines)
    # Rows of a table that is separated by "|" all have one length, and paths do not.
    uneven = len(set(map(len, paths))) > 1 or any(">" in line or "/" in line for line in lines)
    return shared and uneven and len(beginnings) * 3 >= len(paths)


def looks_like_outline(lines: Sequence[str]) -> bool:
    if any("\t" in line.strip() for line in lines) and not all(map(_NUMBERED.match, lines)):
        return False
    starts = {
        (_INDENT.match(line) or [""])[0] + (_BULLET.match(line) or [""])[0].strip("0123456789")
        for line in lines
    }
    headings = {heading[1] for heading in map(_HEADING.match, lines) if heading}
    codes = {numbered[1] for numbered in map(_NUMBERED.match, lines) if numbered}
    return (
        len(starts) > 1 or len(headings) > 1 or (len(codes) * 2 > len(lines) and bool(parents_by_code(codes)))
    )


def _identity(options: ReadOptions) -> str | None:
    return options.columns.get("id") if options.columns.get("id") in IDENTITIES else None


def _with_ids(draft: Draft, lines: list[tuple[int, str]]) -> list[tuple[int, str, str]]:
    """Each line's number, id and path, if the lines start with ids."""
    for pattern in _ID_AND_PATH:
        matches = [(number, pattern.fullmatch(line)) for number, line in lines]
        rows = [(number, match[1].strip('"'), match[2]) for number, match in matches if match]
        # The first word of a bare path recurs from line to line, and an id does not.
        if len({key for _, key, _ in rows}) <= 0.7 * len(lines):
            continue
        for (number, line), (_, match) in zip(lines, matches, strict=True):
            if not match and number > rows[0][0]:
                raise InputError(
                    f"{place(draft.name, number)}: '{line[:60]}' is not an id and a path, as the other lines "
                    "are. The file may be cut short; otherwise mend the line, or start it with '# '."
                )
            if not match:
                draft.note("skipped_row", f"'{line[:60]}' was taken for a title and skipped.", number)
        return rows
    return []


def _is_header(trails: list[Trail]) -> bool:
    first = trails[0].labels
    return (
        len(first) == 1
        and bool(role_of(first[0]))
        and all(trail.labels[0] != first[0] for trail in trails[1:])
    )


def _add_numbered(draft: Draft, lines: list[tuple[int, str]]) -> bool:
    """Read an outline whose lines all start with section numbers, which then serve as ids."""
    content = [(number, line) for number, line in lines if not line.startswith("#")]
    rows = [
        (number, match[1].rstrip("."), match[2])
        for number, line in content
        if (match := _NUMBERED.match(line))
    ]
    codes = {code for _, code, _ in rows}
    above = parents_by_code(codes) if len(codes) == len(rows) == len(content) else {}
    for number, code, label in rows if above else ():
        entry = draft.add(code, label, number)
        if code in above:
            entry.parents[above[code]] = number
    return bool(above)


def _headings_are_comments(steps: list[tuple[int, int, str, str]]) -> bool:
    """In Markdown, bullets follow headings of any rank. Above plain indented lines, "#" starts a comment."""
    depths = {depth for _, depth, _, _ in steps}
    return (
        _HEADING_LEVELS in depths
        and len(depths - {1}) > 1
        and all(d == 1 or d >= _HEADING_LEVELS for d in depths)
    )
