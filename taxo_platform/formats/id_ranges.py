"""The `*-idranges.owl` files in which OBO ontologies allot numbers to their editors."""

import re
from pathlib import Path

from taxo_platform.domain.errors import InputError
from taxo_platform.domain.ids import IdRange
from taxo_platform.formats.draft import place
from taxo_platform.formats.files import open_source
from taxo_platform.formats.ontology.names import short_id

_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_PREFIX = re.compile(r'idprefix:\s*"([^"]+)"', re.IGNORECASE)
_DIGITS = re.compile(r'iddigits:\s*"?(\d{1,2})\b', re.IGNORECASE)
_FRAME = re.compile(r"Datatype:\s*idrange:.*?(?=Datatype:|\Z)", re.IGNORECASE | re.DOTALL)
_OWNER = re.compile(r'allocatedto:\s*"([^"]+)"', re.IGNORECASE)
_LOWER, _UPPER = (re.compile(rf'[\[,]\s*{sign}(=?)\s*"?(\d{{1,18}})') for sign in "><")


def read_id_ranges(path: Path) -> dict[str, IdRange]:
    """Each owner's range. Of several the last counts, being the newest, and one that holds no number is left out."""
    file = open_source(path).file
    text = _COMMENT.sub("", file.text())
    prefix, digits = _PREFIX.search(text), _DIGITS.search(text)
    if not (prefix and digits):
        raise InputError(
            f"{file.name} does not state 'idprefix:' and 'iddigits:'. "
            "Give the ontology's idranges.owl file, which is in Manchester syntax."
        )
    short_prefix = short_id(f"{prefix[1]}0").removesuffix("0")
    ranges = {}
    for frame in _FRAME.finditer(text):
        owner, lower, upper = (pattern.search(frame[0]) for pattern in (_OWNER, _LOWER, _UPPER))
        if not (owner and lower and upper):
            line = text.count("\n", 0, frame.start()) + 1
            raise InputError(
                f"{place(file.name, line)}: the range lacks its owner or a bound. "
                'It needs allocatedto: "NAME" and xsd:integer[>= FIRST, <= LAST].'
            )
        first, last = int(lower[2]) + (not lower[1]), int(upper[2]) - (not upper[1])
        if first <= last:
            ranges[owner[1].strip()] = IdRange(short_prefix, first, last, int(digits[1]))
    if not ranges:
        raise InputError(f"{file.name} allots no ids. Add a 'Datatype: idrange:' frame for each editor.")
    return ranges
