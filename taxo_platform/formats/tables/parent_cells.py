"""Finding the concepts that the cells of a parent column mean."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import LABEL, Draft, place
from taxo_platform.formats.tables.spelling import commonest, loosely
from taxo_platform.formats.tidy import one_line

# Ways to write "no parent", unless a row has such an id or label.
_NO_PARENT = {"0", "0.0", "-1", "-", "--", "\u2013", "\u2014", "null", "none", "(none)", "nan", "na", "n/a"}
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:\.0+)?")


class ParentCells:
    """Resolves ids or labels against the rows that the draft holds."""

    def __init__(self, draft: Draft, cells: Sequence[str], *, bare: bool) -> None:
        self._draft = draft
        self._labelled: dict[str, set[str]] = defaultdict(set)
        self._alike: dict[str, set[str]] = defaultdict(set)
        for concept_id, entry in draft.entries.items():
            for kind, _, label in entry.texts:
                if kind == LABEL and label:
                    self._labelled[label].add(concept_id)
        named = Counter(part.strip() for cell in cells for part in cell.split("|"))
        loose = set(map(_loosely, named))
        as_labels = len(loose.intersection(map(_loosely, self._labelled)))
        self._by_label = as_labels > len(loose.intersection(map(_loosely, draft.entries)))
        self._declares = bare or self._by_label
        names = self._labelled if self._by_label else {concept_id: {concept_id} for concept_id in draft.entries}
        for name, owners in names.items():
            self._alike[_loosely(name)] |= owners
        self._rows = set(draft.entries)
        self._undeclared: dict[str, Counter[str]] = defaultdict(Counter)
        for name in named.keys() - self._rows:
            self._undeclared[loosely(name)][name] = named[name]

    def resolve(self, cell: str, line: int, label: str = "") -> list[str]:
        """The ids that a cell names. `label` is what the row calls its parent, if it says."""
        names = self._split(cell)
        ids = (self._id(name, line, label if len(names) == 1 else "") for name in names)
        return [parent for parent in ids if parent]

    def _split(self, cell: str) -> list[str]:
        if not cell or self._owners(cell):
            return [cell] if cell else []
        # Labels hold commas and semicolons too, so those separate only where the pieces make sense.
        for separator in "|;, ":
            parts = [part.strip() for part in cell.split(separator) if part.strip()]
            known = [bool(self._owners(part)) for part in parts]
            if separator == "|" and "|" in cell:
                return parts
            if len(parts) > 1 and (any(known) if not self._declares else all(known) and separator != " "):
                return parts
        return [cell]

    def _owners(self, name: str) -> set[str]:
        if name in self._rows and not (self._by_label and name in self._labelled):
            return {name}
        return self._labelled.get(name) or self._alike.get(_loosely(name), set())

    def _id(self, name: str, line: int, label: str) -> str:
        owners = self._owners(name)
        if len(owners) > 1:
            lines = sorted(self._draft.entries[owner].line or 0 for owner in owners)
            raise InputError(
                f"{place(self._draft.name, line)}: the parent '{name}' could be the concept of line "
                f"{' or '.join(map(str, lines))}. Name the parent by its exact id."
            )
        if not owners and name.lower() in _NO_PARENT:
            return ""
        parent = min(owners) if owners else commonest(self._undeclared.get(loosely(name)) or Counter([name]))
        if parent != name and name not in self._labelled and not _WHOLE_NUMBER.fullmatch(name):
            self._draft.note("spelling", f"The parent '{name}' was taken to mean '{parent}'.", line, parent)
        if (self._declares or label) and parent not in self._draft.entries:
            self._draft.add(parent, one_line(label) or parent, line)
        return parent


def _loosely(name: str) -> str:
    """Also equal for numbers that a spreadsheet has reformatted."""
    number = _WHOLE_NUMBER.fullmatch(name)
    return number[1] if number else loosely(name)
