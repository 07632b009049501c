PYTHON ?= python3
BIN := .venv/bin
# Containers often set this. Each process that a test starts would then compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test check site reference versions lowest newest
NEWEST ?= 3.14
QUICK := -q -p no:cacheprovider -o 'filterwarnings=error:::gainset\..*' \
	$(patsubst %,tests/reading/test_%.py,layouts sources typed_data databases workbooks) tests/model \
	$(patsubst %,tests/questions/test_%.py,index bundles explain)

demo: .venv/installed
	$(BIN)/python examples/make_shop.py build/shop.csv
	$(BIN)/gainset bundles build/shop.csv -k 10 --holdout 3m
	$(BIN)/gainset top build/shop.csv --target "Espresso machine" -k 5 --min-length 2

test: .venv/developing
	$(BIN)/pytest -q -n 2 --dist worksteal $(OPTIONS)

check: .venv/developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

site: .venv/developing
	$(BIN)/mkdocs build --strict

versions:
	$(MAKE) -j 2 lowest newest

# The tests' own tools go in second, so that only our libraries are held at their floors.
lowest: .venv/developing
	$(BIN)/uv venv -q --clear --python $(BIN)/python build/lowest
	$(BIN)/uv pip install -q --refresh-package gainset --python build/lowest --resolution lowest-direct ".[all]"
	$(BIN)/uv pip install -q --python build/lowest pytest pandas pyarrow openpyxl
	build/lowest/bin/pytest $(QUICK)

newest: .venv/developing
	$(BIN)/uv venv -q --clear --python $(NEWEST) build/newest
	$(BIN)/uv pip install -q --refresh-package gainset --python build/newest ".[all]" pytest pandas pyarrow openpyxl
	build/newest/bin/pytest $(QUICK)

reference: .venv/developing
	$(BIN)/python docs/make_reference.py
	$(BIN)/python docs/make_chart.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q --no-compile --editable .
	touch $@

.venv/developing: .venv/installed
	$(BIN)/pip install -q --no-compile --editable ".[all,dev]"
	touch $@
