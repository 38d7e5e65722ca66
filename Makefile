PYTHON ?= python3
BIN := .venv/bin

# Packages are compiled to bytecode as they are first imported, which is quicker than all at once.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: test lint installs demo bench-setup

test: lint
	$(BIN)/pytest -n auto

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

installs: install-highest install-lowest-direct

install-%: .venv/installed
	.ci/try-install $(BIN)/uv $*

demo: .venv/installed
	$(BIN)/knomic demo

bench-setup: .venv/installed
	$(BIN)/pip install --quiet --editable ".[bench]"

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable ".[dev]"
	touch $@
