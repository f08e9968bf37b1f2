"""Installs as users do, and uses the result with the sources gone."""
import os
import pwd
import re
import shlex
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import naive
import numpy
import pytest
from building import from_conda_forge, make, require, tool
from harness import BUILD, MPIRUN, ROOT, life, read_cells, summary

pytestmark = pytest.mark.long

PROGRAMS = [source.stem for source in ROOT.glob("src/cli/*.c")] + ["life-analysis"]
needs_git = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="these sources are no git checkout")


def make_built(*arguments, **options):
    """For targets that use the build under test as it is."""
    build = os.path.relpath(BUILD, ROOT)
    return make(f"BUILD={build}", "--old-file=all", *arguments, **options)


def files_in(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir()}


@pytest.fixture
def home():
    """Outside the checkout, and outside pytest's directory, which only its owner can enter."""
    with tempfile.TemporaryDirectory(prefix="life home ") as name:
        shutil.copy(MPIRUN, name)
        yield Path(name)


def assert_main_job_works(home, prefix, analysis, run=tool):
    run = partial(run, cwd=home)
    job = [prefix / "bin" / "life-mpi", prefix / "share" / "life-mpi" / "config.ini"]
    run(home / MPIRUN.name, "-n", 64, *job)
    assert summary(home / "output")["complete"]
    first = summary(home / "output")["generation"]
    assert summary(home / "output")["halo_exchanges"] == first
    run(home / MPIRUN.name, "-n", 3, *job, "--restart", f"run.generations={first + 100}")
    run(analysis, "verify", "output")
    run(analysis, "plot", "output", "-o", "density.png")
    assert (home / "density.png").read_bytes().startswith(b"\x89PNG")

    life(home, ROOT / "jobs" / "config.ini", f"run.generations={first + 100}", "output.directory=unbroken")
    assert summary(home / "output")["first_generation"] == first
    assert summary(home / "output")["checksum"] == summary(home / "unbroken")["checksum"]


@needs_git
def test_from_the_tarball_with_the_wheel(home):
    make("dist", f"BUILD={BUILD / 'dist'}")
    tarball = max((BUILD / "dist").glob("life-mpi-*.tar.gz"), key=os.path.getmtime)
    tool("tar", "xf", tarball, cwd=home)
    (sources,) = home.glob("life-mpi-*")
    assert files_in(sources) == set(tool("git", "ls-files").stdout.splitlines())
    make("install", f"prefix={home / 'prefix'}", cwd=sources)
    tool(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", home, sources / "analysis")
    shutil.rmtree(sources)
    tool(sys.executable, "-m", "venv", "--system-site-packages", home / "venv")
    # The libraries are the system's, and pip doesn't recognise Debian's h5py.
    tool(home / "venv" / "bin" / "python", "-m", "pip", "install", "--no-index", "--no-deps",
         *home.glob("*.whl"), cwd=home)
    assert_main_job_works(home, home / "prefix", home / "venv" / "bin" / "life-analysis")


@needs_git
def test_from_a_clone_as_an_ordinary_user(home):
    tool("git", "clone", "--bare", "--no-local", ROOT, home / "origin.git")
    user = {"env": {"HOME": str(home), "TMPDIR": "/tmp", "PATH": "/usr/bin:/bin"}}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        tool("chown", "-R", f"{nobody.pw_uid}:{nobody.pw_gid}", home)
        user.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
    else:
        user["env"]["PATH"] = os.environ["PATH"]
    tool("git", "clone", (home / "origin.git").as_uri(), "sources", cwd=home, **user)
    make("install", "prefix=~/.local", cwd=home / "sources", **user)
    denied = make("install", "prefix=/proc/life", cwd=home / "sources", check=False, **user)
    assert denied.returncode != 0 and "Choose a place of your own" in denied.stderr
    shutil.rmtree(home / "sources")
    prefix = home / ".local"
    assert_main_job_works(home, prefix, prefix / "bin" / "life-analysis", partial(tool, **user))


def test_staged_install_and_uninstall(tmp_path):
    stage = tmp_path / "a stage"
    variables = f"DESTDIR={stage}", "prefix=/opt/it's life"
    root = stage / "opt" / "it's life"
    make_built("install", *variables, umask=0o077)
    expected = {f"bin/{name}" for name in PROGRAMS} | {f"share/man/man1/{name}.1" for name in PROGRAMS}
    for folder in "slurm", "examples":
        expected |= {f"share/life-mpi/{folder}/{name}" for name in files_in(ROOT / "jobs" / folder)}
    for name in "life", "life-mpi":
        expected |= {f"lib/lib{name}.so", f"lib/lib{name}.so.1", f"lib/pkgconfig/{name}.pc",
                     f"include/{name.replace('-', '_')}.h"}
    assert expected <= files_in(root) and all((root / name).exists() for name in expected)
    assert all(path.stat().st_mode & 0o044 == 0o044 for path in stage.rglob("*"))
    for path in filter(Path.is_file, [*root.glob("share/**/*"), *root.glob("lib/pkgconfig/*")]):
        assert not re.search(rb"build/bin/|a.{1,2}stage/", path.read_bytes()), path

    tool(root / "bin" / "life-analysis", "--help")  # Python leaves compiled files
    foreign = {"bin/other", "share/life-mpi/slurm/mine.sbatch"}
    for name in foreign:
        (root / name).touch()
    make_built("install", *variables)
    make_built("uninstall", *variables)
    assert files_in(root) == foreign and not (root / "lib" / "life-mpi").exists()
    assert "not installed" in make_built("uninstall", *variables, check=False).stderr


def compiled_against(prefix, package, compiler, source):
    flags = tool("pkg-config", "--cflags", "--libs", package, env={"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"})
    program = prefix.parent / source.stem
    tool(compiler, source, *shlex.split(flags.stdout), "-o", program, cwd=prefix.parent)
    return program


def test_embedding_example_builds_with_pkg_config_alone(tmp_path):
    prefix = tmp_path / "my prefix"
    make_built("install", f"prefix={prefix}")
    program = compiled_against(prefix, "life", "cc", prefix / "share" / "life-mpi" / "examples" / "embed.c")
    libraries = tool("ldd", program).stdout
    assert f"{prefix}/lib/liblife.so.1" in libraries and not re.search("libmpi|hdf5", libraries)
    settings = "universe.size=64", "start.seed=3", "start.density=0.375"
    life(tmp_path, *settings, "run.stop_when_settled=yes")
    settled = summary(tmp_path / "output")["settled"]
    said = tool(program, *settings, cwd=tmp_path).stdout
    assert f"generation {settled['generation']}, with period {settled['period']}." in said


def test_mpi_program_builds_with_pkg_config_alone(tmp_path):
    prefix, source = tmp_path / "my prefix", tmp_path / "spread.c"
    make_built("install", f"prefix={prefix}")
    source.write_text("""
        #include <life_mpi.h>
        int main(void) {
            LifeError error;
            MPI_Init(NULL, NULL);
            LifeSimulation *simulation = life_mpi_create(MPI_COMM_WORLD, NULL, NULL, &error);
            bool ok = simulation && life_advance(simulation, 9, NULL, &error) &&
                      life_mpi_save(simulation, "state.h5", &error);
            life_destroy(simulation);
            return MPI_Finalize() != MPI_SUCCESS || !ok;
        }""")
    life(tmp_path, program=compiled_against(prefix, "life-mpi", "mpicc", source), ranks=2)
    assert numpy.array_equal(read_cells(tmp_path / "state.h5"), naive.evolve(naive.soup(40, 80), 9))


def test_large_example_can_be_planned_as_its_comment_says(tmp_path):
    plan = life(tmp_path, ROOT / "jobs" / "examples" / "large.ini", "--check=256").stdout
    assert "states of 8.0 GiB" in plan and "halo_depth = auto" in plan and "checkpoint_every = 30m" in plan


def test_relative_prefix_is_refused():
    done = make_built("install", "prefix=somewhere", check=False)
    assert done.returncode != 0 and "absolute path" in done.stderr and not (ROOT / "somewhere").exists()


def environment_modules():
    start = Path("/usr/share/modules/init/bash")
    if not start.exists():
        pytest.skip("environment-modules is not installed")
    return start


def lmod():
    """Debian's package cannot be installed beside environment-modules."""
    return next(from_conda_forge("lmod", "lmod").glob("lmod/*/init/bash"))


@pytest.mark.parametrize("module_system", [environment_modules, lmod])
def test_module_file_finds_programs_pages_and_libraries(tmp_path, module_system):
    require("man")
    start = module_system()
    prefix = tmp_path / "life [1]"
    make_built("install", f"prefix={prefix}")
    shutil.copytree(prefix / "share" / "modulefiles", tmp_path / "modules")
    script = 'source "$1"; module use "$2"; module load life-mpi; command -v life-mpi; man -w life-mpi man'
    found = tool("bash", "-ec", script, "bash", start, tmp_path / "modules").stdout.splitlines()
    assert found[:2] == [f"{prefix}/bin/life-mpi", f"{prefix}/share/man/man1/life-mpi.1"] and len(found) == 3

    script = 'source "$1"; module use "$2"; module load life-mpi; pkg-config --exists life life-mpi; "$3" -c "$4"'
    python = """if True:
        from life_analysis import Simulation
        print(Simulation(pattern="glider").population, open("/proc/self/maps").read())"""
    said = tool("bash", "-ec", script, "bash", start, tmp_path / "modules", sys.executable, python, cwd=tmp_path).stdout
    assert said.startswith("5 ") and f"{prefix}/lib/liblife.so" in said


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    make_built("install", f"prefix={prefix}")
    return prefix


def test_installed_manual_names_an_installed_launcher(installed, tmp_path):
    manual = "".join(page.read_text() for page in installed.glob("share/doc/life-mpi/**/*.md"))
    assert "mpirun-anywhere" in manual and "/mpirun-anywhere" not in manual
    tool(installed / "bin" / "mpirun-anywhere", "-n", "3", installed / "bin" / "life-mpi", "universe.size=64",
         cwd=tmp_path)
    assert summary(tmp_path / "output")["ranks"] == 3


@pytest.mark.parametrize("program", PROGRAMS)
def test_man_page_covers_the_help(installed, program):
    require("man")
    page = tool("man", "--warnings", "--local-file", installed / "share" / "man" / "man1" / f"{program}.1",
                env={"MANWIDTH": "1000", "LC_ALL": "C"})
    assert not page.stderr
    usage = tool(BUILD / "bin" / program, "--help").stdout
    commands = re.findall(r"^    ([a-z]+)\b", usage, re.M) if program == "life-analysis" else []
    for command in commands:
        usage += tool(BUILD / "bin" / program, command, "--help").stdout
    names = {*commands, *re.findall(r"--[a-z][a-z-]+", usage), *re.findall(r"^  (\w+\.\w+)=", usage, re.M)}
    assert names and not {name for name in names if name not in page.stdout}
