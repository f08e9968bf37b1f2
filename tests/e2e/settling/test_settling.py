"""run.stop_when_settled against brute force."""
import os
import random
import shutil

import h5py
import naive
import numpy
import pytest
from harness import (ROOT, contents, generations_of, last_cells, life, messages, only_long, read_statistics, size,
                     state_path, summary)
from studies import read_members

SETTLE = "run.stop_when_settled=yes"


def brute_force(cells, limit=20000, **rule):
    seen = {}
    for generation, cells in enumerate(naive.history(cells, limit, **rule)):
        first = seen.setdefault(numpy.packbits(cells).tobytes(), generation)
        if first != generation:
            return {"generation": first, "period": generation - first}


def assert_settled(run, cells, max_period=1000, **rule):
    expected, found = brute_force(cells, **rule), summary(run)
    assert (found["complete"], found["stopped_by"], found["settled"]) == (True, "settled", expected)
    assert 0 <= found["generation"] - expected["generation"] - expected["period"] <= 3 * max_period
    last, statistics = naive.run(cells, found["generation"], **rule)
    assert numpy.array_equal(last_cells(run), last) and read_statistics(run) == statistics


@pytest.mark.parametrize("seed", [*range(0, 16, 2), *only_long(*range(1, 16, 2))])
def test_small_soups(tmp_path, seed):
    choose = random.Random(seed)
    rows, columns, boundary = choose.randint(1, 24), choose.randint(4, 40), choose.choice(["torus", "torus", "dead"])
    cells = naive.soup(rows, columns, 0.375, seed)
    period = brute_force(cells, boundary=boundary)["period"]
    max_period = choose.choice([period, period + 1, 2 * period + 5, max(period, 1000)])
    life(tmp_path, *size(rows, columns), "start.density=0.375", f"start.seed={seed}", f"universe.boundary={boundary}",
         SETTLE, f"run.max_period={max_period}", f"run.halo_depth={choose.choice([1, 'auto'])}",
         f"run.skip_settled={choose.choice(['yes', 'no'])}", ranks=choose.choice([None, None, None, 3]))
    assert_settled(tmp_path / "output", cells, max_period, boundary=boundary)


@pytest.mark.parametrize("settings", [
    "universe.size=32", "universe.size=20 run.generations=200",
    "universe.size=48 run.max_period=40 run.generations=900",
    "universe.size=16 universe.rule=345/2/4 run.generations=4000"])
def test_members_that_skip_to_their_end_equal_those_that_step_there(tmp_path, settings):
    for skips in "yes", "no":
        life(tmp_path, SETTLE, "study.start.seed=1..150", *settings.split(), f"run.skip_settled={skips}",
             f"output.directory={skips}")
    skipped = read_members(tmp_path / "yes")
    assert len(skipped) == 150 and skipped == read_members(tmp_path / "no")


def test_a_constant_population_proves_nothing(tmp_path):
    glider = *size(256, 256), "start.pattern=glider", SETTLE
    done = life(tmp_path, *glider, "run.generations=20000", "run.max_period=1000")
    assert {"settled": None, "stopped_by": "generations"}.items() <= summary(tmp_path / "output").items()
    (warning,) = messages(done, "warning")
    assert "max_period" in warning
    life(tmp_path, *glider, "run.max_period=1024", "--overwrite")
    assert summary(tmp_path / "output")["settled"] == {"generation": 0, "period": 1024}


def test_ranks_depth_and_restarts_change_nothing(tmp_path):
    soup = *size(70, 130), "start.seed=2", SETTLE, "run.max_period=40"
    life(tmp_path, *soup, "output.directory=whole")
    assert_settled(tmp_path / "whole", naive.soup(70, 130, seed=2), 40)
    whole = summary(tmp_path / "whole")
    first = whole["settled"]["generation"]
    jobs = (2, 7, first - 1), (3, 1, first + 9), (None, 64, whole["generation"] - 1), (4, 2, "forever")
    for ranks, depth, generations in jobs:
        done = life(tmp_path, *soup, "--restart", f"run.halo_depth={depth}", f"run.generations={generations}",
                    ranks=ranks)
        assert "computing again" not in done.stdout and not done.stderr
    assert all(summary(tmp_path / "output")[key] == whole[key] for key in ("settled", "generation", "checksum"))
    assert read_statistics(tmp_path / "output") == read_statistics(tmp_path / "whole")

    before = contents(tmp_path / "output")
    assert "already settled" in life(tmp_path, "--restart").stdout and contents(tmp_path / "output") == before
    (tmp_path / "output" / "summary.json").unlink()
    life(tmp_path, "--restart")
    assert summary(tmp_path / "output")["settled"] == whole["settled"]


@pytest.mark.parametrize("pattern_is_gone", [False, True])
def test_a_search_that_begins_too_late(tmp_path, pattern_is_gone):
    (tmp_path / "r.rle").write_text("b2o$2o$bo!")
    life(tmp_path, *size(20, 20), "start.pattern=r.rle", "run.generations=2000")
    if pattern_is_gone:
        os.unlink(tmp_path / "r.rle")
    done = life(tmp_path, "--restart", SETTLE, "run.generations=forever", ranks=2)
    cells = naive.placed(20, 20, ".oo/oo./.o.", 9, 9)
    if pattern_is_gone:
        assert summary(tmp_path / "output")["settled"]["generation_is_upper_bound"] and messages(done, "warning")
    else:
        assert_settled(tmp_path / "output", cells, max_period=2000)


def test_damage_to_what_the_search_carries_is_found(tmp_path):
    life(tmp_path, *size(256, 256), "start.pattern=glider", SETTLE, "run.generations=1700",
         "output.checkpoint_every=800")
    assert generations_of(tmp_path / "output") == [1600, 1700]
    with h5py.File(state_path(tmp_path / "output", 1700), "r+") as state:
        state["search/cells_1"][0, 0] = 1
    (warning,) = messages(life(tmp_path, "--restart"), "warning")
    assert "/search" in warning


def test_a_search_in_files_of_format_version_1(tmp_path):
    """One soup, before and after it settled."""
    for name in "searching", "settled":
        shutil.copytree(ROOT / "tests" / "formats" / f"version-1-{name}", tmp_path / name)
    expected = brute_force(naive.soup(70, 130, seed=2))
    assert not life(tmp_path, "--restart", "output.directory=searching", "run.generations=forever", ranks=2).stderr
    assert summary(tmp_path / "searching")["settled"] == expected
    assert read_statistics(tmp_path / "searching") == read_statistics(tmp_path / "settled")
    report = life(tmp_path, "--restart", "output.directory=settled").stdout
    assert f"already settled, at generation {expected['generation']} with period {expected['period']}" in report
