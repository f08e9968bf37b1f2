"""tests/scale/simulated.c on a cluster that SimGrid simulates, with one rank on each host."""
import json
import os
import subprocess

from harness import BUILD, ROOT

# A message takes LATENCY, twice that of one link, and each host has this bandwidth each way.
LATENCY = 2e-6
BYTES_PER_SECOND = 12.5e9
# What the sending of a message costs a rank's own core, together with the receiving of one.
SECONDS_PER_MESSAGE = 0.3e-6


def build():
    """The files of dependencies name their objects as BUILD was spelt, so it is spelt as plain `make` spells it."""
    subprocess.run(["make", "-s", f"BUILD={os.path.relpath(BUILD, ROOT)}", "simulated"], cwd=ROOT, check=True)


def simulate(directory, ranks, generations, *settings, mode="exact", corner=0, slowdown=1, slow_ranks=0):
    """What the program has measured. Its first comment explains the options."""
    (directory / "cluster.xml").write_text(f"""<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="host" suffix="" radical="0-{max(ranks - 1, 1)}" speed="1Gf"
           bw="{BYTES_PER_SECOND}Bps" lat="{LATENCY / 2}s" sharing_policy="SPLITDUPLEX"/>
</platform>
""")
    # SMPI's default corrections of latency and bandwidth are those of one particular Ethernet. A reduction goes up
    # a tree and down again, which takes twice as long as the best way, but has far fewer messages to simulate.
    # No send ends before its message has arrived, since SimGrid searches a list of all others for each one that does.
    options = ["smpi/host-speed:1Gf", "smpi/lat-factor:0:1", "smpi/bw-factor:0:1", "smpi/wtime:0",
               f"smpi/ois:0:{SECONDS_PER_MESSAGE}:0", "smpi/allreduce:redbcast", "smpi/reduce:binomial",
               "network/crosstraffic:0", "smpi/simulate-computation:no", "smpi/privatization:no",
               "contexts/stack-size:512", "smpi/send-is-detached-thresh:0"]
    # smpirun is a script. Unlike Python's own limit, `timeout` ends its child too.
    done = subprocess.run(
        ["timeout", "900", "smpirun", "-np", str(ranks), "-platform", "cluster.xml",
         *(f"--cfg={option}" for option in options),
         BUILD / "smpi" / "simulated", *map(str, (mode, generations, corner, slowdown, slow_ranks)), *settings],
        cwd=directory, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)
