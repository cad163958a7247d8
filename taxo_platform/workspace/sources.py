"""Loading taxonomies, and following their releases."""

from collections.abc import Mapping, Sequence
from typing import Any

from taxo_platform.domain.table import Table
from taxo_platform.formats import ReadOptions
from taxo_platform.steps import browse, ingest, inputs, refresh, upkeep
from taxo_platform.steps.inputs import File
from taxo_platform.steps.results import Ingested
from taxo_platform.workspace.placement import Placement


class Sources(Placement):
    def ingest(
        self,
        source: File,
        name: str,
        *,
        schedule: str | None = None,
        encoder: str | None = None,
        confirm: bool = False,
        columns: Mapping[str, str] | Sequence[str] = (),
        catch_up: bool = True,
        **read_options: Any,
    ) -> Ingested:
        """Load a file or URL as the taxonomy's next release. `**read_options` are the fields of `ReadOptions`."""
        options = ReadOptions(columns=inputs.column_roles(columns), **read_options)
        result = ingest.ingest(
            self._context,
            str(source),
            name,
            options,
            schedule=schedule,
            encoder=encoder,
            confirm=confirm,
            needs_encoder=catch_up,
        )
        if catch_up:
            self.catch_up(name)
        return result

    def refresh(self, name: str, *, catch_up: bool = True) -> Ingested:
        """Fetch the taxonomy's source again. A release that loses many concepts is held."""
        result = refresh.refresh(self._context, name)
        if catch_up and result.status == "published":
            self.catch_up(name)
        return result

    def confirm(self, name: str, *, catch_up: bool = True) -> Ingested:
        """Publish a held release."""
        result = refresh.decide_held(self._context, name, publish=True)
        if catch_up:
            self.catch_up(name)
        return result

    def discard(self, name: str) -> Ingested:
        """Drop a held release."""
        return refresh.decide_held(self._context, name, publish=False)

    def diff(self, name: str, first: int | None = None, last: int | None = None) -> Table:
        """The changes between two releases; by default the newest two."""
        return refresh.diff(self._context, name, first, last)

    def catch_up(self, name: str) -> None:
        """Bring embeddings, the index of names, an existing fast model and open proposals up to the newest release."""
        self.embed(name)
        browse.prepare(self._context, name)
        if upkeep.model_is_behind(self._context, name):
            self.train(name)
        self.rescore(name)
