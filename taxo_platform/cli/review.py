"""Commands that decide on proposals, and export the result."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from taxo_platform.cli.common import Name, Output, workspace
from taxo_platform.cli.output import printable, show
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.queue import ORDERS, STATUSES
from taxo_platform.progress import log

if TYPE_CHECKING:
    from taxo_platform.domain.ids import IdRange
    from taxo_platform.steps.decide import Decided

Ids = Annotated[list[int], Argument(metavar="ID...", help="Proposals, by their ids in `taxo review`.")]
Reason = Annotated[str, Option(help="Why, for the record.")]
Curator = Annotated[str | None, Option(envvar="TAXO_CURATOR", help="Who decides. By default your user name.")]
Run = Annotated[int | None, Option(help="Only the proposals of this run.")]
Kind = Annotated[str | None, Option(help="Only this kind, such as `concept` or `edge`.")]
Branch = Annotated[str | None, Option(metavar="ID_OR_LABEL", help="Only what is proposed at or under this concept.")]

_RANGE = re.compile(r"(.*?)(\d{1,15})\s*\.\.\s*(?:\1)?(\d{1,15})")
_SKIPPED_SHOWN = 5


def review(
    name: Annotated[str | None, Argument(help="The taxonomy. Without one, the proposals that belong to none.")] = None,
    status: Annotated[str, Option(metavar="|".join(STATUSES))] = "open",
    run: Run = None,
    kind: Kind = None,
    branch: Branch = None,
    above: Annotated[float | None, Option(help="Only from this confidence up.")] = None,
    below: Annotated[float | None, Option(help="Only up to this confidence.")] = None,
    order: Annotated[str, Option(help=f"One of: {', '.join(ORDERS)}.")] = "surest",
    limit: Annotated[int | None, Option(help="At most this many.")] = None,
    output: Output = None,
) -> None:
    """List proposals. With --output, write a sheet to mark and read back with `taxo decide`."""
    with workspace() as opened:
        queue = opened.review(
            name, status=status, run=run, kind=kind, branch=branch, above=above, below=below, order=order, limit=limit
        )
    telling = ("children", "concept_label", "relation", "target_label", "duplicate_of", "flag")
    used = [column for column in telling if any(value for (value,) in queue.only(column).rows)]
    show(queue, output, for_people=queue.only("id", "kind", "label", "parent_label", "confidence", *used))


def accept(
    ids: Annotated[
        list[int] | None, Argument(metavar="ID...", help="Proposals, by their ids in `taxo review`.")
    ] = None,
    parent: Annotated[
        list[str] | None, Option(metavar="ID_OR_LABEL", help="In place of the proposed parent. May be repeated.")
    ] = None,
    root: Annotated[bool, Option("--root", help="With no parent at all.")] = False,
    no_children: Annotated[bool, Option("--no-children", help="Leave its proposed children where they are.")] = False,
    label: Annotated[str | None, Option(help="In place of the proposed label.")] = None,
    definition: Annotated[str | None, Option(help="In place of the proposed definition.")] = None,
    reference: Annotated[list[str] | None, Option(help="A source of the definition. May be repeated.")] = None,
    as_synonym: Annotated[
        bool, Option("--as-synonym", help="As a synonym of --parent, or else of its duplicate or best parent.")
    ] = False,
    allow_duplicate: Annotated[bool, Option("--allow-duplicate", help="Though another concept has its name.")] = False,
    with_parents: Annotated[bool, Option("--with-parents", help="And the open proposals that it hangs under.")] = False,
    amend: Annotated[bool, Option("--amend", help="Change one that is accepted already.")] = False,
    above: Annotated[float | None, Option(help="In place of ids: all of --taxonomy from this confidence up.")] = None,
    taxonomy: Annotated[str | None, Option(help="The taxonomy, for --above.")] = None,
    run: Run = None,
    kind: Kind = None,
    branch: Branch = None,
    dry_run: Annotated[bool, Option("--dry-run", help="With --above: only show the expected precision.")] = False,
    reason: Reason = "",
    curator: Curator = None,
) -> None:
    """Accept proposals, as they are or changed; or all above a confidence."""
    switches = (root, no_children, as_synonym, allow_duplicate, with_parents, amend)
    if above is not None or taxonomy or run or kind or branch or dry_run:
        if above is None or not taxonomy or any((ids, parent, label, definition, reference, *switches)):
            raise InputError("Give either proposal ids, or --taxonomy NAME with --above CONFIDENCE and any filters.")
        return _accept_above(taxonomy, above, dry_run, reason, curator, run=run, kind=kind, branch=branch)
    if root and parent:
        raise InputError("Give either --root or --parent.")
    with workspace() as opened:
        decided = opened.accept(
            ids or (),
            parents=() if root else parent or None,
            label=label,
            definition=definition,
            references=reference or None,
            children=() if no_children else None,
            as_synonym=as_synonym,
            allow_duplicate=allow_duplicate,
            with_parents=with_parents,
            amend=amend,
            reason=reason,
            curator=curator,
        )
    _report(decided)


def _accept_above(name: str, above: float, dry_run: bool, reason: str, curator: str | None, **filters: object) -> None:
    with workspace() as opened:
        forecast = opened.forecast(name, above=above, **filters)
        log.info(
            "%(proposals)d open proposals reach that confidence, and %(duplicates)d of them are duplicates.", forecast
        )
        if forecast["expected_precision"] is not None:
            log.info("Expected precision, by their confidences: %.0f%%.", 100 * forecast["expected_precision"])
        if forecast["reviewed"]:
            seen, right = forecast["reviewed"], 100 * forecast["observed_precision"]
            log.info("Of %d as sure that curators looked at, %.0f%% were right.", seen, right)
        if forecast["proposals"] and not dry_run:
            filters["through"] = forecast["through"]
            _report(opened.accept_above(name, above, reason=reason, curator=curator, **filters))


def reject(ids: Ids, reason: Reason = "", curator: Curator = None) -> None:
    """Reject proposals. No later run brings them back."""
    with workspace() as opened:
        _report(opened.reject(ids, reason=reason, curator=curator))


def undo(ids: Ids, reason: Reason = "", curator: Curator = None) -> None:
    """Open accepted or rejected proposals again."""
    with workspace() as opened:
        _report(opened.undo(ids, reason=reason, curator=curator))


def decide(
    file: Annotated[Path, Argument(help="A sheet from `taxo review --output`, with its `decision` column filled in.")],
    reason: Reason = "",
    curator: Curator = None,
) -> None:
    """Make the decisions that are marked in a sheet: all of them, or none."""
    with workspace() as opened:
        _report(opened.decide(file, reason=reason, curator=curator))


def export(
    name: Name,
    format_: Annotated[
        str | None,
        Option("--format", help="tsv, csv, xlsx, paths, obo, owl, skos, robot or kgcl. By default as it came in."),
    ] = None,
    output: Annotated[Path, Option("--output", "-o", help="A file, or a folder to name one in.")] = Path(),
    additions_only: Annotated[bool, Option("--additions-only", help="Only what accepted proposals change.")] = False,
) -> None:
    """Write the taxonomy with its accepted proposals."""
    with workspace() as opened:
        written = opened.export(name, output, format=format_, additions_only=additions_only)
    log.info("Wrote %s as %s. Accepted changes in it: %d", written.location, written.format, written.metrics["edits"])


def id_range(
    name: Name,
    allotted: Annotated[
        str | None, Argument(metavar="RANGE", help="`SO:0003000..SO:0003999`, an idranges.owl file, or `none`.")
    ] = None,
    owner: Annotated[str | None, Option(help="Whose range to take from the file.")] = None,
) -> None:
    """Show or set where the ids of new concepts come from."""
    with workspace() as opened:
        if allotted is not None:
            opened.set_id_range(name, _id_range(allotted, owner))
        settings = opened.review_settings(name)
    own = settings["id_range"]
    origin = f"the range {own.first} to {own.last}" if own else "the taxonomy's own pattern"
    print(printable(f"New ids of {name} come from {origin}, such as {settings['example_id']}"))


def _id_range(given: str, owner: str | None) -> "IdRange | None":
    from taxo_platform.domain.ids import IdRange
    from taxo_platform.formats import read_id_ranges

    if given.lower() == "none":
        return None
    if found := _RANGE.fullmatch(given):
        return IdRange(found[1], int(found[2]), int(found[3]), len(found[2]))
    if not Path(given).is_file():
        raise InputError(f"{given!r} is neither a file nor a range. Write one as SO:0003000..SO:0003999.")
    ranges = read_id_ranges(Path(given))
    if owner not in ranges:
        raise InputError(f"Say whose range to take from {given}, with --owner and one of: {', '.join(ranges)}.")
    return ranges[owner]


def auto_accept(
    name: Name,
    above: Annotated[float | None, Option(help="Accept new proposals from this confidence up, unseen.")] = None,
    off: Annotated[bool, Option("--off", help="Accept nothing automatically, which is the default.")] = False,
) -> None:
    """Show or set automatic acceptance."""
    with workspace() as opened:
        if off or above is not None:
            opened.set_automatic_acceptance(name, None if off else above)
        threshold = opened.review_settings(name)["accept_above"]
    print(
        f"Automatic acceptance for {name} is", "off" if threshold is None else f"on, from a confidence of {threshold}"
    )


def _report(decided: "Decided") -> None:
    show(decided.table())
    for refusal in decided.skipped[:_SKIPPED_SHOWN]:
        log.warning("%s", refusal)
    counts = Counter(entry.status.replace("open", "opened again") for entry in decided.entries.values())
    counts["left open"] = len(decided.skipped)
    log.info("%s.", ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "Nothing changed")


COMMANDS: tuple[Callable[..., None], ...] = (review, accept, reject, undo, decide, export, id_range, auto_accept)
