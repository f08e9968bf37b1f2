"""Absorbing states in runs, studies and the library, and studies that are made to run longer."""
import functools

import h5py
import pytest
from harness import last_cells, life, only_long, read_statistics, refusal, size, summary
from life_analysis import Simulation
from naive_chance import Model
from studies import assert_matches, expected, read_members

ROWS, COLUMNS, PROBABILITY, LIMIT = 12, 18, 0.95, 150
UNIVERSE = *size(ROWS, COLUMNS), f"universe.update_probability={PROBABILITY}"
STOP = "run.stop_when_settled=yes"
SEEDS = range(1, 9)


@functools.cache
def history(seed):
    soup = Simulation(rows=ROWS, columns=COLUMNS, seed=seed).cells
    return Model(seed, PROBABILITY).run(soup, LIMIT)


def freezing_seed():
    """Its universe stands still once by chance alone, before it is absorbed."""
    return next(seed for seed in range(1, 100) if (found := history(seed)).absorbed and any(
        (before == after).all() for before, after in zip(found.states, found.states[1:found.absorbed])))


@pytest.mark.parametrize("ranks, settings", [
    (None, []), (None, ["run.kernel=reference"]), (2, ["run.halo_depth=4", "run.grid=1x2"]),
    *only_long((None, ["run.skip_settled=no"]), (3, ["run.kernel=portable"]), (4, ["run.kernel=reference"]))])
@pytest.mark.parametrize("stops", [False, True])
def test_a_run_records_its_first_absorbing_generation(tmp_path, ranks, settings, stops):
    found = history(seed := freezing_seed())
    life(tmp_path, *UNIVERSE, f"start.seed={seed}", f"run.generations={LIMIT}", *settings, *[STOP] * stops, ranks=ranks)
    ending, last = summary(tmp_path / "output"), found.absorbed if stops else LIMIT
    assert ending["settled"] == {"generation": found.absorbed, "period": 1}
    assert (ending["generation"], ending["stopped_by"]) == (last, "settled" if stops else "generations")
    assert (last_cells(tmp_path / "output") == found.cells).all()
    statistics = read_statistics(tmp_path / "output")
    assert all(statistics[name] == values[:last + 1] for name, values in found.statistics().items())


@pytest.mark.parametrize("offset", [-1, 0, 1])
def test_a_restart_near_the_absorbing_generation_finds_it_exactly(tmp_path, offset):
    first = history(seed := freezing_seed()).absorbed
    life(tmp_path, *UNIVERSE, f"start.seed={seed}", f"run.generations={first + offset}")
    assert (summary(tmp_path / "output")["settled"] is None) == (offset < 1)
    life(tmp_path, "--restart", "run.generations=1e15", "output.statistics_every=1e15", "output.map_every=never")
    assert summary(tmp_path / "output")["settled"] == {"generation": first, "period": 1}


def test_a_state_that_does_not_say_when_it_froze_gives_an_upper_bound(tmp_path):
    simulation = Simulation(rows=ROWS, columns=COLUMNS, seed=freezing_seed(), update_probability=PROBABILITY)
    simulation.advance(LIMIT)
    simulation.save(tmp_path / "state.h5")
    life(tmp_path, "--restart=state.h5", f"run.generations={LIMIT + 5}")
    assert summary(tmp_path / "output")["settled"] == {
        "generation": LIMIT, "period": 1, "generation_is_upper_bound": True}


def test_a_universe_that_is_never_updated_is_absorbed_from_the_start(tmp_path):
    life(tmp_path, "universe.update_probability=0", "run.generations=10", STOP)
    assert summary(tmp_path / "output")["settled"] == {"generation": 0, "period": 1}


@pytest.mark.parametrize("ranks", [None, *only_long(2)])
@pytest.mark.parametrize("has_twin", [False, True])
def test_a_run_without_a_limit_ends_once_it_and_any_twin_are_absorbed(tmp_path, ranks, has_twin):
    def twin_history(seed):
        soup = Simulation(rows=ROWS, columns=COLUMNS, seed=seed, flip=[(5, 5)]).cells
        return Model(seed, PROBABILITY).run(soup, LIMIT)

    seed = next(seed for seed in range(1, 100)
                if (history(seed).absorbed or LIMIT) < (twin_history(seed).absorbed or 0))
    last = (twin_history if has_twin else history)(seed).absorbed
    life(tmp_path, *UNIVERSE, f"start.seed={seed}", "run.generations=forever", "run.walltime=10s",
         *["start.damage=5,5"] * has_twin, ranks=ranks)
    for _ in range(2):
        ending = summary(tmp_path / "output")
        assert (ending["generation"], ending["stopped_by"], ending["complete"]) == (last, "settled", True)
        assert ending["settled"] == {"generation": history(seed).absorbed, "period": 1}
        assert read_statistics(tmp_path / "output")["generation"] == list(range(last + 1))
        life(tmp_path, "--restart", "run.walltime=10s")


def test_a_stop_needs_a_limit_and_no_noise(tmp_path):
    assert "give a number as run.generations" in refusal(tmp_path, *UNIVERSE, STOP)
    assert "can always change" in refusal(tmp_path, "universe.noise=0.1", "run.generations=9", STOP)


@pytest.mark.parametrize("stops, ranks", [(False, None), (True, 2)])
def test_members_record_when_they_froze_and_their_squared_changes(tmp_path, stops, ranks):
    limit = sorted(history(seed).absorbed or LIMIT for seed in SEEDS)[4] + 2
    life(tmp_path, *UNIVERSE, f"study.start.seed=1..{SEEDS[-1]}", f"run.generations={limit}", *[STOP] * stops,
         f"study.ranks_per_member={ranks or 1}", ranks=ranks)
    members = read_members(tmp_path / "output")
    with h5py.File(tmp_path / "output/study.h5") as file:
        squares = file["extra/changes_squares"][:].tolist()
    assert {member["settled_period"] for member in members.values()} == {0, 1}
    for number, seed in enumerate(SEEDS):
        found = history(seed)
        is_frozen = found.absorbed is not None and found.absorbed < limit
        counts = {name: values[:limit + 1] for name, values in found.statistics().items()}
        wanted = expected(counts)
        if is_frozen:
            wanted.update(settled_generation=found.absorbed, settled_period=1)
        if is_frozen and stops:
            wanted.update(generation=found.absorbed, ending=1, samples=1, changes_sum=0,
                          population_sum=wanted["population"])
        tail = list(zip(counts["births"], counts["deaths"]))[-wanted["samples"]:]
        assert squares[number] == [0, sum(sum(pair)**2 for pair in tail)]
        assert_matches(members[number], wanted)


def tables(directory):
    with h5py.File(directory / "study.h5") as file:
        return read_members(directory), {name: values[:].tolist() for name, values in file["extra"].items()}


@pytest.mark.parametrize("settings, first", [
    (UNIVERSE, 40), ((*UNIVERSE, "study.keep_runs=yes"), 40), ((*UNIVERSE, "study.keep_runs=yes"), 95),
    *only_long(((*UNIVERSE, STOP, "study.keep_runs=yes"), 40), (("universe.size=12", STOP, "study.keep_runs=yes"), 60),
               (("universe.size=12", STOP, "study.census=yes"), 60))])
def test_a_study_that_is_made_longer_equals_a_fresh_one(tmp_path, settings, first):
    study = *settings, "study.start.seed=1..6"
    life(tmp_path, *study, "run.generations=100", "output.directory=fresh")
    life(tmp_path, *study, f"run.generations={first}")
    life(tmp_path, "--restart", "run.generations=100")
    assert tables(tmp_path / "output") == tables(tmp_path / "fresh")
    assert "run.generations is 100 there, and 99 here" in refusal(tmp_path, "--restart", "run.generations=99")
