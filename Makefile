PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
DEV := .venv/dev-ready

.PHONY: demo test soak lint up down render push watch bench parity

demo: $(READY)
	$(BIN)/skyloft demo

# Tests start hundreds of commands, and where Python may not write bytecode each would compile anew.
test: $(DEV)
	$(BIN)/python -m compileall -q harness
	$(BIN)/pytest -n 3 --dist loadfile $(ARGS)

soak: $(DEV)
	$(BIN)/pytest -m soak -s --timeout 1800 $(ARGS)

lint: $(DEV) node_modules/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	node_modules/.bin/eslint .

up down render push: $(READY)
	$(BIN)/skyloft $@ $(ARGS)

watch: $(READY)
	$(BIN)/skyloft deploy --watch

bench: $(DEV)
	$(BIN)/python -m compileall -q harness
	$(BIN)/python -m benchmarks $(ARGS)

parity: $(DEV)
	$(BIN)/python -m benchmarks.parity

$(READY): pyproject.toml package-lock.json harness/vendor.mjs hatch_build.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[couchapp]'
	touch $@

# These are real uploaders for the tests, which need none of their radio dependencies.
$(DEV): $(READY)
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/pip install --quiet --no-deps horusdemodlib==0.4.0 sondehub==0.3.2
	touch $@

node_modules/ready: package-lock.json
	npm ci --no-audit --no-fund
	touch $@
