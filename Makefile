# ONNX Runtime has no build for a later Python yet.
VERSION := $(shell cat .python-version)
PYTHON ?= $(if $(shell command -v python$(VERSION)),python$(VERSION),python3)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: install demo test lint bench check-release

install: .venv/installed

demo: .venv/installed
	$(BIN)/statloom demo

test: .venv/installed-dev
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks

check-release: .venv/pyvenv.cfg
	$(BIN)/python scripts/check_release.py

.venv/pyvenv.cfg:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "Statloom needs Python $(VERSION). Name it with: make PYTHON=/path/to/python")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python scripts/ensure_openmp.py
	touch $@

.venv/installed-%: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	$(BIN)/python scripts/ensure_openmp.py
	touch $@
