PYTHON ?= python3
BIN := .venv/bin
PINNED := --quiet --constraint constraints.txt

.PHONY: demo test lint programs bench

demo: .venv/installed
	$(BIN)/wowbits plan project --db sqlite:///project/data/wowbits.db
	$(BIN)/wowbits apply project --db sqlite:///project/data/wowbits.db --auto-approve
	$(BIN)/wowbits plan project --db sqlite:///project/data/wowbits.db --detailed-exitcode

# Many tests start the command as a process, which is much quicker from compiled bytecode.
# They also wait for it, so three workers keep two cores busy.
test: lint programs
	env -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest --numprocesses 3 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

programs: .venv/installed-dev
	bash .ci/install-programs

bench: programs
	$(BIN)/python -m bench.run $(ARGS)
	$(BIN)/python -m bench.tool_call
	$(BIN)/python -m bench.sync_loop
	$(BIN)/python -m bench.serving
	$(BIN)/python -m bench.runs
	$(BIN)/python -m bench.evals

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install $(PINNED) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install $(PINNED) uv
	$(BIN)/uv pip install $(PINNED) --python $(BIN)/python --compile-bytecode --editable '.[run,dev]'
	touch $@ .venv/installed
