"""What the worked studies do alike: they parse their command line, run life-mpi here or under Slurm, and write their
results."""

import argparse
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from matplotlib.figure import Figure

from life_analysis import AnalysisError
from life_analysis.cli.arguments import whole_number
from life_analysis.figures.style import write_figure
from life_analysis.files.output import replacing

from .launch import IN_CHECKOUT, TOP

SETTING = re.compile(r"[a-z]+\.[a-z_.]+=")
# The driver gives these settings itself, so the user may not.
OWN_SETTINGS = "start.seed", "study.start.seed", "output.directory", "run.restart"
SLURM_RANKS = 32
# --slurm submits the same command again, with this variable set.
IS_SLURM_JOB = "LIFE_STUDY_IN_SLURM" in os.environ
# These let Open MPI start one rank for each CPU although it counts only cores, run as root, and run without ssh.
MPIRUN_ENVIRONMENT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                      "OMPI_MCA_rmaps_base_oversubscribe": "1",
                      "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
                      **({} if shutil.which("ssh") else {"OMPI_MCA_plm_rsh_agent": "false"})}


class Unfinished(AnalysisError):
    """The results cannot be written yet."""

    exit_status = 1


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise AnalysisError(f"{message}; see --help")


@dataclass(frozen=True)
class Command:
    """What the user asked of a worked study. `jobs` is the value of --jobs, and `settings` are for life-mpi."""

    name: str
    directory: Path
    soups: int
    jobs: int | None
    settings: dict[str, str]
    uses_slurm: bool

    @property
    def ranks(self) -> int:
        return self.jobs or (SLURM_RANKS if self.uses_slurm else len(os.sched_getaffinity(0)))

    def call(self, program: str, *arguments: object, ranks: int = 1, is_silent: bool = False) -> None:
        """Runs one of the project's programs on this many ranks. If the program fails, it has printed its own message,
        so the study just exits with the program's status."""
        launcher = (["srun", f"--mpi={os.environ.get('SLURM_MPI_TYPE', 'pmix')}", f"--ntasks={ranks}"]
                    if IS_SLURM_JOB else [os.environ.get("MPIRUN", "mpirun"), "-n", str(ranks)] * (ranks > 1))
        with subprocess.Popen([*launcher, find_program(program), *map(str, arguments)], stdin=subprocess.DEVNULL,
                              stdout=subprocess.DEVNULL if is_silent else None,
                              env=MPIRUN_ENVIRONMENT | dict(os.environ)) as process:
            if status := process.wait():
                sys.exit(status if status > 0 else 1)

    def simulate(self, directory: Path, settings: Mapping[str, str], *options: str, ranks: int = 1) -> None:
        """Runs life-mpi with these settings and options. It continues whatever the directory holds already."""
        self.call("life-mpi", "--restart", *options, *(f"{name}={value}" for name, value in settings.items()),
                  f"output.directory={directory.absolute()}", ranks=ranks, is_silent="--check" in " ".join(options))

    def with_seeds(self, study: Path, settings: Mapping[str, str]) -> dict[str, str]:
        """Adds the list of seeds to a study's settings. A restart cannot shorten a list, so a study that already has
        more soups than are asked for keeps them all."""
        used = study / "used.ini"
        earlier = re.search(r"^start\.seed = 1\.\.(\d+)$", used.read_text(errors="replace") if used.exists() else "",
                            re.MULTILINE)
        return {**settings, "study.start.seed": f"1..{max(self.soups, int(earlier[1]) if earlier else 0)}"}

    def run_study(self, study: Path, settings: Mapping[str, str]) -> None:
        """Runs a study to its end. Raises Unfinished if it is stopped before that."""
        self.simulate(study, self.with_seeds(study, settings), ranks=self.ranks)
        if not ending_of(study).get("complete"):
            raise Unfinished("the study was stopped. Run the same command again to go on")

    def submit(self) -> None:
        """Submits this same command line as a Slurm job."""
        logs = self.directory / "logs"
        logs.mkdir(parents=True, exist_ok=True)
        job = subprocess.run(
            ["sbatch", "--parsable", f"--ntasks={self.ranks}", "--export=ALL", "--open-mode=append",
             "--signal=USR1@120", f"--job-name={self.name}", f"--output={str(logs).replace('%', '%%')}/report.log",
             f"--wrap=exec {shlex.join([sys.executable, os.path.abspath(sys.argv[0]), *sys.argv[1:]])}"],
            env={"SBATCH_TIMELIMIT": "30", **os.environ, "LIFE_STUDY_IN_SLURM": "1"}, stdout=subprocess.PIPE, text=True)
        if job.returncode:
            sys.exit(1)
        print(f"Submitted job {job.stdout.strip().partition(';')[0]}. Its log goes to {logs}.")


def write_results(name: str, directory: Path, text: str, figure: Figure) -> None:
    with replacing(directory / "results.txt", []) as draft:
        draft.write_text(text)
    for suffix in ".png", ".pdf":
        write_figure(directory / f"{name}{suffix}", [], lambda: figure)
    print(f"Wrote results.txt, {name}.png and {name}.pdf in {directory}.")


def ending_of(directory: Path) -> dict[str, object]:
    """What summary.json says, if there is one."""
    path = directory / "summary.json"
    return dict(json.loads(path.read_text())) if path.exists() else {}


def find_program(name: str) -> str:
    """The path of one of the project's programs. The one in the same checkout or installation is preferred to one on
    PATH."""
    built = Path(os.environ.get("LIFE_BUILD", TOP / "build" if IN_CHECKOUT else TOP), "bin").absolute()
    if found := shutil.which(name, path=built) or shutil.which(name):
        return found
    raise AnalysisError(f"cannot find {name}; build it, or put it on PATH")


def run_steps(name: str, description: str, soups: int, steps: Sequence[Callable[[Command], None]]) -> None:
    """Parses the command line of a study that runs life-mpi, and calls each of its `steps` in turn.

    The first step must only check the settings, and write nothing. With --slurm, only that step is taken here, and the
    submitted job takes them all.
    """
    parser = Parser(prog=name, allow_abbrev=False,
                    usage=f"{name} [--slurm] [--soups N] [--jobs N] DIRECTORY [section.key=value ...]",
                    description=f"{description} Run again, it goes on with what is unfinished.")
    parser.add_argument("--slurm", action="store_true",
                        help="submit the study as a Slurm job; give sbatch its options in variables such as "
                             "SBATCH_ACCOUNT")
    parser.add_argument("--soups", metavar="N", type=whole_number(999_999), default=soups,
                        help="use the seeds 1 to N (default: %(default)s)")
    parser.add_argument("--jobs", metavar="N", type=whole_number(999_999),
                        help=f"run at most N soups at a time (default: one for each CPU, or {SLURM_RANKS} with "
                             "--slurm)")
    options, words = parser.parse_known_args()
    others = [word for word in words if not SETTING.match(word)]
    settings = {key: value for key, _, value in (word.partition("=") for word in words if SETTING.match(word))}
    if unknown := [word for word in others if word.startswith("-")]:
        parser.error(f"unknown option {unknown[0]}")
    if own := [key for key in settings if key in OWN_SETTINGS]:
        raise AnalysisError(f"the study sets {own[0]} itself")
    if len(others) != 1:
        parser.error(f"'{others[1]}' is neither a section.key=value setting nor the only directory" if others
                     else "name a directory for the results")
    command = Command(name, Path(others[0]), options.soups, options.jobs, settings, options.slurm)
    if IS_SLURM_JOB:
        # scancel sends SIGTERM. This process stays alive until the ranks have saved their work.
        signal.signal(signal.SIGTERM, lambda *_: None)
    for step in (steps[0], Command.submit) if options.slurm and not IS_SLURM_JOB else steps:
        step(command)


def run(name: str, main: Callable[[], None]) -> int:
    """Runs a study, and turns whatever stops it into one line and an exit status."""
    warnings.showwarning = lambda message, *_, **__: print(f"{name}: warning: {message}", file=sys.stderr)
    try:
        main()
        return 0
    except (AnalysisError, OSError, MemoryError, BrokenExecutor) as error:
        print(f"{name}: error: {error}", file=sys.stderr)
        return error.exit_status if isinstance(error, AnalysisError) else 1
    except KeyboardInterrupt:
        print(f"{name}: interrupted; the same command goes on with what is missing", file=sys.stderr)
        return 130
