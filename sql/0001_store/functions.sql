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

-- A large taxonomy has a table of its own with a vector index, which is made from the embeddings and never backed up.
CREATE SCHEMA taxo_search;
COMMENT ON SCHEMA taxo_search IS 'Taxo Platform: the vector indexes of large taxonomies.';

CREATE FUNCTION taxo_store.search_table(name text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN 'taxo_search.t_' || left(encode(sha256(convert_to(name, 'UTF8')), 'hex'), 32);

-- The search path is the one at creation, on which pgvector's operators are found wherever it was installed.
CREATE FUNCTION taxo_store.near(name text, target halfvec, k integer)
RETURNS TABLE (id text, similarity double precision) LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
SET jit = off AS $$
BEGIN
    IF to_regclass(taxo_store.search_table(name)) IS NULL THEN
        RETURN QUERY
        SELECT m.id, 1 - (e.embedding <=> target)
        FROM taxo_store.concept_embeddings m JOIN taxo_store.embeddings e USING (encoder_id, text_key)
        WHERE m.taxonomy = name ORDER BY 2 DESC, 1 LIMIT k;
    ELSE
        -- Left as they are, these two would give too few rows and say nothing.
        PERFORM set_config('hnsw.ef_search', least(greatest(2 * k, 64), 1000)::text, true);
        IF k > 500 THEN
            PERFORM set_config('hnsw.iterative_scan', 'strict_order', true);
        END IF;
        RETURN QUERY EXECUTE format(
            'SELECT id, -(embedding <#> $1) FROM %s ORDER BY embedding <#> $1 LIMIT $2', taxo_store.search_table(name)
        ) USING target, k;
    END IF;
END
$$;

CREATE FUNCTION taxo.nearest(taxonomy text, id text, k integer DEFAULT 10)
RETURNS TABLE (id text, label text, similarity double precision) LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT n.id, c.label, n.similarity
    FROM taxo_store.concept_embeddings m
    JOIN taxo_store.embeddings e USING (encoder_id, text_key),
    LATERAL taxo_store.near($1, e.embedding, $3 + 1) n,
    LATERAL (SELECT label FROM taxo.concepts c WHERE c.taxonomy = $1 AND c.id = n.id AND NOT c.obsolete LIMIT 1) c
    WHERE m.taxonomy = $1 AND m.id = $2 AND n.id <> $2
    ORDER BY 3 DESC, 1 LIMIT $3;
END;
COMMENT ON FUNCTION taxo.nearest IS
    'The k live concepts nearest in meaning to this one, by cosine similarity. Approximate in a large taxonomy.';
