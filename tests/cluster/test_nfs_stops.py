"""Stops, kills and rival jobs on NFS."""
import random

import pytest
from harness import summary
from testbed import assert_equals_local_run

pytestmark = pytest.mark.cluster

ENDLESS = "run.generations=forever", "output.checkpoint_every=0.3s"


def test_the_stop_file_is_seen_though_the_node_remembers_that_there_is_none(cluster, tmp_path, name):
    """With this option, a client may remember that for an hour."""
    cluster.run("mount_nfs 4.1 actimeo=3600")
    job = cluster.start_life("1", "run.generations=forever", "output.statistics_every=1 per decade",
                             "output.map_every=never", f"output.directory={name}")
    cluster.run(f"wait_for test -e /export/{name}/timings.h5; on_node 2 touch {name}/stop")
    job.wait()
    assert summary(cluster.fetch(name, tmp_path))["stopped_by"] == "stop_file"


@pytest.mark.parametrize("version", ["4.2", "3 nolock"])
def test_a_job_on_another_node_is_turned_away(cluster, tmp_path, name, version):
    cluster.run(f"mount_nfs {version}")
    job = cluster.start_life("1 2", "universe.size=100", *ENDLESS, f"output.directory={name}")
    job.wait_for("Checkpoint at")
    assert "is in use by another job, on node1" in cluster.life("2", "--restart", f"output.directory={name}", status=2)
    cluster.run(f"touch /export/{name}/stop")
    job.wait()
    assert_equals_local_run(cluster.fetch(name, tmp_path), "universe.size=100")


def test_a_node_that_is_cut_off_loses_its_claim_and_spoils_nothing_when_it_returns(cluster, tmp_path, name):
    """The job on node 1 lives on. Without delegations to wait for, the second one comes while its lock is held."""
    settings = "universe.size=2000", "output.map_every=5000", "run.skip_settled=no", f"output.directory={name}"
    cluster.run("echo 0 >/proc/sys/fs/leases-enable; mount_nfs 4.1 timeo=20")
    first = cluster.start_life("1", *settings, *ENDLESS)
    first.wait_for("Checkpoint at")
    cluster.run("cut_cable 1")
    try:
        second = cluster.start_life("2", "--restart", *settings)
        second.wait_for("Checkpoint at")
    finally:
        cluster.run("mend_cable 1; echo 1 >/proc/sys/fs/leases-enable")
    assert "error: " in first.wait(status=1)
    cluster.run(f"touch /export/{name}/stop")
    second.wait()
    assert_equals_local_run(cluster.fetch(name, tmp_path), *settings[:2])


def random_settings(choose):
    universe = choose.choice([
        f"universe.rows={choose.randint(20, 900)} universe.columns={choose.randint(40, 900)}",
        f"universe.size={choose.randint(40, 200)} universe.boundary=open",
        f"universe.size={choose.randint(40, 400)} universe.rule=345/2/4",
        f"universe.size={choose.randint(40, 400)} start.damage=3,3 universe.update_probability=0.9"])
    return (*universe.split(), f"start.seed={choose.randrange(1000)}", f"output.map_size={choose.choice([5, 16, 64])}",
            f"output.map_every={choose.choice([7, 30, 100])}", f"output.snapshot_every={choose.choice([150, 'never'])}")


@pytest.mark.parametrize("seed", range(6))
def test_random_runs_with_stops_kills_and_restarts(cluster, tmp_path, name, seed):
    """A killed job is followed by one whose rank 0 is on the same node, which need not watch the claim for long."""
    choose = random.Random(seed)
    settings, first_node = random_settings(choose), "1"
    cluster.run(f"mount_nfs {['3', '4.1', '4.2'][seed % 3]}")
    for ending in [*choose.sample(["stop", "USR1", "KILL"], 2), "stop"]:
        nodes = [first_node, {"1": "2", "2": "1"}[first_node], *choose.choices("12", k=choose.randint(0, 1))]
        job = cluster.start_life(" ".join(nodes), *settings, *ENDLESS, "--restart", f"output.directory={name}")
        job.wait_for("Checkpoint at")
        stopping = f"on_node {nodes[-1]} touch {name}/stop" if ending == "stop" else f"pkill -{ending} -x life-mpi"
        cluster.run(f"sleep {choose.uniform(0, 0.5):.2f}; {stopping}")
        job.wait(status=None if ending == "KILL" else 0)
        first_node = first_node if ending == "KILL" else nodes[1]
    assert_equals_local_run(cluster.fetch(name, tmp_path), *settings)
