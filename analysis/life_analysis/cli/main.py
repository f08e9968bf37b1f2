"""The entry point of life-analysis. It runs one command, and turns any failure into a one-line message and an exit
status."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from ..errors import AnalysisError, AnalysisWarning
from .arguments import build_parser
from .printing import say


def main() -> int:
    # These signals raise SystemExit, so that drafts of output files are removed on the way out. A signal that the
    # caller has set to be ignored, as nohup does, stays ignored.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _leave)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run_command(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:
        # run_command has reported this error already. Python would flush stdout again at its exit and print a second
        # message, so stdout is pointed at /dev/null.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status


def run_command(words: Sequence[str]) -> int:
    """Runs the command that these command-line words ask for, prints its warnings and any error, and returns the exit
    status."""
    arguments = build_parser().parse_args(words)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", AnalysisWarning)
            warnings.showwarning = lambda message, *_, **__: say("warning", message)
            status: int | None = arguments.command(arguments)
        sys.stdout.flush()
        return status or 0
    except AnalysisError as error:
        say("error", error)
        return error.exit_status
    except BrokenPipeError:
        # The program that reads our output has closed it early, as `head` does. That needs no message.
        return 128 + signal.SIGPIPE
    except OSError as error:
        say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return 2 if error.filename else 1
    except MemoryError:
        say("error", "out of memory; ask for a smaller region, size or number of frames")
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _leave(number: int, _frame: object) -> NoReturn:
    sys.exit(128 + number)
