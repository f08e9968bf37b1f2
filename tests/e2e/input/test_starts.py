"""Generation 0: soups, placing, flips, and states as patterns."""
import naive
import numpy
import pytest
from harness import last_cells, life, refusal, size, state_path

GLIDER = "..o/o.o/.oo"


def first_cells(directory, *arguments, **options):
    life(directory, *arguments, "run.generations=0", "--overwrite", **options)
    return last_cells(directory / "output")


@pytest.mark.parametrize("density, seed", [(0.5, 0), (0.3, 2**64 - 1), (0.001, 5), (0.999, 6), (1, 1), (0, 1)])
def test_the_soup_follows_the_documented_formula(tmp_path, density, seed):
    cells = first_cells(tmp_path, *size(5, 9001), f"start.density={density}", f"start.seed={seed}", ranks=3)
    assert numpy.array_equal(cells, naive.soup(5, 9001, density, seed))


def test_a_pattern_is_centred_added_and_then_flipped(tmp_path):
    cells = first_cells(tmp_path, *size(21, 32), "start.pattern=glider", "start.density=0.25",
                        "start.flip=0,0 9,17 20,31", ranks=4)
    expected = naive.soup(21, 32, 0.25) | naive.placed(21, 32, GLIDER, 9, 15)
    expected[[0, 9, 20], [0, 17, 31]] ^= 1
    assert numpy.array_equal(cells, expected)


def test_a_pattern_wraps_on_a_torus_and_must_fit_a_box(tmp_path):
    arguments = *size(10, 24), "start.pattern=glider", "start.row=-1", "start.column=22"
    cells = first_cells(tmp_path, *arguments, "run.grid=2x2", ranks=4)
    assert numpy.array_equal(cells, naive.placed(10, 24, GLIDER, 9, 22))
    assert "does not fit at row -1" in refusal(tmp_path, *arguments, "universe.boundary=dead", "--overwrite")


def test_a_large_file_reaches_every_rank(tmp_path):
    cells = naive.soup(400, 1100)
    (tmp_path / "soup.rle").write_text(naive.rle(cells))
    found = first_cells(tmp_path, *size(400, 1100), "start.pattern=soup.rle", "start.row=17", "start.column=501",
                        ranks=6)
    assert numpy.array_equal(found, numpy.roll(cells, (17, 501), axis=(0, 1)))


def test_a_state_is_a_pattern(tmp_path):
    life(tmp_path, *size(30, 75), "universe.rule=B36/S23", "run.generations=9", "output.directory=first")
    saved, pattern = last_cells(tmp_path / "first"), f"start.pattern={state_path('first', 9)}"

    life(tmp_path, pattern, "start.flip=2,3", "run.generations=5", ranks=3)
    flipped = saved.copy()
    flipped[2, 3] ^= 1
    assert numpy.array_equal(last_cells(tmp_path / "output"), naive.evolve(flipped, 5, birth=(3, 6)))

    moved = first_cells(tmp_path, pattern, *size(41, 100), "start.row=30", "start.column=61", ranks=4)
    assert numpy.array_equal(moved, numpy.roll(numpy.pad(saved, [(0, 11), (0, 25)]), (30, 61), axis=(0, 1)))
    assert "would be replaced" in refusal(tmp_path, pattern, "output.directory=first", "--overwrite")
