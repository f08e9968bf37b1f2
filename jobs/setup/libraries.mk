# Finds MPI, parallel HDF5 and the small libraries. Every variable here can be set on make's command line.

MPICC ?= mpicc
PKG_CONFIG ?= pkg-config

package = $(shell $(PKG_CONFIG) $(1) $(2) 2>/dev/null)
first_package = $(firstword $(foreach name,$(1),$(if $(call package,--modversion,$(name)),$(name))))
first_program = $(firstword $(foreach name,$(1),$(shell command -v $(name))))

MPI_COMMAND := $(shell $(MPICC) -show 2>/dev/null)
MPI_FLAVOUR := $(if $(findstring mpich,$(MPI_COMMAND)),mpich,openmpi)

# HDF5 is taken from the first of these that exists: HDF5_DIR, the h5pcc wrapper of a loaded module, the pkg-config
# package for this MPI, the system's h5pcc, and the pkg-config package hdf5. If there is none, the MPI compiler may
# still bring HDF5 along, as Cray's does.
ifdef HDF5_DIR
  HDF5_LIBDIR := $(firstword $(dir $(wildcard $(addprefix $(HDF5_DIR)/,lib/libhdf5.* lib64/libhdf5.* libhdf5.*))) \
                             $(HDF5_DIR)/lib)
  HDF5_CFLAGS ?= -I$(HDF5_DIR)/include
  HDF5_LIBS ?= -L$(HDF5_LIBDIR) -Wl,-rpath,$(HDF5_LIBDIR) -lhdf5
else
  HDF5_PACKAGE := $(call first_package,hdf5-$(MPI_FLAVOUR))
  H5PCC := $(or $(filter-out /usr/bin/% /bin/%,$(call first_program,h5pcc)),\
                $(if $(HDF5_PACKAGE),,$(call first_program,h5pcc.$(MPI_FLAVOUR) h5pcc)))
  ifneq ($(H5PCC),)
    HDF5_CFLAGS ?= $(filter -I%,$(shell $(H5PCC) -show -c unused.c))
    HDF5_LIBS ?= $(filter -L% -l% -Wl% %.a %.so,$(shell $(H5PCC) -show -shlib))
  else
    HDF5_CFLAGS ?= $(call package,--cflags,$(or $(HDF5_PACKAGE),hdf5))
    HDF5_LIBS ?= $(or $(call package,--libs,$(or $(HDF5_PACKAGE),hdf5)),-lhdf5)
  endif
endif
HDF5_CFLAGS := $(patsubst -I%,-isystem %,$(HDF5_CFLAGS))
# Dimension scales are in the high-level library, which pkg-config leaves out.
HDF5_LIBS := $(if $(findstring _hl,$(HDF5_LIBS)),$(HDF5_LIBS),$(patsubst -lhdf5,-lhdf5_hl -lhdf5,$(HDF5_LIBS)))

# SDL2 is needed for display.mode=window. The build uses only its headers. The library is loaded when a window opens.
SDL2 ?= $(if $(call package,--modversion,sdl2),yes,no)
SDL2_CFLAGS ?= $(patsubst -I%,-isystem %,$(call package,--cflags-only-I,sdl2))
WINDOW_CFLAGS := $(if $(filter yes,$(SDL2)),-DHAVE_SDL2 $(SDL2_CFLAGS))

JSON_CFLAGS := $(call package,--cflags,jansson)
JSON_LIBS := $(or $(call package,--libs,jansson),-ljansson)

# nvcc is needed for run.kernel=cuda. It only compiles the kernels, and the driver is loaded when a GPU is asked for.
NVCC ?= $(call first_program,nvcc $(addsuffix /bin/nvcc,$(CUDA_HOME) /usr/local/cuda))

# These are the only libraries that liblife needs.
SMALL_CFLAGS := $(call package,--cflags,zlib)
SMALL_LIBS := $(or $(call package,--libs,zlib),-lz) -lm -ldl -pthread
