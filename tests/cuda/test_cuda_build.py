"""What NVIDIA's own tools can say without a GPU, and the builds that lack them."""
import random
import re
import shlex
import shutil
from ast import literal_eval
from base64 import b64encode
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pytest
from building import make, tool
from gpus import gpu
from harness import BUILD, ROOT, life, only_long, refusal

PTX_OF_RULE = BUILD / "tests/cuda/ptx_of_rule"
RANDOM_RULE = "MAP" + b64encode(random.Random(1).randbytes(64)).decode().rstrip("=")


def toolkit_of(*nvcc):
    """Where nvcc itself looks for tools, headers and libraries. Its own path does not tell: it may be a wrapper script,
    and distributions spread the toolkit over /usr."""
    said = tool(*nvcc, "--dryrun", "-E", "-x", "cu", "/dev/null").stderr
    settings = dict(re.findall(r"^#\$ (\w+)=(.*)", said, re.M))

    def folders(name, flag):
        return [Path(word[len(flag):]) for word in shlex.split(settings.get(name, "")) if word.startswith(flag)]

    return SimpleNamespace(nvcc=nvcc, ptxas=shutil.which("ptxas", path=settings["PATH"]),
                           headers=folders("INCLUDES", "-I"), libraries=folders("LIBRARIES", "-L"))


@pytest.fixture(scope="module")
def toolkit():
    """That of the nvcc which the build used. The Makefile ends the record of its command with a dot."""
    nvcc = shlex.split((BUILD / "cuda/nvcc.tools").read_text())[:-1]
    if not (BUILD / "cuda/LIFE.inc").stat().st_size or not shutil.which(nvcc[0]):
        pytest.skip("built without nvcc")
    return toolkit_of(*nvcc)


def test_the_toolkit_is_found_behind_a_wrapper_script(tmp_path, toolkit):
    wrapper = tmp_path / "nvcc"
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(toolkit.nvcc)} "$@"\n')
    wrapper.chmod(0o755)
    found = toolkit_of(wrapper)
    assert found.ptxas and vars(found) == {**vars(toolkit), "nvcc": (wrapper,)}


@pytest.mark.parametrize("rule, architecture", [
    ("B3/S23", "sm_90"), ("B36/S23", "sm_80"),
    *only_long(*product(("B3/S23", "B2-a/S12", "B/S", RANDOM_RULE), ("sm_75", "sm_80", "sm_86", "sm_90")))])
def test_the_kernels_assemble_without_spills(tmp_path, toolkit, rule, architecture):
    (tmp_path / "kernels.ptx").write_text(tool(PTX_OF_RULE, rule).stdout)
    said = tool(toolkit.ptxas, "-v", f"-arch={architecture}", "kernels.ptx", cwd=tmp_path).stderr
    usage = re.findall(r"(\d+) bytes stack frame, (\d+) bytes spill", said)
    assert len(usage) >= 4 and set(usage) == {("0", "0")}


def test_the_drivers_calls_are_declared_as_in_its_header(toolkit):
    tool("cc", "-std=c11", "-Werror", "-fsyntax-only", "-DWITH_CUDA_HEADER", "-Isrc",
         *(f"-isystem{folder}" for folder in toolkit.headers), "tests/cuda/against_header.c")


def test_nvidias_stub_of_the_driver_has_every_call(tmp_path, toolkit):
    stubs = [stub for folder in toolkit.libraries if folder.name == "stubs" for stub in folder.glob("libcuda.so")]
    if not stubs:
        pytest.skip("this toolkit has no stub")
    (tmp_path / "libcuda.so.1").symlink_to(stubs[0])
    message = refusal(tmp_path, "run.kernel=cuda", env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert "cuInit failed with CUDA error 34" in message


@pytest.mark.parametrize("nvcc", [[], ["false"]])
def test_the_build_goes_on_without_a_working_nvcc(nvcc):
    done = tool(ROOT / "jobs/setup/make-ptx", "src/backend/cuda/kernels/kernels.cu", *nvcc)
    assert done.stdout == "" and ("goes without run.kernel=cuda" in done.stderr) == bool(nvcc)


@pytest.mark.long
def test_a_fault_in_the_kernels_stops_the_build(tmp_path, toolkit):
    (tmp_path / "wrong.cu").write_text("not a kernel")
    assert tool(ROOT / "jobs/setup/make-ptx", tmp_path / "wrong.cu", *toolkit.nvcc, check=False).returncode == 1


@pytest.mark.long
@pytest.mark.parametrize("flags", [[], ["-arch=sm_90"]])
def test_the_ptx_claims_an_old_version_only_where_that_will_do(tmp_path, toolkit, flags):
    lines = tool(ROOT / "jobs/setup/make-ptx", "src/backend/cuda/kernels/kernels.cu", *toolkit.nvcc, "-DLIFE",
                 *flags).stdout.splitlines()
    ptx = "".join(map(literal_eval, lines))
    (tmp_path / "kernels.ptx").write_text(ptx)
    tool(toolkit.ptxas, "-O0", "-arch=sm_90", "kernels.ptx", cwd=tmp_path)
    assert (".version 7.0\n" in ptx) == (not flags)


@pytest.mark.long
def test_a_build_without_nvcc_says_so(tmp_path):
    make(f"BUILD={tmp_path}", "NVCC=", "CFLAGS=-O0", f"{tmp_path}/bin/life-mpi")
    assert "without nvcc" in refusal(tmp_path, "run.kernel=cuda", program=tmp_path / "bin/life-mpi")
    assert "not built in" in life(tmp_path, "--version", program=tmp_path / "bin/life-mpi").stdout


@pytest.mark.parametrize("memory_kilohertz, floors", [
    (10**6, ["3.07e+10", "9.47e+10"]), (10**5, ["3.84e+09", "3.07e+10"])])
def test_the_floors_follow_the_devices_logic_and_bandwidth(memory_kilohertz, floors):
    """The emulated GPU has a logic peak of 2.56e11 and a bus of 64 bits, and reaches none of these."""
    done = tool(BUILD / "tests/cuda/rates", 64, env=gpu(memory_kilohertz=memory_kilohertz), check=False)
    assert done.returncode == 1 and re.findall(r"(\S+) +TOO SLOW", done.stdout) == floors


@pytest.mark.long
def test_gpu_check_needs_only_the_c_library_and_a_driver(tmp_path, toolkit):
    make("gpu-programs", f"BUILD={BUILD}", "MPICC=false", "SMALL_LIBS=-lnothing")
    programs = BUILD / "gpu/tests/cuda"
    for name in "test_gpu", "test_engine", "rates":
        needed = set(re.findall(r"NEEDED +lib(\w+)\.", tool("objdump", "-p", programs / name).stdout))
        assert needed <= {"c", "m", "dl", "pthread"}
    assert tool(programs / "rates", 128, env=gpu()).stdout.count("counted") == 9
    done = tool(programs / "rates", 128, env=gpu(wrong_step=200), check=False)
    assert done.returncode == 1 and "WRONG POPULATION" in done.stdout
    done = tool(programs / "test_gpu", env=gpu(devices=0), check=False)
    assert done.returncode == 1 and "no GPU was found" in done.stderr
