"""Vectors in pgvector, kept by encoder and text so that no text is embedded twice."""

import hashlib
from collections.abc import Mapping, Sequence
from uuid import UUID

import numpy as np
from pgvector import HalfVector
from sqlalchemy import Connection

from taxo_platform.models.encoder import Encoder
from taxo_platform.progress import Progress
from taxo_platform.store.database import Database, copy_rows, cursor, run

# Each lot is committed, so a killed run loses a minute of work at most.
_TEXTS_PER_LOT = 20_000


def text_key(text: str) -> UUID:
    return UUID(bytes=hashlib.blake2b(text.encode(), digest_size=16).digest())


class StoredEmbeddings:
    """An `Embed` that asks its encoder only for the texts that the store lacks."""

    def __init__(self, database: Database, encoder: Encoder) -> None:
        self.encoder, self._database = encoder, database
        with database.transaction() as connection:
            values = {"name": encoder.files.name, "revision": encoder.files.revision}
            run(
                connection,
                "INSERT INTO taxo_store.encoders (name, revision) VALUES (:name, :revision) ON CONFLICT DO NOTHING",
                **values,
            )
            query = "SELECT id FROM taxo_store.encoders WHERE name = :name AND revision = :revision"
            self.encoder_id: int = run(connection, query, **values).scalar_one()

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        lots = []
        for start in range(0, len(texts), _TEXTS_PER_LOT):
            lot = texts[start : start + _TEXTS_PER_LOT]
            keys = [text_key(text) for text in lot]
            found = {key: HalfVector.from_binary(data).to_numpy() for key, data in self._select("embedding", keys)}
            found |= self._compute({key: text for key, text in zip(keys, lot, strict=True) if key not in found})
            lots.append(np.stack([found[key] for key in keys]).astype(np.float16))
        return np.concatenate(lots)

    def ensure(self, texts: Sequence[str]) -> int:
        """Have the vectors of these texts stored, without reading any back. Gives how many were new."""
        progress, computed = Progress("Texts stored", len(texts)), 0
        for start in range(0, len(texts), _TEXTS_PER_LOT):
            lot = {text_key(text): text for text in texts[start : start + _TEXTS_PER_LOT]}
            stored = {key for key, _ in self._select("NULL", list(lot))}
            computed += len(self._compute({key: text for key, text in lot.items() if key not in stored}))
            if len(texts) > _TEXTS_PER_LOT:
                progress.advance(len(lot))
        return computed

    def link(self, connection: Connection, taxonomy: str, texts: Mapping[str, str]) -> None:
        """Tell `taxo.nearest` which text stands for each concept."""
        run(connection, "CREATE TEMPORARY TABLE linked (id text, text_key uuid) ON COMMIT DROP")
        copy_rows(
            connection,
            "linked",
            {"id": "text", "text_key": "uuid"},
            zip(texts, map(text_key, texts.values()), strict=True),
        )
        run(connection, "ANALYZE linked")
        # The planner takes a taxonomy that its statistics lack for one row, and would compare each row with all.
        run(connection, "SET LOCAL enable_nestloop = off")
        run(
            connection,
            """MERGE INTO taxo_store.concept_embeddings m
               USING linked n ON m.taxonomy = :taxonomy AND m.id = n.id
               WHEN MATCHED AND (m.encoder_id, m.text_key) <> (:encoder, n.text_key)
                   THEN UPDATE SET encoder_id = :encoder, text_key = n.text_key
               WHEN NOT MATCHED THEN INSERT VALUES (:taxonomy, n.id, :encoder, n.text_key)""",
            taxonomy=taxonomy,
            encoder=self.encoder_id,
        )
        run(
            connection,
            """DELETE FROM taxo_store.concept_embeddings m
               WHERE taxonomy = :taxonomy AND NOT EXISTS (SELECT FROM linked n WHERE n.id = m.id)""",
            taxonomy=taxonomy,
        )
        run(connection, "SET LOCAL enable_nestloop TO DEFAULT")
        run(
            connection,
            "ANALYZE (SKIP_LOCKED) taxo_store.concept_embeddings, taxo_store.embeddings (encoder_id, text_key)",
        )

    def _select(self, value: str, keys: list[UUID]) -> list[tuple[UUID, bytes]]:
        with self._database.transaction() as connection, cursor(connection, binary=True) as rows:
            query = f"SELECT text_key, {value} FROM taxo_store.embeddings WHERE encoder_id = %s AND text_key = ANY(%b)"
            return rows.execute(query, (self.encoder_id, keys)).fetchall()

    def _compute(self, texts: Mapping[UUID, str]) -> dict[UUID, np.ndarray]:
        if not texts:
            return {}
        vectors = dict(zip(texts, self.encoder(list(texts.values())), strict=True))
        with self._database.transaction() as connection:
            run(connection, "CREATE TEMPORARY TABLE arriving (text_key uuid, embedding halfvec) ON COMMIT DROP")
            rows = ((key, HalfVector(vector).to_binary()) for key, vector in vectors.items())
            copy_rows(connection, "arriving", {"text_key": "uuid", "embedding": "bytea"}, rows)
            # In key order, so that two runs with texts in common cannot deadlock.
            run(
                connection,
                """INSERT INTO taxo_store.embeddings SELECT :encoder, text_key, embedding FROM arriving
                   ORDER BY text_key ON CONFLICT DO NOTHING""",
                encoder=self.encoder_id,
            )
        return vectors
