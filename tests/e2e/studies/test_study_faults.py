"""A study that is stopped, killed, corrupt or out of room ends with the results of an unbroken one."""
import os
import random
import re
import signal
import time

import h5py
import pytest
from harness import (BUILD, TIMEOUT, contents, kill, life, messages, on_disk, only_long, rank_processes, refusal,
                     running, summary, wait_until)
from studies import count_members, read_members

# With this kernel, the members of the second size last for seconds. Restarts use the fast one.
STUDY = ("study.universe.size=24|400", "study.start.seed=1..3", "run.generations=1500", "run.kernel=reference",
         "run.stop_when_settled=population", "run.max_period=400", "study.census=yes")
OFTEN = "output.checkpoint_every=0.05s"


def whole_study(directory, *settings):
    life(directory, *(word for word in settings if "kernel" not in word), "output.directory=whole")
    return read_members(directory / "whole")


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return whole_study(tmp_path_factory.mktemp("whole"), *STUDY)


def checkpoints(directory):
    return sorted((directory / "output").glob("member-*.h5"))


def wait_for_checkpoint(directory):
    wait_until(lambda: any(path.name >= "member-000003" for path in checkpoints(directory)))


def assert_ends_whole(directory, whole, **options):
    before = count_members(directory / "output")
    done = life(directory, "--restart", **options)
    ending = summary(directory / "output")
    assert ending["complete"] and ending["members_computed"] == len(whole) - before
    assert read_members(directory / "output") == whole and not checkpoints(directory)
    return done


def updates(run):
    return round(summary(run)["cell_updates_per_second"] * summary(run)["seconds"]["evolve"])


@pytest.mark.parametrize("how, sharing", [("USR1", 1), ("stop_file", 3), *only_long(("TERM", 2))])
def test_a_stop_loses_nothing(tmp_path, whole, how, sharing):
    run = tmp_path / "output"
    with running(tmp_path, *STUDY, OFTEN, f"study.ranks_per_member={sharing}", ranks=3) as job:
        wait_for_checkpoint(tmp_path)
        if how == "stop_file":
            (run / "stop").touch()
        else:
            os.kill(rank_processes(job)[2], signal.Signals[f"SIG{how}"])
        assert job.wait(TIMEOUT) == 0
    stopped, first = summary(run), updates(run)
    assert not stopped["complete"] and how in (stopped["stopped_by"], stopped.get("signal"))
    assert not (run / "stop").exists()
    life(tmp_path, "output", program=BUILD / "bin" / "life-status", status={"USR1": 3, "TERM": 4, "stop_file": 5}[how])
    assert not assert_ends_whole(tmp_path, whole, ranks=2).stderr
    assert first + updates(run) == sum(member["rows"] ** 2 * member["generation"] for member in whole.values())


def test_wall_time_progress_and_the_claim(tmp_path):
    endless = "study.start.seed=1..9", "run.generations=1e15", "run.skip_settled=no"
    with running(tmp_path, *endless, ranks=2):
        wait_until((tmp_path / "output" / "used.ini").exists)
        assert "in use" in refusal(tmp_path, "--restart")
        log = tmp_path / "job.log"
        wait_until(lambda: re.search(r"0 of 9 members \(0.0% of the work\), \d+d left", log.read_text()))
    life(tmp_path, "--restart", "run.walltime=1s")
    assert {"stopped_by": "walltime", "complete": False}.items() <= summary(tmp_path / "output").items()


def test_a_killed_member_goes_on_from_its_checkpoint(tmp_path, whole):
    with running(tmp_path, *STUDY, OFTEN, ranks=2):
        wait_for_checkpoint(tmp_path)
    missing = [member for number, member in whole.items() if number not in read_members(tmp_path / "output")]
    assert_ends_whole(tmp_path, whole, ranks=3)
    assert updates(tmp_path / "output") < sum(member["rows"] ** 2 * member["generation"] for member in missing)


@pytest.mark.parametrize("dataset", ["cells", "measures"])
def test_a_member_with_a_damaged_checkpoint_starts_again(tmp_path, whole, dataset):
    with running(tmp_path, *STUDY, OFTEN):
        wait_for_checkpoint(tmp_path)
    with h5py.File(checkpoints(tmp_path)[-1], "r+") as state:
        state[dataset][3] = state[dataset][3] ^ 1
    assert "starts again" in messages(assert_ends_whole(tmp_path, whole), "warning")[0]


@pytest.mark.parametrize("harm", ["members", "choices", "population", "changes", "census", "cut"])
def test_damaged_members_are_computed_again(tmp_path, whole, harm):
    life(tmp_path, *STUDY[:3], *STUDY[4:])
    path = tmp_path / "output" / "study.h5"
    with h5py.File(path, "r+") as file:
        end = file["census"].id.get_offset() + int(file["members"][-1, -2]) + 1
        if harm != "cut":
            place = (5,) if harm == "census" else (2, 1)
            file[harm][place] = file[harm][place] ^ 1
    if harm == "cut":
        os.truncate(path, end)
    (warning,) = messages(life(tmp_path, "--restart"), "warning")
    assert "1 corrupt member" in warning and summary(tmp_path / "output")["members_computed"] == 1
    assert read_members(tmp_path / "output") == whole


def test_a_study_with_many_lists_goes_on_after_it_was_cut_in_half(tmp_path):
    life(tmp_path, "study.universe.size=8|9", "study.start.density=0.2|0.3", "study.universe.rule=B3/S23|B36/S23",
         "study.universe.noise=0|0.1", "study.start.seed=1..20", "run.generations=100")
    path, whole = tmp_path / "output" / "study.h5", read_members(tmp_path / "output")
    os.truncate(path, path.stat().st_size // 2)
    life(tmp_path, "--restart")
    assert read_members(tmp_path / "output") == whole


def test_damaged_lists_are_not_taken_for_others(tmp_path):
    life(tmp_path, "study.start.seed=1..3")
    with h5py.File(tmp_path / "output" / "study.h5", "r+") as file:
        file["lists/start.seed"][1] = b"7"
    before = contents(tmp_path / "output")
    assert "is corrupt" in refusal(tmp_path, "--restart", status=1) and contents(tmp_path / "output") == before


# Under this rule nearly any group of cells is a still life, so that censuses outgrow their room.
VARIED = "universe.rule=B/S012345678", "universe.size=128", "start.density=0.2", "run.generations=1", "study.census=yes"


def test_the_file_grows_for_large_censuses(tmp_path):
    life(tmp_path, *VARIED, "study.start.seed=1..6", ranks=3)
    members = read_members(tmp_path / "output")
    life(tmp_path, *VARIED[:-1], "start.seed=6", "output.directory=lone")
    census = life(tmp_path, "lone", program=BUILD / "bin" / "life-census").stdout
    assert len(members) == 6 and len(census) > 2000 and census.split("\n", 1)[1] == members[5]["census"]


def test_a_full_disk(tmp_path):
    """Too large a study is refused, a smaller one replaces its like, and one that has to grow says what is saved."""
    done = on_disk(tmp_path, 1, f"""
        "$LIFE" study.start.seed=1..5000; echo status $?
        "$LIFE" study.start.seed=1..800 run.generations=100 universe.size=2
        "$LIFE" study.start.seed=1..800 run.generations=100 universe.size=3 --overwrite; echo status $?
        "$LIFE" {' '.join(VARIED)} study.start.seed=1..3 --overwrite; head -c 900000 /dev/zero >output/filler
        "$LIFE" --restart study.start.seed=1..30""")
    assert re.findall(r"status (\d)", done.stdout) == ["1", "0"] and done.returncode == 1
    too_large, out_of_room = messages(done)
    assert "No space left" in too_large and "No space left" in out_of_room and "of its 30 members saved" in out_of_room
    assert count_members(tmp_path / "kept") >= 3
    life(tmp_path, "--restart", "output.directory=kept")
    assert read_members(tmp_path / "kept") == whole_study(tmp_path, *VARIED, "study.start.seed=1..30")


def test_a_failed_member_ends_the_job_and_spares_the_rest(tmp_path):
    (tmp_path / "p.rle").write_text("3o!")
    settings = "study.start.pattern=glider|p.rle", "study.start.seed=1|2", "universe.size=400"
    with running(tmp_path, *settings, "run.kernel=reference", ranks=2) as job:
        wait_until((tmp_path / "output" / "used.ini").exists)
        (tmp_path / "p.rle").write_text("4o!")
        assert job.wait(TIMEOUT) == 2
    (message,) = (line for line in (tmp_path / "job.log").read_text().splitlines() if ": error: " in line)
    assert "p.rle" in message and "other cells" in message
    assert f"has {count_members(tmp_path / 'output')} of its 4 members saved" in message


@pytest.mark.long
@pytest.mark.parametrize("kept", ["no", "yes"])
def test_a_stop_during_a_census(tmp_path, kept):
    """The census of a fresh soup takes seconds, and is stopped between two of its windows."""
    settings = "universe.rows=9000", "universe.columns=300", "run.generations=12", "study.census=yes"
    life(tmp_path, *settings, f"study.keep_runs={kept}", "run.walltime=1s")
    assert summary(tmp_path / "output")["members_done"] == 0 < updates(tmp_path / "output")
    assert not life(tmp_path, "--restart").stderr and updates(tmp_path / "output") == 0
    assert read_members(tmp_path / "output") == whole_study(tmp_path, *settings)


@pytest.mark.long
@pytest.mark.parametrize("kept", ["no", "yes"])
def test_many_kills(tmp_path, kept):
    """A trial sizes the study to last 12 s on five ranks, so that a fast machine cannot outrun the kills."""
    settings = "study.universe.size=32|640", "run.stop_when_settled=population", "study.census=yes"
    life(tmp_path, *settings, "study.start.seed=1..100", f"study.keep_runs={kept}", "output.directory=trial", ranks=5)
    settings += (f"study.start.seed=1..{round(100 * 12 / summary(tmp_path / 'trial')['seconds']['evolve'])}",)
    chance, kills, saved = random.Random(kept), 0, 0
    while not (tmp_path / "output" / "summary.json").exists():
        ranks = chance.randint(1, 5)
        with running(tmp_path, *settings, "--restart", f"study.keep_runs={kept}", "output.checkpoint_every=0.1s",
                     f"study.ranks_per_member={chance.randint(1, min(ranks, 2))}", ranks=ranks) as job:
            time.sleep(chance.uniform(0.3, 2.5))
            assert job.poll() in (None, 0), (tmp_path / "job.log").read_text()
            kill(job)
        kills, before, saved = kills + 1, saved, count_members(tmp_path / "output")
        assert saved >= before
    assert kills > 3 and "warning" not in (tmp_path / "job.log").read_text()
    assert read_members(tmp_path / "output") == whole_study(tmp_path, *settings)
