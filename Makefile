PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

.PHONY: demo test quick lint wheel-check lowest experiments

demo: .venv/core
	$(BIN)/colgame plan --out plan

test: .venv/dev
	$(PYTEST)

quick: .venv/dev
	$(PYTEST) -m "not slow"

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check:
	PYTHON=$(PYTHON) bash .ci/check-wheel

lowest:
	PYTHON=$(PYTHON) bash .ci/check-lowest $(TESTS)

experiments: .venv/peers
	$(BIN)/python -m experiments

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

.venv/dev: .venv/core
	$(INSTALL) -e ".[neural,cluster,pilot,dev]"
	touch $@

.venv/peers: .venv/dev
	$(INSTALL) -e ".[peers]"
	touch $@
