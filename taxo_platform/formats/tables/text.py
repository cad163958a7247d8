"""Taxonomies in plain text: one path a line, or an indented outline."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import Draft, ReadOptions, place
from taxo_platform.formats.files import Source
from taxo_platform.formats.tables.codes import evident_parents
from taxo_platform.formats.tables.columns import role_of
from taxo_platform.formats.tables.grid import unquoted
from taxo_platform.formats.tables.trails import IDENTITIES, Step, Trail, add_trails, split_path, trails_by_depth
from taxo_platform.formats.tidy import one_line

_ID_AND_PATH = [
    re.compile(rf"([^\s>]+?){joint}(\S.*)") for joint in (r"\s+[-\u2013:=]\s+", r"\s*\t\s*", r"[:,;|]\s+", "[,;|]")
]
_VERSION = re.compile(r"#.*?(?:version\W*\s|:\s+(?=v?\d))(\S+)\s*$", re.IGNORECASE)
# Spaces, and the lines that programs draw to show a tree.
_INDENT = re.compile(r"^(?:[\s\u2500-\u257f]|[|`+]-- |\|(?=\s))*")
_BULLET = re.compile(r"(?:[-*+\u2022\u25e6\u25aa\u2013]+|\d+[.)]|[a-z]\))\s+")
_HEADING = re.compile(r"(#+)\s+(.*)")
_NUMBERED = re.compile(r"\s*([A-Z]?\d[\d.-]*|[A-Z])\s+(?:[-\u2013:]\s+)?(\S.*)")
_RULE = re.compile(r"[-=_*\s]*")
# Headings rank above any indentation.
_HEADING_LEVELS = 10
_LONGEST_LABEL_WORDS = 12
_LONG_LIST = 20


def read_paths(source: Source, options: ReadOptions) -> Draft:
    draft = Draft(source.file.name)
    lines: list[tuple[int, str]] = []
    text = source.file.text()
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith("#") and (not lines or re.match(r"\s*#+(\s|$)", line)):
            version = _VERSION.match(line.strip())
            draft.version = draft.version or (version[1] if version else "")
        elif line.strip(",;\t "):
            lines.append((number, unquoted(line.strip())))
    rows = _with_ids(draft, lines) or [(number, "", line) for number, line in lines]
    # A long sorted list whose last line is only the start of the one before it was not finished.
    if len(rows) > _LONG_LIST and not text.endswith("\n") and rows[-2][2].startswith(rows[-1][2]):
        raise InputError(
            f"{place(draft.name, rows[-1][0])}: the file ends in the middle of a path, "
            "so it seems cut short. Download it again, or end it with a line break if it is whole."
        )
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
    add_trails(draft, trails_by_depth(_steps(lines), draft.name), _identity(options))
    return draft


def _steps(lines: Iterable[tuple[int, str]]) -> list[Step]:
    steps = []
    for number, line in lines:
        if heading := _HEADING.match(line):
            steps.append((number, len(heading[1]), one_line(heading[2]), ""))
            continue
        label = _INDENT.sub("", line)
        depth = _HEADING_LEVELS + len(line[: len(line) - len(label)].expandtabs(4))
        if bullet := _BULLET.match(label):
            # "-- Pear" is one level under "- Fruit", which is one under a line without a bullet.
            depth += 1 if bullet[0][0].isalnum() else len(bullet[0].strip())
            label = label[bullet.end() :]
        steps.append((number, depth, one_line(label), ""))
    # Markdown has ranks of headings, or bullets under them. Above indented lines, a lone "#" is a comment.
    depths = {depth for _, depth, _, _ in steps}
    comments = _HEADING_LEVELS in depths and max(depths) > _HEADING_LEVELS and not depths & {*range(2, _HEADING_LEVELS)}
    return [step for step in steps if step[2] and not (comments and step[1] == 1)]


def item_start(line: str) -> str:
    """What stands before the label on a line of an outline."""
    if heading := _HEADING.match(line):
        return line[: heading.start(2)]
    label = _INDENT.sub("", line)
    bullet = _BULLET.match(label)
    return line[: len(line) - len(label)] + (bullet[0] if bullet else "")


def looks_like_paths(lines: Sequence[str]) -> bool:
    content = [line.strip() for line in lines if not line.startswith("#")]
    if not content or any(line.count("\t") > 1 for line in content):
        return False
    paths = split_path(content)
    branches = [path for path in paths if len(path) > 1]
    if any(" > " in line for line in content):
        return len(branches) * 3 >= len(paths)
    # Other separators are common in any text, so the lines must show the shape of a tree: differing lengths,
    # and parents that have a line of their own or several children.
    steps = Counter(step.split()[-1] for path in paths for step in set(path))
    connected = sum(steps[path[-2].split()[-1]] > 1 for path in branches)
    wordy = sum(any(map(_is_no_label, path)) for path in paths)
    return len(set(map(len, paths))) > 1 and connected * 2 >= len(paths) > wordy * 5


def looks_like_outline(lines: Sequence[str]) -> bool:
    codes = {numbered[1] for numbered in map(_NUMBERED.match, lines) if numbered}
    if len(codes) * 2 > len(lines) and all(line.strip().count("\t") <= 1 for line in lines):
        return bool(evident_parents(codes, called_codes=True)) or any(line[0].isspace() for line in lines)
    if any("\t" in line.strip() for line in lines) or sum(map(_is_no_label, lines)) * 5 > len(lines):
        return False
    depths = [depth for _, depth, _, _ in _steps(enumerate(lines))]
    top = min(depths, default=0)
    return sum(depth > top for depth in depths) * 4 >= len(depths) > 1


def _is_no_label(line: str) -> bool:
    """A line of code or of prose."""
    return line.rstrip().endswith(("{", "}", "[", ",", ";")) or len(line.split()) > _LONGEST_LABEL_WORDS


def _identity(options: ReadOptions) -> str | None:
    return options.columns.get("id") if options.columns.get("id") in IDENTITIES else None


def _with_ids(draft: Draft, lines: list[tuple[int, str]]) -> list[tuple[int, str, str]]:
    """Each line's number, id and path, if the lines start with ids."""
    for pattern in _ID_AND_PATH:
        matches = [(number, pattern.fullmatch(line)) for number, line in lines]
        rows = [(number, match[1].strip('"'), match[2]) for number, match in matches if match]
        # The first word of a bare path recurs from line to line, and an id does not.
        keys = {key for _, key, _ in rows}
        if len(keys) <= 0.7 * len(lines) and not (len(rows) == len(lines) and _name_one_concept_each(rows)):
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


def _name_one_concept_each(rows: list[tuple[int, str, str]]) -> bool:
    """An id does recur where its concept has several parents, but then always before the same last step."""
    ends = {(key, path.rpartition(" > ")[2]) for _, key, path in rows}
    return 1 < len(ends) == len({key for key, _ in ends})


def _is_header(trails: list[Trail]) -> bool:
    first = trails[0].labels
    return len(first) == 1 and bool(role_of(first[0])) and all(trail.labels[0] != first[0] for trail in trails[1:])


def _add_numbered(draft: Draft, lines: list[tuple[int, str]]) -> bool:
    """Read an outline whose lines all start with section numbers, which then serve as ids."""
    content = [(number, line) for number, line in lines if not line.startswith("#")]
    rows = [(number, match[1].rstrip("."), match[2]) for number, line in content if (match := _NUMBERED.match(line))]
    codes = {code for _, code, _ in rows}
    above = evident_parents(codes, called_codes=True) if len(codes) == len(rows) == len(content) else {}
    for number, code, label in rows if above else ():
        entry = draft.add(code, label, number)
        if code in above:
            entry.parents[above[code]] = number
    return bool(above)
