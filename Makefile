# `make reproduce DATA=DIR PROFILE=long` records both in params.yaml, where they stay for later runs.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: reproduce test install

reproduce: install
	$(BIN)/stereoforge init . $(if $(PROFILE),--profile "$(PROFILE)") $(if $(DATA),--data "$(DATA)")
	$(BIN)/dvc repro

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadfile --no-loadscope-reorder

install: .venv/installed

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --requirement requirements.txt --editable ".[dev]"
	touch $@
