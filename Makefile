# Meson does the building; this file only names the usual jobs.
JOBS ?= $(shell nproc)
PYTHON = /usr/bin/python3

.PHONY: all sanitized setup demo test test-slurm bench lint clean

all: build/build.ninja
	ninja -C build -j $(JOBS)

sanitized: build-sanitized/build.ninja
	ninja -C build-sanitized -j $(JOBS) all unit-tests

# A new file in tests/unit is a new test program, which Meson finds only by configuring again.
build/build.ninja: tests/unit
	meson setup $(if $(wildcard $@),--reconfigure) $(@D)

build-sanitized/build.ninja: tests/unit
	meson setup $(if $(wildcard $@),--reconfigure) $(@D) -Db_sanitize=address,undefined -Doptimization=1

setup:
	scripts/install-packages

demo: setup
	$(MAKE) all
	$(PYTHON) bench/bench.py --demo examples/markov.c

test: setup
	$(MAKE) all sanitized
	HEDDLE=build-sanitized/heddle HEDDLE_RELEASE=build/heddle \
		$(PYTHON) -m pytest -q -p no:cacheprovider -n $(JOBS) tests

test-slurm:
	scripts/install-packages munge slurmctld slurmd slurm-client
	$(MAKE) all
	tests/slurm

bench: setup
	$(MAKE) all
	$(PYTHON) bench/bench.py $(WORKLOADS)

lint: setup
	$(MAKE) all
	scripts/lint $(JOBS)

clean:
	rm -rf build build-sanitized
