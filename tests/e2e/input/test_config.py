"""Settings through the whole program. The many ways to write a value are in the unit tests."""

import gzip
import re
import resource

import pytest
from harness import PROGRAM, ROOT, life, refusal, summary

MANUAL = ROOT / "docs" / "reference" / "settings.md"
CLEAN = "[universe]\nrows = 64\ncolumns = 1000\n[start]\ndensity = 0.375\nseed = 7\n[run]\ngenerations = 10\n"
TYPED = ("My run\r\n  [Universe]\r\n  Rows: 2^6 # high\r\n  columns = 1,000\r\n  [start]\r\n"
         "  density = 37,5%\r\n  seed = '7'\r\n  [RUN]\r\n  generations\t=\t1e1")


def checksum(directory):
    return summary(directory)["checksum"]


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))


def test_a_typed_config_runs_like_the_clean_one(tmp_path):
    (tmp_path / "clean.ini").write_text(CLEAN)
    (tmp_path / "typed.ini").write_bytes(TYPED.encode("utf-16"))
    assert life(tmp_path, "clean.ini", "output.directory=clean").stderr == ""
    assert life(tmp_path, "typed.ini", "output.directory=typed", ranks=3).stderr.count("title") == 1
    assert checksum(tmp_path / "typed") == checksum(tmp_path / "clean")


def test_used_ini_repeats_a_run_with_a_drawn_seed_and_odd_paths(tmp_path):
    odd = "it's \"100%s\" #1 ;\u00e9\\\n "
    (tmp_path / f"{odd}.rle").write_text("bo$2bo$3o!")
    first = life(tmp_path, "start.seed=random", "start.density=1/3", f"start.pattern=./{odd}.rle",
                 "run.generations=5", f"output.directory={odd}")
    used, expected = (tmp_path / odd / "used.ini").read_text(), checksum(tmp_path / odd)
    assert re.search(r"^seed = (\d+)$", used, re.MULTILINE)[1] in first.stdout
    (tmp_path / odd).rename(tmp_path / "first")
    life(tmp_path, "first/used.ini")
    assert (tmp_path / odd / "used.ini").read_text() == used
    assert checksum(tmp_path / odd) == expected


def test_a_mistake_is_reported_once_and_nothing_is_written(tmp_path):
    (tmp_path / "run.ini").write_text("[universe]\nrows = 9\ncolums = 80\n")
    message = refusal(tmp_path, "run.ini", ranks=3)
    assert "run.ini, line 3" in message and "universe.columns" in message
    assert not (tmp_path / "output").exists()


def test_help_and_the_manual_agree(tmp_path):
    in_help = re.findall(r"^  (\w+\.\w+)=(\S+)", life(tmp_path, "--help").stdout, re.MULTILINE)
    in_manual = re.findall(r"^\| `(\w+\.\w+)` \| `(\S+)` \|", MANUAL.read_text(), re.MULTILINE)
    assert in_help and in_help == in_manual
    assert "\n  universe.size= " in life(tmp_path, "--help").stdout and "| `universe.size` | |" in MANUAL.read_text()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit(pack, tmp_path):
    text = b"[run]\ngenerations = 1\n#".ljust(16 * 2**20)
    (tmp_path / "run.ini").write_bytes(pack(text + b" "))
    assert "16.0 MiB" in refusal(tmp_path, "run.ini", preexec_fn=limit_memory)
    (tmp_path / "run.ini").write_bytes(pack(text))
    life(tmp_path, "run.ini", preexec_fn=limit_memory)


def test_slurms_word_for_no_limit(tmp_path):
    life(tmp_path, "run.walltime=UNLIMITED", "run.generations=1")
    assert "\nwalltime = none\n" in (tmp_path / "output" / "used.ini").read_text()


def test_a_comma_before_an_exponent_is_ambiguous(tmp_path):
    assert "1000e3 if the comma marks thousands" in refusal(tmp_path, "universe.rows=1,000e3")


@pytest.mark.long
@pytest.mark.parametrize("argument", ["input", "start.pattern=input"])
def test_a_failure_of_the_system_is_not_bad_input(argument, tmp_path):
    (tmp_path / "input").write_text("[run]\n" if argument == "input" else "3o!")
    for call, cause, words in ("openat", "ESTALE", "Stale file handle"), ("read", "EIO", "Input/output error"):
        strace = "-o", "/dev/null", "-P", "input", "-P", tmp_path / "input", "-e", f"inject={call}:error={cause}"
        assert words in refusal(tmp_path, *strace, PROGRAM, argument, program="strace", status=1)


@pytest.mark.long
def test_the_size_that_a_refusal_names_exists_and_fits(tmp_path):
    message = refusal(tmp_path, "universe.rows=2^31-1", "universe.columns=1", preexec_fn=limit_memory)
    rows, columns = re.search(r"About (\d+) x (\d+) would fit", message).groups()
    assert int(rows) > 10**5 and columns == "1"
    life(tmp_path, f"universe.rows={rows}", "universe.columns=1", "run.generations=2", "output.directory=none",
         preexec_fn=limit_memory)
