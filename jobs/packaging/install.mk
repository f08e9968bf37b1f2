# The part of the Makefile that installs and packages the project.
#
# make install     installs under $(DESTDIR)$(prefix); give it the same variables as the build
# make uninstall   removes what was installed there
# make dist        writes the source tarball to $(BUILD)
# make info        prints the tools and libraries that a build would use
.PHONY: install uninstall dist info

prefix ?= $(or $(PREFIX),/usr/local)
TARBALL := $(BUILD)/life-mpi-$(VERSION).tar.gz

# The paths go through the environment, so that the shell never parses their special characters.
install uninstall: export LIFE_PREFIX = $(prefix)
install uninstall: export LIFE_DESTDIR = $(DESTDIR)

install: all
	@jobs/packaging/install-files install "$$LIFE_DESTDIR" "$$LIFE_PREFIX" $(BUILD) $(VERSION)

uninstall:
	@jobs/packaging/install-files uninstall "$$LIFE_DESTDIR" "$$LIFE_PREFIX"

dist:
	@[ -e .git ] || { echo "make dist needs a git checkout, to tell the sources from other files." >&2; exit 1; }
	@mkdir -p $(BUILD)
	git ls-files -z > $(TARBALL).list
	tar --create --gzip --file $(TARBALL).partial --owner=0 --group=0 --numeric-owner --mode=u+w,go=rX \
	    --transform 's,^,life-mpi-$(VERSION)/,S' --null --files-from $(TARBALL).list
	@rm $(TARBALL).list
	mv $(TARBALL).partial $(TARBALL)

INFO_VARIABLES := VERSION BUILD CC MPICC NVCC MPI_COMMAND CPPFLAGS CFLAGS LDFLAGS HDF5_DIR HDF5_CFLAGS HDF5_LIBS \
                  SMALL_CFLAGS SMALL_LIBS WINDOW_CFLAGS JSON_CFLAGS JSON_LIBS prefix DESTDIR

info:
	@$(foreach name,$(INFO_VARIABLES),$(info $(name) = $(strip $($(name)))))
	@$(CHECK_PROGRAMS)
	@$(CHECK_ENGINE)
	@echo "MPI, parallel HDF5 and the small libraries were all found."
