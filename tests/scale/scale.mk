.PHONY: simulated

SIMULATED_CALLS := clock_seconds MPI_Iallreduce block_step_rim block_pass_begin block_pass_continue block_pass_finish

$(BUILD)/simulated: $(BUILD)/tests/scale/simulated.o $(BUILD)/tests/scale/charging.o $(BUILD)/src/comm/mpi_team.o $(ENGINE)
	$(MPICC) $(CFLAGS) $(LDFLAGS) $(SIMULATED_CALLS:%=-Wl,--wrap=%) $^ $(SMALL_LIBS) -o $@

# SMPI loads the program into its own process, so it is built as a shared library.
simulated:
	@$(MAKE) $(IN_PARALLEL) BUILD=$(BUILD)/smpi MPICC=smpicc NVCC= CFLAGS="-O3 -fPIC" $(BUILD)/smpi/simulated

$(BUILD)/last_rank: $(BUILD)/tests/scale/last_rank.o $(LIBRARY)
	$(MPICC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/restless: $(BUILD)/tests/scale/restless.o $(BUILD)/src/cli/life-mpi.o $(LIBRARY)
	$(call brief,LINK)$(MPICC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=balance_consider $^ $(LIBS) -o $@

test-programs: $(BUILD)/restless
