"""Simulation among threads, signals, other processes and ranks."""
import shutil
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import BUILD, ROOT, life

from life_analysis import AnalysisError, Simulation

FOR_EVER = 10**15


def python(directory, *arguments, package=BUILD / "lib" / "life-mpi", **options):
    return life(directory, *arguments, program=sys.executable, env={"PYTHONPATH": str(package)}, **options)


@contextmanager
def signalled(handler):
    """The timer counts the process's own time, so on a busy machine too it strikes inside the call."""
    before = signal.signal(signal.SIGVTALRM, handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("call", [lambda simulation: simulation.advance(FOR_EVER),
                                  lambda simulation: simulation.settle(limit=FOR_EVER), Simulation.census],
                         ids=["advance", "settle", "census"])
def test_whole_after_ctrl_c(call):
    rule = "Life" if call is Simulation.census else "Seeds"  # Seeds never settles, so the call cannot end first.
    simulation, unbroken = (Simulation(size=1024, density=0.3, rule=rule) for _ in range(2))
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt), signalled(signal.default_int_handler):
            call(simulation)
    assert simulation.generation < 100_000
    simulation.advance(3)
    unbroken.advance(simulation.generation)
    assert simulation.checksum == unbroken.checksum


def test_a_handler_that_raises_nothing_lets_the_call_go_on():
    simulation, seen = Simulation(size=2048, skip_settled=False), []

    def look(*_):
        seen.append(simulation.generation)
        with pytest.raises(AnalysisError, match="signal handler"):
            simulation.flip(0, 0)

    with signalled(look):
        series = simulation.advance(6000)
    assert 0 < seen[0] < 6000 and series.generation.tolist() == list(range(1, 6001))


def test_other_threads_run_meanwhile():
    simulation, main = Simulation(size=1024), threading.get_ident()

    def interrupt_the_engine():
        while sys._current_frames()[main].f_code.co_name != "call":
            pass
        Simulation().advance(10)
        signal.pthread_kill(main, signal.SIGINT)

    thread = threading.Thread(target=interrupt_the_engine)
    # A shell starts its background jobs with SIGINT ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        thread.start()
        simulation.advance(FOR_EVER, every=10**6)
    thread.join()
    signal.signal(signal.SIGINT, before)


def test_one_simulation_in_many_threads():
    simulation, alone = Simulation(size=200), Simulation(size=200)

    def use(_):
        series = simulation.advance(10)
        copy = simulation.copy()
        assert copy.population == copy.cells.sum() and simulation.checksum and simulation.settings
        return series.generation[0], series.population.tolist()

    with ThreadPoolExecutor(4) as pool:
        parts = sorted(pool.map(use, range(100)))
    assert sum((part for _, part in parts), []) == alone.advance(1000).population.tolist()


def test_in_a_pool_without_mpi_and_with_a_thread_still_running_at_exit(tmp_path):
    done = python(tmp_path, "-c", """if True:
        import multiprocessing, operator, threading
        from life_analysis import Simulation
        simulations = [Simulation(seed=seed) for seed in range(3)]
        with multiprocessing.Pool(2) as pool:
            copies = pool.map(Simulation.copy, simulations)
        assert [copy.checksum for copy in copies] == [simulation.checksum for simulation in simulations]
        assert "libmpi." not in open("/proc/self/maps").read()
        threading.Thread(target=Simulation(size=512).advance, args=[10**15], daemon=True).start()""")
    assert done.stderr == ""


def test_without_the_engine_only_simulation_is_missing(tmp_path):
    shutil.copytree(ROOT / "analysis" / "life_analysis", tmp_path / "life_analysis")
    done = python(tmp_path, "-c", f"""if True:
        from life_analysis import *
        print(open_state({str(ROOT / "tests/formats/version-1")!r}).generation)
        Simulation()""", package=tmp_path, status=None)
    if done.returncode == 0:
        pytest.skip("the system has a liblife of its own")
    assert done.stdout == "12\n" and "AnalysisError: Simulation needs the engine" in done.stderr.splitlines()[-1]


def test_with_mpi4py(tmp_path):
    done = python(tmp_path, "-m", "mpi4py", Path(__file__).with_name("with_mpi4py.py"), ranks=3)
    assert done.stdout.count("done") == 3


def test_a_fork_in_the_middle_of_other_threads_calls_never_hangs(tmp_path):
    done = python(tmp_path, "-c", """if True:
        import os, signal, threading, time
        from life_analysis import AnalysisError, Simulation
        busy, idle = Simulation(size=512), Simulation()
        idle.save("idle.h5")
        population = idle.population

        def load_for_ever():
            while True:
                Simulation.load("idle.h5")

        for work in lambda: busy.advance(10**15, every=10**15), load_for_ever:
            threading.Thread(target=work, daemon=True).start()
        while not busy._handle._is_in_call:
            time.sleep(0.001)
        for _ in range(10):
            time.sleep(0.003)
            if not (child := os.fork()):
                signal.alarm(20)
                for name in "population", "generation", "cells":
                    try:
                        getattr(busy, name)
                        os._exit(2)
                    except AnalysisError as error:
                        assert "forked" in str(error)
                del busy
                os._exit(not idle.population == Simulation.load("idle.h5").population == population)
            if os.waitpid(child, 0)[1]:
                os._exit(1)
        os._exit(0)""")
    assert "Error" not in done.stderr
