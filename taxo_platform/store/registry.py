"""Trained models, and which of them are active."""

from dataclasses import asdict, dataclass, fields, replace

from sqlalchemy import Connection

from taxo_platform.domain.errors import NotFoundError
from taxo_platform.store import taxonomies
from taxo_platform.store.database import run
from taxo_platform.store.locks import Lock, lock


@dataclass(frozen=True)
class Model:
    taxonomy: str
    release: int
    run_id: int
    effort: str
    method: str
    encoder: str
    encoder_revision: str
    folder: str
    language_model: str | None = None
    language_model_revision: str | None = None
    tuned: bool = False
    name: str | None = None
    digest: str | None = None
    active: bool = False
    id: int = 0


_COLUMNS = [field.name for field in fields(Model)]


def add(connection: Connection, model: Model) -> Model:
    given = [column for column in _COLUMNS if column != "id"]
    statement = f"INSERT INTO taxo_store.models ({', '.join(given)}) VALUES (:{', :'.join(given)}) RETURNING id"
    return replace(model, id=run(connection, statement, **asdict(model)).scalar_one())


def find(connection: Connection, taxonomy: str, effort: str, method: str) -> list[Model]:
    """The active model first, then the others from the newest."""
    condition = "taxonomy = :taxonomy AND effort = :effort AND method = :method AND name IS NULL"
    return _select(connection, condition, taxonomy=taxonomy, effort=effort, method=method)


def active(connection: Connection, taxonomy: str, effort: str, method: str) -> Model | None:
    return next((model for model in find(connection, taxonomy, effort, method) if model.active), None)


def adapters(connection: Connection) -> list[Model]:
    """What `taxo pretrain` has made, from the newest."""
    return _select(connection, "name IS NOT NULL")


def require(connection: Connection, taxonomy: str, model_id: int) -> Model:
    condition = "taxonomy = :taxonomy AND id = :id AND name IS NULL"
    for model in _select(connection, condition, taxonomy=taxonomy, id=model_id):
        return model
    raise NotFoundError(f"{taxonomy!r} has no placement model {model_id}. `taxo models {taxonomy}` lists them.")


def activate(connection: Connection, model: Model) -> Model:
    lock(connection, Lock.RELEASES, model.taxonomy)
    same_job = "taxonomy = :taxonomy AND effort = :effort AND method = :method AND active"
    run(connection, f"UPDATE taxo_store.models SET active = false WHERE {same_job}", **asdict(model))
    run(connection, "UPDATE taxo_store.models SET active = true WHERE id = :id", id=model.id)
    if (model.effort, model.method) == ("fast", "default"):
        taxonomies.save(connection, replace(taxonomies.require(connection, model.taxonomy), encoder=model.encoder))
    return replace(model, active=True)


def _select(connection: Connection, condition: str, **values: object) -> list[Model]:
    query = f"SELECT {', '.join(_COLUMNS)} FROM taxo_store.models WHERE {condition} ORDER BY active DESC, id DESC"
    return [Model(*row) for row in run(connection, query, **values)]
