CREATE EXTENSION IF NOT EXISTS vector;

CREATE SCHEMA taxo;
COMMENT ON SCHEMA taxo IS 'Taxo Platform: the views and functions to query.';
COMMENT ON SCHEMA taxo_store IS 'Taxo Platform: the tables behind schema taxo. They may change between versions.';
CREATE SCHEMA taxo_staging;
COMMENT ON SCHEMA taxo_staging IS 'Taxo Platform: results that wait for their checks.';

CREATE TABLE taxo_store.taxonomies (
    name text PRIMARY KEY,
    -- The newest release that readers see. A held release lies past it.
    release integer NOT NULL DEFAULT 0,
    language text NOT NULL,
    encoder text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE taxo_store.sources (
    taxonomy text PRIMARY KEY REFERENCES taxo_store.taxonomies ON DELETE CASCADE,
    -- May hold credentials, so no view shows it.
    address text NOT NULL,
    read_options jsonb NOT NULL,
    -- Given through a form, and so held to the allowed folders and hosts at each refresh too.
    confined boolean NOT NULL,
    etag text NOT NULL,
    last_modified text NOT NULL,
    sha256 text NOT NULL,
    schedule text,
    checked_at timestamptz NOT NULL DEFAULT now(),
    due_at timestamptz
);

CREATE TABLE taxo_store.releases (
    taxonomy text NOT NULL REFERENCES taxo_store.taxonomies ON DELETE CASCADE,
    release integer NOT NULL,
    run_id bigint NOT NULL,
    source text NOT NULL,
    sha256 text NOT NULL,
    format text NOT NULL,
    language text NOT NULL,
    version text NOT NULL,
    license text NOT NULL,
    concepts integer NOT NULL,
    edges integer NOT NULL,
    roots integer NOT NULL,
    depth integer NOT NULL,
    findings jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (taxonomy, release)
);

-- A row stands from release `since` up to, but not in, release `until`: a release costs what changed.
-- This table and the next have no foreign key, whose row-by-row test would dominate a large load.
CREATE TABLE taxo_store.concept_versions (
    id text NOT NULL,
    label text NOT NULL,
    definition text NOT NULL,
    synonyms text[] NOT NULL,
    parents text[] NOT NULL,
    obsolete boolean NOT NULL,
    external boolean NOT NULL,
    replaced_by text[] NOT NULL,
    translations jsonb,
    relations jsonb,
    taxonomy text NOT NULL,
    since integer NOT NULL,
    until integer,
    PRIMARY KEY (taxonomy, id, since)
);
CREATE INDEX concept_versions_label ON taxo_store.concept_versions USING hash (label);

-- The same links as `parents` above, one a row, so that both directions have an index.
CREATE TABLE taxo_store.edge_versions (
    taxonomy text NOT NULL,
    child_id text NOT NULL,
    parent_id text NOT NULL,
    since integer NOT NULL,
    until integer
);
CREATE INDEX edge_versions_child ON taxo_store.edge_versions (taxonomy, child_id);
CREATE INDEX edge_versions_parent ON taxo_store.edge_versions (taxonomy, parent_id);

CREATE TABLE taxo_store.changes (
    taxonomy text NOT NULL,
    release integer NOT NULL,
    kind text NOT NULL,
    id text NOT NULL,
    label text NOT NULL,
    before text,
    after text,
    PRIMARY KEY (taxonomy, release, kind, id),
    FOREIGN KEY (taxonomy, release) REFERENCES taxo_store.releases ON DELETE CASCADE
);

CREATE TABLE taxo_store.examples (
    taxonomy text NOT NULL,
    file_name text NOT NULL,
    id text NOT NULL,
    label text NOT NULL,
    type_ids text[] NOT NULL,
    vocabulary text NOT NULL
);
CREATE INDEX examples_file ON taxo_store.examples (taxonomy, file_name);

CREATE TABLE taxo_store.encoders (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    revision text NOT NULL,
    UNIQUE (name, revision)
);

-- Keyed by a digest of the text, so that releases, taxonomies and terms share what is unchanged.
CREATE TABLE taxo_store.embeddings (
    encoder_id integer NOT NULL,
    text_key uuid NOT NULL,
    embedding halfvec NOT NULL,
    PRIMARY KEY (encoder_id, text_key)
);

CREATE TABLE taxo_store.concept_embeddings (
    taxonomy text NOT NULL,
    id text NOT NULL,
    encoder_id integer NOT NULL,
    text_key uuid NOT NULL,
    PRIMARY KEY (taxonomy, id)
);
