"""Commands that load a taxonomy and follow its releases."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from taxo_platform.cli.common import Encoder, Name, Output, workspace
from taxo_platform.cli.output import printable, show
from taxo_platform.domain.changes import KINDS
from taxo_platform.domain.concepts import Finding
from taxo_platform.domain.errors import TaxoError
from taxo_platform.progress import log

if TYPE_CHECKING:
    from taxo_platform.steps.results import Ingested

_FINDINGS_SHOWN = 5


def ingest(
    source: Annotated[str, Argument(help="A file, a folder or an HTTP(S) URL; plain, gzip or zip.")],
    name: Annotated[str, Option(help="What to call the taxonomy. A name that exists gets a new release.")],
    language: Annotated[str | None, Option(help="The working language, such as `fr`.")] = None,
    schedule: Annotated[
        str | None, Option(help="Refresh it hourly, daily, weekly, monthly, never, or by cron.")
    ] = None,
    format_: Annotated[str | None, Option("--format", help="Only where the file does not tell.")] = None,
    column: Annotated[list[str] | None, Option(metavar="ROLE=HEADER", help="Name a table's column.")] = None,
    namespace: Annotated[str | None, Option(help="How the taxonomy's own ids begin.")] = None,
    vocabulary: Annotated[str | None, Option(help="UMLS source vocabularies, such as `NCI`.")] = None,
    encoder: Encoder = None,
    confirm: Annotated[
        bool, Option("--confirm", help="Publish even if over a fifth of the concepts are gone.")
    ] = False,
    embed: Annotated[bool, Option(help="Embed it now, and bring its model and open proposals up to date.")] = True,
) -> None:
    """Load a file or URL as a taxonomy's next release."""
    with workspace() as opened:
        result = opened.ingest(
            source,
            name,
            schedule=schedule,
            encoder=encoder,
            confirm=confirm,
            columns=column or (),
            catch_up=embed,
            format=format_,
            language=language,
            namespace=namespace,
            vocabulary=vocabulary,
        )
    _describe(result)


def refresh(
    name: Annotated[str | None, Argument(help="The taxonomy. Without one, all of them.")] = None,
    due: Annotated[bool, Option("--due", help="Only the taxonomies whose schedule is due.")] = False,
) -> None:
    """Fetch sources again, follow up on new releases, and place the terms in taxo.inbox."""
    failures = []

    @contextmanager
    def going_on(taxonomy: str) -> Iterator[None]:
        try:
            yield
        except TaxoError as error:
            log.error("Error: %s: %s", taxonomy, error)
            failures.append(taxonomy)

    with workspace() as opened:
        for taxonomy in [name] if name else opened.taxonomies(due=due):
            with going_on(taxonomy):
                _describe(opened.refresh(taxonomy))
        for taxonomy in [name] if name else opened.with_waiting_terms():
            with going_on(taxonomy):
                opened.place_inbox(taxonomy)
    raise Exit(1 if failures else 0)


def embed(name: Name) -> None:
    """Do what `ingest --no-embed` left: embed, and bring the model and open proposals up to date."""
    with workspace() as opened:
        opened.catch_up(name)


def diff(
    name: Name,
    first: Annotated[int | None, Option("--from", help="The older release; by default the last but one.")] = None,
    last: Annotated[int | None, Option("--to", help="The newer release; by default the newest, held or not.")] = None,
    output: Output = None,
) -> None:
    """Show what changed between two releases."""
    with workspace() as opened:
        changes = opened.diff(name, first, last)
    show(changes, output)
    log.info("%s", _counted(Counter(kind for kind, *_ in changes.rows)) or "No changes.")


def confirm(name: Name) -> None:
    """Publish a release that was held because it lost many concepts."""
    with workspace() as opened:
        _describe(opened.confirm(name))


def discard(name: Name) -> None:
    """Drop a held release."""
    with workspace() as opened:
        _describe(opened.discard(name))


def _describe(result: "Ingested") -> None:
    release, name = result.release, result.release.taxonomy
    lines = [f"{name}: release {release.release} {result.status}"]
    if result.status in ("published", "held"):
        about = {
            "format": release.format,
            "language": release.language,
            "version": release.version,
            "licence": release.license,
        }
        lines.append(", ".join(f"{key} {text}" for key, text in about.items() if text))
        lines.append(
            f"{release.concepts:,} concepts, {release.edges:,} edges, {release.roots:,} roots, depth {release.depth}"
        )
        lines += filter(None, [_counted(result.metrics)])
        lines += _findings(release.findings)
    if "examples" in result.metrics:
        examples, unknown = result.metrics["examples"], result.metrics["examples_of_unknown_type"]
        lines.append(f"{examples:,} typed examples, {unknown:,} of an unknown type")
    if result.status == "held":
        lines.append(
            f"It lost many concepts. Look with `taxo diff {name}`, then `taxo confirm {name}` or `taxo discard {name}`."
        )
    print("\n  ".join(map(printable, lines)))


def _findings(findings: Sequence[Finding]) -> Iterator[str]:
    seen = Counter[str]()
    for finding in findings:
        seen[finding.code] += 1
        if seen[finding.code] <= _FINDINGS_SHOWN:
            yield f"{f'line {finding.line}: ' if finding.line else ''}{finding.message} [{finding.code}]"
    for code, count in seen.items():
        if count > _FINDINGS_SHOWN:
            yield f"{count - _FINDINGS_SHOWN:,} more of kind {code}: see taxo.findings"


def _counted(counts: Mapping[str, float]) -> str:
    return ", ".join(f"{counts[kind]:,} {kind}" for kind in KINDS if counts.get(kind))
