PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin

.PHONY: demo test lint

demo: .venv/.installed
	"$(BIN)/python" examples/demo_tables.py demo
	cd demo && "$(BIN)/autoens" fit train.csv --target diagnosis --test test.csv --time-budget 20
	cd demo && "$(BIN)/autoens" predict model.autoens test.csv --keep diagnosis --output predictions.csv
	head -n 5 demo/predictions.csv

test: .venv/.installed-dev
	"$(BIN)/pytest" --numprocesses=auto --maxprocesses=4 --dist=loadfile

lint: .venv/.installed-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | .venv/pyvenv.cfg
	"$(BIN)/pip" install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml examples/plugin-template/pyproject.toml | .venv/pyvenv.cfg
	"$(BIN)/pip" install --quiet --editable ".[dev]" --editable examples/plugin-template
	touch $@ .venv/.installed
