"""A job removes and replaces only what life-mpi wrote, and touches nothing outside its directory."""
import os
import shutil
import zlib

import h5py
import pytest
from harness import BUILD, contents, generations_of, life, messages, only_long, refusal, state_path, summary
from studies import read_members

RUN = "universe.size=16", "run.generations=4"
STUDY = *RUN, "study.start.seed=1..2"
KEPT = *STUDY, "study.keep_runs=yes"
TEXTS = {"summary.json": '{"complete": false, "pages": 3}', "used.ini": "[universe]\nsize = 9\n"}


def plant(directory, *names):
    """Someone else's files under our names. Returns their contents."""
    directory.mkdir(exist_ok=True)
    for name in names:
        if name.endswith(".h5"):
            with h5py.File(directory / name, "w") as file:
                file[name] = [1, 2, 3]
        else:
            (directory / name).write_text(TEXTS.get(name, f"precious {name}"))
    return {name: (directory / name).read_bytes() for name in names}


def assert_set_aside(directory, planted, done):
    for name, content in planted.items():
        assert (directory / f"{name}.aside").read_bytes() == content
        assert any(f"{name}.aside" in warning for warning in messages(done, "warning"))


@pytest.mark.parametrize("arguments", [(*RUN, "--restart"), (*RUN, "--overwrite"), (*STUDY, "--overwrite")],
                         ids=" ".join)
def test_files_that_only_have_our_names_are_set_aside(tmp_path, arguments):
    run = tmp_path / "output"
    planted = plant(run, "summary.json", "used.ini", "statistics.h5", "snapshot-000000000000.h5",
                    "summary.json.partial", "checkpoint-000000000004.h5.partial")
    assert_set_aside(run, planted, life(tmp_path, *arguments))
    assert summary(run)["complete"]


def test_a_restart_sets_aside_what_took_the_place_of_its_files(tmp_path):
    run = tmp_path / "output"
    life(tmp_path, *RUN)
    (run / "used.ini.aside").write_text("earlier")
    planted = plant(run, "summary.json", "used.ini", "statistics.h5", "snapshot-000000000006.h5",
                    "checkpoint-000000000008.h5")
    life(tmp_path, "--restart", "run.generations=8", "output.snapshot_every=6")
    assert {*planted.values(), b"earlier"} <= set(contents(run).values())
    assert summary(run)["generation"] == 8 and generations_of(run) == [4, 8]


def test_pruning_spares_what_is_not_a_checkpoint_of_the_run(tmp_path):
    run = tmp_path / "output"
    life(tmp_path, *RUN)
    life(tmp_path, "universe.size=17", "run.generations=2", "output.directory=other")
    shutil.copy(state_path(tmp_path / "other", 2), run)
    plant(run, state_path(run, 1).name)
    done = life(tmp_path, "--restart", "run.generations=8", "output.checkpoint_every=1", "output.checkpoint_keep=1")
    assert generations_of(run) == [1, 2, 8] and len(messages(done, "warning")) == 2


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_nothing_is_written_through_a_link(tmp_path, link):
    run = tmp_path / "output"
    run.mkdir()
    names = ["summary.json", "used.ini", "statistics.h5", "study.h5", "checkpoint-000000000004.h5"]
    for name in names + [f"{name}.partial" for name in names]:
        plant(tmp_path / "elsewhere", name)
        link(tmp_path / "elsewhere" / name, run / name)
    before = contents(tmp_path / "elsewhere")
    life(tmp_path, *RUN, "--overwrite")
    life(tmp_path, *STUDY, "--overwrite")
    assert contents(tmp_path / "elsewhere") == before


def test_a_stop_file_with_content_is_not_lost(tmp_path):
    planted = plant(tmp_path / "output", "stop")
    assert_set_aside(tmp_path / "output", planted, life(tmp_path, "universe.size=16", "run.generations=forever"))
    assert summary(tmp_path / "output")["stopped_by"] == "stop_file"


def test_a_growing_study_refuses_a_run_in_a_new_members_place(tmp_path):
    life(tmp_path, *KEPT)
    life(tmp_path, *RUN, "output.directory=output/member-000002", "output.snapshot_every=2")
    before = contents(tmp_path)
    assert "member-000002" in refusal(tmp_path, "--restart", "study.start.seed=1..3")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("arguments", [KEPT, *only_long((RUN,))], ids=["by a study", "by a run"])
def test_replacing_a_study_spares_runs_that_are_not_its_members(tmp_path, arguments):
    run = tmp_path / "output"
    life(tmp_path, *KEPT)
    life(tmp_path, *RUN, "output.directory=output/member-000002")
    shutil.copytree(run / "member-000002", tmp_path / "elsewhere")
    shutil.rmtree(run / "member-000001")
    for name in "member-000001", "member-000007":
        (run / name).symlink_to(tmp_path / "elsewhere")
    before = contents(tmp_path / "elsewhere")
    life(tmp_path, *arguments, "--overwrite")
    assert contents(tmp_path / "elsewhere") == contents(run / "member-000002.aside") == before
    assert not (run / "member-000000.aside").exists()
    assert arguments == RUN or len(read_members(run)) == 2


@pytest.mark.parametrize("is_link", [False, True])
def test_an_unfinished_member_refuses_another_run_in_its_place(tmp_path, is_link):
    run = tmp_path / "output"
    run.mkdir()
    (run / "stop").touch()
    life(tmp_path, *KEPT)
    assert not read_members(run)
    other = tmp_path / "elsewhere" if is_link else run / "member-000001"
    life(tmp_path, *RUN, "start.seed=2" if is_link else "start.seed=9", f"output.directory={other}",
         "output.snapshot_every=2", "output.checkpoint_every=never")
    if is_link:
        (run / "member-000001").symlink_to(other)
    before = contents(other)
    assert "member-000001" in refusal(tmp_path, "--restart")
    assert contents(other) == before


def test_a_census_records_the_state_that_it_counted(tmp_path):
    run = tmp_path / "output"
    life(tmp_path, *RUN)
    life(tmp_path, "output", "-o", "output/census.csv", program=BUILD / "bin" / "life-census")
    crc = zlib.crc32((run / "census.csv").read_bytes())
    assert (run / "census.csv.state").read_text() == f"4 {summary(run)['checksum']} {crc:08x}\n"
