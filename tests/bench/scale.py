"""What the halo depth is worth on two real ranks and over slow links (needs root), and simulated scaling.

usage: scale.py [depths] [network] [simulated] [balancing]
"""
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


def simulated(work):
    simulated_cluster.build()
    universe, generations = 32768, 32
    print(f"SIMULATED, {universe}²: microseconds a generation")
    print("ranks    depth 1   depth 16   messages alone, depth 1")
    for ranks in 4, 16, 64, 256, 1024:
        times = (simulated_cluster.simulate(work, ranks, generations, f"universe.size={universe}",
                                            "run.skip_settled=no", f"run.halo_depth={depth}",
                                            computing=computing)["evolve"]
                 for depth, computing in ((1, True), (16, True), (1, False)))
        print(f"{ranks:5}", *(f"{1e6 * time / generations:10.1f}" for time in times), flush=True)


def balancing(work):
    simulated_cluster.build()
    ranks, generations = 1024, 256
    print(f"SIMULATED, 65536² for {generations} generations at depth 16: {ranks} ranks against one")
    print("soup          balance   efficiency   moves   first move   evolving")
    for name, corner in ("even", 0), ("16384² corner", 16384):
        settings = "universe.size=65536", "run.halo_depth=16", f"start.density={0 if corner else 0.5}"
        alone = simulated_cluster.simulate(work, 1, generations, *settings, corner=corner)
        for balance in "no", "yes":
            found = simulated_cluster.simulate(work, ranks, generations, *settings, f"run.balance={balance}",
                                               corner=corner)
            assert found["checksum"] == alone["checksum"]
            print(f"{name:13} {balance:>7} {alone['evolve'] / ranks / found['evolve']:12.1%} {found['rebalances']:7}",
                  *(f"{1e3 * found[part]:8.2f} ms" for part in ("first_move", "evolve")), flush=True)


if __name__ == "__main__":
    for part in depths, network, simulated, balancing:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as directory:
                part(Path(directory))
