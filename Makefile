# Needs only make and Python 3.11 or later. Everything else is installed on first use.
PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/python -P metric_tools/installer/mirror.py
COMMAND := $(BIN)/multiref-compass
# The tests of one file share their workers, so a file stays in one process.
# Processes share the cores, so torch's idle threads must sleep and not spin.
PYTEST := OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadfile

# Recipes read these from the environment, so that no path or name becomes a shell word.
export CSV OUT METRICS PROFILE JUDGE RUNTIME MAX_COST DRY_RUN

.PHONY: help eval install test test-tools test-full lint images base-image bench locks stamp

help:
	@echo 'make eval CSV=FILE [OUT=DIR METRICS=a,b PROFILE=lite JUDGE=... RUNTIME=venv MAX_COST=5 DRY_RUN=1]'
	@echo 'make install | test | test-tools | test-full | lint | images | base-image | bench | locks | stamp'

eval: install
	@test -n "$$CSV" || { echo 'usage: make eval CSV=FILE, such as CSV=examples/demo.csv' >&2; exit 2; }
	@name=$$(basename -- "$$CSV"); \
	$(COMMAND) evaluate --input "$$CSV" --output "$${OUT:-outputs/$${name%.*}}" \
		$${METRICS:+--metrics "$$METRICS"} $${PROFILE:+--profile "$$PROFILE"} \
		$${JUDGE:+--judge "$$JUDGE"} $${RUNTIME:+--runtime "$$RUNTIME"} \
		$${MAX_COST:+--max-cost "$$MAX_COST"} $$(case "$$DRY_RUN" in ''|0|no|false) ;; *) echo --dry-run;; esac)

install: .venv/.installed

# The host's packages are in sight only while pip fetches uv, as it may need PySocks for a proxy.
$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed; set PYTHON=")'
	@$(PYTHON) -c 'import sys; sys.exit(sys.platform == "win32" and "multiref-compass does not run on native Windows; install it inside WSL2")'
	$(PYTHON) -m venv --system-site-packages .venv
	$(BIN)/python -m pip install --quiet --ignore-installed uv
	$(PYTHON) -m venv --without-pip .venv

.venv/.installed: pyproject.toml | $(BIN)/uv
	$(UV) pip install --quiet --compile-bytecode --python $(BIN)/python --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/uv
	$(UV) pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[dev,ray]'
	@touch $@ .venv/.installed

test: .venv/.installed-dev
	$(PYTEST) -m 'not tools and not sweep'

test-tools: .venv/.installed-dev
	$(PYTEST) -m 'tools and not sweep'

test-full: .venv/.installed-dev
	$(PYTEST) -m ''

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

images: install
	$(COMMAND) tools build --runtime docker $${PROFILE:+--profile "$$PROFILE"}

base-image:
	scripts/base_image.sh

bench: .venv/.installed-dev
	@status=0; for path in benchmarks/speed_*.py; do \
		echo "== $$path"; $(BIN)/python -m benchmarks.$$(basename $$path .py) || status=1; \
	done; exit $$status

locks: install
	$(BIN)/python -m scripts.lock_conda
	scripts/lock.sh base torch $(filter-out base torch,$(patsubst images/%/requirements.in,%,$(wildcard images/*/requirements.in)))

# Declares that the tools, as they are, compute the method versions that they name, and remakes the
# generated parts of the manual.
stamp: install
	$(BIN)/python -m scripts.stamp
	$(BIN)/python -m scripts.reference
