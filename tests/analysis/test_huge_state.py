"""A state of 10^7 x 10^7 cells, in a file that stores only its last corner."""

import tracemalloc

import h5py
import numpy as np
import pytest
from PIL import Image

from life_analysis import open_state

SIDE = 10 ** 7
CORNER = f"{SIDE - 3},{SIDE - 3},3,3"
GLIDER = np.array([[0, 0, 1], [1, 0, 1], [0, 1, 1]], np.uint8)


@pytest.fixture
def huge(tmp_path, make):
    path = tmp_path / "snapshot-000000000007.h5"
    with h5py.File(path, "w") as file:
        make.header(file, "state", (SIDE, SIDE))
        file.attrs.update(generation=7, population=3 * 10 ** 12 + 1, checksum=np.bytes_("0" * 16))
        cells = file.create_dataset("cells", (SIDE, SIDE // 8), np.uint8, chunks=(8, 1 << 16))
        cells[-3:, -1:] = np.packbits(np.pad(GLIDER, ((0, 0), (5, 0))), axis=1)
    return path


def test_summary_and_the_far_corner(tmp_path, analyse, huge):
    assert "3000000000001 (density 0.03)" in analyse("summary", tmp_path).out
    analyse("image", huge, "--region", CORNER, "--size", 3, "-o", tmp_path / "s.png")
    assert np.array_equal(Image.open(tmp_path / "s.png"), 255 * (1 - GLIDER))
    analyse("export", huge, "--region", CORNER, "-o", tmp_path / "s.rle")
    assert (tmp_path / "s.rle").read_text().splitlines() == [
        "#CXRLE Pos=4999997,4999997 Gen=7", "x = 3, y = 3, rule = B3/S23:T10000000,10000000", "2bo$obo$b2o!"]


def test_streaming_takes_the_memory_of_a_few_blocks(huge):
    tracemalloc.start()
    try:
        block = next(open_state(huge).blocks())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 8 * block.packed.nbytes


def test_a_state_that_stores_no_cells_is_not_read_cell_by_cell(huge, analyse):
    with h5py.File(huge, "r+") as file:
        del file["cells"]
        file.create_dataset("cells", (SIDE, SIDE // 8), np.uint8, chunks=(8, 1 << 16))
    assert "the checksum is" in analyse("verify", huge, status=1).err
