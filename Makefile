PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test test-thorough clients client-1 client-2 client-javascript reference differential record lint bench

demo: $(VENV)/.package
	$(BIN)/minigds demo

test: $(VENV)/.test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

test-thorough:
	MINIGDS_THOROUGH=20 NUMBA_BOUNDSCHECK=1 $(MAKE) test

# Neo4j's own clients, each against `minigds serve`. The JavaScript driver needs Node.js.
clients: $(VENV)/.package
	$(MAKE) --jobs 3 client-1 client-2 client-javascript

client-1 client-2: client-%: $(VENV)-client-%/.installed
	MINIGDS_PYTHON=$(BIN)/python $(VENV)-$@/bin/python -m pytest -q tests/clients

client-javascript: $(VENV)/.package
	cd tests/clients/javascript && npm install --silent --no-package-lock --no-audit --no-fund
	MINIGDS_PYTHON=$(BIN)/python node --test tests/clients/javascript/driver.test.mjs

# The real Neo4j, GDS and APOC, to compare with. It needs Maven and a JDK of version 21 or later.
PORT ?= 7688
reference:
	@exec $(PYTHON) -m tests.reference.server --port $(PORT) $(ARGS)

# SEED is the first of the random inputs, and TIMES multiplies their number.
SEED ?= 1000
TIMES ?= 1
differential: $(VENV)/.test
	MINIGDS_REFERENCE=start MINIGDS_SEED=$(SEED) MINIGDS_THOROUGH=$(TIMES) \
		$(BIN)/pytest -q tests/differential $(ARGS)

# Stores the server's answers in fixtures/reference, for `make test` to replay.
record: $(VENV)/.test
	MINIGDS_REFERENCE=start MINIGDS_RECORD=1 $(BIN)/pytest -q tests/differential $(ARGS)

lint: $(VENV)/.test $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks $(ARGS)

$(VENV)/.package: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# A dependency group of pyproject.toml.
$(VENV)/.test $(VENV)/.lint $(VENV)/.bench: $(VENV)/.%: $(VENV)/.package
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

$(VENV)-client-1/.installed $(VENV)-client-2/.installed: $(VENV)-%/.installed: $(VENV)/.package
	$(PYTHON) -m venv --clear --without-pip $(@D)
	$(BIN)/python -m pip --python $(@D)/bin/python install --quiet --no-compile --group $*
	touch $@
