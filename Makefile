PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test check reference

demo: .venv/installed
	$(BIN)/python examples/make_shop.py build/shop.csv
	$(BIN)/gainset bundles build/shop.csv -k 10 --holdout 3m
	$(BIN)/gainset top build/shop.csv --target "Espresso machine" -k 5 --min-length 2

test: .venv/developing
	$(BIN)/pytest -q -n 2

check: .venv/developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/developing
	$(BIN)/python docs/make_reference.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q --editable .
	touch $@

.venv/developing: .venv/installed
	$(BIN)/pip install -q --editable ".[all,dev]"
	touch $@
