# make fuzz   runs each libFuzzer target for FUZZ_SECONDS; with -j3, all at once.
# The corpus grows in $(BUILD)/fuzz/corpus, and an input that fails is left in $(BUILD)/fuzz.
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_TARGETS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SOURCES := $(call sources_in,base model rule pattern config) src/study/tally.c \
                $(patsubst %,src/backend/hashlife/%.c,cells counts forest memo packing)
FUZZ_FLAGS = -O1 -g $(SANITIZERS)

.PHONY: fuzz fuzz-programs

$(BUILD)/fuzz/%.o: %.c $(wildcard include/*.h src/*/*.h src/*/*/*.h tests/fuzz/*.h)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -c $< -o $@

$(FUZZ_TARGETS:%=$(BUILD)/fuzz/fuzz_%): $(BUILD)/fuzz/fuzz_%: $(BUILD)/fuzz/tests/fuzz/fuzz_%.o $(FUZZ_SOURCES:%.c=$(BUILD)/fuzz/%.o)
	$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(SMALL_LIBS) -o $@

fuzz-programs: $(FUZZ_TARGETS:%=$(BUILD)/fuzz/fuzz_%)

fuzz-run/%: $(BUILD)/fuzz/fuzz_% always
	@mkdir -p $(BUILD)/fuzz/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -max_len=4096 -artifact_prefix=$(BUILD)/fuzz/$*- \
	    $(BUILD)/fuzz/corpus/$* tests/fuzz/seeds/$*

fuzz:
	@$(call install_packages,run test long)
	@$(MAKE) $(IN_PARALLEL) fuzz-programs
	@$(MAKE) --no-print-directory $(FUZZ_TARGETS:%=fuzz-run/%)
