PYTHON ?= python3
MODEL ?= HuggingFaceTB/SmolLM2-135M-Instruct
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo lint schema test test-slow

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@

# A failed assertion is what the demo is there to show. Anything else, such as a model that cannot load, is a fault.
demo: $(INSTALLED)
	@rm -f .consistency/demo.json
	$(BIN)/pytest suites/jobs.yaml --model=$(MODEL) --tb=no --consistency-json=.consistency/demo.json || test $$? -eq 1
	@test -f .consistency/demo.json && ! grep -q '"verdict":"error"' .consistency/demo.json

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

schema: $(INSTALLED)
	$(BIN)/python -c "from consistency.authoring.writing import json_schema; print(json_schema(), end='')" > suites/suite.schema.json

test: lint
	$(BIN)/pytest

test-slow: $(INSTALLED)
	$(BIN)/pytest -m slow
