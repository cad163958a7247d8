# Airflow's CeleryExecutor on one host. `make up` writes the secrets into .env, where your own settings go too.
name: taxo

x-environment: &environment
  AIRFLOW__API__BASE_URL: ${AIRFLOW_BASE_URL:-http://localhost:${AIRFLOW_PORT:-8080}}
  AIRFLOW__API__SECRET_KEY: ${AIRFLOW_SECRET_KEY:?run make up}
  AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_JWT_SECRET:?run make up}
  AIRFLOW__CELERY__BROKER_URL: redis://:${REDIS_PASSWORD:?run make up}@redis:6379/0
  # Redis hands a task that has run for longer than this, a week, to a second worker.
  AIRFLOW__CELERY_BROKER_TRANSPORT_OPTIONS__VISIBILITY_TIMEOUT: "604800"
  AIRFLOW__CORE__AUTH_MANAGER: airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager
  AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "False"
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
  AIRFLOW__CORE__EXECUTOR: CeleryExecutor
  AIRFLOW__CORE__FERNET_KEY: ${AIRFLOW_FERNET_KEY:?run make up}
  AIRFLOW__CORE__LOAD_EXAMPLES: "False"
  AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL: "600"
  AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg://airflow:${AIRFLOW_DATABASE_PASSWORD:?run make up}@postgres:5432/airflow
  # A task may wait for the GPU behind hours of tuning. By default Airflow gives it ten minutes.
  AIRFLOW__SCHEDULER__TASK_QUEUED_TIMEOUT: "86400"
  # A finished task holds its slot for up to one heartbeat.
  AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL: "1"
  TAXO_DATABASE_URL: postgresql://taxo_owner:${TAXO_DATABASE_PASSWORD:?run make up}@postgres:5432/taxo
  TAXO_MODEL_STORE: ${TAXO_MODEL_STORE:-/var/lib/taxo/models}
  TAXO_API_KEY: ${TAXO_API_KEY:-}
  TAXO_ENCODER: ${TAXO_ENCODER:-}
  TAXO_ENDPOINT: ${TAXO_ENDPOINT:-}
  TAXO_EXACT_UP_TO: ${TAXO_EXACT_UP_TO:-}
  TAXO_LANGUAGE_MODEL: ${TAXO_LANGUAGE_MODEL:-}
  TAXO_NOTIFIER: ${TAXO_NOTIFIER:-}
  TAXO_PRIVATE_HOSTS: ${TAXO_PRIVATE_HOSTS:-}
  TAXO_REFRESH_CRON: ${TAXO_REFRESH_CRON:-}
  TAXO_SHARD_SIZE: ${TAXO_SHARD_SIZE:-}

x-healthcheck: &healthcheck
  interval: 60s
  timeout: 45s
  retries: 3
  start_period: 120s
  start_interval: 10s

x-airflow: &airflow
  image: taxo-platform
  # The service `init` builds it. A registry could only have a stranger's image of this name.
  pull_policy: never
  init: true
  restart: unless-stopped
  environment: *environment
  volumes:
    - &logs logs:/opt/airflow/logs
    - &models models:/var/lib/taxo/models
    - &downloads downloads:/var/lib/taxo/downloads
  depends_on:
    init: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-worker: &worker
  <<: *airflow
  depends_on:
    api-server: {condition: service_healthy}
  stop_grace_period: 2m
  healthcheck:
    <<: *healthcheck
    test:
      - CMD-SHELL
      - >-
        celery --app airflow.providers.celery.executors.celery_executor.app
        inspect ping --timeout 15 --destination "$$QUEUE@$$(hostname)"

services:
  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    command: [postgres, -c, shared_buffers=1GB, -c, max_wal_size=4GB, -c, max_connections=200]
    shm_size: 1gb
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make up}
      TAXO_DATABASE_PASSWORD: ${TAXO_DATABASE_PASSWORD:?run make up}
      AIRFLOW_DATABASE_PASSWORD: ${AIRFLOW_DATABASE_PASSWORD:?run make up}
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    volumes:
      - postgres:/var/lib/postgresql
      - ./deploy/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      <<: *healthcheck
      # Over TCP, which is closed until the script above has run.
      test: [CMD, pg_isready, --host, 127.0.0.1]

  redis:
    image: redis:7-bookworm
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:?run make up}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make up}
    volumes: [redis:/data]
    healthcheck:
      <<: *healthcheck
      test: [CMD, redis-cli, -e, ping]

  init:
    <<: *airflow
    build: .
    restart: "no"
    environment:
      <<: *environment
      AIRFLOW_ADMIN_PASSWORD: ${AIRFLOW_ADMIN_PASSWORD:?run make up}
    depends_on:
      postgres: {condition: service_healthy}
    command:
      - sh
      - -ec
      - |
        airflow db migrate
        airflow users create --username admin --password "$$AIRFLOW_ADMIN_PASSWORD" --role Admin \
          --firstname Taxo --lastname Admin --email admin@example.org
        taxo sql "SELECT count(*) AS taxonomies FROM taxonomies"

  api-server:
    <<: *airflow
    command: [airflow, api-server]
    ports: ["127.0.0.1:${AIRFLOW_PORT:-8080}:8080"]
    healthcheck:
      <<: *healthcheck
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://localhost:8080/api/v2/monitor/health")

  scheduler:
    <<: *airflow
    command: [airflow, scheduler, --skip-serve-logs]
    healthcheck:
      <<: *healthcheck
      test: [CMD, airflow, jobs, check, --job-type, SchedulerJob, --local]

  dag-processor:
    <<: *airflow
    command: [airflow, dag-processor]
    healthcheck:
      <<: *healthcheck
      test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob, --local]

  worker:
    <<: *worker
    command: [airflow, celery, worker, --skip-serve-logs, --queues, default, --celery-hostname, default@%h]
    environment:
      <<: *environment
      QUEUE: default
      AIRFLOW__CELERY__WORKER_CONCURRENCY: ${WORKER_SLOTS:-2}
      TAXO_IMPORT_FOLDERS: /imports
    volumes: [*logs, *models, *downloads, "./imports:/imports:ro"]

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    command: &gpu-command [airflow, celery, worker, --skip-serve-logs, --queues, gpu, --celery-hostname, gpu@%h]
    environment: &gpu-environment
      <<: *environment
      QUEUE: gpu
      AIRFLOW__CELERY__WORKER_CONCURRENCY: "1"
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  # On a host without a GPU, the tasks of the gpu queue would otherwise wait in vain.
  language-worker:
    <<: *worker
    profiles: [cpu]
    command: *gpu-command
    environment: *gpu-environment

volumes:
  postgres:
  redis:
  logs:
  models:
  downloads:
