"""What a job is said to need of memory and disk, against what it does need."""
import re
import resource

import pytest
from harness import generations_of, life, messages, state_path, summary

UNITS = {"bytes": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40}
PLANE = "universe.boundary=open"


def bytes_after(words, text):
    number, unit = re.search(rf"{words} ([\d.]+) (\w+)", text).groups()
    return float(number) * UNITS[unit]


def test_each_rank_on_the_plane_is_charged_its_share(tmp_path):
    one, many = (bytes_after("memory +about", life(tmp_path, "universe.size=40000", PLANE, f"--check={ranks}").stdout)
                 for ranks in (1, 64))
    assert 40000**2 / 8 / 64 < many < one / 16


@pytest.mark.long
def test_a_pattern_that_outgrew_one_rank_goes_on_with_four(tmp_path):
    """Under this rule a pattern spreads at the speed of light, and nothing dies."""
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))
    settings = PLANE, "universe.rule=B12345678/S012345678", "output.statistics_every=1000", "output.map_every=never"
    done = life(tmp_path, *settings, "start.pattern=block", "run.generations=1e6", status=1, preexec_fn=limit)
    assert "outgrown the memory" in messages(done)[0]
    further = generations_of(tmp_path / "output")[-1] * 5 // 4
    life(tmp_path, "--restart", f"run.generations={further}", ranks=4, preexec_fn=limit)
    assert summary(tmp_path / "output")["population"] == (2 + 2 * further)**2


def test_a_rule_with_many_states_skips_where_the_memory_allows(tmp_path):
    log = life(tmp_path, "universe.size=16384", "universe.rule=23/3/18", "start.pattern=block", "--check").stdout
    assert "skipping settled regions" in log and "too much memory" not in log


@pytest.mark.parametrize("universe", [PLANE, "universe.size=1e6"])
def test_statistics_that_will_not_fit_are_warned_of_beside_sparse_states(tmp_path, universe):
    done = life(tmp_path, universe, "start.pattern=glider", "run.generations=1e14", "--check")
    (warning,) = messages(done, "warning")
    assert "more on disk" in warning and "of statistics" in done.stdout and " 0 bytes" not in done.stdout


@pytest.mark.parametrize("start", [(PLANE, "universe.size=2000"), ("universe.size=17000", "start.density=1e-6")])
def test_the_size_of_a_sparse_state_is_foretold(tmp_path, start):
    first = bytes_after("which is about", life(tmp_path, *start, "--check").stdout)
    life(tmp_path, *start, "run.generations=0")
    again = bytes_after("which is about", life(tmp_path, "--restart", "--check").stdout)
    size = state_path(tmp_path / "output", 0).stat().st_size
    assert first == pytest.approx(size, rel=0.25) and again == pytest.approx(size, rel=0.25)
