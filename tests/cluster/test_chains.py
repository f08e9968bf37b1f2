"""jobs/slurm/chain.sbatch under a Slurm with two nodes, whose files are on NFS."""
import re

import pytest
from harness import ROOT, life, summary, wait_until
from studies import by_settings, read_totals
from testbed import assert_equals_local_run, assert_sound

pytestmark = pytest.mark.cluster

RUN = "universe.size=600", "output.checkpoint_every=1s"
STUDY = "universe.size=1024", "run.generations=3000", "output.checkpoint_every=1s"
SEARCH = ("universe.size=16", "universe.boundary=open", "run.stop_when_settled=yes", "study.census=yes",
          "study.keep_members=no")

# Enough for the five jobs, of which the first four are ended as soon as they have saved something.
SECONDS_OF_WORK = 12


@pytest.fixture(scope="module")
def slurm(cluster):
    cluster.run("mount_nfs 4.2 timeo=20; start_slurm\n"
                "is_ready() { [[ $(sinfo -ho '%D %t') == '2 idle' ]]; }; wait_for is_ready")
    cluster.put(ROOT / "jobs/slurm/chain.sbatch", "/opt/chain.sbatch")
    return cluster


class Chain:
    def __init__(self, cluster, name):
        self.cluster, self.name = cluster, name

    def submit(self, size, settings):
        sbatch = f"sbatch --parsable {size} /opt/chain.sbatch empty.ini {self.name} {' '.join(settings)}"
        self.job = self.cluster.run(f"touch /export/empty.ini; OMPI_MCA_btl=self,tcp on_node 1 {sbatch}").strip()

    def log(self):
        return self.cluster.run(f"cat /export/slurm-{self.job}.out", status=None)

    def files(self):
        """It changes whenever the job saves something."""
        return self.cluster.run(f"cd /export/{self.name}; stat -c '%n %y' checkpoint-*.h5 study.h5", status=None)

    def wait_for_progress(self):
        """Returns the node of rank 0. A job removes the last summary and writes used.ini just before it computes."""
        self.cluster.run(f"cd /export; has_begun() {{ [[ -e {self.name}/used.ini && ! -e {self.name}/summary.json && "
                         f"{self.name}/used.ini -nt /tmp/began ]]; }}; wait_for has_begun; touch /tmp/began")
        before = self.files()
        wait_until(lambda: self.files() != before, pause=0.2)
        return self.cluster.run(f"head -c 5 /export/{self.name}/.life-mpi.claim")

    def last_line(self):
        return wait_until(lambda: re.search(r"The chain (goes on|ends).*", self.log()), pause=0.3).group()

    def warn(self):
        """As Slurm does before the time limit."""
        self.cluster.run(f"scancel --signal=USR1 {self.job}")
        line = self.last_line()
        assert "goes on" in line, self.log()
        self.job = re.search(r"job (\d+)", line).group(1)

    def state(self):
        return self.cluster.run(f"squeue -h -t all -j {self.job} -o %T").strip()

    def kill_node(self, node):
        """Slurm would notice by itself after its SlurmdTimeout of five minutes."""
        self.cluster.run(f"kill_node {node}; scontrol update node=node{node} state=down reason=killed\n"
                         f"mend_cable {node}; start_slurmd {node}")
        wait_until(lambda: self.state() == "PENDING", pause=0.5)

    def stop(self):
        self.cluster.run(f"touch /export/{self.name}/stop")
        assert "ends" in self.last_line(), self.log()


def go_through_chains(cluster, name, settings):
    """Two jobs on both nodes, of which the second loses a node and is requeued. Then jobs on one node after the other.
    Returns with the last job running."""
    chain = Chain(cluster, name)
    cluster.run("scontrol update node=node1 state=resume || true; touch /tmp/began")
    chain.submit("--nodes=2 --ntasks-per-node=1", settings)
    chain.wait_for_progress()
    chain.warn()
    chain.wait_for_progress()
    chain.kill_node(1)
    chain.wait_for_progress()
    chain.stop()
    chain.submit("--nodes=1 --ntasks=2", settings)
    assert chain.wait_for_progress() == "node1"
    cluster.run("scontrol update node=node1 state=drain reason=test")
    chain.warn()
    assert chain.wait_for_progress() == "node2"
    return chain


def seeds_for(tmp_path, settings, sample):
    """As many as this machine computes in SECONDS_OF_WORK."""
    life(tmp_path, *settings, f"study.start.seed=1..{sample}", "output.directory=sample")
    return f"study.start.seed=1..{int(sample * SECONDS_OF_WORK / summary(tmp_path / 'sample')['seconds']['evolve'])}"


def test_a_run(slurm, tmp_path, name):
    go_through_chains(slurm, name, [*RUN, "run.generations=forever"]).stop()
    assert_equals_local_run(slurm.fetch(name, tmp_path), *RUN)


@pytest.mark.parametrize("settings, sample, results", [(STUDY, 30, by_settings), (SEARCH, 10000, read_totals)],
                         ids=["study", "search"])
def test_a_study(slurm, tmp_path, name, settings, sample, results):
    settings = [*settings, seeds_for(tmp_path, settings, sample)]
    chain = go_through_chains(slurm, name, settings)
    assert "The run is complete" in chain.last_line(), chain.log()
    life(tmp_path, *settings)
    study = slurm.fetch(name, tmp_path)
    assert_sound(study)
    assert results(study) == results(tmp_path / "output")


@pytest.mark.parametrize("size, tasks", [("--nodes=2 --ntasks-per-node=4", 8), ("--ntasks=6", 6)])
def test_the_gpu_script_takes_its_size_in_either_way(slurm, size, tasks):
    said = slurm.run(f"job=$(sbatch --parsable --hold {size} /host/checkout/jobs/slurm/gpu.sbatch my.ini)\n"
                     "scontrol show job $job; scancel $job")
    assert f"NumTasks={tasks} " in said and "TresPerTask=gres:gpu:1" in said
