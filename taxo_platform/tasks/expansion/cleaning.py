"""From a model's free text to names."""

import re
from collections.abc import Sequence

from taxo_platform.domain.text import words

_END_OF_LIST = re.compile(r"\n|(?<=[^\W\d_]{3})\.(?:\s|$)|\.$")
_BULLETED = re.compile(r"^\s*(?:[-*\u2022]|\d+[.)]) +(.+)\n", re.MULTILINE)
_ASIDE = re.compile(r"\s*[(\[][^)\]]*(?:[)\]]|$)")
_LEAD_IN = re.compile(r"^(?:[-*\u2022]|\d+[.)]|and|or)\s+", re.IGNORECASE)
_FILLER = re.compile(
    r"^(?:etc|e\.?g|i\.?e|others?|more|so on|many (?:more|others?)|among others|such as|which)\b(?!-)", re.I
)
_LONGEST_NAME = 8


def separator_for(seeds: Sequence[str]) -> str:
    return ";" if any("," in seed for seed in seeds) else ","


def names_in(text: str, separator: str) -> list[str]:
    """The items of a list. A last item that nothing closes may have been cut off, and is dropped."""
    listed, *after = _END_OF_LIST.split(text.lstrip(), maxsplit=1)
    items = re.split(rf"{separator}(?!\d)", _ASIDE.sub("", listed))
    names = [tidy_name(item) for item in (items if after else items[:-1])]
    # A model may answer with a line for each name, whatever it was asked.
    names += map(first_name, _BULLETED.findall(text))
    return [name for name in names if name]


def first_name(text: str) -> str:
    return tidy_name(re.split(r"[,;:]", _ASIDE.sub("", _END_OF_LIST.split(text.strip())[0]))[0])


def tidy_name(text: str) -> str:
    """Empty if the text is no name."""
    name = _LEAD_IN.sub("", " ".join(text.split())).strip(' "*`:\u201c\u201d')
    plausible = name.isprintable() and "\ufffd" not in name and 0 < len(words(name)) <= _LONGEST_NAME
    return name if plausible and not _FILLER.match(name) else ""
