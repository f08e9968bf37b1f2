"""Several hosts over TCP, a thousand simulated ranks, and the last of a hundred thousand."""
import os
import tempfile

import h5py
import naive
import numpy
import pytest
import simulated_cluster
from harness import (BUILD, TIMEOUT, generations_of, life, read_statistics, running, size, state_path, summary,
                     wait_until)
from hosts import HOSTS, four_hosts
from studies import count_members, read_members

pytestmark = pytest.mark.long
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="network namespaces need root")
SOUP = (*size(700, 901), "output.checkpoint_every=200")


def assert_equals_one_rank(directory, generations):
    life(directory, *SOUP, f"run.generations={generations}", "output.directory=alone")
    assert summary(directory / "output")["checksum"] == summary(directory / "alone")["checksum"]
    assert read_statistics(directory / "output") == read_statistics(directory / "alone")


@needs_root
def test_a_lost_host_ends_the_job_and_a_restart_completes_it(tmp_path):
    with four_hosts(tmp_path) as hosts:
        program, launch = hosts.launcher()
        with running(tmp_path, *launch, *SOUP, "run.generations=forever", program=program) as job:
            wait_until(lambda: job.poll() is not None or len(generations_of(tmp_path / "output")) > 1)
            assert all(hosts.processes(host) for host in HOSTS), (tmp_path / "job.log").read_text()
            hosts.power_off(3)
            assert job.wait(TIMEOUT) != 0
            wait_until(lambda: not any(hosts.processes(host) for host in HOSTS), pause=0.1)
        last = generations_of(tmp_path / "output")[-1] + 300
        program, launch = hosts.launcher([2, 4, 1])
        life(tmp_path, *launch, "--restart", f"run.generations={last}", program=program)
    assert summary(tmp_path / "output")["ranks"] == 3
    assert_equals_one_rank(tmp_path, last)


@needs_root
def test_a_study_over_tcp_outlives_a_lost_host(tmp_path):
    study = "study.start.seed=1..600", "universe.size=384", "run.stop_when_settled=population", "study.census=yes"
    with four_hosts(tmp_path) as hosts:
        program, launch = hosts.launcher()
        with running(tmp_path, *launch, *study, "run.kernel=portable", program=program) as job:
            wait_until(lambda: job.poll() is not None or count_members(tmp_path / "output"))
            hosts.power_off(3)
            assert job.wait(TIMEOUT) != 0
            wait_until(lambda: not any(hosts.processes(host) for host in HOSTS), pause=0.1)
        program, launch = hosts.launcher([2, 4, 1])
        life(tmp_path, *launch, "--restart", program=program)
    assert 0 < summary(tmp_path / "output")["members_computed"] < 600
    life(tmp_path, *study, "output.directory=alone")
    assert read_members(tmp_path / "output") == read_members(tmp_path / "alone")


@needs_root
def test_a_cut_link_ends_the_ranks_on_every_host(tmp_path):
    with four_hosts(tmp_path) as hosts:
        program, launch = hosts.launcher()
        with running(tmp_path, *launch, *SOUP, "run.generations=forever", "run.stall_limit=3s", program=program) as job:
            wait_until(lambda: job.poll() is not None or len(generations_of(tmp_path / "output")) > 1)
            hosts.cut_link(3)
            wait_until(lambda: not any(map(hosts.has_rank, HOSTS)), pause=0.1)
            # Open MPI's mpirun outlives the ranks: it waits for its own daemon behind the cut.
            hosts.mend_link(3)
            assert job.wait(TIMEOUT) != 0
    assert f"rank 2 on {hosts.prefix}3 has not answered" in (tmp_path / "job.log").read_text()


@needs_root
def test_slow_links_get_the_deepest_halo(tmp_path):
    with four_hosts(tmp_path, delay=1) as hosts:
        program, launch = hosts.launcher()
        life(tmp_path, *launch, *SOUP, "run.generations=400", "run.halo_depth=auto", program=program)
    assert {"ranks": 4, "halo_depth": 64}.items() <= summary(tmp_path / "output").items()
    assert_equals_one_rank(tmp_path, 400)


@pytest.mark.parametrize("ranks, rows, columns, depth", [(1024, 8200, 8203, 1), (1031, 9000, 333, 5)])
def test_a_thousand_simulated_ranks(tmp_path, ranks, rows, columns, depth):
    simulated_cluster.build()
    found = simulated_cluster.simulate(tmp_path, ranks, 12, *size(rows, columns), f"run.halo_depth={depth}",
                                       "run.balance=yes")
    life(tmp_path, *size(rows, columns), "run.generations=12")
    assert (found["checksum"], found["rebalances"]) == (summary(tmp_path / "output")["checksum"], 0)


@pytest.mark.parametrize("ranks, grid, first_block", [(256, "16x16", [128, 128]), (150, "150x1", [13, 8192])])
def test_simulated_ranks_share_a_soup_in_a_corner(tmp_path, ranks, grid, first_block):
    simulated_cluster.build()
    settings = "universe.size=8192", "start.density=0", "run.balance=yes", "run.halo_depth=4"
    found = simulated_cluster.simulate(tmp_path, ranks, 12, *settings, f"run.grid={grid}", corner=2048)
    alone = simulated_cluster.simulate(tmp_path, 1, 12, *settings, corner=2048)
    assert (found["checksum"], found["rebalances"]) == (alone["checksum"], 1)
    assert found["first_block"] == pytest.approx(first_block, rel=0.1)


@pytest.mark.parametrize("slow_ranks", [0, 1, 4])
def test_slow_simulated_ranks_get_smaller_blocks(tmp_path, slow_ranks):
    """At a third of the others' speed, the first row of the grid should have a tenth of the rows."""
    simulated_cluster.build()
    settings = "universe.size=8192", "run.halo_depth=8", "run.skip_settled=no"
    found = simulated_cluster.simulate(tmp_path, 16, 1000, *settings, "run.balance=yes", slowdown=200,
                                       slow_ranks=slow_ranks)
    life(tmp_path, *settings, "run.generations=1000")
    assert found["checksum"] == summary(tmp_path / "output")["checksum"]
    rows, columns = found["first_block"]
    if slow_ranks:
        assert 1 <= found["rebalances"] <= 6 and 0.25 < rows * columns / 2048**2 < 0.55
    else:
        assert found["rebalances"] == 0


def test_a_simulated_rank_is_charged_what_a_real_one_takes(tmp_path):
    """With cold caches, the charge for a block would grow with the number of ranks that take turns on the core."""
    simulated_cluster.build()
    few, many = (simulated_cluster.simulate(tmp_path, side**2, 20, f"universe.size={1024 * side}", "start.density=0",
                                            "run.skip_settled=no", mode="timing") for side in (3, 16))
    assert many["computing"] < 3 * few["computing"]
    assert many["computing"] < many["generation"] < many["computing"] + 10 * simulated_cluster.LATENCY


def test_the_last_rank_of_a_universe_of_side_ten_million(tmp_path):
    """Its cells lie 12.5 TB into a sparse file. UBSan watches the arithmetic."""
    side, rows, first_column = 10**7, 2, 9_960_000
    cells = naive.soup(rows, side, first_row=side - rows)
    cells[:, :first_column] = 0
    life(tmp_path, *size(8, 8), "run.generations=0")
    path = state_path(tmp_path / "output", 0)
    try:
        with tempfile.TemporaryFile(dir=tmp_path) as probe:
            probe.truncate(side * side // 8 + 2**20)
    except OSError:
        pytest.skip("this file system has no files of 12.5 TB")
    try:
        with h5py.File(path, "r+") as state:
            del state["cells"]
            state.attrs.update(rows=side, columns=side)
            state.create_dataset("cells", (side, side // 8), "u1")[-rows:] = numpy.packbits(cells, axis=1)
        found = life(tmp_path, path, 100_000, rows, program=BUILD / "sanitized" / "last_rank").stdout.split()
    finally:
        path.unlink()
    expected = naive.checksum(cells, 0, first_row=side - rows)
    assert found == [str(side - rows), str(first_column), expected, expected]
