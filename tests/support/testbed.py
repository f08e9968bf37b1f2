"""A small real cluster on this machine: a guest kernel (User-mode Linux) with an NFS server and two nodes.

    with booted() as cluster:
        cluster.run("mount_nfs 4.1")
        cluster.life("1 2", "output.directory=soup")      # a rank on each node
        run = cluster.fetch("soup", tmp_path)             # as the server has it

Scripts in the guest can call what cluster/nodes.sh defines. Files are judged from the server's side, because a client's
cache can hide damage. The guest has one CPU and no network device that leads outside.
"""
import itertools
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
import zlib
from contextlib import contextmanager, suppress
from pathlib import Path

import h5py
from building import tool
from harness import BUILD, ROOT, TIMEOUT, generations_of, life, summary

TOOLS = BUILD / "guest"
# What installing the packages would have added.
LINKS = {"usr/lib/modules": "uml/modules",
         **{f"usr/sbin/{name}": f"{name}-wlm" for name in ("slurmctld", "slurmd", "slurmstepd")}}
BOOT_SECONDS = 90

# The guest's scheduler counts in ticks, so a real yield would cost each message 10 ms.
YIELD_BY_SLEEPING = "#include <unistd.h>\nint sched_yield(void) { return usleep(1); }\n"


class NoCluster(Exception):
    """The guest cannot start on this machine."""


class Script:
    """A script that is running in the guest."""

    def __init__(self, guest, stem):
        self.guest, self.stem = guest, stem

    def output(self):
        path = self.stem.with_suffix(".out")
        return path.read_text(errors="replace") if path.exists() else ""

    def has_ended(self):
        return self.stem.with_suffix(".status").exists()

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            assert self.guest.poll() is None, "the guest has ended"
            assert time.monotonic() < deadline, f"{self.stem.with_suffix('.sh').read_text()}\nhangs:\n{self.output()}"
            time.sleep(0.02)

    def wait_for(self, text):
        """Until it has printed this, and is still running."""
        self.wait_until(lambda: text in self.output() or self.has_ended())
        assert not self.has_ended(), self.output()

    def wait(self, status=0):
        """Checks the exit status unless that is None, and returns what the script printed."""
        self.wait_until(self.has_ended)
        found = int(self.stem.with_suffix(".status").read_text())
        assert status in (None, found), f"{self.stem.with_suffix('.sh').read_text()}\nstatus {found}:\n{self.output()}"
        return self.output()


class Cluster:
    def __init__(self, guest, exchange):
        self.guest, self.exchange, self.numbers = guest, exchange, itertools.count()

    def start(self, script):
        stem = self.exchange / str(next(self.numbers))
        stem.with_suffix(".sh").write_text(f"set -e\n{script}\n")
        self.guest.stdin.write(f"{stem.name}\n")
        self.guest.stdin.flush()
        return Script(self.guest, stem)

    def run(self, script, status=0):
        return self.start(script).wait(status)

    def start_life(self, nodes, *arguments, program="life-mpi"):
        """`nodes` names the node of each rank, as in "1 2"."""
        return self.start(shlex.join(["on_nodes", nodes, program, *map(str, arguments)]))

    def life(self, nodes, *arguments, status=0, **options):
        return self.start_life(nodes, *arguments, **options).wait(status)

    def put(self, source, destination):
        shutil.copy(source, self.exchange / "parcel")
        self.run(f"cp /host/exchange/parcel {destination} && rm /host/exchange/parcel")

    def fetch(self, name, folder):
        """Copies a file or a directory from the server's own disk into `folder`, and returns the copy."""
        self.run(f"cp -r /export/{name} /host/exchange/parcel")
        copy = Path(folder, name)
        shutil.rmtree(copy, ignore_errors=True)
        return Path(shutil.move(self.exchange / "parcel", copy))


def prepare(exchange):
    unpacked = subprocess.run([ROOT / "jobs/setup/unpack-packages", "guest", TOOLS], capture_output=True, text=True)
    if unpacked.returncode:
        raise NoCluster(f"its packages are not to be had: {unpacked.stderr.strip()[-300:]}")
    for link, target in LINKS.items():
        with suppress(FileExistsError):
            (TOOLS / link).symlink_to(target)
    shutil.copy(ROOT / "tests/cluster/init", exchange)
    folders = {"checkout": ROOT, "build": BUILD, "tools": TOOLS}
    (exchange / "settings").write_text("".join(f"{name}={shlex.quote(str(path.resolve()))}\n"
                                               for name, path in folders.items()))
    (exchange / "yield.c").write_text(YIELD_BY_SLEEPING)
    tool("cc", "-shared", "-fPIC", exchange / "yield.c", "-o", exchange / "yield-by-sleeping.so")
    with open(exchange / "disk", "w") as disk:
        disk.truncate(2 << 30)
    tool("env", f"LD_LIBRARY_PATH={TOOLS}/usr/lib/x86_64-linux-gnu", TOOLS / "sbin/mkfs.ext4", "-q", "-m0",
         "-O", "^has_journal", exchange / "disk")


def start_guest(exchange):
    """Each system call of the guest passes between two processes, which is far quicker on one core. The guest
    ends with this process at the latest."""
    core = Path("/proc/self/stat").read_text().rsplit(") ", 1)[1].split()[36]
    with open(exchange / "console", "w") as console:
        return subprocess.Popen(
            ["setpriv", "--pdeathsig=TERM", "taskset", "-c", core, TOOLS / "usr/bin/linux.uml", "mem=1500M",
             "rootfstype=hostfs", "root=/dev/root", "ro", f"init={exchange}/init", "ubd0=disk", "uml_dir=.", "con=null",
             "con0=fd:0,fd:1", "ssl=null"], cwd=exchange, env={**os.environ, "TMPDIR": str(exchange)}, text=True,
            stdin=subprocess.PIPE, stdout=console, stderr=console, start_new_session=True)


def stop_guest(guest):
    with suppress(ProcessLookupError):
        os.killpg(guest.pid, signal.SIGKILL)
    guest.wait()


@contextmanager
def booted():
    # Not under pytest's directory: the path of the guest's socket must be short.
    with tempfile.TemporaryDirectory(prefix="testbed-", dir="/tmp", ignore_cleanup_errors=True) as name:
        exchange = Path(name)
        prepare(exchange)
        guest = start_guest(exchange)
        try:
            deadline = time.monotonic() + BOOT_SECONDS
            while not (exchange / "booted").exists():
                if guest.poll() is not None or time.monotonic() > deadline:
                    said = (exchange / "console").read_text(errors="replace").split("Stack:")[0]
                    raise NoCluster("the guest did not boot:\n" + "\n".join(said.splitlines()[-15:]))
                time.sleep(0.05)
            yield Cluster(guest, exchange)
        finally:
            stop_guest(guest)


def stored(run):
    """All that a run's directory says about its universe, for comparing with another run."""
    with h5py.File(Path(run, "statistics.h5"), "r") as file:
        names = []
        file.visititems(lambda name, item: names.append(name) if isinstance(item, h5py.Dataset) else None)
        tables = {name: zlib.crc32(file[name][:].tobytes()) for name in names}
    ending = summary(run)
    return {**tables, "ending": (ending["generation"], ending["population"], ending["checksum"]),
            "snapshots": generations_of(run, "snapshot")}


def assert_sound(run):
    """Every file matches its checksums, by the analysis package's own reading, and no draft is left."""
    life(ROOT, "verify", run, program=BUILD / "bin" / "life-analysis")
    assert not list(Path(run).rglob("*.partial"))


def assert_equals_local_run(run, *settings):
    """The local run has one rank, and goes to the same generation without a break."""
    local = Path(f"{run}-local")
    life(ROOT, *settings, f"run.generations={summary(run)['generation']}", f"output.directory={local}", "--overwrite")
    assert_sound(run)
    assert summary(run)["generation"] in generations_of(run)
    assert stored(run) == stored(local)
