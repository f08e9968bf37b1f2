"""A short run of each fuzz target from its seeds. `make fuzz` runs them for longer."""

import subprocess

import pytest
from harness import BUILD, ROOT

RUNS = {"config": 20_000, "pattern": 50_000, "rule": 500_000, "tally": 100_000, "tree": 20_000}


@pytest.mark.long
@pytest.mark.parametrize("target", RUNS)
def test_a_seeded_run_finds_nothing(target, tmp_path):
    program = BUILD / "fuzz" / f"fuzz_{target}"
    subprocess.run(["make", "-s", "-C", ROOT, f"BUILD={BUILD}", program], check=True)
    seeds = ROOT / "tests" / "fuzz" / "seeds" / target
    done = subprocess.run([program, "-seed=1", f"-runs={RUNS[target]}", "-max_len=4096", tmp_path, seeds],
                          cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr[-4000:]
    assert f"Done {RUNS[target]} runs" in done.stderr
