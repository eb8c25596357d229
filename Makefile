PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
PYTEST := $(BIN)/pytest -n logical --maxprocesses 4 --dist loadfile

.PHONY: run test test-slow lint install

run: $(INSTALLED)
	$(BIN)/bench run --suite day2night $(ARGS)

test: $(INSTALLED)
	$(PYTEST) $(ARGS)

test-slow: $(INSTALLED)
	$(PYTEST) -m slow $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
