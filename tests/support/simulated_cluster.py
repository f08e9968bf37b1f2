"""tests/scale/simulated.c on a cluster that SimGrid simulates, with one rank on each host."""
import json
import subprocess

from harness import BUILD, ROOT

# A message takes LATENCY, twice that of one link, and each host has this bandwidth each way.
LATENCY = 2e-6
BYTES_PER_SECOND = 12.5e9


def build():
    subprocess.run(["make", "-s", f"BUILD={BUILD}", "simulated"], cwd=ROOT, check=True)


def simulate(directory, ranks, generations, *settings, corner=0, computing=True, slowdown=1, slow_ranks=0):
    """What the program has measured. Computing takes `slowdown` times as long as on a core of this machine, and on the
    first `slow_ranks` three times as long again. Without `computing` it takes no time."""
    speeds = f"{1e9 / slowdown}f,{1e9 / slowdown / 3}f"
    (directory / "cluster.xml").write_text(f"""<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="host" suffix="" radical="0-{max(ranks - 1, 1)}" speed="{speeds}"
           bw="{BYTES_PER_SECOND}Bps" lat="{LATENCY / 2}s" sharing_policy="SPLITDUPLEX"/>
</platform>
""")
    # SMPI's default corrections of latency and bandwidth are those of one particular Ethernet. A reduction goes up
    # a tree and down again, which takes twice as long as the best way, but has far fewer messages to simulate.
    options = ["smpi/host-speed:1Gf", "smpi/lat-factor:0:1", "smpi/bw-factor:0:1", "smpi/cpu-threshold:0",
               "smpi/wtime:0", "smpi/allreduce:redbcast", "smpi/reduce:binomial", "network/crosstraffic:0",
               f"smpi/simulate-computation:{'yes' if computing else 'no'}"]
    done = subprocess.run(
        ["smpirun", "-np", str(ranks), "-platform", "cluster.xml", *(f"--cfg={option}" for option in options),
         BUILD / "smpi" / "simulated", *map(str, (generations, corner, slow_ranks)), *settings],
        cwd=directory, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)
