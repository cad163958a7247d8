"""Opening a store, and the questions to it that need no model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Self

from taxo_platform.domain.table import Table
from taxo_platform.settings import Settings
from taxo_platform.steps import upkeep
from taxo_platform.steps.context import Context
from taxo_platform.steps.results import Outcome
from taxo_platform.store.runs import Origin


class Base:
    def __init__(
        self,
        home: str | PathLike[str] | None = None,
        *,
        database_url: str | None = None,
        origin: Origin | None = None,
        confined: bool = False,
    ) -> None:
        settings = Settings.from_environment()
        self.settings = replace(
            settings,
            home=Path(home).expanduser().resolve() if home else settings.home,
            database_url=database_url or settings.database_url,
        )
        self._context = Context(self.settings, origin or Origin(), confined)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free connections and models. An embedded Postgres keeps running until `taxo down`."""
        self._context.close()

    def embed(self, name: str) -> Outcome:
        from taxo_platform.steps.embed import embed

        return embed(self._context, name)

    def embedding_shards(self, name: str) -> int:
        """Into how many shards the embedding of the newest release is worth dividing."""
        from taxo_platform.steps.embed import shard_count

        return shard_count(self._context, name)

    def embed_shard(self, name: str, number: int, count: int) -> int:
        """Do one of `count` shares, counted from 0, of a later `embed`. Any machine may do it."""
        from taxo_platform.steps.embed import embed_shard

        return embed_shard(self._context, name, number, count)

    def sql(self, query: str, parameters: Sequence[object] | None = None) -> Table:
        """Run a statement. Values go in `parameters`, and stand as `%s` in its text."""
        return self._context.database.query(query, parameters)

    def taxonomies(self, *, due: bool = False) -> list[str]:
        """The names of all taxonomies, or of those whose refresh is due."""
        return upkeep.names(self._context, due=due)

    def with_waiting_terms(self) -> list[str]:
        """The taxonomies that have unplaced rows in `taxo.inbox`."""
        return upkeep.with_waiting_terms(self._context)

    def finished_run(self, step: str, name: str | None = None) -> int | None:
        """The run in which an earlier try of this Airflow task already did the step."""
        return upkeep.finished_run(self._context, step, name)

    def send_alerts(self, send: Callable[[str, str, str], None]) -> int:
        """Call `send(taxonomy, kind, message)` for each alert that has not been sent."""
        return upkeep.send_alerts(self._context, send)
