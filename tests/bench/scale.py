"""What the halo depth is worth on two real ranks and over slow links (needs root), and simulated scaling.

usage: scale.py [depths] [network] [simulated] [balancing]
"""
import math
import sys
import tempfile
from pathlib import Path

import simulated_cluster
from harness import life, size, summary
from hosts import four_hosts

ROUNDS = 3
DEPTHS = 1, 4, 16, 64, "auto"


def generation_seconds(work, rows, columns, depth, generations, *launch, **options):
    times = []
    for _ in range(ROUNDS):
        life(work, *launch, *size(rows, columns), f"run.generations={generations}", f"run.halo_depth={depth}",
             "run.skip_settled=no", "output.map_every=never", "output.checkpoint_every=never", "--overwrite",
             **options)
        times.append(summary(work / "output")["seconds"]["evolve"] / generations)
    return min(times)


def print_heading(title, first):
    print(f"{title}: microseconds a generation, by halo depth")
    print(f"{first:>6}", *(f"{depth:>9}" for depth in DEPTHS), " its depth")


def print_row(work, first, times):
    print(f"{first:>6}", *(f"{1e6 * time:9.2f}" for time in times), f"{summary(work / 'output')['halo_depth']:10}",
          flush=True)


def depths(work):
    print_heading("Two ranks on shared memory", "block")
    for side in 64, 256, 1024, 4096, 16384:
        generations = 64 * (2**27 // max(side, 512)**2 + 1)
        print_row(work, side, [generation_seconds(work, side, 2 * side, depth, generations, ranks=2)
                               for depth in DEPTHS])


def network(work):
    print_heading("4096² on four hosts over TCP", "delay")
    for delay in 0, 1, 5:
        (work / str(delay)).mkdir()
        with four_hosts(work / str(delay), delay) as hosts:
            program, launch = hosts.launcher()
            print_row(work, f"{2 * delay} ms",
                      [generation_seconds(work, 4096, 4096, depth, 2048 if depth == "auto" else 64 * depth, *launch,
                                          program=program) for depth in DEPTHS])


def simulated_generation(work, ranks, side, depth):
    """Of a square torus on a square grid. The cells do not matter to a block that skips nothing."""
    def simulate(ranks, side, depth):
        # At depth 1 all generations are alike. A deep halo needs the hundred from one map to the next.
        return simulated_cluster.simulate(work, ranks, 24 if depth == 1 else 100, f"universe.size={side}",
                                          "start.density=0", "run.skip_settled=no", f"run.halo_depth={depth}",
                                          mode="timing")
    # Choosing the depth takes more messages than the run. It depends only on a block and its neighbours.
    if depth == "auto" and ranks > 16:
        depth = simulate(16, 4 * side // math.isqrt(ranks), depth)["depth"]
    return simulate(ranks, side, depth)


def simulated(work):
    simulated_cluster.build()
    print("SIMULATED: microseconds a generation, with statistics and polls")
    print("scaling   ranks   block   halo_depth   as used   generation   of which computing")
    for ranks in 16, 256, 4096:
        for scaling, side in ("weak", 2048 * math.isqrt(ranks)), ("strong", 65536):
            for depth in 1, "auto":
                found = simulated_generation(work, ranks, side, depth)
                print(f"{scaling:7} {ranks:7} {side // math.isqrt(ranks):6}² {depth:>12} {found['depth']:9}",
                      f"{1e6 * found['generation']:12.1f} {found['computing'] / found['generation']:20.0%}", flush=True)


def balancing(work):
    """The efficiency is against one rank with a torus that the soup fills."""
    simulated_cluster.build()
    ranks, generations, side, depth = 256, 256, 16384, "run.halo_depth=16"
    print(f"SIMULATED: a soup of {side}² on {ranks} ranks, for {generations} generations at depth 16")
    print("the soup lies in        balance   efficiency   moves   evolving")
    alone = simulated_cluster.simulate(work, 1, generations, f"universe.size={side}", depth)["evolve"]
    larger = f"universe.size={4 * side}", "start.density=0"
    for place, settings, corner, balance in (
            ("all of a torus", [f"universe.size={side}"], 0, "yes"),
            ("the corner of a box", [*larger, "universe.boundary=dead"], side, "no"),
            ("the corner of a box", [*larger, "universe.boundary=dead"], side, "yes"),
            ("the corner of a torus", larger, side, "yes")):
        found = simulated_cluster.simulate(work, ranks, generations, *settings, depth, f"run.balance={balance}",
                                           corner=corner)
        print(f"{place:21} {balance:>9} {alone / ranks / found['evolve']:12.1%} {found['rebalances']:7}",
              f"{1e3 * found['evolve']:7.2f} ms", flush=True)


if __name__ == "__main__":
    for part in depths, network, simulated, balancing:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as directory:
                part(Path(directory))
