# Each target sets up .venv first. The tested versions are in constraints.txt.
PYTHON ?= python3
PYTEST = .venv/bin/pytest --dist=loadgroup --no-loadscope-reorder
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: install quickstart lint test test-quick test-ray bench bench-cuda

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt tests/constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --constraint constraints.txt torch
	.venv/bin/pip install --quiet --constraint constraints.txt --constraint tests/constraints.txt --editable '.[dev]'
	touch $@

quickstart: install
	@.venv/bin/lexgrid launch quickstart

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# Three processes keep two cores busy, since tests often wait for Ray.
test: lint
	$(PYTEST) --numprocesses=3

test-quick: install
	.venv/bin/ruff check .
	.venv/bin/lint-imports
	$(PYTEST) --numprocesses=2 -m "not slow"

# The end-to-end tests on another release of Ray, by default the oldest that pyproject.toml allows.
RAY ?= 2.53.0
test-ray: install
	.venv/bin/pip install --quiet --no-deps --upgrade --target .venv/ray-$(RAY) ray==$(RAY)
	PYTHONPATH=$(CURDIR)/.venv/ray-$(RAY) $(PYTEST) --numprocesses=2 tests/end_to_end

bench: install
	.venv/bin/python -m benchmarks $(ARGS)

# Uses the Python that it is given, which must have a CUDA build of torch. ARGS names stages, or is --rehearse.
bench-cuda:
	$(PYTHON) -m benchmarks.cuda $(ARGS)
