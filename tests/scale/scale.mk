.PHONY: simulated

SIMULATED_SOURCES := tests/scale/simulated.c tests/scale/charges.c src/comm/mpi_team.c src/engine/team.c \
                     src/engine/halo.c $(call sources_in,base model rule backend)
CHARGED_STEPS := -Wl,--wrap=block_pass_begin,--wrap=block_pass_continue,--wrap=block_pass_finish

$(BUILD)/simulated: $(SIMULATED_SOURCES:%.c=$(BUILD)/%.o)
	$(MPICC) $(CFLAGS) $(LDFLAGS) $(CHARGED_STEPS) $^ $(SMALL_LIBS) -o $@

# SMPI loads a copy of the program for each rank, so it is built as a small shared library.
simulated:
	@$(MAKE) $(IN_PARALLEL) BUILD=$(BUILD)/smpi MPICC=smpicc CFLAGS="-O3 -fPIC" $(BUILD)/smpi/simulated

$(BUILD)/last_rank: $(BUILD)/tests/scale/last_rank.o $(LIBRARY)
	$(MPICC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@
