"""Terms, seeds and gold answers, from the files or values that a user gives."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple
from os import PathLike
from pathlib import Path

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.errors import InputError
from taxo_platform.evaluation.members import KnownMember
from taxo_platform.formats import iter_terms, limits, read_rows, read_terms
from taxo_platform.steps import uploads
from taxo_platform.steps.context import Context
from taxo_platform.tasks.expansion.seeds import SeedSet

File = str | PathLike[str]
Terms = File | Iterable[str | Term]


def terms_from(context: Context, given: Terms) -> list[Term]:
    """A string is a file's path; labels come in a list."""
    if isinstance(given, str | PathLike):
        return read_terms(path_of(context, given))
    terms = [item if isinstance(item, Term) else Term(str(n), item.strip()) for n, item in enumerate(given, 1)]
    if not terms:
        raise InputError("No terms were given.")
    for term in terms:
        if not term.label.strip() or "\0" in "".join(astuple(term)):
            raise InputError(f"Term {term.id} has an empty label, or holds a NUL character.")
        limits.check_label(term.label, f"Term {term.id}")
    if repeated := [term_id for term_id, count in Counter(term.id for term in terms).items() if count > 1]:
        raise InputError(f"More than one term has the id {repeated[0]!r}. Give each its own.")
    return terms


def streamed_terms(context: Context, given: Terms) -> Iterator[Term]:
    """Without holding a whole file, and so without a check for repeated ids."""
    return (
        iter_terms(path_of(context, given)) if isinstance(given, str | PathLike) else iter(terms_from(context, given))
    )


def described_terms(given: Terms, terms: Sequence[Term]) -> dict[str, object]:
    """What a run records of its terms."""
    digest = hashlib.sha256(repr(terms).encode()).hexdigest()
    return {"terms": len(terms), "terms_sha256": digest} | (
        {"file": str(given)} if isinstance(given, str | PathLike) else {}
    )


def seed_sets(
    context: Context, seeds: Sequence[str], file: File | None, class_name: str, negatives: Sequence[str]
) -> list[SeedSet]:
    if isinstance(seeds, str) or (seeds and file):
        raise InputError("Give seeds either as a list or in a file.")
    if file is None:
        return [SeedSet(tuple(map(str.strip, seeds)), class_name.strip(), tuple(map(str.strip, negatives)))]
    sets = [
        SeedSet(
            parts(row["seeds"]),
            row.get("class") or class_name,
            (*parts(row.get("negatives", "")), *negatives),
            id=row.get("id") or str(number),
        )
        for number, row in enumerate(read_rows(path_of(context, file), ["seeds"]), 1)
    ]
    if not sets or len({seed_set.id for seed_set in sets}) < len(sets):
        raise InputError(f"{file} needs one or more rows of seeds, each with an id of its own if it has ids.")
    return sets


def true_parents(context: Context, file: File, terms: Sequence[Term]) -> dict[str, tuple[str, ...]]:
    """Each term's parents as the file names them. Its rows go with terms by id, or else by label."""
    rows = read_rows(path_of(context, file), ["parents"])
    key = "id" if rows and "id" in rows[0] else "label"
    given: dict[str | None, tuple[str, ...]] = {}
    for row in rows:
        given[row.get(key)] = given.get(row.get(key), ()) + parts(row["parents"])
    answers = {term.id: parents for term in terms if (parents := given.get(getattr(term, key)))}
    if not answers:
        raise InputError(f"{file} gives no parents for these terms. It needs `parents`, and their `id` or `label`.")
    return answers


def known_members(context: Context, file: File) -> Mapping[str, list[KnownMember]]:
    """By the id of their set of seeds; under "" if the file has no ids."""
    members = defaultdict(list)
    for row in read_rows(path_of(context, file), ["names"]):
        members[row.get("id", "")].append(KnownMember(parts(row["names"]), parts(row.get("parents", ""))))
    if not members:
        raise InputError(f"{file} lists no members under its header.")
    return dict(members)


def column_roles(columns: Mapping[str, str] | Sequence[str]) -> dict[str, str]:
    """From a mapping, or from entries such as "parents=Broader"."""
    if isinstance(columns, Mapping):
        return dict(columns)
    if malformed := [entry for entry in columns if "=" not in entry]:
        raise InputError(f"{malformed[0]!r} does not name a column. Write ROLE=HEADER, such as parents=Broader.")
    return {role.strip().lower(): header.strip() for role, _, header in (entry.partition("=") for entry in columns)}


def parts(cell: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in cell.split("|") if part.strip())


def path_of(context: Context, file: File) -> Path:
    return uploads.path_of(context, str(file))
