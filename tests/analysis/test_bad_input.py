"""Wrong and corrupt input gets a message, and costs the user nothing."""

import json

import h5py
import numpy as np
import pytest

from life_analysis import AnalysisError, open_state

COMMANDS = ["summary", "csv", "plot -o o.png", "image -o o.png", "movie -o o.gif", "export -o o.rle", "fit",
            "verify", "diff --series in", "diff in", "correlation", "scaling -o o.png", "report -o o.html"]


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def spoil(path, how):
    if how == "truncated":
        path.write_bytes(path.read_bytes()[:-20])
    elif how == "text":
        path.write_text("not HDF5")
    else:
        with h5py.File(path, "r+") as file:
            file.attrs.update({"newer": {"format_version": 2}, "foreign": {"format": "other"}}[how])


@pytest.mark.parametrize("how, status, complaint", [
    ("missing", 2, "no such file"), ("empty", 2, "in: "), ("truncated", 1, "corrupt"), ("text", 1, "corrupt"),
    ("newer", 2, "newer"), ("foreign", 2, "not one that life-mpi wrote")])
def test_every_command_explains_a_bad_run(tmp_path, make, analyse, how, status, complaint):
    if how == "empty":
        (tmp_path / "in").mkdir()
    elif how != "missing":
        make.run(tmp_path / "in", make.soup(8, 8), 2)
        for path in tmp_path.glob("in/*.h5"):
            spoil(path, how)
    for command in COMMANDS:
        assert complaint in analyse(*command.split(), "in", status=2 if "diff" in command else status).err
    assert {path.name for path in tmp_path.iterdir()} <= {"in"}


def test_any_flipped_byte_is_harmless_or_reported(tmp_path, make):
    cells = make.soup(16, 16)
    sound = make.state(tmp_path / "s.h5", cells, 3).read_bytes()
    reported = 0
    for place in range(0, len(sound), 13):
        (tmp_path / "s.h5").write_bytes(sound[:place] + bytes([sound[place] ^ 4]) + sound[place + 1:])
        try:
            state = open_state(tmp_path / "s.h5")
            assert np.array_equal(state.read(), cells) and state.generation == 3
        except AnalysisError:
            reported += 1
    assert reported


@pytest.mark.parametrize("change", [{"ranks": 0}, {"settled": {"period": 2}}, {"seconds": {"total": "long"}},
                                    {"cell_updates_per_second": float("nan")}, {"grid": None},
                                    {"steady": {"generation": 3, "period": 0}}, {"steady": 5}, "{", "[]"])
def test_damaged_summary(tmp_path, make, analyse, change):
    make.run(tmp_path, make.soup(8, 8), 2)
    path = tmp_path / "summary.json"
    path.write_text(change if isinstance(change, str) else json.dumps(json.loads(path.read_text()) | change))
    assert "summary.json: corrupt" in analyse("summary", tmp_path, status=1).err


@pytest.mark.parametrize("words, complaint", [
    ("image . -o o.jpg", ".png"), ("image . -o missing/o.png", "cannot write"),
    ("image . -o d.png", "regular"), ("summary a-typo", "no such file"),
    ("image . -o o.png --region 1,2", "four whole"), ("image . -o o.png --region 0,0,9,9", "8 x 8"),
    ("image . -o o.png --size 0", "from 1 to"), ("image statistics.h5 -o o.png", "state file is needed"),
    ("csv checkpoint-000000000002.h5", "directory"), ("export . --map -o o.rle", ".vtkhdf"),
    ("export . -o a:b.xdmf", "colon"), ("image . -o link.png", "inputs"), ("plot . -o link.png", "inputs"),
    ("movie . -o o.gif --region 0,0,2,2", "snapshots"), ("diff --series . .", "no snapshot")])
def test_bad_request_changes_nothing(tmp_path, make, analyse, words, complaint):
    make.run(tmp_path, make.soup(8, 8), 2)
    (tmp_path / "d.png").mkdir()
    (tmp_path / "link.png").symlink_to("checkpoint-000000000002.h5")
    (tmp_path / "o.png").write_text("an earlier result")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()}
    assert complaint in analyse(*words.split(), status=2).err
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()} == before
