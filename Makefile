PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test checks bench weights

demo: .venv/.installed
	$(BIN)/shic demo -o demo-results

test: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n auto --dist loadfile

checks: .venv/.installed-dev
	$(BIN)/pytest -m slow -s

bench: .venv/.installed-dev
	for script in benchmarks/bench_*.py; do $(BIN)/python $$script || exit 1; done

weights: .venv/.installed
	$(BIN)/python scripts/pretrain.py "$${TMPDIR:-/tmp}/shic-pretraining"
	$(BIN)/python scripts/pretrain.py "$${TMPDIR:-/tmp}/shic-pretraining-references" --references
	$(BIN)/python scripts/pretrain_ranker.py "$${TMPDIR:-/tmp}/shic-pretraining-ranker"

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed
