PYTHON ?= python3
BIN := .venv/bin

.PHONY: app demo test slow lint docs reference benchmark calibration

app: .venv/.app
	$(BIN)/burnaby app

demo: .venv/.test
	$(BIN)/burnaby demo

test: .venv/.test
	$(BIN)/pytest -n auto --dist worksteal -m "not slow"

slow: .venv/.test
	$(BIN)/pytest -n auto --dist worksteal -m slow

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	$(BIN)/mkdocs build

reference: .venv/.test
	$(BIN)/python tools/reference.py

benchmark: .venv/.test
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/whole_jobs.py

calibration: .venv/.test
	$(BIN)/python benchmarks/calibration.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

# A stamp for each extra that is installed.
.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet $(PIP_OPTIONS) --editable ".[$*]"
	touch $@
