.PHONY: test test-long test-long-sanitizers long-test-programs test-cluster test-programs test-unit sanitized sanitized-quickly

# Debian's Python packages belong to its own interpreter, which need not be the first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
PYTEST = LIFE_BUILD="$(abspath $(BUILD))" $(PYTHON) -m pytest -c tests/pytest.ini
# Even on two cores, since many tests wait for the clock.
TEST_WORKERS ?= 4
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
# A sanitizer's report needs only line numbers and frame pointers, and full debugging information is slow to make.
sanitized_at = BUILD=$(BUILD)/sanitized NVCC= CFLAGS="$(1) -g1 -fno-omit-frame-pointer $(SANITIZERS)"
SANITIZED = $(call sanitized_at,-O1)

$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(UNIT_SUPPORT) $(ENGINE)
	$(call brief,LINK)$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(SMALL_LIBS) -o $@

# Leak detection is on in every build with AddressSanitizer. This keeps MPI's own leaks out of it.
ifneq ($(findstring -fsanitize=address,$(CFLAGS)),)
  $(PROGRAMS) $(BUILD)/last_rank: $(BUILD)/tests/leaks/foreign.o
endif

test-programs: all $(UNIT_TESTS)

test-unit: $(UNIT_TESTS:%=%.run)

$(UNIT_TESTS:%=%.run): %.run: % always
	@$<

sanitized:
	@$(MAKE) --no-print-directory $(SANITIZED) programs $(BUILD)/sanitized/last_rank

# make test runs only small jobs on these programs, so compiling is what takes the time. They are not optimised, and
# of the kernels, which share one source, only the portable one is sanitized. The others are those of PLAIN_BUILD.
WIDE_KERNELS := $(patsubst %,src/backend/cpu/kernels/%.o,avx2 avx512 avx512_popcount neon)

sanitized-quickly: $(WIDE_KERNELS:%=$(BUILD)/%)
	@$(MAKE) --no-print-directory $(call sanitized_at,-O0) PLAIN_BUILD=$(BUILD) programs

ifdef PLAIN_BUILD
$(BUILD)/src/backend/cpu/kernels/portable.o: private override CFLAGS += -O1

$(WIDE_KERNELS:%=$(BUILD)/%): $(BUILD)/%: $(PLAIN_BUILD)/% $(BUILD)/engine.tools
	@mkdir -p $(@D)
	@cp $< $@
endif

test:
	@$(call install_packages,run test)
	@$(MAKE) $(IN_PARALLEL) --output-sync test-programs test-unit sanitized-quickly
	$(PYTEST) -n $(TEST_WORKERS) -m "not long and not cluster" tests

# The long tests come in parts, each of which takes under ten minutes on two cores. One runs the unit tests under the
# sanitizers. Each of the others is named after a folder that has long tests, as in `make test-long-files`.
LONG_FOLDERS := $(sort $(dir $(shell grep -rlE --include='test_*.py' 'mark\.long|only_long' tests)))
LONG_PARTS := sanitizers $(notdir $(LONG_FOLDERS:%/=%))

test-long:
	@failed=; for part in $(LONG_PARTS); do \
	    echo "make test-long-$$part"; $(MAKE) --no-print-directory test-long-$$part || failed="$$failed $$part"; \
	done; [ -z "$$failed" ] || { echo "These parts failed:$$failed" >&2; false; }

long-test-programs:
	@$(call install_packages,run test long)
	@$(MAKE) $(IN_PARALLEL) test-programs sanitized

test-long-sanitizers: long-test-programs
	@$(MAKE) $(IN_PARALLEL) $(SANITIZED) test-unit

# The tests of Slurm mostly wait for its clock, and those of the analysis use one core each, so several run at once.
test-long-slurm test-long-analysis: LONG_OPTIONS = -n $(TEST_WORKERS)

test-long-%: long-test-programs
	$(PYTEST) $(LONG_OPTIONS) -m long $(or $(filter %/$*/,$(LONG_FOLDERS)),$(error The parts are: $(LONG_PARTS)))

# Each file of these tests boots a guest, which keeps one core busy.
test-cluster:
	@$(call install_packages,run test)
	@$(MAKE) $(IN_PARALLEL) all
	jobs/setup/unpack-packages guest $(BUILD)/guest
	$(PYTEST) -n 2 --dist loadfile tests/cluster
