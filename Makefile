PYTHON ?= $(shell command -v python3.11 || echo python3)
COMPOSE ?= docker compose
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: install demo test test-workers lint check benchmark up down

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	@echo "Installing into .venv; the first time, this takes a few minutes."
	$(PYTHON) -m venv .venv
	$(PIP) --editable '.[dev]'
	@# The tests load only its grammar file.
	$(PIP) --no-deps kgcl-schema
	touch $@

demo: install
	$(BIN)/taxo demo
	@echo "For the taxo command, run: source .venv/bin/activate"

test: install
	$(BIN)/pytest

# Real Redis and Celery workers, set up as docker-compose.yml says. Needs redis-server, and no Docker.
test-workers: .venv-workers/.installed
	.venv-workers/bin/pytest tests/workers/topology.py

.venv-workers/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-workers
	.venv-workers/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[production]' \
		hypothesis pytest
	touch $@

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check: lint test

# make benchmark DATA=folder [PARTS="fast speed"] [BUDGET=minutes]
benchmark: install
	$(BIN)/python -m benchmarks $(DATA) $(if $(PARTS),--parts $(PARTS)) $(if $(BUDGET),--budget $(BUDGET))

# make up [GPU=1]
up:
	$(PYTHON) deploy/write_secrets.py .env
	mkdir -p imports
	$(COMPOSE) build init
	$(COMPOSE) --profile $(if $(GPU),gpu,cpu) up --detach --wait
	@echo "Airflow is on port 8080, or on AIRFLOW_PORT. Log in as admin, with AIRFLOW_ADMIN_PASSWORD from .env."

down:
	$(COMPOSE) --profile gpu --profile cpu down
