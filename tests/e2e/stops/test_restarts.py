import os
import shutil
import subprocess

import h5py
import naive
import numpy
import pytest
from harness import (contents, generations_of, last_cells, life, messages, read_statistics, refusal, size, state_path,
                     summary)

RUN = (*size(45, 90), "start.seed=3", "output.map_every=20", "output.checkpoint_every=20", "output.snapshot_every=50")


def assert_unbroken(run, generations):
    cells, statistics = naive.run(naive.soup(45, 90, seed=3), generations, map_every=20)
    assert numpy.array_equal(last_cells(run), cells) and read_statistics(run) == statistics


@pytest.fixture
def run(tmp_path):
    life(tmp_path, *RUN, "run.generations=100")
    return tmp_path / "output"


def assert_refused(run, words, *arguments, status=2):
    before = contents(run)
    assert words in refusal(run.parent, *arguments, status=status)
    assert contents(run) == before


def test_one_command_serves_every_job_on_any_rank_count(tmp_path):
    for ranks, generations in (4, 33), (7, 60), (1, 61), (6, 130):
        done = life(tmp_path, *RUN, "--restart", f"run.generations={generations}", ranks=ranks)
        assert ("no checkpoint" in done.stdout) == (generations == 33) and not done.stderr
    assert_unbroken(tmp_path / "output", 130)
    assert generations_of(tmp_path / "output") == [120, 130]
    assert generations_of(tmp_path / "output", "snapshot") == [0, 50, 100]


def test_a_run_is_replaced_only_when_asked(run):
    assert_refused(run, "--overwrite", *RUN)
    for name in "notes.txt", "checkpoint-1.h5", "checkpoint-000000000020.h5.bak", "mine.partial":
        (run / name).write_text("mine")
    life(run.parent, "run.generations=3", "--overwrite")
    assert sorted(os.listdir(run)) == [
        "checkpoint-000000000003.h5", "checkpoint-000000000020.h5.bak", "checkpoint-1.h5", "mine.partial", "notes.txt",
        "statistics.h5", "summary.json", "timings.h5", "used.ini"]


@pytest.mark.parametrize("generations", [100, 40])
def test_a_finished_run_stays_as_it_is(run, generations):
    before = contents(run)
    assert "already" in life(run.parent, *RUN, "--restart", f"run.generations={generations}", ranks=2).stdout
    assert contents(run) == before


def test_a_run_that_finished_past_its_last_checkpoint_stays_as_it_is(run):
    life(run.parent, "--restart", "run.generations=300", "output.checkpoint_every=never")
    before = contents(run)
    assert "already" in life(run.parent, "--restart", "run.generations=200", ranks=2).stdout
    assert contents(run) == before
    life(run.parent, "--restart", "run.generations=310")
    assert_unbroken(run, 310)


def test_a_kill_after_the_last_checkpoint_is_tidied_up(run):
    (run / "summary.json").unlink()
    life(run.parent, "--restart")
    assert summary(run)["complete"]
    assert_unbroken(run, 100)


@pytest.mark.parametrize("setting", ["universe.rows=46", "universe.rule=B36/S23", "start.seed=4", "start.flip=1,1",
                                     "start.pattern=glider", "output.map_size=8"])
def test_a_contradiction_is_refused_by_name(run, setting):
    assert_refused(run, setting.split("=")[0], "--restart", "run.generations=200", setting)


def test_a_pattern_file_is_compared_by_content_and_may_be_gone(tmp_path):
    arguments = "start.pattern=ship.rle", "--restart"
    (tmp_path / "ship.rle").write_text("2bo$obo$b2o!")
    life(tmp_path, *arguments, "run.generations=4")
    (tmp_path / "ship.rle").write_text("#C the same\nbbo$obo$boo!")
    life(tmp_path, *arguments, "run.generations=8")
    (tmp_path / "ship.rle").write_text("3o$o$bo!")
    assert_refused(tmp_path / "output", "start.pattern", *arguments, "run.generations=12")
    (tmp_path / "ship.rle").unlink()
    life(tmp_path, *arguments, "run.generations=12")
    assert numpy.array_equal(last_cells(tmp_path / "output"), naive.placed(40, 80, "..o/o.o/.oo", 22, 42))


def test_a_branch_needs_nothing_but_the_state(run):
    life(run.parent, f"--restart={state_path(run, 50, 'snapshot')}", "output.directory=branch", ranks=3)
    whole, branch = read_statistics(run), read_statistics(run.parent / "branch")
    assert (branch["generation"], branch["population"]) == (whole["generation"][50:], whole["population"][50:])
    assert branch["births"] == [0] + whole["births"][51:] and branch["map/generation"] == [60, 80, 100]
    assert summary(run.parent / "branch")["checksum"] == summary(run)["checksum"]


def test_going_back_removes_only_what_is_later(run):
    arguments = f"--restart={state_path(run, 50, 'snapshot')}", "run.generations=55"
    assert_refused(run, "--overwrite", *arguments)
    assert not life(run.parent, *arguments, "--overwrite").stderr
    assert (generations_of(run), generations_of(run, "snapshot")) == ([55], [0, 50])
    assert_unbroken(run, 55)


def test_another_runs_state_needs_overwrite(run):
    life(run.parent, *size(45, 90), "start.seed=4", "run.generations=110", "output.directory=other")
    arguments = f"--restart={state_path(run.parent / 'other', 110)}", "run.generations=115"
    assert_refused(run, "another run", *arguments)
    (run / "statistics.h5").unlink()
    assert_refused(run, "another run", *arguments)
    life(run.parent, *arguments, "--overwrite")
    assert (generations_of(run), generations_of(run, "snapshot")) == ([115], [])
    assert read_statistics(run)["generation"] == list(range(110, 116))


def test_latest_never_loses_work(run):
    for generation in generations_of(run):
        state_path(run, generation).write_bytes(b"")
    assert_refused(run, "corrupt", *RUN, "--restart", status=1)
    for generation in generations_of(run):
        state_path(run, generation).unlink()
    assert_refused(run, f"--restart=output/{state_path('', 100, 'snapshot')}", *RUN, "--restart")
    for generation in 50, 100:
        state_path(run, generation, "snapshot").unlink()
    assert_refused(run, "finished run", *RUN, "--restart")


def test_without_a_checkpoint_other_settings_do_not_replace_the_run(tmp_path):
    run = tmp_path / "output"
    arguments = *size(45, 90), "start.seed=random", "output.checkpoint_every=never", "--restart"
    for again in arguments, ("output/used.ini", "--restart"):
        life(tmp_path, *arguments)
        (run / "summary.json").unlink()
        assert_refused(run, "universe.rows", "--restart")
        assert "no checkpoint" in life(tmp_path, *again).stdout
        (run / "summary.json").unlink()
    life(tmp_path, "--restart", "--overwrite")
    assert last_cells(run).shape == (40, 80)


@pytest.mark.parametrize("name", ["checkpoint-000000000100.h5", "statistics.h5"])
def test_a_newer_format_is_refused(run, name):
    with h5py.File(run / name, "r+") as file:
        file.attrs["format_version"] = 2
    assert_refused(run, "format_version 2", "--restart", "run.generations=200")


def test_other_files_are_no_states(run):
    assert_refused(run, "statistics file", "--restart=output/statistics.h5", "output.directory=branch")
    assert_refused(run, "no HDF5 file", "--restart=output/used.ini", "output.directory=branch")


@pytest.mark.parametrize("options", [["-f", "GZIP=6"], ["-l", "cells:CHUNK=7x3"], ["--latest"]])
def test_a_repacked_state_restarts(run, options):
    subprocess.run(["h5repack", *options, state_path(run, 100), run.parent / "packed.h5"], check=True)
    shutil.move(run.parent / "packed.h5", state_path(run, 100))
    done = life(run.parent, "--restart", "run.generations=120", "run.grid=2x2", ranks=4)
    assert not messages(done, "warning") and summary(run)["first_generation"] == 100
    assert_unbroken(run, 120)


@pytest.mark.long
def test_a_state_of_more_than_2_gib_on_one_rank(tmp_path):
    life(tmp_path, *size(140000, 140003), "run.generations=1", "output.checkpoint_keep=1")
    life(tmp_path, "--restart", "run.generations=2")
    life(tmp_path, *size(140000, 140003), "run.generations=2", "output.directory=whole",
         "output.checkpoint_every=never", ranks=2)
    assert state_path(tmp_path / "output", 2).stat().st_size > 2**31
    assert summary(tmp_path / "output")["checksum"] == summary(tmp_path / "whole")["checksum"]
    shutil.rmtree(tmp_path / "output")
