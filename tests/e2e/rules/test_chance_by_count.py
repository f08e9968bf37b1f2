"""universe.birth_N, universe.survival_N and start.chance_seed in runs, restarts, studies and files."""
import random

import h5py
import numpy
import pytest
from harness import last_cells, life, only_long, read_statistics, refusal, size, state_path, summary
from life_analysis import Simulation
from naive_chance import Model
from studies import assert_equals_run, read_members

CASES = [f"{event}_{count}" for event in ("birth", "survival") for count in range(9)]


def attributes(run, generation):
    with h5py.File(state_path(run, generation)) as state:
        return dict(state.attrs)


@pytest.mark.parametrize("seed", [1, 2, 3, *only_long(*range(4, 30))])
def test_random_chances_follow_the_formula_over_ranks_depths_and_a_restart(tmp_path, seed):
    draw = random.Random(seed)
    rows, columns = draw.randint(8, 40), draw.choice([64, draw.randint(20, 200)])
    model = Model(draw.getrandbits(64), draw.choice([1, 1, 0.6]), draw.choice([0, 0, 0.01]), {
        case: draw.choice([0, 1, 0.5, draw.random(), draw.random()])
        for case in draw.sample(CASES, draw.randint(3, 18))})
    life(tmp_path, *size(rows, columns), f"start.seed={seed}", f"start.chance_seed={model.seed}", "run.generations=5",
         f"universe.update_probability={model.update_probability}", f"universe.noise={model.noise}",
         *(f"universe.{case}={chance}" for case, chance in model.by_count.items()),
         f"run.kernel={draw.choice(['auto', 'portable', 'reference'])}")
    life(tmp_path, "--restart", "run.generations=14", f"run.halo_depth={draw.randint(1, 4)}",
         f"run.grid={draw.choice(['1x2', '2x1'])}", ranks=2)
    expected = model.run(Simulation(rows=rows, columns=columns, seed=seed).cells, 14)
    assert numpy.array_equal(last_cells(tmp_path / "output"), expected.cells)
    assert expected.statistics().items() <= read_statistics(tmp_path / "output").items()


def test_chances_of_0_and_1_are_the_plain_rule_that_says_so(tmp_path):
    changes = "universe.birth_6=1", "universe.survival_2=0", "universe.birth_3=1", "start.chance_seed=5"
    life(tmp_path, "universe.rule=B36/S3", "run.generations=9", "output.directory=plain")
    life(tmp_path, *changes, "run.generations=4")
    life(tmp_path, "universe.rule=B3/S23", *changes, "--restart", "run.generations=9")
    found, plain = attributes(tmp_path / "output", 9), attributes(tmp_path / "plain", 9)
    assert [found[name] for name in ("format_version", "rule", "checksum")] == [1, b"B36/S3", plain["checksum"]]


def test_the_checksum_covers_the_chances_and_a_restart_cannot_change_them(tmp_path):
    for name, chance in ("output", 0.5), ("other", 0.25):
        life(tmp_path, f"universe.survival_8={chance}", "run.generations=0", f"output.directory={name}")
    first, other = attributes(tmp_path / "output", 0), attributes(tmp_path / "other", 0)
    assert (first["format_version"], first["survival_8"]) == (3, b"0.5") and first["checksum"] != other["checksum"]
    for change in "universe.survival_8=0.25", "universe.birth_1=0.1", "start.chance_seed=2":
        assert "cannot change" in refusal(tmp_path, "--restart", change, "run.generations=5")


def test_a_saved_state_brings_its_chances_unless_a_rule_is_given(tmp_path):
    life(tmp_path, "universe.birth_3=0.5", "run.generations=0", "output.directory=first")
    start = f"start.pattern={state_path('first', 0)}", "run.generations=0", "--overwrite"
    assert "must not repeat those draws" in refusal(tmp_path, *start)
    life(tmp_path, *start, "start.chance_seed=2")
    assert [attributes(tmp_path / "output", 0)[name] for name in ("birth_3", "seed")] == [b"0.5", b"2"]
    life(tmp_path, *start, "universe.rule=B3/S23")
    assert attributes(tmp_path / "output", 0)["format_version"] == 1


@pytest.mark.parametrize("setting, reason", [
    ("universe.rule=B2-a/S12", "counts neighbours"), ("universe.rule=345/2/4", "two states"),
    ("universe.neighbours=[[2,0],[0,1],[1,1],[-1,0],[1,0]]", "3 x 3"), ("universe.neighbours=von-neumann", "only 4")])
def test_a_chance_needs_a_count_that_the_rule_has(tmp_path, setting, reason):
    message = refusal(tmp_path, "universe.birth_5=0.5", setting)
    assert "universe.birth_5" in message and reason in message


@pytest.mark.parametrize("more", [[], ["study.start.seed=1|2"]])
def test_a_random_chance_seed_is_kept_by_a_restart(tmp_path, more):
    settings = "universe.noise=0.1", "start.chance_seed=random", *more
    life(tmp_path, *settings, "run.generations=3")
    (line,) = (line for line in (tmp_path / "output/used.ini").read_text().splitlines() if "chance_seed" in line)
    life(tmp_path, *settings, "--restart", "run.generations=6")
    assert line.split()[-1].isdigit() and line in (tmp_path / "output/used.ini").read_text()


def test_members_with_listed_chances_and_draws_equal_lone_runs(tmp_path):
    shared = "universe.size=20", "run.generations=30"
    life(tmp_path, *shared, "study.universe.birth_6=1|0..0.5 by 0.5", "study.start.chance_seed=7..8")
    members = read_members(tmp_path / "output")
    assert len(members) == 6 and len({member["checksum"] for member in members.values()}) == 4
    for number in 0, 3, 5:
        life(tmp_path, *shared, *members[number]["settings"], "output.directory=lone", "--overwrite")
        assert_equals_run(members[number], tmp_path / "lone")


def test_a_cell_that_may_die_keeps_the_universe_from_being_absorbed(tmp_path):
    block = numpy.zeros((8, 8), numpy.uint8)
    block[3:5, 3:5] = 1
    expected = Model(1, by_count={"survival_3": 0.97, "birth_3": 0}).run(block, 150).absorbed
    life(tmp_path, "universe.size=8", "start.pattern=2o$2o!", "universe.survival_3=0.97", "universe.birth_3=0",
         "run.generations=150", "run.stop_when_settled=yes")
    assert summary(tmp_path / "output")["settled"]["generation"] == expected > 1
