"""NumPy's .npy files as patterns, written by NumPy itself."""

import gzip
import io
import os
import threading

import h5py
import numpy
import pytest
from harness import last_cells, life, only_long, refusal, size, state_path

CELLS = numpy.pad(numpy.random.default_rng(3).random((9, 70)) < 0.4, [(2, 1), (0, 3)])
DTYPES = [order + kind for kind in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 g c8 c16 G".split() for order in "<>"]
QUICK = "<?", ">i4", ">f2", "<c8", ">g"


def npy(array, version=None):
    file = io.BytesIO()
    numpy.lib.format.write_array(file, array, version=version)
    return file.getvalue()


def loaded(folder, data, shape, **options):
    if data:
        (folder / "cells").write_bytes(data)
    life(folder, *size(*shape), "start.pattern=cells", "run.generations=0", "--overwrite", **options)
    return last_cells(folder / "output")


def awkward_values(dtype):
    """Those that look like line ends or like zero in some of their bytes, and both zeros."""
    if dtype.kind in "fc":
        tiny = numpy.finfo(dtype.newbyteorder("=")).smallest_subnormal
        return [0.0, -0.0, tiny, -1, numpy.inf, 0.25] + ([1j, complex(-0.0, -0.0)] if dtype.kind == "c" else [])
    if dtype.kind == "b":
        return [False, True]
    return [0, 0, 13, 10, numpy.iinfo(dtype).min, numpy.iinfo(dtype).max // 2 + 1]


@pytest.mark.parametrize("name", [pytest.param(name, marks=[] if name in QUICK else pytest.mark.long)
                                  for name in DTYPES])
def test_whatever_is_not_zero_is_alive(name, tmp_path):
    dtype, index = numpy.dtype(name), DTYPES.index(name)
    values = numpy.array(awkward_values(dtype), dtype)
    array = values[numpy.random.default_rng(index).integers(len(values), size=(131, 1021))]
    data = npy(numpy.asfortranarray(array) if index % 4 in (1, 2) else array, version=(index % 3 + 1, 0))
    assert numpy.array_equal(loaded(tmp_path, data, array.shape), array != 0)


@pytest.mark.parametrize("name", ["u1", ">f2", *only_long("<i8", ">i2", "f4", "f8", "g", "c16")])
def test_under_a_rule_with_more_states_the_items_are_states(name, tmp_path):
    states = numpy.random.default_rng(1).integers(200, size=(9, 70)) * CELLS[2:11, :70]
    (tmp_path / "cells").write_bytes(npy(numpy.asfortranarray(states.astype(name))))
    life(tmp_path, *size(9, 70), "start.pattern=cells", "universe.rule=345/2/200", "run.generations=0")
    assert numpy.array_equal(last_cells(tmp_path / "output"), states)


@pytest.mark.parametrize("item", [4, -1, *only_long(0.5, numpy.inf, 1j, 257)])
def test_an_item_that_is_no_state_is_refused(item, tmp_path):
    (tmp_path / "cells").write_bytes(npy(numpy.array([[1, 3], [item, 0]])))
    message = refusal(tmp_path, "start.pattern=cells", "universe.rule=345/2/4")
    assert "row 1, column 0" in message and "states 0 to 3" in message


def test_each_member_reads_the_array_by_its_own_rule(tmp_path):
    (tmp_path / "cells").write_bytes(npy(numpy.array([[1, 2], [3, 0]])))
    life(tmp_path, *size(2, 2), "start.pattern=cells", "study.universe.rule=345/2/4|B2/S345|/2/5", "run.generations=0",
         "study.keep_runs=yes")
    assert [last_cells(member).tolist() for member in sorted((tmp_path / "output").glob("member-*"))] == [
        [[1, 2], [3, 0]], [[1, 1], [1, 0]], [[1, 2], [3, 0]]]


@pytest.mark.parametrize("more", ["run.generations=2", "study.start.seed=1..2"])
def test_an_array_whose_states_were_edited_is_another_pattern(more, tmp_path):
    settings = *size(8, 8), "start.pattern=cells", "universe.rule=345/2/4"
    (tmp_path / "cells").write_bytes(npy(numpy.array([[1, 2], [3, 0]])))
    life(tmp_path, *settings, more.replace("2", "1"))
    (tmp_path / "cells").write_bytes(npy(numpy.array([[1, 3], [2, 0]])))
    assert "start.pattern" in refusal(tmp_path, *settings, "--restart", more)
    (tmp_path / "cells").write_bytes(npy(numpy.array([[1., 2.], [3., 0.]])))
    life(tmp_path, *settings, "--restart", more)


def test_the_box_is_the_whole_array_as_for_a_matrix(tmp_path):
    digests = []
    for data in npy(CELLS), str(CELLS.astype(int).tolist()).encode():
        assert numpy.array_equal(loaded(tmp_path, data, (20, 81)), numpy.pad(CELLS, 4))
        with h5py.File(state_path(tmp_path / "output", 0)) as state:
            digests.append(state.attrs["pattern_checksum"])
    assert digests[0] == digests[1]


def test_gzip_through_a_pipe_reaches_every_rank(tmp_path):
    os.mkfifo(tmp_path / "cells")
    data = gzip.compress(npy(13 * CELLS.astype(numpy.uint8)))
    threading.Thread(target=(tmp_path / "cells").write_bytes, args=[data], daemon=True).start()
    assert numpy.array_equal(loaded(tmp_path, None, CELLS.shape, ranks=2), CELLS)


REFUSED = {
    "NaN at row 1, column 0": npy(numpy.array([[0, 1], [numpy.nan, 1]], order="F")),
    "NaN at row 0, column 1": npy(numpy.array([[0, complex(1, numpy.nan)]], ">c8")),
    "NaN at row 0, column 0": npy(numpy.array([[numpy.nan]], numpy.longdouble)),
    "Python objects": npy(numpy.array([[None]])),
    "strings": npy(numpy.array([["o"]])),
    "dates": npy(numpy.zeros((2, 2), "M8[s]")),
    "records": npy(numpy.zeros((2, 2), [("shape", "i4")])),
    "0-dimensional": npy(numpy.array(1)),
    "1-dimensional": npy(numpy.ones(4)),
    "3-dimensional": npy(numpy.ones((4, 4, 3))),
    "empty": npy(numpy.ones((4, 0))),
    "cut short at row 1, column 1": npy(numpy.ones((2, 2)))[:-1],
    "header is corrupt": npy(numpy.ones((2, 2)))[:40],
    "more data follows": 2 * npy(numpy.ones((2, 2))),
    "version 4.0": b"\x93NUMPY\x04" + npy(numpy.ones((2, 2)))[7:],
}


@pytest.mark.parametrize("words", [pytest.param(words, marks=pytest.mark.long if index % 3 else [])
                                   for index, words in enumerate(REFUSED)])
def test_other_arrays_are_refused_by_name(words, tmp_path):
    (tmp_path / "cells").write_bytes(REFUSED[words])
    assert words in refusal(tmp_path, "start.pattern=cells")
