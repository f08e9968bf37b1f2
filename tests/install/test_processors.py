"""Other CPUs, under qemu."""
import os
import platform
import shutil

import naive
import numpy
import pytest
from building import make, require, tool
from harness import (BUILD, MPIRUN, PROGRAM, ROOT, kernels, last_cells, messages, read_statistics, size,
                     summary)

pytestmark = [pytest.mark.long,
              pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")]

WITHOUT_AVX, WITHOUT_AVX2, WITHOUT_AVX512 = "qemu64", "SandyBridge", "Haswell"
ARM = BUILD / "toolchains" / "aarch64"
ARM_PACKAGES = "libcmocka0", "libcmocka-dev", "zlib1g-dev"


def on(processor):
    require("qemu-x86_64")
    return ["qemu-x86_64", "-cpu", processor, PROGRAM]


def assert_is_soup_after(run, generations):
    cells, statistics = naive.run(naive.soup(150, 1700), generations)
    assert numpy.array_equal(last_cells(run), cells) and read_statistics(run) == statistics


@pytest.mark.parametrize("processor, kernel",
                         [(WITHOUT_AVX, "portable"), (WITHOUT_AVX2, "portable"), (WITHOUT_AVX512, "avx2")])
def test_the_same_binary_runs_on_an_older_cpu(tmp_path, processor, kernel):
    tool(*on(processor), *size(150, 1700), "run.generations=20", "run.skip_settled=no", cwd=tmp_path)
    tool(*on(processor), "--restart", "run.generations=40", "run.skip_settled=yes", cwd=tmp_path)
    assert summary(tmp_path / "output")["kernel"] == kernel
    assert_is_soup_after(tmp_path / "output", 40)


def run_mixed(directory, *arguments, **options):
    """One rank on each of two older CPUs, and two on this one."""
    words = [MPIRUN]
    for start in [PROGRAM], on(WITHOUT_AVX), on(WITHOUT_AVX512), [PROGRAM]:
        words += ["-n", 1, *start, *arguments, ":"]
    # Copying straight from another process's memory doesn't work across qemu.
    env = {"OMPI_MCA_btl_vader_single_copy_mechanism": "none"}
    return tool(*words[:-1], cwd=directory, env=env, **options)


@pytest.mark.parametrize("settings", [("run.skip_settled=no", "run.halo_depth=auto"),
                                      ("run.skip_settled=yes", "run.halo_depth=5")])
def test_ranks_with_different_kernels_work_together(tmp_path, settings):
    run_mixed(tmp_path, *size(150, 1700), "run.grid=2x2", "run.generations=70", *settings)
    assert summary(tmp_path / "output")["ranks"] == 4
    assert_is_soup_after(tmp_path / "output", 70)


def test_kernel_that_one_rank_lacks_is_refused(tmp_path):
    if "avx2" not in kernels():
        pytest.skip("this CPU has no AVX2")
    done = run_mixed(tmp_path, "run.kernel=avx2", check=False)
    (message,) = messages(done)
    assert done.returncode == 2 and "cannot run it" in message and not (tmp_path / "output").exists()


def arm_libraries():
    """Debian's arm64 packages, only unpacked: installing them would add an architecture to the system."""
    require("apt-get", "dpkg-deb")
    home = ARM / "packages"
    if not (home / "complete").exists():
        shutil.rmtree(home, ignore_errors=True)
        (home / "lists" / "partial").mkdir(parents=True)
        (home / "status").touch()
        apt = ["apt-get", "-qq", "-oAPT::Architecture=arm64", "-oAPT::Architectures=arm64",
               f"-oDir::Cache={home}", f"-oDir::State::Lists={home / 'lists'}",
               f"-oDir::State::status={home / 'status'}"]
        if tool(*apt, "update", check=False).returncode != 0:
            pytest.skip("apt has no source of arm64 packages")
        tool(*apt, "download", *ARM_PACKAGES, cwd=home)
        for package in home.glob("*.deb"):
            tool("dpkg-deb", "--extract", package, home)
        (home / "complete").touch()
    return home / "usr" / "lib" / "aarch64-linux-gnu"


@pytest.mark.parametrize("suite", ["test_engine", "test_dense"])
def test_neon_passes_the_kernel_suite(suite):
    require("aarch64-linux-gnu-gcc", "qemu-aarch64")
    libraries, build = arm_libraries(), os.path.relpath(ARM, ROOT)
    program = f"{build}/tests/unit/{suite}"
    make(f"BUILD={build}", "CC=aarch64-linux-gnu-gcc", "AR=aarch64-linux-gnu-ar", "CFLAGS=-O3",
         f"LDFLAGS=-L{os.path.relpath(libraries, ROOT)}", program)
    done = tool("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E", f"LD_LIBRARY_PATH={libraries}", program)
    assert "neon" in done.stdout and "PASSED" in done.stderr
