"""What goes into an export: the source, and each concept before and after the edits."""

import codecs
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from taxo_platform.domain.concepts import Concept, Relation
from taxo_platform.domain.edits import Edit, NewConcept, NewSynonym, applied, ids_named
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.graph import children_of, levels
from taxo_platform.formats import limits
from taxo_platform.formats.draft import ReadOptions
from taxo_platform.formats.files import Source, open_source
from taxo_platform.formats.ontology.names import export_address
from taxo_platform.formats.tidy import one_line

# The ids on one way from a root down to a concept.
Route = tuple[str, ...]

# A deep graph can have astronomically many ways down to a concept.
_MOST_ROUTES = 500
_EXAMPLES = 3


@dataclass(frozen=True)
class ExportSource:
    """Where a taxonomy came from."""

    name: str
    language: str = "en"
    # The `Reading.format` that it came in.
    format: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    # A copy of the original file's bytes, and that file's own name. A folder has neither.
    path: Path | None = None
    file_name: str | None = None

    def open(self) -> Source | None:
        return open_source(self.path, self.file_name) if self.path else None


@dataclass(frozen=True)
class Exported:
    format: str
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Change:
    """A concept that a file is to gain, or to say more about."""

    before: Concept | None
    after: Concept
    references: tuple[str, ...] = ()

    @property
    def gained_parents(self) -> list[str]:
        return [parent for parent in self.after.parents if not (self.before and parent in self.before.parents)]

    @property
    def lost_parents(self) -> list[str]:
        return [parent for parent in self.before.parents if parent not in self.after.parents] if self.before else []

    @property
    def synonyms(self) -> list[str]:
        return [text for text in self.after.synonyms if not (self.before and text in self.before.synonyms)]

    @property
    def relations(self) -> list[Relation]:
        return [link for link in self.after.relations if not (self.before and link in self.before.relations)]

    @property
    def successors(self) -> list[str]:
        return [found for found in self.after.replaced_by if not (self.before and found in self.before.replaced_by)]

    @property
    def obsoleted(self) -> bool:
        return self.after.obsolete and not (self.before and self.before.obsolete)

    @property
    def relocated(self) -> bool:
        return not self.before or self.obsoleted or bool(self.gained_parents or self.lost_parents)


class Plan:
    """One export. Writers take what to write from it, and leave their warnings with it."""

    def __init__(
        self, concepts: Sequence[Concept], edits: Sequence[Edit], source: ExportSource, additions_only: bool
    ) -> None:
        self.source, self.additions_only = source, additions_only
        self.original = source.open()
        self.address = export_address(source.name)
        self.warnings: list[str] = []
        edits = list(map(_on_one_line, edits))
        self.before = {concept.id: concept for concept in concepts}
        self.after = {concept.id: concept for concept in applied(concepts, edits)}
        self._references = {edit.id: edit.references for edit in edits if isinstance(edit, NewConcept)}
        self.changes = [
            Change(self.before.get(key), concept, self._references.get(key, ()))
            for key, concept in self.after.items()
            if _differ(self.before.get(key), concept)
        ]
        self._routes: dict[tuple[str, bool], list[Route]] = {}
        self._check_hierarchy()
        gone = {named for edit in edits for named in ids_named(edit)} - self.after.keys()
        self.warn_of(gone, "Accepted changes that name a concept which the release does not hold are left out")

    @cached_property
    def written(self) -> list[Change]:
        """What a file holds that is not a copy of the source."""
        if self.additions_only:
            return self.changes
        return [Change(None, c, self._references.get(c.id, ())) for c in self.after.values() if not c.external]

    @cached_property
    def children(self) -> dict[str, list[str]]:
        return children_of({key: concept.parents for key, concept in self.after.items()})

    def owns(self, concept_id: str) -> bool:
        return concept_id in self.after and not self.after[concept_id].external

    def label(self, concept_id: str) -> str:
        return self.after[concept_id].label if concept_id in self.after else concept_id

    def labels(self, route: Route) -> tuple[str, ...]:
        return tuple(self.after[step].label for step in route)

    def routes(self, concept_id: str, *, every: bool) -> list[Route]:
        """The ways down to a concept, or only the first, which keeps to the parents that the source gives."""
        if (concept_id, every) not in self._routes:
            old = self.before[concept_id].parents if concept_id in self.before else ()
            parents = sorted(filter(self.owns, self.after[concept_id].parents), key=lambda parent: parent not in old)
            share = _MOST_ROUTES // (len(parents) or 1) + 1
            above = [route for p in parents[: None if every else 1] for route in self.routes(p, every=every)[:share]]
            self._routes[concept_id, every] = [(*route, concept_id) for route in above or [()]]
        return self._routes[concept_id, every]

    def warn_of(self, items: Collection[str], what: str, remedy: str = "") -> None:
        if items:
            more = f" and {len(items) - _EXAMPLES:,} more" if len(items) > _EXAMPLES else ""
            self.warnings.append(f"{what}: {', '.join(sorted(items)[:_EXAMPLES])}{more}. {remedy}".strip())

    def warn_of_lost_parents(self) -> None:
        """For a file of additions in a format that can only add."""
        self.warn_of(
            [change.after.id for change in self.changes if change.lost_parents and self.additions_only],
            "A file of additions cannot take a parent away, so these keep their old ones",
            "Export the whole taxonomy, or use --format kgcl.",
        )

    def save_like_original(self, path: Path, text: str) -> None:
        """Write UTF-8 with the source's line endings. A byte-order mark tells spreadsheets of a new encoding."""
        assert self.original
        file = self.original.file
        marked = file.start.startswith(codecs.BOM_UTF8) or not file.encoding.startswith(("utf-8", "ascii"))
        newline = "\r\n" if b"\r" in file.start.partition(b"\n")[0] else "\n"
        path.write_text(text, encoding="utf-8-sig" if marked else "utf-8", newline=newline)

    def _check_hierarchy(self) -> None:
        if not any(change.gained_parents for change in self.changes):
            return
        depths = levels({key: concept.parents for key, concept in self.after.items()})
        if tangled := [c.after.id for c in self.changes if c.gained_parents and c.after.id not in depths]:
            raise InputError(
                f"With the accepted changes, {self.source.name} has a cycle at or above {', '.join(tangled[:5])}. "
                "Undo the decision that closes it."
            )
        limits.check_depth(max(depths.values()) + 1, self.source.name)


def ending_in_line_break(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _differ(before: Concept | None, after: Concept) -> bool:
    return before is not after and (before is None or replace(before, parents=tuple(sorted(before.parents))) != after)


def _on_one_line(edit: Edit) -> Edit:
    """Texts as reading gives them, whoever typed them."""
    if isinstance(edit, NewConcept):
        references = tuple(filter(None, map(one_line, edit.references)))
        return replace(edit, label=one_line(edit.label), definition=one_line(edit.definition), references=references)
    return replace(edit, text=one_line(edit.text)) if isinstance(edit, NewSynonym) else edit
