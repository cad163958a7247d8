"""Making proposals follow a concept or a proposal that has got another id."""

from collections.abc import Mapping

from psycopg.types.json import Jsonb
from sqlalchemy import Connection

from taxo_platform.store.database import run


def repoint(
    connection: Connection, table: str, taxonomy: str | None, new_ids: Mapping[str, str], among: str = "true"
) -> None:
    """`among` is a condition that spares rows the cost of having their alternatives unpacked."""
    if not new_ids or taxonomy is None:
        return

    def new(id_: str) -> str:
        return f"coalesce(CAST(:ids AS jsonb) ->> ({id_}), {id_})"

    def each(ids: str) -> str:
        return f"ARRAY(SELECT {new('id')} FROM unnest({ids}) WITH ORDINALITY AS e(id, at) ORDER BY at)"

    run(
        connection,
        f"""UPDATE {table}
            SET parent_id = {new("parent_id")}, concept_id = {new("concept_id")}, target_id = {new("target_id")},
                further_parents = {each("further_parents")}, children = {each("children")},
                duplicate_of = {each("duplicate_of")},
                alternatives = (
                    SELECT coalesce(jsonb_agg(a || jsonb_build_object('id', {new("a ->> 'id'")}) ORDER BY at), '[]')
                    FROM jsonb_array_elements(alternatives) WITH ORDINALITY AS e(a, at)
                )
            WHERE taxonomy = :taxonomy AND status <> 'superseded' AND ({among}) AND CAST(:ids AS jsonb) ?| (
                ARRAY[concept_id, target_id] || further_parents || children || duplicate_of
                || ARRAY(SELECT a ->> 'id' FROM jsonb_array_elements(alternatives) a)
            )""",
        taxonomy=taxonomy,
        ids=Jsonb(dict(new_ids)),
    )
