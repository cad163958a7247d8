CREATE VIEW taxo.proposals AS
SELECT p.taxonomy, p.id, p.kind, p.label, p.parent_id, p.alternatives -> 0 ->> 'label' AS parent_label,
       p.confidence, p.status, nullif(p.duplicate_of, '{}') AS duplicate_of, p.generated, p.term_id,
       nullif(p.definition, '') AS definition, p.further_parents, p.children, p.concept_id, p.relation, p.target_id,
       p.evidence, p.run_id, r.release, r.model_id, r.finished_at AS scored_at, a.flag,
       CASE WHEN (a.kind, a.state) = ('concept', 'merged') THEN a.concept_id END AS merged_into
FROM taxo_store.proposals p
JOIN taxo_store.runs r ON r.id = p.scored_by
LEFT JOIN taxo_store.accepted a ON a.proposal_id = p.id;
COMMENT ON VIEW taxo.proposals IS 'Suggested changes, each with its best parent. taxo.alternatives ranks them all.';
COMMENT ON COLUMN taxo.proposals.confidence IS 'The estimated chance that the proposal is right.';
COMMENT ON COLUMN taxo.proposals.duplicate_of IS 'Concepts whose label or synonym matches the term.';
COMMENT ON COLUMN taxo.proposals.generated IS 'A language model wrote the label.';
COMMENT ON COLUMN taxo.proposals.flag IS 'Why a later release has made this accepted proposal need another look.';
COMMENT ON COLUMN taxo.proposals.merged_into IS 'The concept that upstream has since added for this accepted one.';

CREATE VIEW taxo.alternatives AS
SELECT p.taxonomy, p.id AS proposal_id, p.label, a.rank::integer, a.id AS parent_id, a.label AS parent_label,
       a.confidence, a.path, a.siblings, p.status, p.run_id
FROM taxo_store.proposals p,
     ROWS FROM (jsonb_to_recordset(p.alternatives) AS (id text, label text, confidence float, path text[], siblings text[]))
     WITH ORDINALITY AS a(id, label, confidence, path, siblings, rank);
COMMENT ON VIEW taxo.alternatives IS 'The ranked parents of each proposal, with their evidence.';
COMMENT ON COLUMN taxo.alternatives.path IS 'Labels from a root down to the parent.';
COMMENT ON COLUMN taxo.alternatives.siblings IS 'The parent''s children that are nearest to the term.';

CREATE VIEW taxo.decisions AS
SELECT p.taxonomy, d.id, d.proposal_id, d.verdict, d.curator, d.reason, d.kind, d.concept_id, d.parent_ids, d.label,
       d.definition, d.citations, d.release, r.model_id, r.model, d.decided_at
FROM taxo_store.decisions d
JOIN taxo_store.proposals p ON p.id = d.proposal_id
JOIN taxo_store.runs r ON r.id = d.scored_by;
COMMENT ON VIEW taxo.decisions IS 'Curators'' verdicts on proposals. An undo is another decision.';
COMMENT ON COLUMN taxo.decisions.citations IS 'The references of the definition.';

CREATE VIEW taxo.additions AS
SELECT a.taxonomy, a.proposal_id, a.kind, a.concept_id, a.label, nullif(a.definition, '') AS definition, a.citations,
       a.parent_ids, a.children, a.relation, a.target_id, a.state, a.flag, d.curator, d.release, d.decided_at
FROM taxo_store.accepted a,
     LATERAL (SELECT * FROM taxo_store.decisions WHERE proposal_id = a.proposal_id ORDER BY id DESC LIMIT 1) d;
COMMENT ON VIEW taxo.additions IS 'Accepted proposals as the curator left them, with the ids that they were given.';
COMMENT ON COLUMN taxo.additions.state IS
    'standing; merged, if upstream has made the same change; suspended, if it no longer fits the release.';
COMMENT ON COLUMN taxo.additions.release IS 'The release that was newest when it was accepted.';

CREATE VIEW taxo_store.accepted_types AS
SELECT a.taxonomy, a.label, p.context, a.parent_ids AS type_ids
FROM taxo_store.accepted a JOIN taxo_store.proposals p ON p.id = a.proposal_id
WHERE a.kind = 'type' AND a.state = 'standing';

-- In this view and in expanded_edges, the halves of the union are bare tables with no condition of their own.
-- Only then can Postgres serve a join to the view from their indexes.
CREATE VIEW taxo_store.expanded AS
SELECT c.taxonomy, c.id, c.label, c.definition, c.synonyms, c.relations, c.replaced_by, c.external, c.proposal_id,
       c.obsolete OR EXISTS (
           SELECT FROM taxo_store.accepted a
           WHERE (a.concept_id, a.taxonomy, a.state) = (c.id, c.taxonomy, 'standing')
             AND a.kind IN ('merge', 'obsoletion')
       ) AS obsolete
FROM (
    SELECT taxonomy, id, label, definition, synonyms, relations, replaced_by, external, obsolete, since, until,
           NULL::bigint AS proposal_id
    FROM taxo_store.concept_versions
    UNION ALL
    SELECT taxonomy, concept_id, label, definition, '{}'::text[], NULL::jsonb, '{}'::text[], false, false, 0,
           CASE WHEN (kind, state) <> ('concept', 'standing') THEN 0 END, proposal_id
    FROM taxo_store.accepted
) c
JOIN taxo_store.taxonomies t ON t.name = c.taxonomy AND c.since <= t.release AND (c.until IS NULL OR c.until > t.release);

CREATE VIEW taxo.expanded_concepts AS
SELECT taxonomy, id, label, nullif(definition, '') AS definition, obsolete,
       CASE WHEN proposal_id IS NULL THEN 'release' ELSE 'proposal' END AS origin, proposal_id
FROM taxo_store.expanded WHERE NOT external;
COMMENT ON VIEW taxo.expanded_concepts IS 'The newest release plus accepted proposals; origin tells which.';

CREATE VIEW taxo.expanded_edges AS
SELECT e.taxonomy, e.child_id, e.parent_id,
       CASE WHEN e.proposal_id IS NULL THEN 'release' ELSE 'proposal' END AS origin, e.proposal_id
FROM (
    SELECT taxonomy, child_id, parent_id, since, until, 0::bigint AS id, NULL::bigint AS proposal_id
    FROM taxo_store.edge_versions
    UNION ALL
    SELECT taxonomy, child_id, parent_id, 0, CASE WHEN NOT present THEN 0 END, id, proposal_id
    FROM taxo_store.link_edits
) e
JOIN taxo_store.taxonomies t ON t.name = e.taxonomy AND e.since <= t.release AND (e.until IS NULL OR e.until > t.release)
WHERE NOT EXISTS (
    SELECT FROM taxo_store.link_edits later
    WHERE (later.child_id, later.taxonomy, later.parent_id) = (e.child_id, e.taxonomy, e.parent_id) AND later.id > e.id
);
COMMENT ON VIEW taxo.expanded_edges IS 'The newest release''s links as accepted proposals leave them, with their origin.';

-- The functions below go from key to key. Their plans are kept, and must stay right when small tables have grown.

CREATE FUNCTION taxo_store.lineage(name text, ids text[])
RETURNS TABLE (id text, label text, parents text[], definition text, synonyms text[], obsolete boolean,
               replaced_by text[], external boolean, relations jsonb, proposal_id bigint)
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE walk(id) AS (
        SELECT unnest($2)
        UNION
        SELECT unnest(ARRAY(SELECT e.parent_id FROM taxo.expanded_edges e WHERE e.taxonomy = $1 AND e.child_id = w.id))
        FROM walk w
    )
    SELECT c.id, c.label,
           ARRAY(SELECT e.parent_id FROM taxo.expanded_edges e WHERE e.taxonomy = $1 AND e.child_id = c.id),
           c.definition, c.synonyms, c.obsolete, c.replaced_by, c.external, c.relations, c.proposal_id
    FROM walk w, LATERAL (SELECT * FROM taxo_store.expanded x WHERE x.taxonomy = $1 AND x.id = w.id LIMIT 1) c;
END
$$;

CREATE FUNCTION taxo_store.branch(name text, id text) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE walk(id) AS (
        SELECT $2
        UNION
        SELECT unnest(ARRAY(SELECT e.child_id FROM taxo.expanded_edges e WHERE e.taxonomy = $1 AND e.parent_id = w.id))
        FROM walk w
    )
    SELECT w.id FROM walk w;
END
$$;

CREATE FUNCTION taxo_store.label_of(name text, id text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    IF $2 ~ '^proposal:[0-9]{1,18}$' THEN
        RETURN (SELECT p.label FROM taxo_store.proposals p WHERE p.id = substr($2, 10)::bigint);
    END IF;
    RETURN coalesce((SELECT c.label FROM taxo_store.expanded c WHERE c.taxonomy = $1 AND c.id = $2 LIMIT 1), $2);
END
$$;
