# Needs the Python in .python-version, git and make. Everything else is installed into .venv.
VERSION := $(shell cat .python-version)
PYTHON ?= $(if $(filter Windows_NT,$(OS)),py -$(VERSION),python$(VERSION))
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
VENV_PYTHON := .venv/$(SCRIPTS)/python
BENCH_PYTHON := .venv-bench/$(SCRIPTS)/python

.PHONY: reports setup test lint regenerate api bench

reports: setup  # build every study; stages that are current are skipped
	$(VENV_PYTHON) -m glassnet run

setup: .venv/installed  # only make the environment

test: setup  # ARGS="-m 'not slow'" skips real DVC, browser, cluster and installer
	$(VENV_PYTHON) -m pytest $(ARGS)

lint: setup
	$(VENV_PYTHON) -m ruff check .
	$(VENV_PYTHON) -m ruff format --check .
	.venv/$(SCRIPTS)/lint-imports --no-cache
	$(VENV_PYTHON) -m mypy

regenerate: setup  # rebuild everything, and fail unless the committed results are current
	$(VENV_PYTHON) -m glassnet check

api: setup  # rewrite docs/api.md from the docstrings
	$(VENV_PYTHON) docs/generate_api.py

bench: .venv-bench/installed  # ARGS="NAME ... --data DIRECTORY"; see docs/benchmarks.md
	$(BENCH_PYTHON) -m benchmarks $(ARGS)

# Without compiled bytecode, every import is three times slower.
.venv/installed: requirements.txt pyproject.toml .python-version
	@$(PYTHON) --version || (echo "Install Python $(VERSION), or name it: make PYTHON=PATH" && exit 1)
	$(PYTHON) -m venv --clear .venv
	$(VENV_PYTHON) -m pip install --quiet --disable-pip-version-check --compile -r requirements.txt
	$(VENV_PYTHON) -m pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation -e .
	$(VENV_PYTHON) -m compileall -q glassnet
	@echo installed > $@

# The peers get an environment of their own, so that their needs cannot move our pins.
.venv-bench/installed: pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv-bench
	$(BENCH_PYTHON) -m pip install --quiet --disable-pip-version-check --compile -e ".[bench]"
	@echo installed > $@
