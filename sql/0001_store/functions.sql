-- The functions run with their owner's rights, as views do, so a reader needs rights on schema taxo alone.

CREATE FUNCTION taxo.ancestors(taxonomy text, id text)
RETURNS TABLE (id text, label text, distance integer) LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    WITH RECURSIVE walk(id, distance) AS (
        SELECT $2, 0
        UNION
        SELECT e.parent_id, w.distance + 1 FROM walk w JOIN taxo.edges e ON e.taxonomy = $1 AND e.child_id = w.id
    )
    SELECT c.id, c.label, min(w.distance)
    FROM walk w JOIN taxo_store.current_concepts c ON c.taxonomy = $1 AND c.id = w.id
    WHERE w.distance > 0 GROUP BY 1, 2 ORDER BY 3, 1;
END;
COMMENT ON FUNCTION taxo.ancestors IS 'Every concept above this one in the newest release, nearest first.';

CREATE FUNCTION taxo.descendants(taxonomy text, id text)
RETURNS TABLE (id text, label text, distance integer) LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    WITH RECURSIVE walk(id, distance) AS (
        SELECT $2, 0
        UNION
        SELECT e.child_id, w.distance + 1 FROM walk w JOIN taxo.edges e ON e.taxonomy = $1 AND e.parent_id = w.id
    )
    SELECT c.id, c.label, min(w.distance)
    FROM walk w JOIN taxo_store.current_concepts c ON c.taxonomy = $1 AND c.id = w.id
    WHERE w.distance > 0 GROUP BY 1, 2 ORDER BY 3, 1;
END;
COMMENT ON FUNCTION taxo.descendants IS 'Every concept below this one in the newest release, nearest first.';

CREATE FUNCTION taxo.paths(taxonomy text, id text)
RETURNS TABLE (ids text[], labels text[], path text) LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    WITH RECURSIVE walk(ids, labels, parents) AS (
        SELECT ARRAY[c.id], ARRAY[c.label], c.parents
        FROM taxo_store.current_concepts c WHERE c.taxonomy = $1 AND c.id = $2
        UNION ALL
        SELECT c.id || w.ids, c.label || w.labels, c.parents
        FROM walk w JOIN taxo_store.current_concepts c ON c.taxonomy = $1 AND c.id = ANY (w.parents)
    )
    SELECT w.ids, w.labels, array_to_string(w.labels, ' > ') FROM walk w WHERE w.parents = '{}' ORDER BY 3;
END;
COMMENT ON FUNCTION taxo.paths IS 'Each way from a root down to this concept in the newest release.';

CREATE FUNCTION taxo.nearest(taxonomy text, id text, k integer DEFAULT 10)
RETURNS TABLE (id text, label text, similarity double precision) LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    WITH own AS MATERIALIZED (
        SELECT e.encoder_id, e.embedding
        FROM taxo_store.concept_embeddings m JOIN taxo_store.embeddings e USING (encoder_id, text_key)
        WHERE m.taxonomy = $1 AND m.id = $2
    )
    SELECT c.id, c.label, 1 - (e.embedding <=> own.embedding)
    FROM own
    JOIN taxo_store.concept_embeddings m ON m.taxonomy = $1 AND m.encoder_id = own.encoder_id AND m.id <> $2
    JOIN taxo_store.embeddings e ON (e.encoder_id, e.text_key) = (m.encoder_id, m.text_key)
    JOIN taxo.concepts c ON c.taxonomy = $1 AND c.id = m.id AND NOT c.obsolete
    ORDER BY 3 DESC, 1 LIMIT $3;
END;
COMMENT ON FUNCTION taxo.nearest IS 'The k live concepts nearest in meaning to this one, by cosine similarity.';
