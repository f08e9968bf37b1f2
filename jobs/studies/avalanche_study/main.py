"""The command: it hands batches of flips to a process on each CPU, and writes what they find."""

import argparse
import os
import signal
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

from tqdm import tqdm

from life_analysis import AnalysisError
from life_analysis.files.output import replacing

from .experiment import Ensemble, avalanches
from .figure import draw
from .results import COLUMNS, Result, analyse, results_text

BATCHES = 100


def _whole(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"{text!r}: give a whole number from {least} to {most}")
        return int(text)
    return read


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="avalanches", description=(
        "Flips cells in settled ash, and writes the distributions of the avalanches' duration and size to results.txt, "
        "avalanches.png and avalanches.pdf in DIRECTORY. Run again, it computes only the ensembles that are missing."))
    parser.add_argument("directory", metavar="DIRECTORY", type=Path)
    parser.add_argument("--sizes", metavar="L,...", default="64,128,256,512,1024",
                        type=lambda text: sorted(set(map(_whole(16, 16384), text.split(",")))),
                        help="the sides of the universes (%(default)s)")
    parser.add_argument("--flips", metavar="N", type=_whole(1, 10 ** 8), default=10_000,
                        help="for each size and boundary (%(default)s)")
    parser.add_argument("--boundary", choices=("torus", "dead"), help="only this one (both)")
    parser.add_argument("--driven", action="store_true",
                        help="make each flip in what the last has left, and not in the soup's own ash")
    parser.add_argument("--seed", metavar="N", type=_whole(0, 2 ** 64 - 1), default=1,
                        help="of the soups and the flips (%(default)s)")
    parser.add_argument("--jobs", metavar="N", type=_whole(1, 4096), default=len(os.sched_getaffinity(0)),
                        help="processes, which change no result (one for each CPU)")
    return parser.parse_args()


def _measure(ensemble: Ensemble, path: Path, pool: Executor) -> None:
    shares = [len(range(batch, ensemble.flips, BATCHES)) for batch in range(min(BATCHES, ensemble.flips))]
    batches = pool.map(avalanches, repeat(ensemble), range(len(shares)), shares)
    with replacing(path, []) as partial, partial.open("w") as file:
        print(*COLUMNS, sep=",", file=file)
        for batch, found in enumerate(tqdm(batches, path.name, len(shares), leave=False, unit="soup", disable=None)):
            for avalanche in found:
                print(batch, *avalanche, sep=",", file=file)
    print(f"Wrote {path}.", flush=True)


def _result(ensemble: Ensemble, directory: Path, pool: Executor) -> Result:
    """The file's name has all that its content depends on."""
    path = directory / (f"{ensemble.boundary}-{ensemble.side}-flips-{ensemble.flips}-seed-{ensemble.seed}"
                        f"{'-driven' if ensemble.driven else ''}.csv")
    if not path.exists():
        _measure(ensemble, path, pool)
    try:
        return analyse(ensemble, path)
    except ValueError as error:
        raise AnalysisError(f"{path}: cannot be used, so remove it: {error}") from error


def _report(results: Sequence[Result], directory: Path) -> None:
    text, figure = results_text(results), draw(results)
    with replacing(directory / "results.txt", []) as partial:
        partial.write_text(text)
    for kind in "png", "pdf":
        with replacing(directory / f"avalanches.{kind}", []) as partial:
            figure.savefig(partial, format=kind, dpi=110)
    print(f"\n{text}\nWrote results.txt, avalanches.png and avalanches.pdf in {directory}.")


def main() -> int:
    options = _parse_arguments()
    ensembles = [Ensemble(boundary, side, options.flips, options.seed, options.driven)
                 for boundary in ([options.boundary] if options.boundary else ["torus", "dead"])
                 for side in options.sizes]
    # Ctrl-C reaches every process, and this one answers for all.
    pool = ProcessPoolExecutor(min(options.jobs, BATCHES), initializer=signal.signal,
                               initargs=(signal.SIGINT, signal.SIG_IGN))
    try:
        options.directory.mkdir(parents=True, exist_ok=True)
        _report([_result(ensemble, options.directory, pool) for ensemble in ensembles], options.directory)
        return 0
    except (AnalysisError, OSError, MemoryError, BrokenExecutor) as error:
        print(f"avalanches: error: {error}", file=sys.stderr)
        return error.exit_status if isinstance(error, AnalysisError) else 1
    except KeyboardInterrupt:
        print("avalanches: interrupted; the same command goes on with what is missing", file=sys.stderr)
        return 130
    finally:
        pool.shutdown(cancel_futures=True)
