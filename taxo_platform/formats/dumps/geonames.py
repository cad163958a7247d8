"""GeoNames: feature codes are the taxonomy, and the places of a dump are its typed examples."""

import re
from collections.abc import Iterator

from taxo_platform.domain.concepts import TypedExample
from taxo_platform.domain.errors import InputError
from taxo_platform.formats import limits
from taxo_platform.formats.draft import LABEL, Draft, ReadOptions, place
from taxo_platform.formats.files import File, Source
from taxo_platform.formats.tidy import one_line

FEATURE_CODE_LINE = re.compile(r"([AHLPRSTUV])\.[A-Z][A-Z0-9]{1,9}\t")
PLACE_LINE = re.compile(r"\d+\t([^\t\n]*\t){5}[AHLPRSTUV]?\t[A-Z0-9]*\t[A-Z]{0,2}(\t[^\t\n]*){10}")
_PLACE_COLUMNS = 19
# The code list does not name its own classes.
_FEATURE_CLASSES = {
    "A": "country, state, region",
    "H": "stream, lake",
    "L": "parks, area",
    "P": "city, village",
    "R": "road, railroad",
    "S": "spot, building, farm",
    "T": "mountain, hill, rock",
    "U": "undersea",
    "V": "forest, heath",
}


def read_geonames(source: Source, options: ReadOptions) -> Draft:
    draft = Draft(source.name, language="en", license="CC BY 4.0")
    dumps = [file for file in source.files if PLACE_LINE.match(file.head.lstrip())]
    code_lists = [file for file in source.files if FEATURE_CODE_LINE.match(file.head.lstrip())]
    for file in code_lists if dumps or code_lists else [source.file]:
        _add_feature_codes(draft, file)
    if dumps:
        draft.examples = (example for file in dumps for example in _places(file))
    return draft


def _add_feature_codes(draft: Draft, file: File) -> None:
    named = re.search(r"featureCodes_([a-z]{2})\b", file.base_name)
    draft.language = named[1] if named else "en"
    for number, line in enumerate(file.text().split("\n"), 1):
        # The publisher's list ends with a row for places that have no code.
        if not line.strip() or line.startswith("null\t"):
            continue
        code = FEATURE_CODE_LINE.match(line)
        if not code:
            raise InputError(
                f"{place(file.name, number)} is not a GeoNames feature code with its name. "
                "The file may be cut short; download it again."
            )
        concept_id, label, definition, *_ = [*line.split("\t"), ""]
        draft.add(concept_id, label, number, definition).parents[code[1]] = number
        if code[1] not in draft.entries:
            draft.entry(code[1]).texts.append((LABEL, "", _FEATURE_CLASSES[code[1]]))


def _places(file: File) -> Iterator[TypedExample]:
    for number, line in file.lines():
        cells = line.split("\t")
        if len(cells) < _PLACE_COLUMNS or any(cells[_PLACE_COLUMNS:]):
            raise InputError(
                f"{place(file.name, number)} has {len(cells)} columns, but a GeoNames place has "
                f"{_PLACE_COLUMNS}. The file may be cut short; download it again."
            )
        label, feature_class, feature_code = one_line(cells[1]), cells[6], cells[7]
        if len(label) > limits.MAX_LABEL_LENGTH:
            limits.check_label(label, place(file.name, number))
        if label and feature_class:
            type_id = f"{feature_class}.{feature_code}" if feature_code else feature_class
            yield TypedExample(cells[0], label, (type_id,))
