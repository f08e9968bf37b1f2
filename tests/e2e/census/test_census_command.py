"""life-census as a command: its arguments, its output and its failures."""
import os
import resource
import shutil
import subprocess

import h5py
import pytest
from harness import BUILD, ENVIRONMENT, contents, life, messages, refusal, size, state_path

PROGRAM = BUILD / "bin" / "life-census"
HEADER = "apgcode,name,period,count\n"
BLOCK = HEADER + "xs4_33,block,1,1\n"
NEWEST = "output/checkpoint-000000000003.h5"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Three cells at generation 0, and a block from then on."""
    directory = tmp_path_factory.mktemp("finished")
    life(directory, "start.pattern=2o$o!", "run.generations=3", "output.snapshot_every=2")
    return directory / "output"


@pytest.fixture
def here(finished, tmp_path):
    shutil.copytree(finished, tmp_path / "output")
    return tmp_path


def census(directory, *arguments, **options):
    return life(directory, *arguments, program=PROGRAM, **options)


def test_a_directory_means_its_newest_state_of_either_kind(here):
    assert census(here, "output").stdout == BLOCK
    state_path(here / "output", 3).unlink()
    assert census(here, "output/").stdout == BLOCK
    state_path(here / "output", 2, "snapshot").unlink()
    assert census(here, "output").stdout == HEADER + "unsettled,unsettled,0,1\n"


@pytest.mark.parametrize("option, ranks", [(["--output", "c.csv"], 3), (["--output=c.csv"], None),
                                           (["-o", "c.csv"], None)])
def test_output_replaces_an_older_census(here, option, ranks):
    (here / "c.csv").write_text(HEADER)
    assert census(here, *option, NEWEST, ranks=ranks).stdout == ""
    assert (here / "c.csv").read_text() == BLOCK
    assert sorted(path.name for path in here.iterdir()) == ["c.csv", "output"]


@pytest.mark.parametrize("target", [
    NEWEST, "output/snapshot-000000000000.h5", "output/statistics.h5", "new.h5", "output/used.ini",
    "output/summary.json", "renamed", "link", "hard", "output", "pipe", "missing/census.csv",
])
def test_output_never_replaces_a_state(here, target):
    shutil.copy(here / NEWEST, here / "renamed")
    (here / "link").symlink_to(NEWEST)
    os.link(here / NEWEST, here / "hard")
    os.mkfifo(here / "pipe")
    before = contents(here)
    assert target in refusal(here, NEWEST, "--output", target, program=PROGRAM)
    assert contents(here) == before


@pytest.mark.parametrize("arguments, words", [
    ([], "name a checkpoint"), (["nothing.h5"], "nothing.h5"), (["."], "holds no checkpoint"),
    (["output/used.ini"], "used.ini"), (["output/statistics.h5"], "statistics.h5"),
    (["output", "output"], "twice"), (["output", "--output"], "needs a file name"),
    (["output", "--outpt=x"], "--outpt"), ([""], "needs a file name"), (["x" * 5000], "too long"),
])
def test_bad_arguments(here, arguments, words):
    message = refusal(here, *arguments, program=PROGRAM)
    assert message.startswith("life-census: error: ") and words in message


@pytest.mark.parametrize("rule, words, ranks", [("B03/S23", "B0", 3), ("B2/S34H", "hexagonal", None),
                                                ("B2/S3V", "von-neumann", None)])
def test_rules_without_a_census(tmp_path, rule, words, ranks):
    life(tmp_path, f"universe.rule={rule}", "run.generations=1")
    assert words in refusal(tmp_path, "output", program=PROGRAM, ranks=ranks)


def test_a_damaged_state_fails_and_keeps_the_older_census(here):
    with h5py.File(here / NEWEST, "r+") as state:
        state["cells"][0, 0] ^= 1
    (here / "census.csv").write_text(BLOCK)
    before = contents(here)
    assert "corrupt" in refusal(here, "output", "-o", "census.csv", program=PROGRAM, ranks=3, status=1)
    assert contents(here) == before


def test_a_full_stdout_is_a_failure(here):
    with open("/dev/full", "w") as full:
        done = subprocess.run([PROGRAM, "output"], cwd=here, stdout=full, stderr=subprocess.PIPE, text=True,
                              env=ENVIRONMENT)
    assert done.returncode == 1 and len(messages(done)) == 1


def test_help_and_version_are_printed_once(tmp_path):
    assert census(tmp_path, "--help", ranks=2).stdout.count("Usage:") == 1
    version = life(tmp_path, "--version").stdout.split()[1]
    assert census(tmp_path, "--version").stdout.startswith(f"life-census {version}\n")


@pytest.mark.long
def test_the_universe_is_never_held(tmp_path):
    life(tmp_path, *size(65536, 65536), "start.pattern=glider", "run.generations=0")

    def allow_less_than_the_state():
        resource.setrlimit(resource.RLIMIT_DATA, (384 << 20, 384 << 20))

    done = census(tmp_path, "output", preexec_fn=allow_less_than_the_state)
    assert done.stdout == HEADER + "xq4_153,glider,4,1\n"
