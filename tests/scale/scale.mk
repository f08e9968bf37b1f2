.PHONY: simulated

$(BUILD)/simulated: $(BUILD)/tests/scale/simulated.o $(BUILD)/src/comm/mpi_team.o $(ENGINE)
	$(MPICC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=clock_seconds,--wrap=MPI_Iallreduce $^ $(SMALL_LIBS) -o $@

# SMPI loads a copy of the program for each rank, so it is built as a small shared library.
simulated:
	@$(MAKE) $(IN_PARALLEL) BUILD=$(BUILD)/smpi MPICC=smpicc NVCC= CFLAGS="-O3 -fPIC" $(BUILD)/smpi/simulated

$(BUILD)/last_rank: $(BUILD)/tests/scale/last_rank.o $(LIBRARY)
	$(MPICC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/restless: $(BUILD)/tests/scale/restless.o $(BUILD)/src/cli/life-mpi.o $(LIBRARY)
	$(call brief,LINK)$(MPICC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=balance_consider $^ $(LIBS) -o $@

test-programs: $(BUILD)/restless
