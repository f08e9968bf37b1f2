"""For three ranks, of which two share one universe and the third has another. Each also runs its universe alone."""
import pickle
import signal

import numpy as np
from mpi4py import MPI

from life_analysis import AnalysisError, DamagedFile, Simulation


def raises(kind, call, *arguments, **keywords):
    try:
        call(*arguments, **keywords)
    except kind:
        return True
    return False


group = MPI.COMM_WORLD.rank // 2
comm = MPI.COMM_WORLD.Split(group)
cells = np.random.default_rng(group).random((40, 150)) < 0.3
spread, lone = (Simulation(cells, boundary="dead", comm=ranks) for ranks in (comm, None))
assert comm.allreduce(spread.block.cells) == cells.size and spread.universe == lone.universe
assert spread.advance(30).births.tolist() == lone.advance(30).births.tolist()

row, column, rows, columns = spread.block
spread.write(1 - spread.read(spread.block), row, column)
lone.cells = 1 - lone.cells
for simulation in spread, lone:
    simulation.flip(39, 149)
assert np.array_equal(spread.cells, lone.cells) and spread.settings == lone.settings
assert spread.settle() == lone.settle() is not None and spread.census() == lone.census()

path = f"group-{group}.h5"
spread.copy().save(path)
assert Simulation.load(path, comm=comm).checksum == Simulation.load(path).checksum == lone.checksum
assert Simulation(pattern=path, comm=comm).checksum == Simulation(pattern=path).checksum

spread.copy().export(f"group-{group}.rle")
assert np.array_equal(Simulation(pattern=f"group-{group}.rle").cells, lone.cells)
assert raises(AnalysisError, spread.export, f"group-{group}.rle", (0, 0, 99, 99))

torus, rolled = Simulation(cells, comm=comm), np.roll(cells, (5, 70), (0, 1))
assert np.array_equal(torus[-5:35, -70:80], rolled)
torus.write(rolled, 5, 70)
assert np.array_equal(torus[comm.rank], np.roll(rolled, (5, 70), (0, 1))[comm.rank])

steered = [Simulation(cells, damage=[(3, 4), (39, 149)], comm=ranks).copy(birth_3=0.9) for ranks in (comm, None)]
assert steered[0].advance(20).damage.tolist() == steered[1].advance(20).damage.tolist()
assert steered[0].distance(torus) == (steered[1].cells != torus.cells).sum()
assert raises(AnalysisError, steered[0].distance, steered[1])

# What goes wrong on one rank reaches the other.
assert raises(AnalysisError, spread.read, "all" if comm.rank == 0 else None)
assert raises(AnalysisError, spread.write, [[np.nan if comm.rank == 0 else 1]])
assert raises(AnalysisError, Simulation.load, "absent.h5", comm=comm)
assert raises(AnalysisError, Simulation, comm=MPI.COMM_NULL)
try:
    Simulation.load("corrupt-absent.h5", comm=comm)
except AnalysisError as error:
    assert not isinstance(error, DamagedFile)
if comm.rank == 0:
    with open(path, "r+b") as file:
        file.truncate(file.seek(0, 2) - 10)
comm.Barrier()
assert raises(DamagedFile, Simulation.load, path, comm=comm)
assert raises(AnalysisError, pickle.dumps, spread) == (comm.size > 1)
comm.Barrier()
if comm.rank == 0:
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
comm.Free()
assert raises(KeyboardInterrupt, spread.advance, 10**15, every=10**15)
lone.advance(spread.generation - lone.generation)
assert spread.checksum == lone.checksum

MPI.Finalize()
assert raises(AnalysisError, spread.advance) and raises(AnalysisError, Simulation, comm=MPI.COMM_WORLD)
del spread
print("done")
