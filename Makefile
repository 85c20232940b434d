PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
DOCUMENTED := icnsim $(addprefix icnsim.,policies.python.packets analysis.plots balancer control gol gym)

.PHONY: install demo test test-unchecked lint docs

install: $(READY)

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

demo: $(READY)
	$(BIN)/icnsim compare --out out/demo --overwrite

test: $(READY)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# The tests compile with bounds checks. These also run on the machine code that users get.
test-unchecked: $(READY)
	NUMBA_BOUNDSCHECK=0 $(BIN)/pytest --numprocesses 2 --dist loadfile tests/engine tests/oracle

# The API reference, from the docstrings: open build/docs/index.html.
docs: $(READY)
	$(BIN)/python -m pdoc --output-directory build/docs --docformat markdown \
		--template-directory docs/reference $(DOCUMENTED)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
