"""The build names what it lacks, and makes libraries that are what they promise."""
import re
import sys
from pathlib import Path

import pytest
from building import make, tool
from harness import BUILD, ROOT


def build_failure(tmp_path, *variables):
    done = make(f"BUILD={tmp_path}/build", *variables, check=False)
    assert done.returncode != 0 and not list(tmp_path.rglob("*.o"))
    return done.stderr


def test_serial_hdf5_is_named(tmp_path):
    """The installed HDF5's own configuration, less the line that a serial build lacks."""
    info = dict(line.split(" = ", 1) for line in make("info").stdout.splitlines() if " = " in line)
    probe = tmp_path / "probe.c"
    probe.write_text("#include <H5pubconf.h>\n")
    headers = tool(*info["MPICC"].split(), *info["HDF5_CFLAGS"].split(), "-M", probe).stdout
    parallel = Path(re.search(r"\S*H5pubconf.h", headers)[0]).read_text()
    (tmp_path / "include").mkdir()
    (tmp_path / "include" / "H5pubconf.h").write_text(parallel.replace("#define H5_HAVE_PARALLEL 1", ""))
    assert "HDF5 that was found is serial" in build_failure(tmp_path, f"HDF5_DIR={tmp_path}")


@pytest.mark.long
def test_debians_serial_hdf5_is_named(tmp_path):
    serial = list(Path("/usr/lib").glob("*/hdf5/serial/include"))
    if not serial:
        pytest.skip("libhdf5-dev is not installed")
    assert "HDF5 that was found is serial" in build_failure(tmp_path, f"HDF5_DIR={serial[0].parent}")


def test_missing_mpi_is_named(tmp_path):
    assert "No working MPI compiler" in build_failure(tmp_path, f"MPICC={tmp_path}/mpicc")


def test_wrong_hdf5_dir_is_named(tmp_path):
    assert "HDF5_DIR" in build_failure(tmp_path, f"HDF5_DIR={tmp_path}")


def test_the_compilers_own_words_are_shown(tmp_path):
    assert re.search("error: .*-fno-such-thing", build_failure(tmp_path, "CFLAGS=-fno-such-thing"))
    (tmp_path / "zlib.h").write_text("#include <needed_by_zlib.h>\n")
    assert "needed_by_zlib.h" in build_failure(tmp_path, f"CPPFLAGS=-I{tmp_path}")


def test_a_file_takes_one_short_line_unless_more_is_asked(tmp_path):
    def printed(name, *variables):
        return tool("make", f"BUILD={tmp_path}", f"{tmp_path}/src/base/{name}.o", *variables).stdout

    assert printed("error").split() == ["CC", "src/base/error.o"]
    assert "-c src/base/clock.c" in printed("clock", "V=1")


@pytest.mark.long
def test_liblife_builds_without_mpi_and_hdf5(tmp_path):
    make("liblife", f"BUILD={tmp_path}", "CFLAGS=-O0", "MPICC=false", "PKG_CONFIG=false", f"HDF5_DIR={tmp_path}")
    assert not re.search("libmpi|hdf5|jansson", tool("ldd", tmp_path / "lib" / "liblife.so.1").stdout)


@pytest.mark.parametrize("maker, user", [("life", "life-mpi"), ("life-mpi", "life")])
@pytest.mark.parametrize("setting", ["run.skip_settled=yes", "run.skip_settled=no"])
def test_simulation_passes_from_one_library_to_the_other(maker, user, setting):
    """Each library has an engine of its own, in which the same tables have other addresses."""
    done = tool(sys.executable, ROOT / "tests" / "install" / "handover.py", BUILD / "lib" / f"lib{maker}.so",
                BUILD / "lib" / f"lib{user}.so", setting)
    handed_over, kept = done.stdout.splitlines()
    assert handed_over == kept
