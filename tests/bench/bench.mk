.PHONY: bench bench-scale

# BENCH names the parts to run, such as BENCH="soups rules". Like plain make, bench installs nothing.
bench: all
	@$(PYTHON) tests/bench/bench.py $(BUILD) $(BENCH)

bench-scale:
	@$(call install_packages,run test long)
	@$(MAKE) $(IN_PARALLEL) all
	@LIFE_BUILD="$(abspath $(BUILD))" PYTHONPATH=tests/support $(PYTHON) tests/bench/scale.py $(BENCH)
