"""Other MPIs, HDF5s and compilers. Their builds stay under build/toolchains, so a second run is quick."""
import itertools
import os
import re
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import naive
import numpy
import pytest
from building import from_conda_forge, make, require, tool
from harness import (BUILD, PROGRAM, ROOT, generations_of, last_cells, life, messages, read_cells,
                     read_statistics, size, state_path, summary, wait_until)
from slurm import private_slurm
from studies import read_members

pytestmark = pytest.mark.long

HOME = BUILD / "toolchains"


@dataclass
class Toolchain:
    variables: list
    env: dict
    compiler_mark: bytes
    libraries: list
    program: Path = None

    def life(self, directory, *arguments, **options):
        return life(directory, *arguments, program=self.program, env=self.env, **options)


def with_gcc():
    require("gcc", "mpicc.openmpi")
    return Toolchain(["CC=gcc", "MPICC=mpicc.openmpi"], {"MPIRUN": "mpirun.openmpi"}, b"GCC: ", ["Open MPI"])


def with_clang():
    require("clang", "mpicc.openmpi")
    return Toolchain(["CC=clang", "MPICC=mpicc.openmpi"], {"MPIRUN": "mpirun.openmpi", "OMPI_CC": "clang"},
                     b"clang version", ["Open MPI"])


def with_mpich():
    require("mpicc.mpich")
    return Toolchain(["MPICC=mpicc.mpich"], {"MPIRUN": "mpirun.mpich"}, b"GCC: ", ["MPICH"])


def found_on_path(prefix):
    """As after `module load`."""
    return {"PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}", "OMPI_CC": "gcc", "MPICH_CC": "gcc"}


def with_open_mpi_5():
    prefix = from_conda_forge("conda", "openmpi=5", "hdf5=1.14.*=mpi_openmpi_*")
    return Toolchain([], found_on_path(prefix), b"GCC: ", ["Open MPI v5.", "HDF5 1.14."])


def with_mpich_5():
    prefix = from_conda_forge("conda-mpich", "mpich=5", "hdf5=1.14.*=mpi_mpich_*")
    return Toolchain([], found_on_path(prefix), b"GCC: ", ["MPICH", "HDF5 1.14."])


def with_mpich_ch3():
    prefix = from_conda_forge("conda-ch3", "mpich=3.4", "hdf5=1.10.6=mpi_mpich_*")
    return Toolchain([f"HDF5_DIR={prefix}"], found_on_path(prefix), b"GCC: ", ["MPICH", "HDF5 1.10.6"])


TOOLCHAINS = {"gcc": with_gcc, "clang": with_clang, "mpich": with_mpich, "openmpi5": with_open_mpi_5,
              "mpich5": with_mpich_5}


@cache
def built(name):
    toolchain = {**TOOLCHAINS, "ch3": with_mpich_ch3}[name]()
    build = os.path.relpath(HOME / name, ROOT)
    make(f"BUILD={build}", "CFLAGS=-O3", *toolchain.variables, env=toolchain.env)
    toolchain.program = HOME / name / "bin" / "life-mpi"
    return toolchain


@pytest.mark.parametrize("name", TOOLCHAINS)
def test_is_built_with_what_was_asked(tmp_path, name):
    toolchain = built(name)
    version = toolchain.life(tmp_path, "--version").stdout
    assert all(library in version for library in toolchain.libraries), version
    assert toolchain.compiler_mark in toolchain.program.read_bytes()


@pytest.mark.parametrize("grid, ranks, boundary",
                         [("1x1", None, "torus"), ("2x2", 4, "torus"), ("2x3", 6, "dead")])
@pytest.mark.parametrize("name", TOOLCHAINS)
def test_every_snapshot_is_right(tmp_path, name, grid, ranks, boundary):
    built(name).life(tmp_path, *size(61, 203), f"run.grid={grid}", f"universe.boundary={boundary}",
                     "run.generations=24", "run.halo_depth=3", "output.snapshot_every=4", ranks=ranks)
    history = list(naive.history(naive.soup(61, 203), 24, boundary=boundary))
    for generation in range(0, 25, 4):
        snapshot = read_cells(state_path(tmp_path / "output", generation, "snapshot"))
        assert numpy.array_equal(snapshot, history[generation])


@pytest.mark.parametrize("name", TOOLCHAINS)
def test_a_study_grows_under_it(tmp_path, name):
    study = "run.stop_when_settled=population", "study.census=yes", "study.start.seed=1..40"
    life(tmp_path, *study, "output.directory=whole")
    built(name).life(tmp_path, *study[:2], "study.start.seed=1..37", ranks=3)
    done = built(name).life(tmp_path, "--restart", *study, "study.ranks_per_member=2", ranks=4)
    assert not messages(done, "warning")
    assert read_members(tmp_path / "output") == read_members(tmp_path / "whole")


@pytest.mark.parametrize("writer, reader", itertools.permutations(TOOLCHAINS, 2))
def test_checkpoint_restarts_under_another(tmp_path, writer, reader):
    built(writer).life(tmp_path, *size(97, 330), "run.generations=25", "output.map_every=10", ranks=3)
    done = built(reader).life(tmp_path, "--restart", "run.generations=50", ranks=2)
    run = tmp_path / "output"
    assert not messages(done, "warning") and summary(run)["first_generation"] == 25
    cells, statistics = naive.run(naive.soup(97, 330), 50, map_every=10)
    assert numpy.array_equal(last_cells(run), cells) and read_statistics(run) == statistics
    assert summary(run)["checksum"] == naive.checksum(cells, 50)


@pytest.mark.parametrize("name", TOOLCHAINS)
def test_damage_and_bad_input_are_reported_once(tmp_path, name):
    toolchain, run = built(name), tmp_path / "out: put"
    toolchain.life(tmp_path, f"output.directory={run}", "run.generations=20", "output.checkpoint_every=10",
                   ranks=2)
    newest = state_path(run, 20)
    newest.write_bytes(newest.read_bytes()[:1000])
    done = toolchain.life(tmp_path, f"output.directory={run}", "--restart", "run.generations=30", ranks=2)
    (warning,) = messages(done, "warning")
    assert newest.name in warning and summary(run)["first_generation"] == 10 and generations_of(run)[-1] == 30
    (error,) = messages(toolchain.life(tmp_path, "universe.rows=none", ranks=2, status=2))
    assert "universe.rows" in error


def test_mpichs_ch3_device_leaves_us_sigusr1(tmp_path):
    """It takes the signal for news of a dead rank, and asks the launcher which. Slurm cannot tell it."""
    toolchain = built("ch3")
    assert "ch3" in tool("mpichversion", env=toolchain.env).stdout
    with private_slurm() as slurm:
        job = slurm.submit(ROOT / "jobs" / "slurm" / "single.sbatch", "run.generations=forever", "output.map_every=1e6",
                           cwd=tmp_path, options=["--ntasks=2"],
                           env={"LIFE_MPI": str(toolchain.program), "SLURM_MPI_TYPE": "pmi2"})
        wait_until((tmp_path / "output" / "statistics.h5").exists)
        slurm.run("scancel", "--signal=USR1", job)
        slurm.wait_for_all()
        assert slurm.state(job) == "COMPLETED", (tmp_path / f"slurm-{job}.out").read_text()
    assert summary(tmp_path / "output")["signal"] == "USR1" and generations_of(tmp_path / "output")


@pytest.mark.parametrize("name, launcher", [("gcc", "mpirun.mpich"), ("mpich", "mpirun.openmpi")])
def test_the_launcher_of_another_mpi_is_named(tmp_path, name, launcher):
    require(launcher)
    done = life(tmp_path, "run.generations=9", ranks=3, program=built(name).program, env={"MPIRUN": launcher}, status=2)
    assert messages(done) and all("launcher started 3 processes" in message for message in messages(done))
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("name, start", [("mpich", "pmi2"), ("openmpi5", "pmix")])
def test_starts_under_slurm(tmp_path, name, start):
    env = {"LIFE_MPI": str(built(name).program), "SLURM_MPI_TYPE": start}
    with private_slurm() as slurm:
        job = slurm.submit(ROOT / "jobs" / "slurm" / "single.sbatch", "run.generations=9", cwd=tmp_path,
                           options=["--ntasks=2"], env=env)
        slurm.wait_for_all()
        assert slurm.state(job) == "COMPLETED", (tmp_path / f"slurm-{job}.out").read_text()
    assert summary(tmp_path / "output")["ranks"] == 2
    assert numpy.array_equal(last_cells(tmp_path / "output"), naive.evolve(naive.soup(40, 80), 9))


@pytest.mark.parametrize("name", ["gcc", "mpich", "openmpi5"])
def test_romio_reads_a_state_and_takes_hints_from_a_file(tmp_path, name):
    toolchain = built(name)
    (tmp_path / "hints").write_text("cb_buffer_size 1234560\nromio_cb_read enable\n")
    env = {"OMPI_MCA_io": "^ompio", "ROMIO_HINTS": str(tmp_path / "hints"), "ROMIO_PRINT_HINTS": "1"}
    life(tmp_path, "run.generations=5")
    done = life(tmp_path, "--restart", "run.generations=9", "run.grid=1x2", ranks=2, program=toolchain.program,
                env={**toolchain.env, **env})
    assert "1234560" in done.stdout
    assert numpy.array_equal(last_cells(tmp_path / "output"), naive.evolve(naive.soup(40, 80), 9))


@pytest.mark.parametrize("name", ["mpich", "mpich5"])
def test_romios_nfs_driver_reads_a_state_and_every_rank_syncs(tmp_path, name):
    require("strace")
    toolchain = built(name)
    life(tmp_path, "run.generations=27")
    life(tmp_path, "-ff", "-y", "-e", "trace=fsync", "-o", "trace", toolchain.program, "--restart",
         "run.generations=30", "run.grid=2x2", program="strace", ranks=4,
         env={**toolchain.env, "ROMIO_FSTYPE_FORCE": "nfs:"})
    assert summary(tmp_path / "output")["first_generation"] == 27
    assert numpy.array_equal(last_cells(tmp_path / "output"), naive.evolve(naive.soup(40, 80), 30))
    traces = [path.read_text() for path in tmp_path.glob("trace.*")]
    # Each thread has a trace. Every rank has one that writes and one that reads back, and rank 0 publishes the file.
    assert sum("checkpoint-000000000030.h5" in trace for trace in traces) == 2 * 4 + 1
    assert sum("/statistics.h5>" in trace for trace in traces) == 4


def test_builds_and_runs_with_the_glibc_of_rhel_8(tmp_path):
    """conda-forge's compiler links against glibc 2.28 alone, and so do its MPI and HDF5. Its iconv.h is GNU
    libiconv's, so that library is linked too."""
    prefix = from_conda_forge("rhel8", "gcc_linux-64=12", "sysroot_linux-64=2.28", "openmpi=5",
                              "hdf5=1.14.*=mpi_openmpi_*", "zlib", "jansson")
    compiler, build = prefix / "bin" / "x86_64-conda-linux-gnu-gcc", HOME / "build-rhel8"
    env = {**found_on_path(prefix), "OMPI_CC": str(compiler), "PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")}
    (HOME / "headers").mkdir(exist_ok=True)
    shutil.copytree("/usr/include/Random123", HOME / "headers" / "Random123", dirs_exist_ok=True)
    make(f"BUILD={os.path.relpath(build, ROOT)}", f"CC={compiler}", "NVCC=", "SDL2=no",
         "CFLAGS=-O1 -Werror=implicit-function-declaration", f"CPPFLAGS=-isystem {HOME / 'headers'}",
         f"LDFLAGS=-L{prefix / 'lib'} -Wl,-rpath,{prefix / 'lib'},--no-as-needed -liconv", env=env)
    for product in [*(build / "bin").glob("life-[mcs]*"), *(build / "lib").glob("*.so")]:
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", tool("readelf", "--version-info", product).stdout))) <= 28
    life(tmp_path, "run.generations=9", "output.checkpoint_every=3", ranks=2, program=build / "bin" / "life-mpi",
         env=env)
    assert numpy.array_equal(last_cells(tmp_path / "output"), naive.evolve(naive.soup(40, 80), 9))


def test_ranks_open_a_file_by_the_same_name(tmp_path):
    """MPI asks for that, and the name has a descriptor's number. The second rank has many more in use."""
    require("strace")

    def traced(output):
        return "-e", "trace=openat", "-o", output, PROGRAM, "--restart", "run.generations=3"

    life(tmp_path, "run.generations=1")
    crowded = "bash", "-c", 'for _ in {1..40}; do exec {spare}</dev/null; done; exec "$@"', "bash"
    life(tmp_path, *traced("first"), ":", "-n", 1, *crowded, "strace", *traced("second"), program="strace", ranks=1)
    first, second = (set(re.findall(r"/proc/self/fd/\d+", (tmp_path / name).read_text()))
                     for name in ("first", "second"))
    assert second and second <= first
