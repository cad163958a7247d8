CREATE TABLE taxo_store.runs (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- No foreign key: a first ingest that fails has a run and no taxonomy.
    taxonomy text,
    step text NOT NULL,
    status text NOT NULL DEFAULT 'running' CHECK (status IN ('running', 'succeeded', 'failed')),
    inputs jsonb NOT NULL,
    seed integer,
    release integer,
    model_id bigint,
    model text,
    model_revision text,
    error text,
    dag_id text,
    dag_run_id text,
    task_id text,
    started_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    finished_at timestamptz
);
CREATE INDEX runs_dag_run ON taxo_store.runs (dag_id, dag_run_id) WHERE dag_id IS NOT NULL;
CREATE INDEX runs_running ON taxo_store.runs (id) WHERE status = 'running';

CREATE TABLE taxo_store.metrics (
    run_id bigint NOT NULL REFERENCES taxo_store.runs ON DELETE CASCADE,
    name text NOT NULL,
    point integer,
    value double precision NOT NULL,
    UNIQUE NULLS NOT DISTINCT (run_id, name, point)
);

CREATE TABLE taxo_store.checks (
    run_id bigint NOT NULL REFERENCES taxo_store.runs ON DELETE CASCADE,
    suite text NOT NULL,
    name text NOT NULL,
    status text NOT NULL CHECK (status IN ('passed', 'warned', 'failed', 'broken')),
    failures integer NOT NULL,
    sample jsonb NOT NULL,
    PRIMARY KEY (run_id, suite, name)
);

CREATE TABLE taxo_store.models (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    taxonomy text NOT NULL REFERENCES taxo_store.taxonomies ON DELETE CASCADE,
    release integer NOT NULL,
    run_id bigint NOT NULL REFERENCES taxo_store.runs,
    effort text NOT NULL CHECK (effort IN ('fast', 'best')),
    method text NOT NULL CHECK (method IN ('default', 'paper', 'typing')),
    -- Set for an adapter from `taxo pretrain`, which places nothing by itself.
    name text,
    -- Of the types and examples that a typing model was made from, and serves again.
    digest text,
    encoder text NOT NULL,
    encoder_revision text NOT NULL,
    language_model text,
    language_model_revision text,
    tuned boolean NOT NULL,
    -- Relative to the model store, which can therefore be moved.
    folder text NOT NULL CHECK (folder ~ '^[0-9a-f]{32}$'),
    active boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX models_active ON taxo_store.models (taxonomy, effort, method) WHERE active AND name IS NULL;

-- An outbox: a step writes an alert with its results, and a DAG task sends it.
CREATE TABLE taxo_store.alerts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id bigint NOT NULL REFERENCES taxo_store.runs ON DELETE CASCADE,
    kind text NOT NULL CHECK (kind IN ('release_held', 'refresh_failed', 'accuracy_fell')),
    message text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    sent_at timestamptz
);

-- Files for workers that share no folder: kept by `taxo upload` under a name, or carried along for one DAG run.
CREATE TABLE taxo_store.uploads (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    name text NOT NULL,
    dag_id text,
    dag_run_id text,
    bytes bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE NULLS NOT DISTINCT (name, dag_id, dag_run_id)
);

CREATE TABLE taxo_store.upload_parts (
    upload_id uuid NOT NULL REFERENCES taxo_store.uploads ON DELETE CASCADE,
    -- The file's own name, after that of its folder if a folder was given.
    path text NOT NULL,
    number integer NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (upload_id, path, number)
);
ALTER TABLE taxo_store.upload_parts ALTER content SET STORAGE EXTERNAL;
