# The part of the Makefile that builds and checks the Python package.
#
# The build copies the package to lib/life-mpi, and bin/life-analysis runs that copy. So the two can be moved or
# installed together, and making them needs no Python.
#
# `make wheel` builds the package with its engine, as $(BUILD)/life_analysis-*.whl. It needs neither MPI nor HDF5.
.PHONY: wheel lint-types

STRIP ?= strip
ANALYSIS_SOURCES := $(wildcard $(addprefix analysis/life_analysis/,*.py */*.py */*.html py.typed))
ANALYSIS_COPIES := $(ANALYSIS_SOURCES:analysis/%=$(BUILD)/lib/life-mpi/%)

all: $(BUILD)/bin/life-analysis $(ANALYSIS_COPIES)

$(BUILD)/bin/life-analysis: analysis/launcher | $(ANALYSIS_COPIES)
	@mkdir -p $(@D)
	install -m 755 $< $@

$(ANALYSIS_COPIES): $(BUILD)/lib/life-mpi/%: analysis/%
	@mkdir -p $(@D)
	@cp $< $@

# The wheel is built from a copy of the sources, because setuptools leaves its working files beside them.
wheel: liblife
	@rm -rf $(BUILD)/wheel $(BUILD)/life_analysis-*.whl
	@mkdir -p $(BUILD)/wheel
	@cp --parents analysis/pyproject.toml analysis/setup.py $(ANALYSIS_SOURCES) $(BUILD)/wheel
	@$(STRIP) --strip-debug -o $(BUILD)/wheel/engine $(BUILD)/lib/liblife.so
	@LIFE_ENGINE="$(abspath $(BUILD))/wheel/engine" $(PYTHON) -m build --wheel --no-isolation --outdir $(BUILD) \
	    $(BUILD)/wheel/analysis > $(BUILD)/wheel/log 2>&1 || { cat $(BUILD)/wheel/log; \
	    echo "make wheel needs Python's packages build, setuptools and wheel."; exit 1; } >&2
	@echo Built $(BUILD)/life_analysis-*.whl

lint-checks: lint-types

lint-types:
	$(PYTHON) -m mypy --strict --config-file analysis/pyproject.toml --cache-dir $(BUILD)/mypy \
	    analysis/life_analysis $(wildcard jobs/studies/*_study) jobs/studies/common
