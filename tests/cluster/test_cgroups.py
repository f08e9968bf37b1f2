"""Memory limits as Slurm sets them: one cgroup for all that a job runs on a node."""
import pytest
from harness import summary
from studies import read_members
from testbed import assert_equals_local_run, assert_sound

pytestmark = pytest.mark.cluster

# This rule fills the plane at the speed of light, so a long strip takes memory quickly.
EXPLOSION = ("universe.rows=8 universe.columns=200000 universe.boundary=open universe.rule=B1/S012345678 "
             "run.halo_depth=8 output.map_every=never")

# dd has filled its buffer once it writes, and keeps it while the pipe is full.
NEIGHBOUR = "exec 3< <(exec dd if=/dev/zero bs={}MB count=1 iflag=fullblock); head -c 1 <&3 >/dev/null"


def within(cluster, megabytes, script, status):
    said = cluster.run(f"set +e; job() {{ {script}; }}; within_memory {megabytes}000000 job", status=None)
    assert said.endswith("oom_kill 0\n") and ("error: " in said) == bool(status), said
    return said


@pytest.mark.parametrize("limit, neighbour, ranks", [(150, 80, 1), (200, 60, 3)])
def test_a_growing_pattern_stops_in_time_with_a_checkpoint(cluster, tmp_path, name, limit, neighbour, ranks):
    said = within(cluster, limit, f"{NEIGHBOUR.format(neighbour)}; mpirun -q -n {ranks} life-mpi {EXPLOSION} "
                  f"run.generations=forever output.directory=/export/{name}", status=1)
    assert "outgrown the memory" in said
    run = cluster.fetch(name, tmp_path)
    assert summary(run)["stopped_by"] == "outgrown"
    assert_equals_local_run(run, *EXPLOSION.split())


def test_ranks_share_what_a_neighbour_that_comes_later_leaves(cluster, tmp_path, name):
    """While the ranks are held, the neighbour takes all but 70 MB of what they have not yet used."""
    job = f"mpirun -q -n 4 life-mpi {EXPLOSION} run.generations=forever output.directory=/export/{name}"
    unused = "$((400 - $(awk '$1 == \"anon\" { print $2 }' $group/memory.stat) / 1000000))"
    within(cluster, 400, f"{job} & wait_for test -e /export/{name}/used.ini; pkill -STOP -x life-mpi; "
           f"{NEIGHBOUR.format(f'$(({unused} - 70))')}; pkill -CONT -x life-mpi; wait %1", status=1)
    assert summary(cluster.fetch(name, tmp_path))["stopped_by"] == "outgrown"


def test_the_growing_members_of_a_study_share_the_limit(cluster, tmp_path, name):
    said = within(cluster, 160, f"mpirun -q -n 3 life-mpi {EXPLOSION} run.generations=1e6 study.start.seed=1..3 "
                  f"output.directory=/export/{name}", status=1)
    study = cluster.fetch(name, tmp_path)
    assert "outgrown the memory" in said and not read_members(study) and len(list(study.glob("member-*.h5"))) == 3
    assert_sound(study)


def test_a_universe_that_does_not_fit_beside_a_neighbour_is_refused(cluster, name):
    """It needs 135 MB, which the limit alone would allow."""
    said = within(cluster, 200, f"{NEIGHBOUR.format(120)}; life-mpi universe.size=30000 run.skip_settled=no "
                  f"run.generations=1 output.directory=/export/{name}", status=2)
    assert "the job's cgroup leaves" in said


def test_copies_for_checkpoints_and_cached_files_stay_within_the_limit(cluster, tmp_path, name):
    """The cells take 72 MB, and a full copy of them would not fit. The cache is full of a file at the start."""
    settings = "universe.size=24000", "run.skip_settled=no"
    within(cluster, 230, f"dd if=/dev/zero of=/export/cached bs=1M count=200 conv=fsync; {NEIGHBOUR.format(50)}; "
           f"mpirun -q -n 2 life-mpi {' '.join(settings)} run.generations=3 output.checkpoint_every=1 "
           f"output.checkpoint_keep=1 output.directory=/export/{name}", status=0)
    assert_equals_local_run(cluster.fetch(name, tmp_path), *settings)
