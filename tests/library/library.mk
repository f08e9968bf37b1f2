# The C tests of the public API. They include only <life.h> and <life_mpi.h>. test_api runs with the unit tests,
# and so also under the sanitizers; test_libraries.py starts the other two.
.PHONY: test-threads

LIBRARY_TESTS := $(BUILD)/tests/library

$(LIBRARY_TESTS)/test_api: $(addprefix $(LIBRARY_TESTS)/,test_api.o model.o) $(ENGINE)
	$(call brief,LINK)$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(SMALL_LIBS) -o $@

%/tests/library/groups.o: private CC = $(MPICC)

$(LIBRARY_TESTS)/groups: $(LIBRARY_TESTS)/groups.o $(BUILD)/lib/liblife-mpi.so
	$(call brief,LINK)$(MPICC) $(CFLAGS) $(LDFLAGS) $^ '-Wl,-rpath,$$ORIGIN/../../lib' -o $@

test-programs: $(LIBRARY_TESTS)/test_api $(LIBRARY_TESTS)/groups
test-unit: $(LIBRARY_TESTS)/test_api

test-threads:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/threads CFLAGS="-O1 -g1 -fsanitize=thread" \
	    $(BUILD)/threads/tests/library/test_api
	$(BUILD)/threads/tests/library/test_api '*threads*'
