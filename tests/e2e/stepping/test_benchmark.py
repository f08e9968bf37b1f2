"""life-mpi --benchmark."""
import json
import os

import naive
import pytest
from harness import BUILD, life, messages, refusal, size

SMALL = "--benchmark", *size(200, 330), "run.generations=70"
PARTS = "compute", "halo", "statistics", "io"


def test_the_work_is_what_it_says_and_scaling_reads_it(tmp_path):
    for ranks in 1, 2:
        done = life(tmp_path, *SMALL, ranks=ranks)
        assert not done.stderr
        (tmp_path / f"{ranks}.json").write_text(done.stdout)
        found = json.loads(done.stdout)
        assert (found["verified"], found["ranks"]) == (True, ranks)
        assert all(found["machine"][key] for key in ("cpu", "compiler", "mpi", "binding", "nodes"))
        strong, weak = found["cases"]
        assert weak["rows"] * weak["columns"] == ranks * 100 * 165
        for case in strong, weak:
            assert case["checksum"] == naive.checksum(naive.evolve(naive.soup(case["rows"], case["columns"]), 70), 70)
            assert case["cell_updates_per_second"] * case["seconds"]["evolve"] == pytest.approx(
                case["rows"] * case["columns"] * 70, rel=1e-4)
            assert all(0 <= part["least"] <= part["mean"] <= part["most"] for part in map(case["seconds"].get, PARTS))
            assert case["share_of_logic_peak"] > 0 and case["seconds"]["io"]["least"] > 0
        assert (found["seconds"], found["cell_updates_per_second"]) == (strong["seconds"],
                                                                        strong["cell_updates_per_second"])
    assert sorted(os.listdir(tmp_path)) == ["1.json", "2.json"]
    table = life(tmp_path, "scaling", "1.json", "2.json", "-o", "s.png", program=BUILD / "bin" / "life-analysis").stdout
    assert "strong" in table and "weak" in table


def test_other_cells_the_second_time_are_not_verified(tmp_path):
    """Each job reads the pattern anew, and a pipe gives the second one another."""
    os.mkfifo(tmp_path / "p.rle")
    script = ("for cells in 3o 4o 3o 3o; do { mkfifo next && mv next p.rle && echo $cells!; } >p.rle; done &"
              'exec "$@"')
    done = life(tmp_path, "-c", script, "sh", BUILD / "bin" / "life-mpi", *SMALL, "start.pattern=p.rle", program="sh",
                status=1)
    found = json.loads(done.stdout)
    assert [found["verified"], *(case["verified"] for case in found["cases"])] == [False, False, True]
    assert "not verified" in messages(done)[0]


@pytest.mark.parametrize("extra", ["run.generations=forever", "--restart"])
def test_work_without_a_fixed_length_is_refused(tmp_path, extra):
    assert "fixed number" in refusal(tmp_path, "--benchmark", extra)
