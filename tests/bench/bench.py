"""Prints the table of docs/reference/performance.md for this machine. Compare only figures from one output.

usage: bench.py BUILD [PART ...]
"""
import json
import platform
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROUNDS = 3
MPIRUN = Path(__file__).resolve().parents[2] / "jobs" / "setup" / "mpirun-anywhere"
COLLECTION = Path("/usr/share/golly/Patterns")
MACHINE = "Life/Signal-Circuitry/Turing-Machine-3-state.rle"
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Work(NamedTuple):
    title: str
    side: int  # 0 on the plane
    generations: int
    settings: str = ""
    ranks: int = 1
    rule: str = "B3/S23"
    golly: str = ""  # bgolly's algorithm, if it is timed on the same soup
    golly_generations: int = 0  # if it gets fewer; its time is then scaled up
    pattern: Path | None = None  # in place of a soup


def leap(title, file, power):
    return Work(f"HashLife: {title}, 2{str(power).translate(SUPERSCRIPTS)} generations", 0, 2**power,
                "run.kernel=hashlife", golly="HashLife", pattern=COLLECTION / file)


PARTS = {
    "soups": [
        Work("4096² soup, 1,000 generations", 4096, 1000, golly="QuickLife"),
        Work("32768² soup, 64 generations", 32768, 64),
        Work("the same on two ranks, a halo exchange each generation", 32768, 64, ranks=2),
        Work("4096² soup, 20,000 generations", 4096, 20000, golly="QuickLife"),
    ],
    "rules": [
        Work("`B2-a/S12`, 2048²", 2048, 1000, rule="B2-a/S12", golly="QuickLife", golly_generations=100),
        Work("`345/2/4`, 2048²", 2048, 1000, rule="345/2/4", golly="Generations", golly_generations=3),
        Work("range 5, 2048²", 2048, 200, "run.skip_settled=no", rule="R5,C0,M1,S34..58,B34..45,NM",
             golly="Larger than Life", golly_generations=20),
        Work("`update_probability=0.9`, 2048²", 2048, 500, "universe.update_probability=0.9"),
    ],
    "plane": [
        Work("Golly's Turing machine on the plane, 2¹⁷ generations", 0, 2**17, pattern=COLLECTION / MACHINE),
        Work("50,000 soups of 16², settled and counted", 0, 10**6, "universe.size=16 run.stop_when_settled=yes "
             "study.start.seed=1..50000 study.census=yes study.keep_members=no"),
    ],
    "hashlife": [
        leap("Golly's Turing machine", MACHINE, 17),
        leap("the metapixel galaxy", "HashLife/metapixel-galaxy.mc.gz", 30),
        leap("a metapixel gun", "HashLife/metapixel-p216-gun.mc.gz", 20),
        leap("a loafer gun", "HashLife/loafer-gun-p8388608-linear.mc.gz", 20),
        leap("catacryst", "HashLife/catacryst.mc", 22),
    ],
}


def seconds_of(*command):
    began = time.perf_counter()
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        sys.exit(f"{command[0]} failed: {done.stderr.strip()}")
    return time.perf_counter() - began


def write_soup(path, work):
    """Half of its cells are alive. It names no torus, since Golly is fastest on its unbounded plane."""
    bits = random.Random(1).getrandbits
    rows = "$\n".join(f"{bits(work.side):0{work.side}b}" for _ in range(work.side))
    path.write_text(f"x = {work.side}, y = {work.side}, rule = {work.rule}\n"
                    + rows.translate(str.maketrans("01", "bo")) + "!\n")


def our_seconds(program, folder, work, *start):
    universe = f"universe.size={work.side}" if work.side else "universe.boundary=open"
    seconds_of(MPIRUN, "-n", work.ranks, program, universe, f"universe.rule={work.rule}",
               f"run.generations={work.generations}", "output.checkpoint_every=never",
               f"output.directory={folder / 'run'}", "--overwrite", *start, *work.settings.split())
    return json.loads((folder / "run" / "summary.json").read_text())["seconds"]["evolve"]


def golly_seconds(pattern, work):
    """In one step, so that it counts no populations on the way. Its time for loading and the first generation
    is taken off. HashLife is many times slower for a step that is no power of two."""
    generations = work.golly_generations or work.generations
    loading, whole = (seconds_of("bgolly", "-q", "-q", "-a", work.golly, "-m", last, "-i", last, pattern)
                      for last in (1, generations))
    return (whole - loading) * work.generations / (generations - 1)


def row(program, folder, work):
    pattern = work.pattern or folder / "soup.rle"
    is_compared = work.golly and shutil.which("bgolly")
    if is_compared and not work.pattern:
        write_soup(pattern, work)
    start = [f"start.pattern={pattern}"] if is_compared or work.pattern else []
    ours = median(our_seconds(program, folder, work, *start) for _ in range(ROUNDS))
    theirs = f"{median(golly_seconds(pattern, work) for _ in range(ROUNDS)):.3g}, {work.golly}" if is_compared else ""
    rate = f"{work.side**2 * work.generations / ours / 1e9:,.0f}" if work.side else ""
    return f"| {work.title} | {rate} | {ours:.3g} | {theirs} |"


def main():
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(PARTS):
        sys.exit(f"{__doc__}The parts are: {' '.join(PARTS)}")
    build = Path(sys.argv[1]).resolve()
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{processor[1] if processor else platform.machine()}; medians of {ROUNDS} runs\n")
    print("| work | 10⁹ cell updates a second | seconds | bgolly's seconds |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=build) as folder:
        for part in sys.argv[2:] or PARTS:
            for work in PARTS[part]:
                if not work.pattern or work.pattern.exists():
                    print(row(build / "bin" / "life-mpi", Path(folder), work), flush=True)


if __name__ == "__main__":
    main()
