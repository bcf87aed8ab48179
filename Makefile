# Each target sets up what it needs in .venv. To use an environment of your own as it is, name
# its interpreter, as in: make test-gpu PYTHON=python3

VENV ?= .venv
DRIVER_VENV ?= .venv-driver
# The extra that brings CuPy, which the tests need in order to compile the kernels.
CUDA ?= $(if $(filter Linux,$(shell uname)),cuda13)
SANITIZER ?= compute-sanitizer
PEER := .venv-peer

# A GPU machine may have no network, so these take python3 as it is if that has CuPy.
ifneq ($(filter gpu-check test-gpu bench-gpu gpu-table,$(MAKECMDGOALS)),)
PYTHON ?= $(shell python3 -c "import cupy; print('python3')" 2>/dev/null)
endif

ifeq ($(PYTHON),)
PYTHON := $(VENV)/bin/python
BASE := $(VENV)/.base
FULL := $(VENV)/.dev-$(CUDA)
MINERS := $(VENV)/.miners
SELECTORS := $(VENV)/.selectors
TEST_DRIVER := $(if $(filter Linux-x86_64,$(shell uname)-$(shell uname -m)),test-driver)
endif
RUN := PYTHONPATH=$(CURDIR):$(CURDIR)/kernels$(PYTHONPATH:%=:%) $(PYTHON) -m
# The cache folder is named, since a GPU machine may lack platformdirs.
GPU_CHECK := XDG_CACHE_HOME=$(or $(XDG_CACHE_HOME),$(HOME)/.cache) $(RUN) asv_benchmarks.gpu.check --sanitizer $(SANITIZER)

DRIVER_PYTHON := $(DRIVER_VENV)/bin/python
ON_DRIVER := $(DRIVER_PYTHON) -m tests.software_driver --devices 2
SMALL := --rows 2000 --seconds 0 --selftest-rows 2000 --minutes 30

# Each of these is run by the target of its name, as in: make bench-bins
EXPERIMENTS := baskets bins evaluation itemsets patterns pruned ranking reducts resuming rules saved selection shards sparse

.PHONY: $(EXPERIMENTS:%=bench-%) demo api test test-host coverage test-driver driver-check driver-races driver-workers lint gpu-check gpu-table test-gpu race chart targets bench-read bench-bireducts bench-first-run bench-batch papers bench bench-gpu

# The first paragraph that a command prints is its answer.
answer = echo; echo "$$ roughgpu $(1)"; $(RUN) roughgpu $(1) --decision diagnosis | sed '/^$$/,$$d'
demo: SHELL := bash -o pipefail
demo: $(BASE)
	@$(call answer,reduce example:breast-cancer)
	@$(call answer,rules example:breast-cancer --reduct --no-held-out)
	@$(call answer,evaluate example:breast-cancer --classifier rules)

test: test-host $(TEST_DRIVER)

test-host: $(FULL)
	$(RUN) pytest --numprocesses auto --maxprocesses 4

coverage: $(FULL)
	$(RUN) pytest --numprocesses auto --maxprocesses 4 --cov --cov-report term --cov-report html:build/coverage $(ARGS)

test-driver: driver-check
	$(MAKE) --jobs 2 --output-sync driver-races driver-workers

# compute-sanitizer needs a real GPU, so this names one that does not exist.
driver-check: $(DRIVER_VENV)/.ready
	$(ON_DRIVER) $(MAKE) gpu-check PYTHON=$(DRIVER_PYTHON) SANITIZER=no-sanitizer ARGS="$(SMALL) --out build/driver-check.json"

driver-races: $(DRIVER_VENV)/.ready
	$(ON_DRIVER) --sanitize $(DRIVER_PYTHON) -m pytest --gpu --no-pool -q tests/kernels/primitives

driver-workers: $(DRIVER_VENV)/.ready
	PYTHONPATH=$(abspath $(DRIVER_VENV))/dask $(ON_DRIVER) $(DRIVER_PYTHON) -m pytest --gpu -q -k "dask or shards"

api: $(FULL)
	$(RUN) docs.reference

lint: $(FULL)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

gpu-check: $(FULL)
	$(GPU_CHECK) $(ARGS)

test-gpu: $(FULL)
	$(GPU_CHECK) --rounds selftest tests --minutes 120 $(ARGS)

gpu-table: $(BASE)
	$(RUN) asv_benchmarks.gpu.table $(ARGS)

race: $(BASE) $(PEER)/.ready
	$(RUN) asv_benchmarks.experiments.race $(PEER)/bin/python $(ARGS)

chart: $(FULL) $(MINERS) $(PEER)/.ready
	$(RUN) asv_benchmarks.experiments.chart $(PEER)/bin/python docs/scaling.svg

targets: $(BASE)
	$(RUN) asv_benchmarks.experiments.targets

$(EXPERIMENTS:%=bench-%): bench-%: $(BASE)
	$(RUN) asv_benchmarks.experiments.$* $(ARGS)
bench-selection: $(SELECTORS)
bench-baskets bench-itemsets bench-reducts: $(MINERS)
bench-patterns bench-shards: $(FULL)

bench-read: $(BASE)
	$(RUN) asv_benchmarks.experiments.reading $(ARGS)

bench-bireducts: $(BASE) $(PEER)/.ready
	$(RUN) asv_benchmarks.experiments.bireducts $(PEER)/bin/python $(ARGS)

bench-first-run: $(BASE)
	$(RUN) asv_benchmarks.experiments.first_run $(ARGS)

bench-batch: $(BASE)
	$(RUN) asv_benchmarks.experiments.batches $(ARGS)

papers: $(BASE)
	$(RUN) asv_benchmarks.experiments.papers $(ARGS)

bench: $(BASE)
	$(RUN) asv_benchmarks.run $(ARGS)

bench-gpu: $(FULL)
	$(GPU_CHECK) --rounds benchmarks --minutes 30 $(ARGS)

$(VENV)/.base: pyproject.toml
	python3 -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev-$(CUDA): $(VENV)/.base
	$(VENV)/bin/python -m pip install --quiet --editable ".[dev$(CUDA:%=,%)]"
	touch $@

$(VENV)/.miners: $(VENV)/.base
	$(VENV)/bin/python -m pip install --quiet desbordante==2.5.0 pyfim==6.28 rusket==0.1.101
	touch $@

$(VENV)/.selectors: $(VENV)/.base
	$(VENV)/bin/python -m pip install --quiet lightgbm==4.7.0 Boruta==0.4.3 mdfs==1.5.2 fast-select==0.3.0
	touch $@

# Dask and the batch's filelock lie apart, since the GPU tests must also run without them.
$(DRIVER_VENV)/.ready: tests/software_driver/requirements.txt
	python3 -m venv $(DRIVER_VENV)
	$(DRIVER_PYTHON) -m pip install --quiet --requirement $<
	$(DRIVER_PYTHON) -m pip install --quiet --upgrade --target $(DRIVER_VENV)/dask cryptography distributed filelock
	touch $@

# scikit-rough needs an older scikit-learn than we do.
$(PEER)/.ready:
	python3 -m venv $(PEER)
	$(PEER)/bin/python -m pip install --quiet scikit-rough==0.1.3 "scikit-learn<1.7"
	touch $@
