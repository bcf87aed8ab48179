# Each target sets up what it needs in .venv. To use an environment of your own as it is, name
# its interpreter, as in: make test-gpu PYTHON=python3

VENV ?= .venv
# The extra that brings CuPy, which the tests need in order to compile the kernels.
CUDA ?= $(if $(filter Linux,$(shell uname)),cuda13)
SANITIZER ?= compute-sanitizer
PEER := .venv-peer

ifndef PYTHON
PYTHON := $(VENV)/bin/python
BASE := $(VENV)/.base
FULL := $(VENV)/.dev-$(CUDA)
MINERS := $(VENV)/.pyfim
endif
RUN := PYTHONPATH=$(CURDIR):$(CURDIR)/kernels $(PYTHON) -m

# The tests that reach every kernel. The sanitizer is too slow for the rest.
SANITIZED := pytest --gpu --no-pool tests/test_primitives.py -k cuda

.PHONY: demo test lint test-gpu race chart targets bench-read bench-reducts bench-rules bench-patterns bench-evaluation bench-batch bench-shards papers bench bench-gpu

demo: $(BASE)
	$(RUN) roughgpu reduce example:digits

test: $(FULL)
	$(RUN) pytest --numprocesses auto --maxprocesses 4

lint: $(FULL)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

test-gpu: $(FULL)
	$(RUN) roughgpu selftest --backend cuda
	$(RUN) pytest --gpu
	$(SANITIZER) --error-exitcode 1 --report-api-errors no --tool memcheck $(PYTHON) -m $(SANITIZED)
	$(SANITIZER) --error-exitcode 1 --tool racecheck $(PYTHON) -m $(SANITIZED)

race: $(BASE) $(PEER)/.ready
	$(RUN) asv_benchmarks.race $(PEER)/bin/python $(ARGS)

chart: $(FULL) $(MINERS) $(PEER)/.ready
	$(RUN) asv_benchmarks.chart $(PEER)/bin/python docs/scaling.svg

targets: $(BASE)
	$(RUN) asv_benchmarks.targets

bench-read: $(BASE)
	$(RUN) asv_benchmarks.reading $(ARGS)

bench-reducts: $(BASE)
	$(RUN) asv_benchmarks.reducts $(ARGS)

bench-rules: $(BASE)
	$(RUN) asv_benchmarks.rules $(ARGS)

bench-patterns: $(FULL) $(MINERS)
	$(RUN) asv_benchmarks.patterns $(ARGS)

bench-evaluation: $(BASE)
	$(RUN) asv_benchmarks.evaluation $(ARGS)

bench-batch: $(BASE)
	$(RUN) asv_benchmarks.batches $(ARGS)

bench-shards: $(FULL)
	$(RUN) asv_benchmarks.shards $(ARGS)

papers: $(BASE)
	$(RUN) asv_benchmarks.papers $(ARGS)

bench: $(BASE)
	$(RUN) asv_benchmarks.run $(ARGS)

bench-gpu: $(FULL)
	$(RUN) asv_benchmarks.gpu $(ARGS)

$(VENV)/.base: pyproject.toml
	python3 -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev-$(CUDA): $(VENV)/.base
	$(VENV)/bin/python -m pip install --quiet --editable ".[dev$(CUDA:%=,%)]"
	touch $@

$(VENV)/.pyfim: $(VENV)/.base
	$(VENV)/bin/python -m pip install --quiet pyfim
	touch $@

# scikit-rough needs an older scikit-learn than we do.
$(PEER)/.ready:
	python3 -m venv $(PEER)
	$(PEER)/bin/python -m pip install --quiet scikit-rough==0.1.3 "scikit-learn<1.7"
	touch $@
