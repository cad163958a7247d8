-- One shape serves every kind:
--   concept     a new `label` under `parent_id`, perhaps above `children`; no parent if it is only a term so far
--   edge        `concept_id` also under `parent_id`
--   move        `concept_id` under `parent_id` in place of `target_id`
--   type        `label` is an instance of `parent_id`
--   synonym     `label` is another name of `concept_id`
--   relation    `concept_id`, `relation`, `target_id`
--   merge       `concept_id` into `target_id`
--   obsoletion  `concept_id`, perhaps replaced by `target_id`
-- A concept that is itself only proposed is named 'proposal:<id>'.
CREATE TABLE taxo_store.proposals (
    id bigserial PRIMARY KEY,
    run_id bigint NOT NULL REFERENCES taxo_store.runs,
    -- The run that last ranked its parents: the same, until a new release has it scored again.
    scored_by bigint NOT NULL REFERENCES taxo_store.runs,
    -- Empty for siblings of seeds that belong to no taxonomy.
    taxonomy text REFERENCES taxo_store.taxonomies ON DELETE CASCADE,
    kind text NOT NULL,
    -- Equal for the same question asked again, whose newer answer supersedes the older.
    fingerprint uuid NOT NULL,
    term_id text NOT NULL,
    label text NOT NULL,
    definition text NOT NULL DEFAULT '',
    context text NOT NULL DEFAULT '',
    concept_id text,
    parent_id text,
    -- Proposed beside `parent_id`, not in its place.
    further_parents text[] NOT NULL DEFAULT '{}',
    children text[] NOT NULL DEFAULT '{}',
    relation text,
    target_id text,
    duplicate_of text[] NOT NULL DEFAULT '{}',
    confidence double precision NOT NULL,
    generated boolean NOT NULL DEFAULT false,
    -- Ranked parents, best first: [{id, label, confidence, path, siblings}].
    alternatives jsonb NOT NULL DEFAULT '[]',
    evidence jsonb NOT NULL DEFAULT '{}',
    status text NOT NULL DEFAULT 'open' CHECK (status IN ('open', 'accepted', 'rejected', 'superseded')),
    -- Given to a new concept at its acceptance, and kept for it through an undo.
    new_id text,
    CONSTRAINT kind_has_its_parts CHECK (
        CASE kind
            WHEN 'concept' THEN true
            WHEN 'type' THEN parent_id IS NOT NULL
            WHEN 'edge' THEN num_nulls(concept_id, parent_id) = 0
            WHEN 'move' THEN num_nulls(concept_id, parent_id) = 0
            WHEN 'synonym' THEN concept_id IS NOT NULL
            WHEN 'relation' THEN num_nulls(concept_id, relation, target_id) = 0
            WHEN 'merge' THEN num_nulls(concept_id, target_id) = 0
            WHEN 'obsoletion' THEN concept_id IS NOT NULL
            ELSE false
        END
    )
);
CREATE INDEX proposals_run ON taxo_store.proposals (run_id);
CREATE INDEX proposals_scored_by ON taxo_store.proposals (scored_by);
CREATE INDEX proposals_open ON taxo_store.proposals (taxonomy, fingerprint) WHERE status = 'open';
CREATE INDEX proposals_queue ON taxo_store.proposals (taxonomy, status, confidence DESC, id) INCLUDE (run_id, kind);
CREATE UNIQUE INDEX proposals_new_id ON taxo_store.proposals (new_id, taxonomy) WHERE new_id IS NOT NULL;

CREATE TABLE taxo.inbox (
    taxonomy text NOT NULL REFERENCES taxo_store.taxonomies ON DELETE CASCADE,
    label text NOT NULL CHECK (label ~ '\S' AND length(label) <= 1000),
    definition text,
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now(),
    proposal_id bigint REFERENCES taxo_store.proposals
);
CREATE INDEX inbox_waiting ON taxo.inbox (taxonomy) WHERE proposal_id IS NULL;
CREATE INDEX inbox_proposal ON taxo.inbox (proposal_id) WHERE proposal_id IS NOT NULL;
COMMENT ON TABLE taxo.inbox IS 'Insert taxonomy, label and perhaps definition; the next refresh places the term.';
COMMENT ON COLUMN taxo.inbox.proposal_id IS 'Empty until the term has been placed.';
