PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test soak lint up down render push watch bench

demo: $(READY)
	$(BIN)/skyloft demo

test: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

soak: $(READY)
	$(BIN)/pytest -m soak -s --timeout 1800 $(ARGS)

lint: $(READY) node_modules/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	node_modules/.bin/eslint .

up down render push: $(READY)
	$(BIN)/skyloft $@ $(ARGS)

watch: $(READY)
	$(BIN)/skyloft deploy --watch

bench: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

# horusdemodlib is a real uploader for the tests, which need none of its radio dependencies.
$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/pip install --quiet --no-deps horusdemodlib==0.4.0
	touch $@

node_modules/ready: package-lock.json
	npm ci --no-audit --no-fund
	touch $@
