"""What steps work with: the store, the model files, and what is worth keeping warm between them."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from taxo_platform.checks.checker import Checker
from taxo_platform.runtime.postgres import EmbeddedPostgres
from taxo_platform.settings import Settings
from taxo_platform.sources import Access, confine
from taxo_platform.store import taxonomies
from taxo_platform.store.database import Database
from taxo_platform.store.migrations import migrate
from taxo_platform.store.review import curation, expanded
from taxo_platform.store.runs import Origin
from taxo_platform.store.taxonomies import Taxonomy

if TYPE_CHECKING:
    from taxo_platform.models.artifacts import ModelStore
    from taxo_platform.models.causal import CausalModel
    from taxo_platform.models.hub import ModelFiles
    from taxo_platform.models.local import LocalModel
    from taxo_platform.store.embeddings import StoredEmbeddings
    from taxo_platform.tasks.placement.catalogue import Catalogue

T = TypeVar("T")


class Context:
    def __init__(self, settings: Settings, origin: Origin, confined: bool) -> None:
        self.settings, self.origin = settings, origin
        self.access = self.form_access if confined else None
        self._warm: dict[str, tuple[Hashable, Any]] = {}

    @property
    def form_access(self) -> Access:
        return Access((self.settings.imports, *self.settings.import_folders), self.settings.private_hosts)

    @cached_property
    def database(self) -> Database:
        address = self.settings.database_url
        if address is None:
            postgres = EmbeddedPostgres(self.settings.home)
            postgres.start()
            address = postgres.url()
        database = Database(address)
        migrate(database)
        return database

    @cached_property
    def checker(self) -> Checker:
        return Checker(self.database.url)

    @cached_property
    def model_store(self) -> "ModelStore":
        from taxo_platform.models.artifacts import ModelStore

        return ModelStore(self.settings.model_store or str(self.settings.home / "models"))

    def close(self) -> None:
        self._warm.clear()
        for name in ("checker", "database"):
            if opened := self.__dict__.pop(name, None):
                opened.close()

    def taxonomy(self, name: str) -> Taxonomy:
        with self.database.transaction() as connection:
            return taxonomies.require(connection, name)

    def chosen_model(self, name: str) -> "ModelFiles":
        """A model that the user has just named. Through a form, a folder must be among the allowed ones."""
        from taxo_platform.models.hub import is_folder, locate

        return locate(str(confine(name, self.access)) if self.access and is_folder(name) else name)

    def embeddings(self, encoder: "ModelFiles") -> "StoredEmbeddings":
        from taxo_platform.models.encoder import Encoder
        from taxo_platform.store.embeddings import StoredEmbeddings

        return self._kept("encoder", encoder, lambda: StoredEmbeddings(self.database, Encoder(encoder)))

    def catalogue(self, taxonomy: Taxonomy, encoder: "ModelFiles") -> "Catalogue":
        """The expanded taxonomy, so that models learn from what was accepted and place terms under it."""
        from taxo_platform.tasks.placement.catalogue import Catalogue

        def load() -> Catalogue:
            with self.database.transaction() as connection:
                concepts = expanded.concepts(connection, taxonomy.name, taxonomy.release)
            return Catalogue(concepts, self.embeddings(encoder))

        with self.database.transaction() as connection:
            edition = curation.read(connection, taxonomy.name).edition
        return self._kept("catalogue", (taxonomy.name, taxonomy.release, edition, encoder), load)

    def language_model(self, files: "ModelFiles", adapter: bytes | None = None) -> "CausalModel":
        from taxo_platform.models.causal import CausalModel

        return self._kept("language model", (files, adapter), lambda: CausalModel(files, adapter))

    def any_language_model(self, files: "ModelFiles") -> "LocalModel":
        from taxo_platform.models.backends import load

        return self._kept("language model", files, lambda: load(files))

    def release_language_model(self) -> None:
        self._warm.pop("language model", None)

    def _kept(self, slot: str, key: Hashable, make: Callable[[], T]) -> T:
        """One of each kind stays in memory, and the old one goes before the new one comes."""
        if slot not in self._warm or self._warm[slot][0] != key:
            self._warm.pop(slot, None)
            self._warm[slot] = (key, make())
        return self._warm[slot][1]
