PYTHON ?= $(shell command -v python3.11 || echo python3)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: install demo test lint check benchmark

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	@echo "Installing into .venv; the first time, this takes a few minutes."
	$(PYTHON) -m venv .venv
	$(PIP) --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/taxo demo
	@echo "For the taxo command, run: source .venv/bin/activate"

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check: lint test

# make benchmark DATA=folder [PARTS="fast speed"] [BUDGET=minutes]
benchmark: install
	$(BIN)/python -m benchmarks $(DATA) $(if $(PARTS),--parts $(PARTS)) $(if $(BUDGET),--budget $(BUDGET))
