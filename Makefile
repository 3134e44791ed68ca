# Each target installs what it needs into .venv first. PYTHON must be 3.11 or later.
PYTHON ?= python3
BIN = .venv/bin
BUILD_INPUTS = pyproject.toml setup.py $(wildcard edge/native/*)
# Deleted before each build, so that a C file that does not compile cannot leave the last extension in use.
EXTENSION = edge/pupiledge/_native*.so

.PHONY: demo test lint test-peers test-platforms test-booted wheels clean

demo: .venv/runtime-installed
	$(BIN)/pupiledge track demo --frames 90

# Hundreds of tests start Python, and would each compile the package again where the shell forbids bytecode.
# A file stays with one worker, since some begin by training a model. In their own order the slow ones come early.
# The workers fill the cores, so threads in NumPy and the renderer would only spin.
test: .venv/dev-installed
	PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 LP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder

lint: .venv/dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test-peers: .venv/peers-installed
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest tests/peers --numprocesses 2 --dist loadfile

test-platforms: .venv/dev-installed
	$(BIN)/pytest tests/platforms --ignore tests/platforms/booted

test-booted: .venv/dev-installed
	$(BIN)/pytest tests/platforms/booted

wheels: .venv/dev-installed
	PATH="$(abspath $(BIN)):$$PATH" .ci/wheels

clean:
	rm -rf .venv build dist *.egg-info $(EXTENSION)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/runtime-installed: $(BUILD_INPUTS) | $(BIN)/pip
	rm -f $(EXTENSION) .venv/*-installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/dev-installed: $(BUILD_INPUTS) | $(BIN)/pip
	rm -f $(EXTENSION) .venv/*-installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@touch .venv/runtime-installed $@

.venv/peers-installed: .venv/dev-installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[peers]"
	@touch $@
