# make gpu-check   on a machine with a GPU: the back ends' suite on it, and its rates. It needs no MPI, HDF5, cmocka
#                  or zlib. UNDER="compute-sanitizer --error-exitcode 1" runs the suite under that tool.
.PHONY: gpu-check gpu-programs

GPU_TESTS := $(BUILD)/tests/cuda
EMULATED_GPU := $(GPU_TESTS)/libcuda.so.1

# AddressSanitizer cannot follow the lanes from stack to stack. The emulated memory has guards of its own.
$(EMULATED_GPU): tests/cuda/emulated_driver.c tests/cuda/emulated_lanes.c tests/cuda/emulation.h src/backend/cuda/driver.h \
                 $(wildcard src/backend/cuda/kernels/*) src/model/soup_group.h $(BUILD)/engine.tools
	@mkdir -p $(@D)
	$(call brief,CC)$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -O3 -g1 -fno-sanitize=address,thread -shared -fPIC \
	    -Wl,-soname,$(@F) $(LDFLAGS) $(filter %.c,$^) -pthread -o $@

# A library that is loaded already is the one that the back end gets, so these tests never use a real GPU.
EMULATED_TESTS := $(addprefix $(BUILD)/tests/unit/test_,engine families gpu gpu_faults)
$(EMULATED_TESTS): $(EMULATED_GPU) | $(GPU_TESTS)/no_ptx.o
$(EMULATED_TESTS): private override LDFLAGS += $(GPU_TESTS)/no_ptx.o -Wl,--no-as-needed '-Wl,-rpath,$$ORIGIN/../cuda'

BACKEND_OBJECTS := $(filter-out %/source.o %/decoder.o %/packed_tree_checksum.o,$(call objects_in,base model rule backend))
link_backends = $(call brief,LINK)$(CC) $(CFLAGS) $(LDFLAGS) $^ -lm -ldl -pthread -o $@

$(GPU_TESTS)/rates $(GPU_TESTS)/ptx_of_rule: %: %.o $(BACKEND_OBJECTS)
	$(link_backends)

$(GPU_TESTS)/test_engine $(GPU_TESTS)/test_gpu: $(GPU_TESTS)/%: $(BUILD)/tests/unit/%.o $(BACKEND_OBJECTS) \
        $(addprefix $(BUILD)/tests/unit/,trial.o naive_life.o naive_families.o)
	$(link_backends)

test-programs: $(EMULATED_GPU) $(GPU_TESTS)/rates $(GPU_TESTS)/ptx_of_rule

# These need only the C library and the driver, so they may be built on one machine and copied to another.
ON_GPU := $(BUILD)/gpu/tests/cuda
gpu-programs:
	@$(MAKE) $(IN_PARALLEL) BUILD=$(BUILD)/gpu ENGINE_PART=kernels CPPFLAGS="-DGPU_IS_REAL -Itests/cuda/plain $(CPPFLAGS)" \
	    $(addprefix $(ON_GPU)/,test_gpu test_engine rates)

gpu-check: gpu-programs
	$(UNDER) $(ON_GPU)/test_gpu
	$(UNDER) $(ON_GPU)/test_engine cuda
	$(ON_GPU)/rates
