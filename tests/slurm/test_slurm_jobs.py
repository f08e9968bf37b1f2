"""The scripts in jobs/slurm, on a real Slurm."""
import os
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

import naive
import numpy
import pytest
from gpus import gpu
from harness import (BUILD, ROOT, contents, generations_of, last_cells, life, read_statistics, summary,
                     wait_until)
from slurm import private_slurm
from studies import count_members, read_members

pytestmark = pytest.mark.long

SCRIPTS = ROOT / "jobs" / "slurm"
CONFIG, RUN = "my config.ini", "the run's $files"
ENDLESS = "run.generations=forever"
SPARSE = "output.statistics_every=1000", "output.map_every=never"
SLURM_WARNING_PERIOD = 30  # seconds between its looks at the time limits
ALIVE = "PENDING", "RUNNING"


class Cluster:
    """A Slurm, and a working directory with awkward names."""

    def __init__(self, slurm, directory):
        self.slurm, self.directory, self.run = slurm, directory, directory / RUN
        directory.mkdir()
        (directory / CONFIG).write_text("[universe]\nrows = 200\ncolumns = 333\n"
                                        "[run]\ngenerations = 60\nskip_settled = no\n")

    def submit(self, script, *arguments, options=(), env=None):
        path = script if isinstance(script, Path) else SCRIPTS / f"{script}.sbatch"
        return self.slurm.submit(path, *arguments, cwd=self.directory, env=env, options=["--ntasks=2", *options])

    def edited(self, script, old, new):
        """A user's copy of a script."""
        text, copy = (SCRIPTS / f"{script}.sbatch").read_text(), self.directory / "mine.sbatch"
        assert old in text
        copy.write_text(text.replace(old, new))
        return copy

    def finish(self):
        """The final states of all jobs."""
        self.slurm.wait_for_all()
        return self.slurm.jobs("%T")

    def log(self, job):
        path = self.directory / f"slurm-{job}.out"
        return path.read_text() if path.exists() else ""

    def last_line(self, job):
        return self.log(job).splitlines()[-1]

    def successor(self, job):
        """Gives the job Slurm's warning, and returns the next one once that computes."""
        earlier = self.slurm.jobs()
        self.slurm.run("scancel", "--signal=USR1", job)
        wait_until(lambda: self.slurm.state(job) != "RUNNING", pause=0.2)
        later = [other for other in self.slurm.jobs() if other not in earlier]
        assert len(later) == 1, self.log(job)
        self.wait_until_computing(later[0])
        return later[0]

    def stop(self):
        (self.run / "stop").touch()
        return self.finish()

    def garble_queries(self, reply, times):
        """An environment in which the first replies of squeue and scontrol are those of a shell command."""
        folder = self.directory.parent / "garbled"
        folder.mkdir()
        for name in "squeue", "scontrol":
            (folder / name).write_text(f"""#!/bin/bash
                echo >> '{folder}/asked'
                if (($(wc -l < '{folder}/asked') <= {times})); then {reply}; exit; fi
                exec {shutil.which(name)} "$@"
                """)
            (folder / name).chmod(0o755)
        return {"PATH": f"{folder}:{self.slurm.environment['PATH']}"}

    def wait_until_computing(self, job):
        """Needs output.checkpoint_every to be short."""
        wait_until(lambda: "Checkpoint at" in self.log(job) or self.slurm.state(job) not in ALIVE, pause=0.1)
        assert self.slurm.state(job) == "RUNNING", self.log(job)

    def start_endless(self, script="chain", *settings, **options):
        where = f"output.directory={RUN}" if script == "single" else RUN
        job = self.submit(script, CONFIG, where, ENDLESS, "output.checkpoint_every=1s", *settings, **options)
        self.wait_until_computing(job)
        return job

    def start_requeued(self, job):
        """Without Slurm's wait of two minutes. In the second of the requeue, the node would still refuse the job."""
        time.sleep(2)
        self.slurm.run("scontrol", "update", f"JobId={job}", "StartTime=now")

    def ranks(self):
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "comm").read_text() == "life-mpi\n" and \
                        (process / "cwd").readlink() == self.directory:
                    found.append(int(process.name))
        return found

    def assert_equals_unbroken_run(self):
        generation = summary(self.run)["generation"]
        life(self.directory, CONFIG, f"run.generations={generation}", "output.directory=unbroken")
        assert generations_of(self.run)[-1] == generation
        assert numpy.array_equal(last_cells(self.run), last_cells(self.directory / "unbroken"))
        assert read_statistics(self.run) == read_statistics(self.directory / "unbroken")


@pytest.fixture
def cluster(tmp_path):
    with private_slurm() as slurm:
        yield Cluster(slurm, tmp_path / "with space")


def test_single_job_goes_on_when_submitted_again(cluster):
    for generations in 25, 60:
        cluster.submit("single", CONFIG, f"output.directory={RUN}", f"run.generations={generations}")
        assert set(cluster.finish()) == {"COMPLETED"}
    assert (summary(cluster.run)["first_generation"], summary(cluster.run)["ranks"]) == (25, 2)
    assert numpy.array_equal(last_cells(cluster.run), naive.evolve(naive.soup(200, 333), 60))


def test_gpu_job_has_a_gpu_for_each_rank(cluster):
    """The GPUs are emulated, and each rank sees both."""
    log = cluster.directory / "devices"
    env = gpu(devices=2, log=log)
    job = cluster.submit("gpu", CONFIG, f"output.directory={RUN}", "run.halo_depth=auto", env=env)
    assert cluster.finish() == ["COMPLETED"], cluster.log(job)
    assert "gres:gpu:1" in cluster.slurm.run("scontrol", "show", "job", job).stdout
    assert summary(cluster.run)["kernel"] == "cuda" and sorted(log.read_text().split()) == ["0", "1"]
    assert numpy.array_equal(last_cells(cluster.run), naive.evolve(naive.soup(200, 333), 60))


def test_chain_of_four_jobs_equals_the_unbroken_run(cluster):
    job = cluster.start_endless(options=["--ntasks=3", "--time=47", "--partition=other", "--job-name=my run"])
    for _ in range(3):
        job = cluster.successor(job)
    (cluster.run / "stop").touch()
    assert cluster.finish() == ["COMPLETED"] * 4
    assert set(cluster.slurm.jobs("%C %l %P %j")) == {"3 47:00 other my run"}
    assert summary(cluster.run)["stopped_by"] == "stop_file" and summary(cluster.run)["first_generation"] > 0
    cluster.assert_equals_unbroken_run()


def test_chain_of_a_study_equals_the_unbroken_study(cluster):
    """Its members are too slow to finish until the config file loses that kernel."""
    config = cluster.directory / "study.ini"
    study = "[study]\nuniverse.size = 16 | 2000\nstart.seed = 1 .. 3\n[run]\ngenerations = 3000\n"
    config.write_text(study + "kernel = reference\n")
    first = cluster.submit("chain", config, RUN, options=["--time=47"])
    wait_until(lambda: count_members(cluster.run) == 3)
    config.write_text(study)
    cluster.slurm.run("scancel", "--signal=USR1", first)
    assert cluster.finish() == ["COMPLETED"] * 2 and "The chain goes on" in cluster.last_line(first)
    assert summary(cluster.run)["complete"] and summary(cluster.run)["members_computed"] == 3
    life(cluster.directory, config, "output.directory=whole")
    assert read_members(cluster.run) == read_members(cluster.directory / "whole")


def test_chain_meets_its_time_limit_and_ends_with_the_run(cluster):
    """Slurm itself sends the signal, 300 s before the end. The run's length is read anew by each job."""
    config = cluster.directory / CONFIG
    short = config.read_text()
    config.write_text(short.replace("generations = 60", "generations = forever"))
    first = cluster.submit("chain", CONFIG, RUN, *SPARSE, "output.checkpoint_every=1s", options=["--time=6"])
    cluster.wait_until_computing(first)
    cluster.slurm.run("scontrol", "update", "PartitionName=main", "State=DOWN")
    wait_until(lambda: cluster.slurm.state(first) != "RUNNING", pause=0.5)
    assert summary(cluster.run)["signal"] == "USR1"
    last = summary(cluster.run)["generation"] + 100
    config.write_text(short.replace("generations = 60", f"generations = {last}"))
    cluster.slurm.run("scontrol", "update", "PartitionName=main", "State=UP")
    assert cluster.finish() == ["COMPLETED"] * 2
    assert summary(cluster.run)["complete"] and generations_of(cluster.run)[-1] == last


def test_last_line_says_whether_the_run_is_complete(cluster):
    first = cluster.start_endless()
    second = cluster.successor(first)
    cluster.stop()
    assert "The run is not complete" in cluster.last_line(first) and f"job {second}" in cluster.last_line(first)
    assert "The run is not complete" in cluster.last_line(second) and "stop file" in cluster.last_line(second)
    end = f"run.generations={summary(cluster.run)['generation'] + 5}"
    for setting, words in (end, "complete"), (end, "complete"), ("universe.rows=7", "not complete"):
        job = cluster.submit("chain", CONFIG, RUN, setting)
        cluster.finish()
        assert f"The run is {words}" in cluster.last_line(job)


@pytest.mark.parametrize("reply", ["true", "echo 'Socket timed out' >&2; false", "echo CLUSTER: life"])
def test_chain_outlasts_odd_replies(cluster, reply):
    cluster.successor(cluster.start_endless(env=cluster.garble_queries(reply, times=2)))
    assert cluster.stop() == ["COMPLETED"] * 2


def test_chain_fails_if_slurm_never_answers(cluster):
    job = cluster.start_endless(env=cluster.garble_queries("true", times=1000))
    cluster.slurm.run("scancel", "--signal=USR1", job)
    assert cluster.finish() == ["FAILED"] and "The run is not complete" in cluster.last_line(job)


@pytest.mark.parametrize("variables", [
    {"SQUEUE_STATES": "PENDING", "SQUEUE_PARTITION": "other", "SQUEUE_FORMAT": "%i", "SLURM_TIME_FORMAT": "%a"},
    {"SBATCH_WAIT": "1"}, {"SBATCH_ARRAY_INX": "1-2"}, {"SBATCH_SIGNAL": "B:TERM@2820"}, {"SBATCH_EXPORT": "NONE"}],
    ids=lambda variables: next(iter(variables)))
def test_variables_for_slurms_commands_do_not_derail_the_chain(cluster, variables):
    """The script gets them as from a module that it loads, so that they spare the first submission."""
    exports = "".join(f"export {name}='{value}'\n" for name, value in variables.items())
    script = cluster.edited("chain", "set -euo", f"{exports}set -euo")
    second = cluster.successor(cluster.start_endless(script, options=["--time=47"]))
    if "SBATCH_SIGNAL" in variables:
        time.sleep(SLURM_WARNING_PERIOD)
    assert cluster.slurm.jobs("%i %T")[1:] == [f"{second} RUNNING"]
    assert cluster.stop() == ["COMPLETED"] * 2


def test_later_jobs_are_not_warned_at_their_start(cluster):
    """With a limit of 5 minutes, a warning that comes 300 s before the end is due at once."""
    first = cluster.start_endless("chain", *SPARSE, options=["--time=5"])
    wait_until(lambda: cluster.slurm.state(first) != "RUNNING", pause=0.5)
    time.sleep(SLURM_WARNING_PERIOD + 10)
    assert cluster.stop() == ["COMPLETED"] * 2 and summary(cluster.run)["stopped_by"] == "stop_file"


@pytest.mark.parametrize("in_script, options, asked", [
    ("--time=1-2:30 --time-min=20", [], "1-02:30:00"), ("--time=90", ["--time-min=20"], "1:30:00"),
    ("--time=25:00", ["--time=50", "--time-min=20"], "30:00")])
def test_limit_that_was_cut_to_fit_a_gap_is_not_passed_on(cluster, in_script, options, asked):
    """scontrol makes the cut here, as the backfill scheduler would."""
    job = cluster.start_endless(cluster.edited("chain", "--time=12:00:00", in_script), options=options)
    for minutes in 30, 21:
        cluster.slurm.run("scontrol", "update", f"JobId={job}", f"TimeLimit={minutes}")
        job = cluster.successor(job)
        assert cluster.slurm.jobs("%l")[-1] == asked
        assert "TimeMin=00:20:00" in cluster.slurm.run("scontrol", "show", "job", job).stdout
    assert cluster.stop() == ["COMPLETED"] * 3


@pytest.mark.parametrize("script, arguments, run", [
    ("single", [CONFIG], "output"), ("chain", [CONFIG, "here"], "here"), ("seeds", [CONFIG, "."], "seed-1"),
    ("scaling", ["."], "strong-3-1")])
@pytest.mark.parametrize("nodes", [[], ["--nodes=1"]], ids=["any nodes", "one node"])
def test_tasks_per_node_set_the_size(cluster, script, arguments, run, nodes):
    options = ["--ntasks-per-node=3", *nodes, *["--array=1"] * (script == "seeds")]
    sizes = {"STRONG_SIDE": "384", "WEAK_SIDE": "128", "GENERATIONS": "20", "REPEATS": "1", "FEWEST_RANKS": "2"}
    cluster.slurm.submit(SCRIPTS / f"{script}.sbatch", *arguments, cwd=cluster.directory, options=options, env=sizes)
    assert cluster.finish() == ["COMPLETED"] and summary(cluster.directory / run)["ranks"] == 3


def test_chain_goes_on_while_only_the_search_for_a_repeat_advances(cluster):
    """The glider has long since hit the edge, so the search computes again from generation 0.

    Its flight is quick with skipping. Stepping every cell takes minutes, so no machine ends it in these few jobs.
    """
    (cluster.directory / CONFIG).write_text("[universe]\nsize = 16384\nboundary = dead\n[start]\npattern = glider\n")
    life(cluster.directory, CONFIG, f"output.directory={RUN}", *SPARSE, "run.generations=45000")
    slow = "run.kernel=portable", "run.skip_settled=no", "run.max_period=30"
    cluster.submit("chain", CONFIG, RUN, ENDLESS, *slow, "run.stop_when_settled=yes", "run.walltime=5s")
    wait_until(lambda: len(cluster.slurm.jobs()) >= 4 or not cluster.slurm.jobs(states="PD,R,CG"), pause=0.3)
    assert set(cluster.stop()) == {"COMPLETED"}
    second, third = (cluster.last_line(job) for job in cluster.slurm.jobs()[1:3])
    assert second.startswith("The chain goes on") and second.split(". ")[1] == third.split(". ")[1]


def test_chain_goes_on_after_run_walltime(cluster):
    cluster.submit("chain", CONFIG, RUN, ENDLESS, "run.walltime=5s")
    wait_until(lambda: len(cluster.slurm.jobs()) >= 3, pause=0.2)
    (cluster.run / "stop").touch()
    assert set(cluster.finish()) == {"COMPLETED"}
    cluster.assert_equals_unbroken_run()


@pytest.mark.parametrize("script", ["single", "chain"])
def test_scancel_leaves_a_checkpoint_and_no_successor(cluster, script):
    cluster.slurm.run("scancel", cluster.start_endless(script))
    assert cluster.finish() == ["CANCELLED"]
    assert summary(cluster.run)["signal"] == "TERM"
    cluster.assert_equals_unbroken_run()


def test_chain_ends_when_cancelled_during_its_last_checkpoint(cluster):
    job = cluster.start_endless()
    ranks = cluster.ranks()
    os.kill(ranks[0], signal.SIGSTOP)  # scancel wakes it
    for rank in ranks:
        os.kill(rank, signal.SIGUSR1)
    cluster.slurm.run("scancel", job)
    assert cluster.finish() == ["CANCELLED"]
    assert "cancelled" in cluster.log(job).splitlines()[-1]


def test_requeued_job_goes_on_alone(cluster):
    """As after preemption: Slurm starts the job again, so the job must not submit a second one."""
    job = cluster.start_endless()
    cluster.slurm.run("scontrol", "requeue", job)
    wait_until(lambda: cluster.slurm.state(job) == "PENDING", pause=0.2)
    stopped_at = summary(cluster.run)["generation"]
    cluster.start_requeued(job)
    wait_until(lambda: "Checkpoint at" in cluster.log(job).split("The chain ends")[1], pause=0.2)
    (cluster.run / "stop").touch()
    assert cluster.finish() == ["COMPLETED"] and summary(cluster.run)["first_generation"] == stopped_at
    cluster.assert_equals_unbroken_run()


@pytest.mark.parametrize("options, jobs", [([], 1), (["--no-requeue"], 2)])
def test_chain_goes_on_once_after_preemption_with_a_grace_time(cluster, options, jobs):
    first = cluster.start_endless(options=options)
    urgent = cluster.slurm.submit("--wrap=true", options=["--partition=urgent", "--ntasks=64"], cwd=cluster.directory)
    wait_until(lambda: cluster.slurm.state(urgent) == "COMPLETED", pause=0.2)
    *_, last = chain = [job for job in cluster.slurm.jobs() if job != urgent]
    assert len(chain) == jobs, cluster.log(first)
    if last == first:
        cluster.start_requeued(first)
    wait_until(lambda: "Checkpoint at" in cluster.log(last).split("requeued")[-1], pause=0.2)
    (cluster.run / "stop").touch()
    assert cluster.finish() == ["COMPLETED"] * (jobs + 1) and summary(cluster.run)["first_generation"] > 0
    cluster.assert_equals_unbroken_run()


def test_the_first_jobs_memory_option_does_not_break_the_second(cluster):
    job = cluster.start_endless(options=["--mem=3G"])
    cluster.slurm.run("scancel", "--signal=USR1", job)
    cluster.wait_until_computing(wait_until(lambda: cluster.slurm.jobs()[1:], 0.2)[0])
    (cluster.run / "stop").touch()
    assert cluster.finish() == ["COMPLETED"] * 2


def test_ranks_get_what_the_script_sets_despite_export_none(cluster):
    """As a `module load` in the script would."""
    settings = "".join(f"export {name}='{cluster.slurm.environment[name]}'\n" for name in ("PATH", "SLURM_CONF"))
    script = cluster.edited("single", "set -euo", f"{settings}set -euo")
    cluster.slurm.submit(script, CONFIG, cwd=cluster.directory, options=["--ntasks=2", "--export=NONE"])
    assert cluster.finish() == ["COMPLETED"] and summary(cluster.directory / "output")["complete"]


def test_chain_ends_when_a_rank_dies(cluster):
    job = cluster.start_endless()
    os.kill(cluster.ranks()[-1], signal.SIGKILL)
    assert cluster.finish() == ["FAILED"]
    assert "The chain ends" in cluster.log(job)


def test_chain_is_not_misled_by_an_earlier_summary(cluster):
    life(cluster.directory, CONFIG, f"output.directory={RUN}", ENDLESS, "run.walltime=3s")
    assert summary(cluster.run)["stopped_by"] == "walltime"
    before = contents(cluster.run)
    for setting in "universe.rows=7", "run.generations=1":
        cluster.submit("chain", CONFIG, RUN, setting)
        states = cluster.finish()
    assert states == ["FAILED", "COMPLETED"] and contents(cluster.run) == before


@pytest.mark.parametrize("settings, reason",
                         [(["run.walltime=4s", "output.checkpoint_every=never"], "no checkpoint"),
                          (["run.walltime=0.01s"], "no generation")])
def test_chain_that_cannot_advance_ends(cluster, settings, reason):
    job = cluster.submit("chain", CONFIG, RUN, ENDLESS, *settings)
    assert cluster.finish() == ["FAILED"]
    assert reason in cluster.log(job)


def test_scripts_explain_a_missing_argument(cluster):
    jobs = [cluster.submit("single"), cluster.submit("chain", CONFIG, ENDLESS), cluster.submit("scaling"),
            cluster.submit("seeds", CONFIG, options=["--array=5", "--output=slurm-%A.out"])]
    assert cluster.finish() == ["FAILED"] * 4
    assert all(cluster.log(job).startswith("usage: ") for job in jobs)


def test_array_runs_each_seed(cluster):
    cluster.submit("seeds", CONFIG, RUN, "start.density=0.375", options=["--array=3,4,9"])
    assert cluster.finish() == ["COMPLETED"] * 3
    for seed in 3, 4, 9:
        expected = naive.evolve(naive.soup(200, 333, 0.375, seed), 60)
        assert numpy.array_equal(last_cells(cluster.run / f"seed-{seed}"), expected)


def test_scaling_study_is_plotted(cluster):
    sizes = {"STRONG_SIDE": "384", "WEAK_SIDE": "128", "GENERATIONS": "20", "REPEATS": "1"}
    cluster.submit("scaling", RUN, "run.halo_depth=2", options=["--ntasks=6"], env=sizes)
    assert cluster.finish() == ["COMPLETED"]
    runs = sorted(cluster.run.iterdir())
    assert [(summary(run)["ranks"], summary(run)["halo_depth"]) for run in runs] == \
        [(ranks, 2) for ranks in (1, 2, 4, 6)] * 2
    assert len({summary(run)["checksum"] for run in runs[:4]}) == 1
    analysis = BUILD / "bin" / "life-analysis"
    done = life(cluster.directory, "scaling", *runs, "-o", "scaling.png", program=analysis)
    assert "strong" in done.stdout and "weak" in done.stdout and "left out" not in done.stderr
    assert (cluster.directory / "scaling.png").read_bytes().startswith(b"\x89PNG")

    before = contents(cluster.run)
    cluster.submit("scaling", RUN, options=["--ntasks=6"], env=sizes)
    assert cluster.finish() == ["COMPLETED"] * 2 and contents(cluster.run) == before
