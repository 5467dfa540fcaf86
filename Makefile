PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
INPUTS := pyproject.toml constraints.txt

.PHONY: demo test install

# The whole job on a model small enough for two cores. It is at chance, and the report says so.
demo: .venv/.local
	$(BIN)/concretize run --model hf/HuggingFaceTB/SmolLM2-135M-Instruct -n 2 --max-tokens 160 -o runs/demo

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
