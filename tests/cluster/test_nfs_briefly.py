"""The one case on NFS that is short enough for `make test`."""
import naive
import numpy
from harness import last_cells, read_statistics
from testbed import assert_sound


def test_a_run_on_two_nodes_is_restarted_from_the_other(cluster, tmp_path):
    settings = "universe.size=300", "output.map_every=10", "output.checkpoint_every=20", "output.directory=run"
    cluster.run("mount_nfs 4.1")
    cluster.life("1 2", *settings, "run.generations=30")
    cluster.life("2 1", *settings, "run.generations=50", "--restart")
    run = cluster.fetch("run", tmp_path)
    cells, statistics = naive.run(naive.soup(300, 300), 50, map_every=10)
    assert_sound(run)
    assert numpy.array_equal(last_cells(run), cells) and read_statistics(run) == statistics
