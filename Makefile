PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
# A worker a core, so the libraries' own threads would only get in each other's way.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist loadfile

.PHONY: demo test quick export-cost lint
demo: .venv/runtime
	$(BIN)/motionwire demo $(if $(DATA),--data "$(DATA)")

test: .venv/test
	$(PYTEST)

quick: .venv/test
	$(PYTEST) -m "not slow"

# It compares CPU times, so it runs alone.
export-cost: .venv/test
	$(BIN)/pytest tests/export/check_cost.py

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/runtime: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/test .venv/dev: .venv/%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[$*]'
	touch $@
