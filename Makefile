PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
INPUTS := pyproject.toml constraints.txt

.PHONY: demo test install

demo: .venv/.local
	$(BIN)/concretize demo

test: .venv/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses auto --maxprocesses 8

install: .venv/.all

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.local: $(INPUTS) | $(BIN)/python
	$(PIP) --editable '.[local]'
	touch $@

.venv/.all: $(INPUTS) | $(BIN)/python
	$(PIP) --editable '.[data,local,train,suites,providers,pandas,dev]'
	touch .venv/.local $@
