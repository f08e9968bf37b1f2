"""A study's members against the naive stepper and against lone runs, and the making of its lists longer."""
import itertools
import re
import shutil
import subprocess
from resource import RLIMIT_DATA, setrlimit

import naive
import pytest
from harness import (BUILD, ROOT, TIMEOUT, contents, life, messages, only_long, read_statistics, refusal, running,
                     summary, wait_until)
from studies import assert_equals_run, assert_matches, by_settings, count_members, expected, read_members

CONFIG = """
[universe]
columns = 21
[start]
seed = 99   # the list outranks this
[study]
universe.rows = 9 | 17
start.density = 0.1 .. 0.3 by 0.1
start.seed = 1 .. 3 | 2^64-1
run.generations = 0 | 7 | 130
"""
SETTLING = "universe.size=40", "run.stop_when_settled=population", "run.max_period=30"
SEEDS = "study.start.seed=1..60", "study.census=yes"


def test_members_equal_the_naive_stepper(tmp_path):
    (tmp_path / "study.ini").write_text(CONFIG)
    life(tmp_path, "study.ini", ranks=3)
    members = read_members(tmp_path / "output")
    combinations = list(itertools.product((9, 17), (0.1, 0.2, 0.3), (0, 7, 130), (1, 2, 3, 2**64 - 1)))
    assert list(members) == list(range(len(combinations)))
    for member, (rows, density, generations, seed) in zip(members.values(), combinations):
        assert member["settings"] == (f"universe.rows={rows}", f"start.density={density}",
                                      f"run.generations={generations}", f"start.seed={seed}")
        cells, statistics = naive.run(naive.soup(rows, 21, density, seed), generations)
        assert_matches(member, {**expected(statistics), "rows": rows, "checksum": naive.checksum(cells, generations)})
        assert list(member["series"]) == [g for g in range(generations + 1) if naive.is_due(g, "20 per decade")]
    assert {"complete": True, "stopped_by": "members", "members": 72}.items() <= summary(tmp_path / "output").items()
    assert sorted(path.name for path in (tmp_path / "output").iterdir()) == ["study.h5", "summary.json", "used.ini"]
    life(tmp_path, "output/used.ini", "output.directory=again", "study.ranks_per_member=2", ranks=3)
    assert read_members(tmp_path / "again") == members


@pytest.fixture(scope="module")
def settled(tmp_path_factory):
    directory = tmp_path_factory.mktemp("settled")
    life(directory, *SETTLING, *SEEDS)
    return directory / "output"


@pytest.mark.parametrize("ending", [1, 2])
def test_a_settled_member_equals_its_lone_run(tmp_path, settled, ending):
    member = max((member for member in read_members(settled).values() if member["ending"] == ending),
                 key=lambda member: (member["settled_period"], member["population"]))
    life(tmp_path, *SETTLING, *member["settings"])
    assert_equals_run(member, tmp_path / "output")
    assert max(member["series"]) == 10**9
    census = life(tmp_path, "output", program=BUILD / "bin" / "life-census").stdout
    assert census == "apgcode,name,period,count\n" + member["census"] and member["census"]


@pytest.mark.parametrize("ranks, sharing", [(4, "auto"), (4, 2), *only_long((6, 3), (64, 1), (64, 7))])
def test_results_do_not_depend_on_who_ran_what(tmp_path, settled, ranks, sharing):
    few = 60 if sharing in ("auto", 1) else 6
    life(tmp_path, *SETTLING, f"study.start.seed=1..{few}", "study.census=yes", f"study.ranks_per_member={sharing}",
         "run.halo_depth=5", ranks=ranks)
    assert list(read_members(tmp_path / "output").values()) == list(read_members(settled).values())[:few]


@pytest.mark.parametrize("lists", [
    ("universe.update_probability=0.5|1", "universe.noise=0.01"),
    ("universe.rule=345/2/4 | B2/S34H | B3/S23:P20,10 | R2,C0,M1,S5..9,B6..8,NM",),
    ("start.pattern=glider | high.rle", "universe.boundary=dead")])
def test_kept_runs_are_lone_runs(tmp_path, lists):
    (tmp_path / "high.rle").write_text("x = 3, y = 3, rule = B36/S23:T30,20\n3o$obo$bo!\n")
    shared = "run.generations=45", "output.statistics_every=4 per decade", "output.snapshot_every=20"
    study = *shared, *(f"study.{words}" for words in lists), "study.start.seed=4|5"
    life(tmp_path, *study, "study.keep_runs=yes", ranks=2)
    members = read_members(tmp_path / "output")
    for number in list(members)[1::2]:
        life(tmp_path, *shared, *members[number]["settings"], "--overwrite", "output.directory=lone")
        kept, lone = tmp_path / "output" / f"member-{number:06}", tmp_path / "lone"
        assert contents(kept).keys() == contents(lone).keys() and read_statistics(kept) == read_statistics(lone)
        assert summary(kept)["checksum"] == summary(lone)["checksum"] == members[number]["checksum"]
        statistics = read_statistics(lone)
        assert [(generation, row[0]) for generation, row in members[number]["series"].items()] == list(
            zip(statistics["generation"], statistics["population"]))
    (tmp_path / "output" / "member-000001" / "notes.txt").write_text("mine")
    life(tmp_path, *study, "--overwrite")
    assert read_members(tmp_path / "output") == members
    assert [str(path) for path in contents(tmp_path / "output") if "member" in str(path)] == ["member-000001/notes.txt"]


def test_a_restart_computes_only_what_longer_lists_add(tmp_path):
    lists = "study.universe.size=24|16|32", "study.start.seed=3..9", "study.run.generations=20|400"
    life(tmp_path, "study.universe.size=16|24", "study.start.seed=5..7", "study.run.generations=20", "study.census=yes")
    before = read_members(tmp_path / "output")
    life(tmp_path, "--restart", *lists[:2], ranks=2)
    assert summary(tmp_path / "output")["members_computed"] == 21 - 6
    life(tmp_path, "--restart", lists[2])
    assert summary(tmp_path / "output")["members_computed"] == 21
    life(tmp_path, *lists, "study.census=yes", "output.directory=whole")
    assert before.items() <= read_members(tmp_path / "output").items()
    assert by_settings(tmp_path / "output") == by_settings(tmp_path / "whole")
    files = contents(tmp_path / "output")
    assert "nothing is left" in life(tmp_path, "--restart").stdout and contents(tmp_path / "output") == files


def test_a_random_seed_is_drawn_once(tmp_path):
    settings = "start.seed=random", "run.generations=3"
    life(tmp_path, *settings, "study.universe.size=8")
    life(tmp_path, *settings, "study.universe.size=8|9|10", "--restart", ranks=2)
    (seed,) = re.findall(r"^seed = (\d+)", (tmp_path / "output" / "used.ini").read_text(), re.MULTILINE)
    assert [member["checksum"] for member in read_members(tmp_path / "output").values()] == [
        naive.checksum(naive.evolve(naive.soup(side, side, seed=int(seed)), 3), 3) for side in (8, 9, 10)]


@pytest.mark.parametrize("arguments, words", [
    (["study.start.seed=1..2"], "already holds a study"),
    (["universe.size=9"], "holds a study"),
    (["--restart", "study.start.seed=2..70"], "lacks the value 1"),
    (["--restart", "start.seed=3"], "start.seed is a list there, and 3 here"),
    (["--restart", "universe.rule=B36/S23"], "universe.rule is B3/S23 there, and B36/S23 here"),
    (["--restart", "study.start.density=0.5|0.6"], "start.density is 0.5 there, and a list here"),
    (["--restart", "study.census=no"], "study.census is yes there"),
    (["--restart", "output.statistics_every=5/decade"], "20 points per decade"),
    (["--overwrite", "study.start.pattern=glider|gosper-gun", "universe.size=20"], "start.pattern = gosper-gun"),
    (["--overwrite", "study.start.pattern=glider|gone.rle"], "gone.rle"),
    (["--overwrite", "study.universe.size=20|10", "start.flip=15,1"], "universe.size = 10"),
    (["--overwrite", "study.universe.size=20|2000000000"], "not enough memory"),
    (["--overwrite", "study.universe.noise=0|0.1", "run.stop_when_settled=yes"], "universe.noise = 0.1"),
    (["--overwrite", "study.universe.rule=B3/S23|/2/3", "study.census=yes"], "study.census"),
    (["--overwrite", "study.run.generations=5|forever"], "would never end"),
    (["--overwrite", "study.start.row=1..40000", "study.start.column=1..40000"], "more than 1000000000 members"),
    (["--overwrite", "start.pattern=glider", "study.universe.boundary=torus|dead", "study.start.row=1..900",
      "study.start.column=1..9|78", "universe.rows=999"], "boundary = dead, start.row = 1, start.column = 78"),
    (["--restart", "run.generations=100"], "can take a limit from"),
    (["--overwrite", "study.ranks_per_member=2"], "but the job has 1"),
    (["--overwrite", "study.census=no", "display.mode=terminal"], "cannot be watched"),
    (["--benchmark", "study.start.seed=1|2"], "no study")])
def test_a_refusal_changes_nothing(tmp_path, settled, arguments, words):
    shutil.copytree(settled, tmp_path / "output")
    assert words in refusal(tmp_path, *arguments)
    assert contents(tmp_path / "output") == contents(settled)


def test_each_state_brings_its_own_chance(tmp_path):
    states = []
    for name, probability in ("plain", 1), ("chance", 0.5):
        life(tmp_path, "run.generations=2", f"universe.update_probability={probability}", f"output.directory={name}")
        states.append(f"{name}/checkpoint-000000000002.h5")
    life(tmp_path, f"study.start.pattern={'|'.join(states)}", "start.seed=2", "run.generations=10")
    life(tmp_path, f"start.pattern={states[1]}", "start.seed=2", "run.generations=10", "output.directory=lone")
    assert_equals_run(read_members(tmp_path / "output")[1], tmp_path / "lone")


def test_a_rules_suffixes_keep_their_rank_beside_a_list_of_patterns(tmp_path):
    (tmp_path / "s.ini").write_text("[universe]\nneighbours = moore\nrows = 9\n[start]\ndensity = 0.3\n"
                                    "[study]\nstart.pattern = blinker | acorn\n")
    rule = "universe.rule=B2/S34H:P20,12"
    assert not life(tmp_path, "s.ini", rule).stderr
    life(tmp_path, rule, "start.pattern=acorn", "start.density=0.3", "output.directory=lone")
    assert_equals_run(read_members(tmp_path / "output")[1], tmp_path / "lone")


def test_a_limit_ends_members_that_never_settle(tmp_path):
    settings = "study.start.pattern=blinker|glider|block", "run.stop_when_settled=yes", "run.max_period=20"
    with running(tmp_path, *settings) as job:
        wait_until(lambda: count_members(tmp_path / "output"))
        job.terminate()
        assert job.wait(TIMEOUT) == 0
    life(tmp_path, "--restart", "run.generations=500")
    life(tmp_path, *settings, "run.generations=500", "output.directory=whole")
    limited, whole = read_members(tmp_path / "output"), read_members(tmp_path / "whole")
    assert whole[0].pop("series").items() < limited[0].pop("series").items() and limited == whole


def test_the_users_own_files_are_not_taken_for_a_studys(tmp_path):
    (tmp_path / "output").mkdir()
    (tmp_path / "output" / "study.h5").write_text("mine")
    assert "a study's names" in refusal(tmp_path, "study.start.seed=1|2", "--restart")
    for option in "--restart", "--overwrite":
        life(tmp_path, "run.generations=2", option)
    assert (tmp_path / "output" / "study.h5").read_text() == "mine"
    life(tmp_path, "run.generations=2", "output.directory=other/member-000005")
    assert "a study's names" in refusal(tmp_path, "study.start.seed=1|2", "output.directory=other")
    life(tmp_path, "study.start.seed=1|2", "output.directory=other", "--overwrite")
    assert not list((tmp_path / "other").glob("member*"))


def test_a_restart_notices_another_pattern(tmp_path):
    (tmp_path / "p.rle").write_text("3o!")
    life(tmp_path, "start.pattern=p.rle", "study.start.row=1|2")
    (tmp_path / "p.rle").write_text("4o!")
    assert "other cells" in refusal(tmp_path, "--restart", "study.start.row=1..3")


def test_a_study_and_a_run_replace_each_other_only_when_told(tmp_path):
    life(tmp_path, "run.generations=5")
    study = "study.start.seed=1|2", "run.generations=5"
    assert "holds a run" in refusal(tmp_path, *study, "--restart")
    state = "checkpoint-000000000005.h5"
    assert "would be replaced" in refusal(tmp_path, *study, "--overwrite", f"start.pattern=output/{state}")
    files = contents(tmp_path / "output").keys()
    life(tmp_path, *study, "--overwrite", "study.keep_runs=yes")
    assert not any((tmp_path / "output" / name).exists() for name in (state, "statistics.h5"))
    assert "holds a study" in refusal(tmp_path, "--overwrite", f"--restart=output/member-000001/{state}")
    life(tmp_path, "run.generations=5", "--overwrite")
    assert contents(tmp_path / "output").keys() == files


def test_check_plans_a_million_members_and_writes_nothing(tmp_path):
    done = life(tmp_path, "--check=4096", "study.start.seed=1..1e6", "universe.size=256", "run.generations=2000")
    assert "1000000 members" in done.stdout and "4096 of 1 rank" in done.stdout and not list(tmp_path.iterdir())
    assert "4 of 1024 ranks" in life(tmp_path, "--check=4096", "study.start.seed=1..4", "universe.size=65536").stdout
    kept = life(tmp_path, "--check", "study.start.seed=1..1e6", "universe.size=65536", "study.keep_runs=yes")
    assert "may need 488.3 TiB" in messages(kept, "warning")[-1]


def test_members_get_as_many_ranks_as_their_memory_needs(tmp_path):
    """A member takes 2 GiB, and a rank may have 1,000 MiB."""
    def groups(ranks):
        done = life(tmp_path, f"--check={ranks}", "study.start.seed=1..99", "universe.size=131072",
                    "run.skip_settled=no", preexec_fn=lambda: setrlimit(RLIMIT_DATA, (1000 << 20, 1000 << 20)))
        return re.search(r"groups +(.*)", done.stdout)[1]
    assert (groups(3), groups(12)) == ("1 of 3 ranks", "4 of 3 ranks")


def test_a_members_warning_is_passed_on(tmp_path):
    done = life(tmp_path, "study.start.pattern=glider", "run.stop_when_settled=yes", "run.max_period=10",
                "run.generations=7000", ranks=2)
    (warning,) = messages(done, "warning")
    assert "member 0, with start.pattern = glider" in warning and "max_period" in warning
    # This soup burns evenly for long enough to be warned of, and then settles.
    slow = "universe.size=256", "start.density=0.375", "run.stop_when_settled=population", "--overwrite"
    assert life(tmp_path, *slow, "start.seed=1399").stderr
    assert not life(tmp_path, *slow, "study.start.seed=1399").stderr


def test_a_repacked_study_goes_on(tmp_path, settled):
    life(tmp_path, *SETTLING, "study.start.seed=1..5", "study.census=yes")
    subprocess.run(["h5repack", "-f", "GZIP=6", "output/study.h5", "packed.h5"], cwd=tmp_path, check=True)
    shutil.move(tmp_path / "packed.h5", tmp_path / "output" / "study.h5")
    life(tmp_path, "--restart", *SEEDS, ranks=2)
    assert summary(tmp_path / "output")["members_computed"] == 55
    assert read_members(tmp_path / "output") == read_members(settled)


def test_the_released_study_goes_on(tmp_path):
    """It was stopped with three members done, and one in a checkpoint."""
    released = ROOT / "tests" / "formats" / "version-2-study"
    shutil.copytree(released, tmp_path / "output")
    assert not life(tmp_path, "--restart").stderr
    assert summary(tmp_path / "output")["members_computed"] == 1
    life(tmp_path, released / "used.ini", "output.directory=whole", "run.kernel=auto")
    assert read_members(tmp_path / "output") == read_members(tmp_path / "whole")


def test_a_study_leaks_nothing(tmp_path):
    options = {"program": BUILD / "sanitized" / "bin" / "life-mpi", "env": {"LSAN_OPTIONS": "log_threads=1"}}
    life(tmp_path, "study.start.pattern=glider|none", "study.census=yes", "start.flip=1,1", **options)
    done = life(tmp_path, "--restart", "study.start.pattern=glider|none|acorn", ranks=2, **options)
    assert "Processing thread" in done.stderr
