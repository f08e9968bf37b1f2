"""The command jobs/studies/avalanches. It hands batches of flips to a process on each CPU, and writes their results."""

import argparse
import os
import signal
from concurrent.futures import Executor, ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

from common.driver import Parser, write_results
from tqdm import tqdm

from life_analysis import AnalysisError
from life_analysis.cli.arguments import whole_number
from life_analysis.files.output import replacing

from .experiment import Ensemble, avalanches
from .figure import draw
from .results import COLUMNS, Result, analyse, results_text

BATCHES = 100


def _parse_arguments() -> argparse.Namespace:
    parser = Parser(prog="avalanches", description=(
        "Flips cells in settled ash, and writes the distributions of the avalanches' duration and size to results.txt, "
        "avalanches.png and avalanches.pdf in DIRECTORY. Run again, it computes only the ensembles that are missing."))
    parser.add_argument("directory", metavar="DIRECTORY", type=Path)
    parser.add_argument("--sizes", metavar="L,...", default="64,128,256,512,1024",
                        type=lambda text: sorted(set(map(whole_number(16384, least=16), text.split(",")))),
                        help="the sides of the square universes (default: %(default)s)")
    parser.add_argument("--flips", metavar="N", type=whole_number(10 ** 8), default=10_000,
                        help="the number of flips for each size and boundary (default: %(default)s)")
    parser.add_argument("--boundary", choices=("torus", "dead"), help="use only this boundary (default: both)")
    parser.add_argument("--driven", action="store_true",
                        help="make each flip in the ash that the previous flip has left, and not in the soup's own")
    parser.add_argument("--seed", metavar="N", type=whole_number(2 ** 64 - 1, least=0), default=1,
                        help="the seed from which the soups and the flips are drawn (default: %(default)s)")
    parser.add_argument("--jobs", metavar="N", type=whole_number(4096), default=len(os.sched_getaffinity(0)),
                        help="the number of processes, which changes no result (default: one for each CPU)")
    return parser.parse_args()


def _measure(ensemble: Ensemble, path: Path, pool: Executor) -> None:
    """Makes all flips of an ensemble, and writes a row of CSV for each."""
    shares = [len(range(batch, ensemble.flips, BATCHES)) for batch in range(min(BATCHES, ensemble.flips))]
    batches = pool.map(avalanches, repeat(ensemble), range(len(shares)), shares)
    with replacing(path, []) as draft, draft.open("w") as file:
        print(*COLUMNS, sep=",", file=file)
        for batch, found in enumerate(tqdm(batches, path.name, len(shares), leave=False, unit="soup", disable=None)):
            for avalanche in found:
                print(batch, *avalanche, sep=",", file=file)
    print(f"Wrote {path}.", flush=True)


def _result(ensemble: Ensemble, directory: Path, pool: Executor) -> Result:
    """Analyses an ensemble, and measures it first unless its file exists. The file's name has every setting that its
    content depends on, so an existing file can be used again."""
    path = directory / (f"{ensemble.boundary}-{ensemble.side}-flips-{ensemble.flips}-seed-{ensemble.seed}"
                        f"{'-driven' if ensemble.driven else ''}.csv")
    if not path.exists():
        _measure(ensemble, path, pool)
    try:
        return analyse(ensemble, path)
    except ValueError as error:
        raise AnalysisError(f"{path}: cannot be used, so remove it: {error}") from error


def main() -> None:
    options = _parse_arguments()
    ensembles = [Ensemble(boundary, side, options.flips, options.seed, options.driven)
                 for boundary in ([options.boundary] if options.boundary else ["torus", "dead"])
                 for side in options.sizes]
    # Ctrl-C reaches every process. The workers ignore it, so that only this process reports it.
    pool = ProcessPoolExecutor(min(options.jobs, BATCHES), initializer=signal.signal,
                               initargs=(signal.SIGINT, signal.SIG_IGN))
    try:
        options.directory.mkdir(parents=True, exist_ok=True)
        results = [_result(ensemble, options.directory, pool) for ensemble in ensembles]
    finally:
        pool.shutdown(cancel_futures=True)
    print(f"\n{results_text(results)}")
    write_results("avalanches", options.directory, results_text(results), draw(results))
