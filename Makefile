PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
# `make PIP="uv pip"` installs faster, but uv does not read pip's settings, such as a mirror.
PIP := $(BIN)/pip
# The version that CI tests.
TORCH := torch==2.13.0
VENIRE_HOME ?= $(CURDIR)/.venire-demo
export VENIRE_HOME

.PHONY: demo demo-judge test lint local

demo: .venv/installed-base
	@$(BIN)/venire demo --port $(PORT)

demo-judge: local
	@$(BIN)/venire judge demo smolvlm

# Without reordering, the files of a few long tests do not come last, when a core would be idle.
test: .venv/installed-test
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 \
	  --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

local: .venv/installed-train

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Venire needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a minute or two."
	VIRTUAL_ENV=.venv $(PIP) install --quiet $(if $(findstring train,$*),$(TORCH)) \
	  --editable '.$(if $(filter-out base,$*),[$*])'
	@touch $@
