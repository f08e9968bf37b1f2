"""HashLife through the whole program. tests/unit/test_hashlife.c has the random cases of its cells."""
import random
import resource
import shutil
import signal
from pathlib import Path

import golly
import h5py
import pytest
from harness import (ROOT, generations_of, life, messages, only_long, read_statistics, refusal, running, state_path,
                     summary, wait_until)
from plane import OPEN

COLLECTION = Path("/usr/share/golly/Patterns")
BREEDER = COLLECTION / "Life/Breeders/breeder.lif"
LEAP = OPEN, "run.kernel=hashlife"
# Nothing dies under this rule, so the soup stays above a million cells.
LARGE_SOUP = "universe.size=1500", "universe.rule=B3/S012345678", "output.map_every=never"


def ending(run):
    return {key: summary(run)[key] for key in ("generation", "population", "checksum")}


@pytest.mark.parametrize("seed", [1, 2, 3, *only_long(*range(4, 30))])
def test_cells_rows_and_maps_are_those_of_the_other_kernels(tmp_path, seed):
    draw = random.Random(seed)
    rule = draw.choice(["B3/S23", "B36/S125", "B3/S2-i34q", "B2/S34H", "B3/S013V"])
    settings = (OPEN, f"universe.rule={rule}", f"universe.rows={draw.randint(1, 90)}", f"start.seed={seed}",
                "start.flip=-70,-5 3,200", f"output.map_every={draw.randint(50, 900)}", "output.map_size=7",
                f"output.statistics_every={draw.choice([1, 2, 37, '3 per decade'])}")
    last = draw.randint(1000, 3000)
    life(tmp_path, *settings, f"run.generations={last}", "output.directory=stepped")
    life(tmp_path, *settings, f"run.generations={draw.randint(1, 400)}")
    life(tmp_path, "--restart", f"run.generations={draw.randint(500, 900)}", "run.kernel=hashlife")
    done = life(tmp_path, "--restart", f"run.generations={last}", ranks=2 if seed % 3 == 0 else None)
    assert summary(tmp_path / "output")["kernel"] == "hashlife"
    assert ("stay idle" in done.stdout) == (seed % 3 == 0)
    assert "keeps HashLife from leaping" in done.stdout
    assert ending(tmp_path / "output") == ending(tmp_path / "stepped")
    assert read_statistics(tmp_path / "output") == read_statistics(tmp_path / "stepped")


def test_the_breeder_reaches_its_known_population_across_a_restart(tmp_path):
    life(tmp_path, *LEAP, f"start.pattern={BREEDER}", "run.generations=123456789")
    done = life(tmp_path, "--restart", f"run.generations={2**29}", ranks=2)
    assert "keeps HashLife" not in done.stdout
    assert ending(tmp_path / "output") == {"generation": 2**29, "population": 375_300_423_614_159, "checksum": None}
    statistics = read_statistics(tmp_path / "output")
    assert (statistics["generation"], statistics["map/generation"]) == ([0, *(10**k for k in range(9))], [])
    assert "not enough memory" in refusal(tmp_path, "--restart", "run.generations=1e9", "run.kernel=portable")


def test_any_kernel_goes_on_from_a_tree_or_starts_from_one(tmp_path):
    life(tmp_path, OPEN, *LARGE_SOUP, "run.generations=40", "output.directory=stepped")
    life(tmp_path, *LEAP, *LARGE_SOUP, "run.generations=17")
    tree = state_path(tmp_path / "output", 17)
    with h5py.File(tree) as file:
        assert (file.attrs["format_version"], "cells" in file, "checksum" in file.attrs) == (4, False, False)
    for kernel in "hashlife", "auto":
        life(tmp_path, f"start.pattern={tree}", f"run.kernel={kernel}", "start.row=-77", "run.generations=23",
             f"output.directory={kernel}")
        assert summary(tmp_path / kernel)["population"] == summary(tmp_path / "stepped")["population"]
    life(tmp_path, "--restart", "run.generations=40", "run.kernel=portable", ranks=3)
    assert ending(tmp_path / "output") == ending(tmp_path / "stepped")


@pytest.mark.parametrize("name, index", [("tree/leaves", (0, 3, 1)), ("tree/nodes", (2, 1)), ("population", None),
                                         ("tree_row", None), ("origin_row", None), ("generation", None)])
def test_a_damaged_tree_is_refused(tmp_path, name, index):
    path = shutil.copy(next(ROOT.glob("tests/formats/version-4-plane-tree/checkpoint-*")), tmp_path)
    with h5py.File(path, "r+") as file:
        if index:
            file[name][index] ^= 1
        else:
            file.attrs.modify(name, file.attrs[name] + 1)
    assert "is corrupt" in refusal(tmp_path, f"--restart={path}", "run.generations=2000", status=1)


def test_a_stored_tree_opens(tmp_path):
    shutil.copytree(ROOT / "tests/formats/version-4-plane-tree", tmp_path / "output")
    life(tmp_path, "--restart", "run.generations=1001")
    assert summary(tmp_path / "output")["population"] == (5 + 3) * 512**2


def test_a_macrocell_file_of_any_level_lies_where_the_other_kernels_put_it(tmp_path):
    lines = ["[M2]", ".*$..*$***$", "4 1 0 0 1", "5 0 2 2 0", "6 3 0 3 3", "7 4 4 0 4"]
    lines += [f"{level} " + " ".join(str(level - 3) if quarter == level * 7 % 4 else "0" for quarter in range(4))
              for level in range(8, 50)]
    (tmp_path / "far.mc").write_text("\n".join(lines) + "\n")
    for kernel in "hashlife", "auto":
        life(tmp_path, OPEN, "start.pattern=far.mc", "start.row=-31", f"run.kernel={kernel}", "run.generations=50",
             f"output.directory={kernel}")
    assert ending(tmp_path / "hashlife") == ending(tmp_path / "auto")


def test_the_plane_ends_in_the_same_generation_but_not_for_what_repeats(tmp_path):
    edge = "start.pattern=glider", f"start.row={2**30 - 100}", "run.generations=1000"
    leaping, stepping = (refusal(tmp_path, *kernel, *edge, "--overwrite", status=1).partition("error: ")[2]
                         for kernel in (LEAP, [OPEN]))
    assert leaping == stepping and "left the plane" in leaping
    life(tmp_path, *LEAP, "start.pattern=3o!", f"start.row={2**30 - 1}", f"run.generations={10**18 - 1}", "--overwrite")
    with h5py.File(state_path(tmp_path / "output", 10**18 - 1)) as file:
        assert (file.attrs["population"], file.attrs["origin_row"], len(file["cells"])) == (3, 2**30 - 2, 3)


@pytest.mark.parametrize("setting, named", [
    ("universe.boundary=torus", "universe.boundary = torus"), ("universe.rule=345/2/4", "345/2/4"),
    ("universe.rule=R9,C0,M1,S3..5,B4..5,NM", "R9,"), ("universe.neighbours=[[2,0],[0,1],[1,1]]", "[2,0]"),
    ("run.stop_when_settled=yes", "run.stop_when_settled"), ("study.start.seed=1..3", "study")])
def test_what_it_cannot_run_is_refused_by_name(tmp_path, setting, named):
    boundary = [] if "boundary" in setting else [OPEN]
    message = refusal(tmp_path, "run.kernel=hashlife", "universe.rows=1", *boundary, setting)
    assert named in message and "hashlife" in message.lower()


def test_a_long_run_with_another_kernel_gets_one_note(tmp_path):
    def notes(*settings):
        return life(tmp_path, OPEN, "output.directory=none", *settings).stdout.count("run.kernel=hashlife")

    assert notes("start.pattern=gosper-gun", "run.generations=1000") == 0
    assert notes("start.pattern=gosper-gun", "run.generations=1e12", "--check") == 1
    assert notes("universe.rule=345/2/4", "run.generations=1e12", "--check") == 0
    # The breeder starts small, so only its pace shows that the run will be long.
    with running(tmp_path, OPEN, "output.directory=none", f"start.pattern={BREEDER}", "run.generations=1e7") as job:
        wait_until(lambda: "run.kernel=hashlife" in (tmp_path / "job.log").read_text())
        job.send_signal(signal.SIGUSR1)
        job.wait(30)
    assert (tmp_path / "job.log").read_text().count("run.kernel=hashlife") == 1


def test_a_signal_stops_a_leap_with_a_checkpoint(tmp_path):
    soup = "universe.size=400", "universe.rule=B2/S", "output.statistics_every=1e9"
    with running(tmp_path, *LEAP, *soup, "run.generations=1e9") as job:
        wait_until((tmp_path / "output" / "statistics.h5").exists)
        job.send_signal(signal.SIGUSR1)
        job.wait(30)
    stopped = summary(tmp_path / "output")
    assert (stopped["stopped_by"], generations_of(tmp_path / "output")) == ("signal", [stopped["generation"]])


@pytest.mark.long
def test_a_pattern_that_outgrows_the_memory_ends_with_a_checkpoint(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (90 << 20, 90 << 20))

    soup = "universe.size=1000", "universe.rule=B2/S", "output.map_every=never", "output.statistics_every=1000"
    done = life(tmp_path, *LEAP, *soup, "run.generations=1e6", status=1, preexec_fn=limit)
    assert "outgrown the memory" in messages(done)[0] and "checkpoint" in messages(done)[0]
    last = f"run.generations={generations_of(tmp_path / 'output')[-1] + 1}"
    life(tmp_path, "--restart", last, "run.kernel=portable")
    life(tmp_path, OPEN, *soup, last, "output.directory=stepped")
    assert ending(tmp_path / "output") == ending(tmp_path / "stepped")


@pytest.mark.long
@pytest.mark.parametrize("path", sorted((COLLECTION / "HashLife").iterdir()), ids=lambda path: path.name)
def test_gollys_patterns_reach_gollys_populations(tmp_path, path):
    done = life(tmp_path, *LEAP, f"start.pattern={path}", f"run.generations={2**16}", status=None)
    if path.name == "wolfram22.mc":
        assert "rule w22" in messages(done)[0]
    else:
        assert summary(tmp_path / "output")["population"] == golly.population_after_leap(path, 2**16)
