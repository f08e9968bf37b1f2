"""Cells on the unbounded plane, as an array of their rows, columns and states, in reading order."""
import h5py
import naive
import numpy

OPEN = "universe.boundary=open"
ORIGIN = 2**30 + 2**20


def listed(cells, row=0, column=0):
    """Of a dense array whose corner is there."""
    rows, columns = numpy.nonzero(cells)
    return numpy.array([rows + row, columns + column, cells[rows, columns]], numpy.int64)


def read_state(path):
    """Only the chunks that HDF5 itself says it has are read, so the box may be of any size."""
    found = [numpy.empty((3, 0), numpy.int64)]
    with h5py.File(path, "r") as state:
        planes = [state[name] for name in sorted(state) if name.startswith("cells")]
        height, width = planes[0].chunks
        for index in range(planes[0].id.get_num_chunks()):
            row, byte = planes[0].id.get_chunk_info(index).chunk_offset
            live, *dying = (numpy.unpackbits(plane[row:row + height, byte:byte + width], axis=1) for plane in planes)
            ages = sum((plane << digit for digit, plane in enumerate(dying)), numpy.zeros_like(live))
            found.append(listed(live + ages + (ages > 0), state.attrs["origin_row"] + row,
                                state.attrs["origin_column"] + 8 * byte))
    cells = numpy.hstack(found)
    return cells[:, numpy.lexsort(cells[1::-1])]


def checksum(cells, generation, rows, columns):
    """Under B3/S23, cell by cell."""
    total = sum((naive.mix(2 * (row + ORIGIN) + 1) | 1) * (naive.mix(2 * ((column + ORIGIN) // 32)) | 1)
                << ((column % 32) ^ 7) for row, column, _ in cells.T.tolist()) % naive.WORD
    for byte in f"{generation} {rows} {columns} open B3/S23 moore".encode():
        total = naive.mix(total ^ byte)
    return f"{total:016x}"


def settling(populations):
    """The first generation from which the populations are periodic, and the period that their last 2,000 have."""
    populations = numpy.array(populations)
    period = next(p for p in range(1, 1001) if (populations[-2000:-p] == populations[p - 2000:]).all())
    misfits = numpy.flatnonzero(populations[:-period] != populations[period:])
    return int(misfits[-1]) + 1 if misfits.size else 0, period
