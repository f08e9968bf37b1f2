"""With chances by count alone, a universe settles on a cycle in which no cell needs a draw."""
import functools
import shutil

import h5py
import pytest
from harness import ROOT, last_cells, life, only_long, read_statistics, size, summary
from life_analysis import Simulation, open_study
from naive_chance import Model
from studies import assert_matches, expected, read_last_points, read_members

ROWS, COLUMNS, LIMIT = 14, 20, 400
CHANCES = {"birth_6": 0.3}
UNIVERSE = *size(ROWS, COLUMNS), "universe.birth_6=0.3"
STOP = "run.stop_when_settled=yes"


def soup(seed, **settings):
    return Simulation(rows=ROWS, columns=COLUMNS, seed=seed, **settings).cells


@functools.cache
def cycle(seed):
    return Model(seed, by_count=CHANCES).cycle(soup(seed), LIMIT)


@functools.cache
def history(seed, generations):
    return Model(seed, by_count=CHANCES).run(soup(seed), generations)


def blinking_seed():
    return next(seed for seed in range(1, 100) if cycle(seed) and cycle(seed)[1] == 2 and cycle(seed)[0] > 60)


@pytest.mark.parametrize("ranks, settings", [
    (None, []), (None, ["run.kernel=reference", "output.snapshot_every=7"]), (2, ["run.halo_depth=4", "run.grid=1x2"]),
    *only_long((None, ["run.skip_settled=no"]), (3, ["run.kernel=portable", "output.map_every=1"]),
               (4, ["run.kernel=reference", "run.max_period=2"]))])
def test_a_run_ends_in_the_first_generation_of_its_cycle(tmp_path, ranks, settings):
    first, period = cycle(seed := blinking_seed())
    life(tmp_path, *UNIVERSE, f"start.seed={seed}", f"run.generations={LIMIT}", STOP, *settings, ranks=ranks)
    ending = summary(tmp_path / "output")
    assert ending["settled"] == {"generation": first, "period": period}
    assert (ending["generation"], ending["stopped_by"]) == (first, "settled")
    assert (last_cells(tmp_path / "output") == history(seed, first).cells).all()
    statistics = read_statistics(tmp_path / "output")
    assert all(statistics[name] == values for name, values in history(seed, first).statistics().items())


@pytest.mark.parametrize("offset, stops", [(-1, True), (0, True), (1, True), (-1, False), (3, False)])
def test_a_restart_near_the_cycle_finds_it(tmp_path, offset, stops):
    first, period = cycle(seed := blinking_seed())
    life(tmp_path, *UNIVERSE, f"start.seed={seed}", f"run.generations={first + offset}", *[STOP] * stops)
    assert (summary(tmp_path / "output")["settled"] is None) == (offset < 1 or not stops)
    life(tmp_path, "--restart", f"run.generations={LIMIT}", STOP)
    late = {"generation": first + offset, "generation_is_upper_bound": True} if offset == 3 else {}
    assert summary(tmp_path / "output")["settled"] == {"generation": first, "period": period, **late}


def test_a_run_may_go_on_from_its_cycle(tmp_path):
    first, period = cycle(seed := blinking_seed())
    life(tmp_path, *UNIVERSE, f"start.seed={seed}", f"run.generations={LIMIT}", STOP)
    life(tmp_path, "--restart", f"run.generations={first + 7}", "run.stop_when_settled=no")
    assert summary(tmp_path / "output")["settled"] == {"generation": first, "period": period}
    assert (last_cells(tmp_path / "output") == history(seed, first + 7).cells).all()


@pytest.mark.parametrize("seeds, chances", [(6, CHANCES), *only_long(
    (100, CHANCES), (60, {"birth_8": 0.5}), (60, {"survival_5": 0.2, "birth_7": 0.5}), (60, {"survival_0": 0.7}))])
def test_settle_agrees_with_a_naive_stepper(seeds, chances):
    for seed in range(1, seeds + 1):
        simulation = Simulation(rows=ROWS, columns=COLUMNS, seed=seed, **chances)
        wanted = Model(seed, by_count=chances).cycle(simulation.cells, LIMIT)
        found = simulation.settle(limit=LIMIT)
        assert (found and (found.generation, found.period)) == wanted
        assert simulation.generation == (wanted[0] if wanted else LIMIT)


@pytest.mark.parametrize("side, max_period, period", [(30, "auto", 120), (30, 119, None), (300, "auto", None),
                                                      (300, 1200, 1200)])
def test_a_glider_comes_round_within_max_period_or_not_at_all(side, max_period, period):
    simulation = Simulation(size=side, pattern="glider", birth_8=0.5)
    found = simulation.settle(max_period, limit=3000)
    assert (found and (found.generation, found.period)) == (period and (0, period))
    assert simulation.generation == (0 if period else 3000)


def test_a_cycle_that_draws_has_not_settled():
    """The middle of a beehive's hole has 5 neighbours, so it may be born at any time."""
    assert Simulation(size=12, pattern="xs6_696", birth_5=1e-9).settle(limit=300) is None


@pytest.mark.parametrize("settings, ranks", [([], None), ([STOP], 2), *only_long((["study.keep_runs=yes"], None))])
def test_members_are_continued_from_their_cycles(tmp_path, settings, ranks):
    limit = sorted(cycle(seed)[0] if cycle(seed) else LIMIT for seed in range(1, 7))[4]
    life(tmp_path, *UNIVERSE, "study.start.seed=1..6", f"run.generations={limit}", *settings,
         f"study.ranks_per_member={ranks or 1}", ranks=ranks)
    members, last_points = read_members(tmp_path / "output"), read_last_points(tmp_path / "output")
    assert {0, 2} <= {member["settled_period"] for member in members.values()}
    for number, member in members.items():
        counts = history(number + 1, limit + 200).statistics()
        wanted = expected({name: values[:limit + 1] for name, values in counts.items()})
        assert last_points[number] == wanted["at"](limit)
        first, period = cycle(number + 1) or (limit, 0)
        if first < limit:
            wanted.update(settled_generation=first, settled_period=period)
        if first < limit and (period > 1 or STOP in settings):
            on_cycle = expected({name: values[:first + period + 1] for name, values in counts.items()}, (first, period))
            wanted.update({name: on_cycle[name] for name in ("samples", "population_sum", "changes_sum")})
        if first < limit and STOP in settings:
            wanted.update(generation=first, population=counts["population"][first], ending=1)
        last = Simulation(rows=ROWS, columns=COLUMNS, seed=number + 1, **CHANCES)
        last.advance(wanted["generation"])
        assert_matches(member, {**wanted, "checksum": last.checksum})


def test_a_twin_goes_back_with_its_member(tmp_path):
    life(tmp_path, *UNIVERSE, "study.start.seed=1..4", f"run.generations={LIMIT}", "start.damage=5,5")
    members = read_members(tmp_path / "output")
    with h5py.File(tmp_path / "output" / "study.h5") as file:
        grid, damage = file["generation"][:], file["extra/damage"][:]
    for seed in range(1, 5):
        member = members[seed - 1]
        assert (member["settled_generation"], member["settled_period"]) == (cycle(seed) or (-1, 0))
        alone = Simulation(rows=ROWS, columns=COLUMNS, seed=seed, damage=[(5, 5)], **CHANCES).advance(LIMIT)
        assert damage[seed - 1, 1:].tolist() == alone.damage[grid[1:] - alone.generation[0]].tolist()


def test_a_run_has_the_final_values_of_its_member(tmp_path):
    settings = *UNIVERSE, f"run.generations={LIMIT}", STOP
    life(tmp_path, *settings, f"start.seed={blinking_seed()}", "output.directory=run")
    life(tmp_path, *settings, f"study.start.seed={blinking_seed()}")
    run, member = (open_study(tmp_path / name).table() for name in ("run", "output"))
    assert {name: column.tolist() for name, column in run.items()} == {
        name: column.tolist() for name, column in member.items()}


def test_a_restart_of_a_stored_study_finds_the_cycles_that_it_missed(tmp_path):
    shutil.copytree(ROOT / "tests" / "formats" / "version-2-by-count-study", tmp_path / "output")
    unsettled = sum(not member["settled_period"] for member in read_members(tmp_path / "output").values())
    life(tmp_path, "--restart")
    assert 0 < summary(tmp_path / "output")["members_computed"] == unsettled < 6
    life(tmp_path, *UNIVERSE, "study.start.seed=1..6", f"run.generations={LIMIT}", "output.directory=fresh")
    assert read_members(tmp_path / "output") == read_members(tmp_path / "fresh")
    assert "nothing is left" in life(tmp_path, "--restart").stdout
