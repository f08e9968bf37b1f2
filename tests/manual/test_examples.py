"""Follows the README and each guide as a reader would, and compares what the commands print with what the page shows.

A page's fenced blocks are used in order, in one shell:

- In a `console` block, a line that starts with `$ ` is a command, which must succeed. The lines under it are its
  output, in which `...` stands for anything, and from which the log's times of day are left out. If no output is
  shown, the command may print anything but a warning.
- The `pycon` blocks of a page are one Python session. doctest runs it in the place of the last such block.

A comment on the line before a block changes what happens to that block:

    <!-- test: save as NAME -->          The block is a file that the reader writes.
    <!-- test: wait until COMMAND -->    The reader waits for a job. The block runs once COMMAND succeeds.
    <!-- test: skip, REASON -->          The block is not run.
"""
import re
import shlex
import sys
from dataclasses import dataclass
from os.path import relpath

import pytest
from building import INHERITED_FROM_MAKE, tool
from harness import BUILD, MPIRUN, ROOT, TIMEOUT, only_long
from slurm import private_slurm

GUIDES = ROOT / "docs" / "guides"
CLUSTER_PAGE = GUIDES / "long-run.md"
SLOW_PAGES = [GUIDES / "soup-search.md"]
PAGE_WITH_ONLY_HUGE_EXAMPLES = GUIDES / "worked-studies.md"
QUICK_PAGES = [page for page in [ROOT / "README.md", *sorted(GUIDES.glob("*.md"))]
               if page not in [CLUSTER_PAGE, PAGE_WITH_ONLY_HUGE_EXAMPLES, *SLOW_PAGES]]

BLOCK = re.compile(r"^(?:<!-- test: ([^\n]*) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
TIME_OF_DAY = re.compile(r"^\d{4}-\d\d-\d\dT[\d:]{8}Z ", re.MULTILINE)
SEPARATOR = "=== the next command ===\n"

# The reader's tools are replaced by those that work here: as root, on any number of cores, and on the build under test.
PREAMBLE = f"""
set -e
exec 2>&1
unset PYTHONPATH LIFE_BUILD {" ".join(INHERITED_FROM_MAKE)}
mpirun() {{ {shlex.quote(str(MPIRUN))} "$@"; }}
python3() {{ {shlex.quote(sys.executable)} "$@"; }}
make() {{ command make -s -C {shlex.quote(str(ROOT))} BUILD={shlex.quote(relpath(BUILD, ROOT))} --old-file=all "$@"; }}
"""


@dataclass
class Step:
    command: str
    shown: str = ""


def saving(name, text):
    return Step(f"printf %s {shlex.quote(text)} > {name}")


def waiting(condition):
    return Step(f"until {condition}; do ((SECONDS < {TIMEOUT})); sleep 0.2; done 2> /dev/null")


def steps_of(page):
    blocks = BLOCK.findall(page.read_text())
    session = [text for _, language, text in blocks if language == "pycon"]
    steps = []
    for comment, language, text in blocks:
        if comment.startswith("skip, "):
            continue
        if comment.startswith("save as "):
            steps.append(saving(comment.removeprefix("save as "), text))
            continue
        if comment:
            assert comment.startswith("wait until "), comment
            steps.append(waiting(comment.removeprefix("wait until ")))
        if language != "pycon":
            assert language == "console" and text.startswith("$ "), f"nothing would test this block:\n{text}"
            steps += [Step(command, shown) for command, shown in COMMAND.findall(text)]
        elif text is session[-1]:
            steps.append(saving("session.txt", "\n".join(session)))
            steps.append(Step("python3 -m doctest -o ELLIPSIS session.txt"))
    return steps


def is_as_shown(printed, shown):
    if not shown:
        return "warning" not in printed.lower()
    lines = ["(?:.*\n)*" if line == "...\n" else ".*".join(map(re.escape, line.split("...")))
             for line in shown.splitlines(keepends=True)]
    return bool(re.fullmatch("".join(lines), TIME_OF_DAY.sub("", printed)))


def follow(page, directory, run):
    """The directory stands for the top of the sources after `make`. It is the reader's home as well."""
    for folder, target in {"build": BUILD, "jobs": ROOT / "jobs", "include": ROOT / "include"}.items():
        (directory / folder).symlink_to(target)
    steps = steps_of(page)
    assert any(step.shown for step in steps)
    script = PREAMBLE + "".join(f"echo {SEPARATOR}{step.command}\n" for step in steps)
    home = {"HOME": str(directory)} if page == CLUSTER_PAGE else {}
    done = run("bash", "-c", script, cwd=directory, env=home, check=False)
    outputs = done.stdout.split(SEPARATOR)[1:]
    assert done.returncode == 0, f"$ {steps[len(outputs) - 1].command}\n{outputs[-1]}"
    differences = [f"$ {step.command}\n{printed}but the page shows\n{step.shown}"
                   for step, printed in zip(steps, outputs, strict=True) if not is_as_shown(printed, step.shown)]
    assert not differences, "\n".join(differences)


@pytest.mark.parametrize("page", QUICK_PAGES + only_long(*SLOW_PAGES), ids=lambda page: page.stem)
def test_page_works_as_written(page, tmp_path):
    follow(page, tmp_path, tool)


@pytest.mark.long
def test_long_run_works_as_written_under_slurm(tmp_path):
    with private_slurm() as slurm:
        follow(CLUSTER_PAGE, tmp_path, slurm.run)


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(GUIDES.glob("*.md"))], ids=lambda page: page.stem)
def test_no_example_escapes_by_being_indented(page):
    assert not re.findall(r"^    .*", BLOCK.sub("", page.read_text()), re.MULTILINE)


@pytest.mark.parametrize("printed, shown, matches", [
    ("2027-01-02T06:49:11Z population 5.\n", "population 5.\n", True),
    ("population 55\n", "population 5\n", False),
    ("a\nb\nc\n", "...\nb\n...\n", True),
    ("a\nb\nc\n", "a\nc\n", False),
    ("a\nb\nc\n", "a\nb\n", False),
    ("0.0287\n", "0.02...\n", True),
    ("life-mpi: warning: odd\n", "", False),
])
def test_only_dots_hide_a_difference(printed, shown, matches):
    assert is_as_shown(printed, shown) == matches
