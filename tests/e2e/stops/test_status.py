"""life-status, and the summary.json that it reads."""
import json
import re
import shutil
import signal

import pytest
from harness import BUILD, ROOT, generations_of, life, refusal, running, state_path, summary, wait_until

STATUS = BUILD / "bin" / "life-status"
ENDLESS = "run.generations=forever", "output.statistics_every=1000000", "output.map_every=never"


def answer(directory):
    done = life(ROOT, directory, program=STATUS, status=None)
    (sentence,) = done.stdout.splitlines()
    assert sentence.startswith("The run is complete: " if done.returncode == 0 else "The run is not complete: ")
    return done.returncode, sentence


def test_complete_run(tmp_path):
    life(tmp_path, "start.pattern=blinker", "run.generations=77")
    assert answer(tmp_path / "output") == (0, "The run is complete: it ended at generation 77.")


def test_scripts_of_the_first_release_can_read_the_summary(tmp_path):
    """Their sed takes the lines that are indented by two spaces. A settled run has a second "generation"."""
    life(tmp_path, "start.pattern=blinker", "run.stop_when_settled=yes")
    text, values = (tmp_path / "output" / "summary.json").read_text(), summary(tmp_path / "output")
    assert values["settled"] == {"generation": 0, "period": 2} and text.endswith("}\n")
    for key in "complete", "stopped_by", "first_generation", "generation":
        assert re.findall(rf'^  "{key}": "?([^",\n]*)', text, re.M) == [json.dumps(values[key]).strip('"')]


@pytest.mark.parametrize("way, expected", [(signal.SIGUSR1, 3), (signal.SIGTERM, 4), (signal.SIGINT, 5), ("stop", 5)])
def test_stopped_run(tmp_path, way, expected):
    run = tmp_path / "output"
    with running(tmp_path, *ENDLESS, "output.checkpoint_every=0.05s") as job:
        wait_until(lambda: generations_of(run))
        assert answer(run)[0] == 7
        if way == "stop":
            (run / "stop").touch()
        else:
            job.send_signal(way)
        assert job.wait() == 0
    status, sentence = answer(run)
    assert status == expected and sentence.endswith(f"at generation {summary(run)['generation']}.")


def test_job_without_a_checkpoint_cannot_be_continued(tmp_path):
    with running(tmp_path, *ENDLESS, "output.checkpoint_every=never", "output.snapshot_every=100000") as job:
        wait_until(lambda: len(generations_of(tmp_path / "output", "snapshot")) > 1)
        job.send_signal(signal.SIGUSR1)
        assert job.wait() == 0
    status, sentence = answer(tmp_path / "output")
    assert status == 6 and "no checkpoint" in sentence


@pytest.mark.parametrize("changes, has_checkpoint, expected", [
    ({}, True, 3), ({}, False, 6), ({"first_generation": 12}, True, 6),
    ({"first_generation": 12, "progressed": True, "checkpointed": True}, True, 3),
    ({"progressed": False}, True, 6), ({"stopped_by": "something new"}, True, 5), ({"complete": "true"}, True, 7)])
def test_summary_of_the_first_release_in_another_layout(tmp_path, changes, has_checkpoint, expected):
    shutil.copytree(ROOT / "tests" / "formats" / "version-1", tmp_path, dirs_exist_ok=True)
    assert answer(tmp_path) == (0, "The run is complete: it ended at generation 12.")
    values = {"a note": {"complete": True}, **summary(tmp_path), "complete": False, "stopped_by": "walltime"}
    (tmp_path / "summary.json").write_text(json.dumps({**values, **changes}, sort_keys=True))
    if not has_checkpoint:
        state_path(tmp_path, 12).unlink()
    assert answer(tmp_path)[0] == expected


@pytest.mark.parametrize("content", [b"", b'{"complete": true, "generation": 12', b"[]", b"\0" * 99, b"[" * 99999],
                         ids=range(5))
def test_damaged_summary(tmp_path, content):
    (tmp_path / "summary.json").write_bytes(content)
    status, sentence = answer(tmp_path)
    assert status == 7 and "corrupt" in sentence


def test_unreadable_summary_is_an_error_and_not_damage(tmp_path):
    (tmp_path / "summary.json").mkdir()
    assert "cannot read" in refusal(tmp_path, ".", program=STATUS, status=1)


@pytest.mark.parametrize("arguments", [[], ["missing"], [""], [".", "."], ["--json"], [__file__], ["x" * 9999]],
                         ids=range(7))
def test_bad_arguments(tmp_path, arguments):
    assert refusal(tmp_path, *arguments, program=STATUS).startswith("life-status: error: ")
