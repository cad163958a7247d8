CREATE VIEW taxo.proposals AS
SELECT p.taxonomy, p.id, p.kind, p.label, p.parent_id, p.alternatives -> 0 ->> 'label' AS parent_label,
       p.confidence, p.status, nullif(p.duplicate_of, '{}') AS duplicate_of, p.generated, p.term_id,
       nullif(p.definition, '') AS definition, p.further_parents, p.children, p.concept_id, p.relation, p.target_id, p.evidence,
       p.run_id, r.release, r.model_id, r.finished_at AS scored_at
FROM taxo_store.proposals p JOIN taxo_store.runs r ON r.id = p.scored_by;
COMMENT ON VIEW taxo.proposals IS 'Suggested changes, each with its best parent. taxo.alternatives ranks them all.';
COMMENT ON COLUMN taxo.proposals.confidence IS 'The estimated chance that the proposal is right.';
COMMENT ON COLUMN taxo.proposals.duplicate_of IS 'Concepts whose label or synonym matches the term.';
COMMENT ON COLUMN taxo.proposals.generated IS 'A language model wrote the label.';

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
SELECT p.taxonomy, d.id, d.proposal_id, d.verdict, d.curator, d.reason, d.parent_ids, d.label, d.definition,
       d.release, r.model_id, d.decided_at
FROM taxo_store.decisions d
JOIN taxo_store.proposals p ON p.id = d.proposal_id
JOIN taxo_store.runs r ON r.id = p.scored_by;
COMMENT ON VIEW taxo.decisions IS 'Curators'' verdicts on proposals. An undo is another decision.';

CREATE VIEW taxo_store.accepted AS
SELECT p.taxonomy, p.id AS proposal_id, p.kind, coalesce(p.concept_id, 'proposal:' || p.id) AS concept_id,
       coalesce(d.label, p.label) AS label, coalesce(d.definition, p.definition) AS definition,
       coalesce(d.parent_ids, array_remove(ARRAY[p.parent_id], NULL)) AS parent_ids, p.children, p.target_id
FROM taxo_store.proposals p
LEFT JOIN LATERAL (SELECT * FROM taxo_store.decisions WHERE proposal_id = p.id ORDER BY id DESC LIMIT 1) d ON true
WHERE p.status = 'accepted';

CREATE VIEW taxo.expanded_concepts AS
SELECT c.taxonomy, c.id, c.label, c.definition,
       c.obsolete OR (c.taxonomy, c.id) IN (
           SELECT taxonomy, concept_id FROM taxo_store.accepted WHERE kind IN ('merge', 'obsoletion')
       ) AS obsolete,
       'release' AS origin, NULL::bigint AS proposal_id
FROM taxo.concepts c
UNION ALL
SELECT taxonomy, concept_id, label, nullif(definition, ''), false, 'proposal', proposal_id
FROM taxo_store.accepted WHERE kind = 'concept';
COMMENT ON VIEW taxo.expanded_concepts IS 'The newest release plus accepted proposals; origin tells which.';

CREATE VIEW taxo.expanded_edges AS
SELECT e.taxonomy, e.child_id, e.parent_id, 'release' AS origin, NULL::bigint AS proposal_id
FROM taxo.edges e
WHERE NOT EXISTS (
    SELECT FROM taxo_store.accepted a
    WHERE a.kind = 'move' AND (a.taxonomy, a.concept_id, a.target_id) = (e.taxonomy, e.child_id, e.parent_id)
)
UNION ALL
SELECT taxonomy, concept_id, unnest(parent_ids), 'proposal', proposal_id
FROM taxo_store.accepted WHERE kind IN ('concept', 'edge', 'move')
UNION ALL
SELECT taxonomy, unnest(children), concept_id, 'proposal', proposal_id
FROM taxo_store.accepted WHERE kind = 'concept';
COMMENT ON VIEW taxo.expanded_edges IS 'The newest release''s links plus accepted ones; origin tells which.';
