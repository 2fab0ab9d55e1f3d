PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
# A worker a core, so the libraries' own threads would only get in each other's way.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist loadfile

.PHONY: demo test quick lint
demo: .venv/runtime
	$(BIN)/motionwire demo $(if $(DATA),--data "$(DATA)")

test: .venv/test
	$(PYTEST)

quick: .venv/test
	$(PYTEST) -m "not slow"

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
