CREATE VIEW taxo.taxonomies AS
SELECT t.name AS taxonomy, t.release, r.concepts, t.language, t.encoder, r.source, s.schedule, s.checked_at,
       s.due_at, h.release AS held_release
FROM taxo_store.taxonomies t
JOIN taxo_store.releases r ON (r.taxonomy, r.release) = (t.name, t.release)
JOIN taxo_store.sources s ON s.taxonomy = t.name
LEFT JOIN taxo_store.releases h ON h.taxonomy = t.name AND h.release > t.release;
COMMENT ON VIEW taxo.taxonomies IS 'Each taxonomy, with its newest release and its refresh schedule.';
COMMENT ON COLUMN taxo.taxonomies.held_release IS 'A release that waits for `taxo confirm`.';

CREATE VIEW taxo.releases AS
SELECT r.taxonomy, r.release, CASE WHEN r.release > t.release THEN 'held' ELSE 'published' END AS status,
       r.version, r.license, r.format, r.language, r.source, r.sha256, r.concepts, r.edges, r.roots, r.depth, r.run_id,
       r.created_at
FROM taxo_store.releases r JOIN taxo_store.taxonomies t ON t.name = r.taxonomy;
COMMENT ON VIEW taxo.releases IS 'Every ingested version of a taxonomy, numbered from 1.';
COMMENT ON COLUMN taxo.releases.version IS 'The version that the source gives itself.';
COMMENT ON COLUMN taxo.releases.concepts IS 'Live concepts: neither obsolete nor external.';

CREATE VIEW taxo.findings AS
SELECT r.taxonomy, r.release, f.*
FROM taxo_store.releases r, jsonb_to_recordset(r.findings) AS f(code text, line integer, concept_id text, message text);
COMMENT ON VIEW taxo.findings IS 'What was odd in the source of a release, and what was done about it.';

CREATE VIEW taxo.release_concepts AS
SELECT r.taxonomy, r.release, c.id, c.label, nullif(c.definition, '') AS definition, c.obsolete, c.external,
       c.synonyms, c.parents AS parent_ids, c.replaced_by, c.translations, c.relations
FROM taxo_store.releases r
JOIN taxo_store.concept_versions c
  ON c.taxonomy = r.taxonomy AND c.since <= r.release AND (c.until IS NULL OR c.until > r.release);
COMMENT ON VIEW taxo.release_concepts IS 'The concepts of every release. Filter by release.';

CREATE VIEW taxo.release_edges AS
SELECT r.taxonomy, r.release, e.child_id, e.parent_id
FROM taxo_store.releases r
JOIN taxo_store.edge_versions e
  ON e.taxonomy = r.taxonomy AND e.since <= r.release AND (e.until IS NULL OR e.until > r.release);
COMMENT ON VIEW taxo.release_edges IS 'The parent links of every release. Filter by release.';

CREATE VIEW taxo_store.current_concepts AS
SELECT c.*
FROM taxo_store.taxonomies t
JOIN taxo_store.concept_versions c
  ON c.taxonomy = t.name AND c.since <= t.release AND (c.until IS NULL OR c.until > t.release);

CREATE VIEW taxo.concepts AS
SELECT taxonomy, id, label, nullif(definition, '') AS definition, obsolete, synonyms, parents AS parent_ids,
       replaced_by, since AS changed_in
FROM taxo_store.current_concepts WHERE NOT external;
COMMENT ON VIEW taxo.concepts IS 'The taxonomy''s own concepts in the newest release, obsolete ones too.';
COMMENT ON COLUMN taxo.concepts.changed_in IS 'The release that added this concept or last changed it.';

CREATE VIEW taxo.external_concepts AS
SELECT taxonomy, id, label, nullif(definition, '') AS definition, parents AS parent_ids
FROM taxo_store.current_concepts WHERE external;
COMMENT ON VIEW taxo.external_concepts IS 'Concepts of other vocabularies that the newest release names or imports.';

CREATE VIEW taxo.edges AS
SELECT e.taxonomy, e.child_id, e.parent_id
FROM taxo_store.taxonomies t
JOIN taxo_store.edge_versions e
  ON e.taxonomy = t.name AND e.since <= t.release AND (e.until IS NULL OR e.until > t.release);
COMMENT ON VIEW taxo.edges IS 'Each child and parent in the newest release.';

CREATE VIEW taxo.translations AS
SELECT c.taxonomy, c.id, t ->> 0 AS language, t ->> 1 AS kind, t ->> 2 AS text
FROM taxo_store.current_concepts c, jsonb_array_elements(c.translations) t;
COMMENT ON VIEW taxo.translations IS 'Labels, synonyms and definitions in other languages than the working one.';

CREATE VIEW taxo.relations AS
SELECT c.taxonomy, c.id, r ->> 0 AS relation, r ->> 1 AS target_id
FROM taxo_store.current_concepts c, jsonb_array_elements(c.relations) r;
COMMENT ON VIEW taxo.relations IS 'Links other than to parents in the newest release, such as part_of.';

CREATE VIEW taxo.examples AS
SELECT e.taxonomy, e.id, e.label, e.type_ids, e.vocabulary, e.file_name
FROM taxo_store.examples e JOIN taxo_store.taxonomies t ON t.name = e.taxonomy;
COMMENT ON VIEW taxo.examples IS 'Things with known types, such as places with their feature codes.';

CREATE VIEW taxo.changes AS
SELECT c.taxonomy, c.kind, c.id, c.label, c.before, c.after, c.release
FROM taxo_store.changes c JOIN taxo_store.taxonomies t ON t.name = c.taxonomy AND c.release <= t.release;
COMMENT ON VIEW taxo.changes IS 'What each release changed from the one before it.';
COMMENT ON COLUMN taxo.changes.kind IS
    'added, removed, obsoleted, restored, renamed, moved, redefined or id_changed.';

CREATE VIEW taxo.runs AS
SELECT taxonomy, id, step, status, dag_id, dag_run_id, task_id, inputs, seed, release, model_id, model,
       model_revision, started_at, finished_at, extract(epoch FROM finished_at - started_at)::float AS seconds, error
FROM taxo_store.runs;
COMMENT ON VIEW taxo.runs IS 'Each execution of a step, with its inputs, model, duration and outcome.';

CREATE VIEW taxo.metrics AS
SELECT r.taxonomy, m.run_id, r.step, m.name, m.value, m.point, r.release, r.finished_at
FROM taxo_store.metrics m JOIN taxo_store.runs r ON r.id = m.run_id;
COMMENT ON VIEW taxo.metrics IS 'The figures of each run. Rates run from 0 to 1; cosine_* is the plain baseline.';
COMMENT ON COLUMN taxo.metrics.point IS 'The position on a curve, such as a tuning step; empty for a single figure.';

CREATE VIEW taxo.checks AS
SELECT r.taxonomy, c.run_id, r.step, c.suite, c.name, c.status, c.status = 'passed' AS passed, c.failures, c.sample
FROM taxo_store.checks c JOIN taxo_store.runs r ON r.id = c.run_id;
COMMENT ON VIEW taxo.checks IS 'The outcome of each check. A failed or broken one stops its run from publishing.';
COMMENT ON COLUMN taxo.checks.sample IS 'Some of the rows at fault.';

CREATE VIEW taxo.models AS
SELECT m.taxonomy, m.id, m.active, m.effort, m.method, m.name, m.release, m.encoder, m.encoder_revision,
       m.language_model, m.language_model_revision, m.tuned, h.value AS hit_at_1, m.run_id, m.created_at
FROM taxo_store.models m LEFT JOIN taxo_store.metrics h ON h.run_id = m.run_id AND h.name = 'hit@1';
COMMENT ON VIEW taxo.models IS 'Trained models. The active one of each effort and method places terms.';
COMMENT ON COLUMN taxo.models.name IS 'Set for a reusable adapter from `taxo pretrain`.';

CREATE VIEW taxo.alerts AS
SELECT r.taxonomy, a.id, a.kind, a.message, a.run_id, a.created_at, a.sent_at
FROM taxo_store.alerts a JOIN taxo_store.runs r ON r.id = a.run_id;
COMMENT ON VIEW taxo.alerts IS 'Held releases, failed refreshes and falls in accuracy.';
