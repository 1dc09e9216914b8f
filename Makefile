PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# A thread for each worker: the test models are too small to use more. Many tests start Python, which is slow with no bytecode.
PYTEST := OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto --maxprocesses 4

.PHONY: install demo lint schema test test-long test-slow

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@

# A finding is what the demo is there to show, and makes the command exit 1.
demo: $(INSTALLED)
	cd examples/bank && { ../../$(BIN)/consistency probe questions.csv --model python:assistant:chat \
		--profile profile.yaml --concurrency 1 --out .consistency/found || test $$? -eq 1; }

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

schema: $(INSTALLED)
	$(BIN)/python -c "from consistency.authoring.writing import json_schema; print(json_schema(), end='')" > suites/suite.schema.json
	$(BIN)/python docs/reference/generate.py

test: lint
	$(PYTEST) -m "not slow and not long"

test-long: $(INSTALLED)
	$(PYTEST) -m "long and not slow"

test-slow: $(INSTALLED)
	$(BIN)/pytest -m slow
