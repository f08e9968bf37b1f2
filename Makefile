# make            build into build/bin and build/lib; installs nothing. V=1 shows the commands.
# make liblife    only the library that needs neither MPI nor HDF5
# make run        the main job, on RANKS  make test       the tests
# make lint       the static checks       make test-long  the slow tests
# make test-cluster   the tests on a virtual cluster with NFS and Slurm
# run, lint and the test targets install missing Debian packages, unless INSTALL_PACKAGES=no.
# MPICC, CC, CFLAGS, CPPFLAGS, LDFLAGS, HDF5_DIR and NVCC choose the tools and libraries.

BUILD ?= build
CFLAGS ?= -O3 -g1
RANKS ?= 64
INSTALL_PACKAGES ?= yes

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all programs liblife liblife-mpi run clean always

include jobs/setup/libraries.mk

VERSION := $(shell sed -n 's/.*SOFTWARE_VERSION "\(.*\)"/\1/p' src/base/version.h)
MAJOR := $(firstword $(subst ., ,$(VERSION)))

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes -Wmissing-prototypes \
            -Wformat=2 -Wvla
PROJECT_FLAGS := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Iinclude -Isrc $(SMALL_CFLAGS) $(WARNINGS)
LIBS := $(HDF5_LIBS) $(JSON_LIBS) $(SMALL_LIBS)

sources_in = $(wildcard $(foreach folder,$(1),src/$(folder)/*.c src/$(folder)/*/*.c src/$(folder)/*/*/*.c))
objects_in = $(patsubst %.c,$(BUILD)/%.o,$(call sources_in,$(1)))
ENGINE_FOLDERS := base model rule pattern config backend engine census settle soups api
ENGINE_OBJECTS := $(call objects_in,$(ENGINE_FOLDERS))
MPI_API_OBJECTS := $(BUILD)/src/comm/mpi_team.o $(call objects_in,store mpi_api)
PROGRAM_OBJECTS := $(filter-out $(ENGINE_OBJECTS) $(call objects_in,cli),$(call objects_in,*))
PROGRAMS := $(patsubst src/cli/%.c,$(BUILD)/bin/%,$(wildcard src/cli/*.c))
# The programs and the tests link these archives, so they run wherever they are put.
ENGINE := $(BUILD)/engine.a
LIBRARY := $(BUILD)/programs.a $(ENGINE)

# Only comm, store and mpi_api see MPI, and only store sees HDF5: the compiler keeps the folders in order.
# One object serves both the programs and the shared libraries, so all are position independent.
MPI_TESTS := tests/cluster tests/scale tests/leaks tests/e2e
compiler_for = $(if $(filter src/comm/% src/store/% src/mpi_api/% $(MPI_TESTS:%=%/%),$(1)),$(MPICC),$(CC))
flags_for = $(PROJECT_FLAGS) $(FLAGS_$(basename $(notdir $(1)))) \
            $(if $(filter src/%,$(1)),-fPIC -fvisibility=hidden) \
            $(if $(filter src/store/% tests/e2e/%,$(1)),$(HDF5_CFLAGS)) \
            $(if $(filter src/view/%,$(1)),$(WINDOW_CFLAGS)) \
            $(if $(filter $(ENGINE_FOLDERS:%=src/%/%),$(1)),,$(JSON_CFLAGS))

# A command that starts with $(call brief,WORD) is shown as that word and its target, unless V=1.
SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
brief = $(if $(filter 1,$(V)),,@$(if $(SILENT),,printf '%-4s %s\n' $(1) $(@:$(BUILD)/%=%);))

# One binary runs on every x86-64 CPU: only the kernels' own files get wider instruction sets.
ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null)),)
  # Skylake decodes a branch slowly if it touches a 32-byte boundary. gcc and clang spell the remedy differently.
  ALIGNED_BRANCHES := $(shell for flag in -mbranches-within-32B-boundaries -Wa,-mbranches-within-32B-boundaries; do \
      $(CC) $$flag -Werror -c -x assembler /dev/null -o /dev/null 2>/dev/null && echo $$flag && break; done)
  FLAGS_avx2 := -mavx2 -mbmi -mbmi2 -mpopcnt $(ALIGNED_BRANCHES)
  FLAGS_avx512 := $(FLAGS_avx2) -mavx512f -mavx512bw -mavx512dq -mavx512vl
  FLAGS_avx512_popcount := $(FLAGS_avx512) -mavx512vpopcntdq -mavx512vbmi2
endif

all: programs liblife liblife-mpi
programs: $(PROGRAMS)
liblife liblife-mpi: %: $(BUILD)/lib/%.so $(BUILD)/lib/%.so.$(MAJOR)

# Each of these two files records tools and flags, and changes only when they do. The objects depend on them,
# so a change rebuilds what it affects. The engine has a record of its own, as it must build without MPI.
CHECK_ENGINE = jobs/setup/check-libraries $(or $(ENGINE_PART),engine) $(CC) $(CPPFLAGS) $(CFLAGS) $(SMALL_CFLAGS)
CHECK_PROGRAMS = jobs/setup/check-libraries programs $(MPICC) $(CPPFLAGS) $(CFLAGS) $(HDF5_CFLAGS) $(JSON_CFLAGS)
record_after = mkdir -p $(@D); [ "$$(cat $@ 2>/dev/null)" = "$$TOOLS" ] || { $(1) && printf '%s\n' "$$TOOLS" > $@; }

$(BUILD)/engine.tools: export TOOLS = $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(call flags_for,src/base/) $(SMALL_LIBS)
$(BUILD)/engine.tools: always
	@$(call record_after,$(CHECK_ENGINE))

$(BUILD)/programs.tools: export TOOLS = $(MPICC) $(HDF5_CFLAGS) $(WINDOW_CFLAGS) $(JSON_CFLAGS) $(LIBS)
$(BUILD)/programs.tools: always
	@$(call record_after,$(CHECK_PROGRAMS))

$(PROGRAM_OBJECTS) $(call objects_in,cli): $(BUILD)/programs.tools
$(patsubst %.c,$(BUILD)/%.o,$(wildcard $(MPI_TESTS:%=%/*.c))): $(BUILD)/programs.tools
# A build of everything says what it lacks before it compiles anything.
ifneq ($(filter all programs install,$(or $(MAKECMDGOALS),all)),)
  $(BUILD)/engine.tools: | $(BUILD)/programs.tools
endif

$(BUILD)/%.o: %.c $(BUILD)/engine.tools
	@mkdir -p $(@D)
	$(call brief,CC)$(call compiler_for,$<) $(strip $(call flags_for,$<)) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# The GPU kernels go into the engine as text.
PTX := $(BUILD)/cuda/LIFE.inc $(BUILD)/cuda/CIRCUIT.inc
PTX_COMPILER = $(if $(NVCC),$(NVCC) $(NVCCFLAGS) -Isrc $(filter -I%,$(subst -isystem ,-I,$(CPPFLAGS))))
FLAGS_ptx_text := -I$(BUILD)/cuda
$(BUILD)/src/backend/cuda/ptx_text.o tidy/src/backend/cuda/ptx_text.c: $(PTX)

$(BUILD)/cuda/nvcc.tools: export TOOLS = $(PTX_COMPILER) .
$(BUILD)/cuda/nvcc.tools: always
	@$(call record_after,true)

$(PTX): $(BUILD)/cuda/%.inc: $(wildcard src/backend/cuda/kernels/*) src/model/soup_group.h $(BUILD)/cuda/nvcc.tools \
                             jobs/setup/make-ptx | $(BUILD)/engine.tools
	$(call brief,PTX)jobs/setup/make-ptx src/backend/cuda/kernels/kernels.cu $(if $(NVCC),$(PTX_COMPILER) -D$*) > $@

$(ENGINE): $(ENGINE_OBJECTS)
$(BUILD)/programs.a: $(PROGRAM_OBJECTS)
$(LIBRARY):
	@rm -f $@
	$(call brief,AR)$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/src/cli/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(call brief,LINK)$(MPICC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

# liblife-mpi needs the engine's inner functions, which liblife hides, so it holds a whole engine of its own and
# offers the calls of both headers. A simulation points to all that it uses, so a process may load both libraries and
# pass one from either to the other. -Bsymbolic keeps the calls that a library makes to itself inside it.
EXPORTS := jobs/packaging/exports.map
link_shared = $(1) -shared $(CFLAGS) $(LDFLAGS) -Wl,-soname,$(@F:.$(VERSION)=.$(MAJOR)) \
              -Wl,--version-script=$(EXPORTS),-Bsymbolic,--no-undefined $(filter %.o,$^) $(2) -o $@

$(BUILD)/lib/liblife.so.$(VERSION): $(ENGINE_OBJECTS) $(EXPORTS)
	@mkdir -p $(@D)
	$(call brief,LINK)$(call link_shared,$(CC),$(SMALL_LIBS))

$(BUILD)/lib/liblife-mpi.so.$(VERSION): $(MPI_API_OBJECTS) $(ENGINE_OBJECTS) $(EXPORTS)
	@mkdir -p $(@D)
	$(call brief,LINK)$(call link_shared,$(MPICC),$(HDF5_LIBS) $(SMALL_LIBS))

$(BUILD)/lib/%.so.$(MAJOR): $(BUILD)/lib/%.so.$(VERSION)
	@ln -sf $(<F) $@

$(BUILD)/lib/%.so: $(BUILD)/lib/%.so.$(MAJOR)
	@ln -sf $(<F) $@

# Targets that install call make again, since the libraries are looked for when it starts.
install_packages = $(if $(filter yes,$(INSTALL_PACKAGES)),jobs/setup/install-packages $(1))
IN_PARALLEL = --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell getconf _NPROCESSORS_ONLN))

run:
	@$(call install_packages,run)
	@$(MAKE) $(IN_PARALLEL) all
	jobs/setup/mpirun-anywhere -n $(RANKS) $(BUILD)/bin/life-mpi jobs/config.ini --overwrite

clean:
	rm -rf $(BUILD)

include $(wildcard analysis/*.mk tests/*.mk tests/*/*.mk jobs/packaging/*.mk)
-include $(wildcard $(patsubst %.c,$(BUILD)/%.d,$(call sources_in,*)) $(BUILD)/tests/*/*.d)
