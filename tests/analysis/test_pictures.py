import subprocess

import numpy as np
import pytest
from PIL import Image, ImageSequence

from life_analysis import open_run, open_state
from life_analysis.exports import picture
from life_analysis.exports.movie import CAPTION_HEIGHT, collect_frames


def test_small_state_is_drawn_cell_for_cell(tmp_path, make, analyse):
    cells = make.soup(30, 45)
    path = make.state(tmp_path / "s.h5", cells)
    analyse("image", path, "-o", tmp_path / "s.png", "--region", "3,5,20,33", "--size", 100)
    expected = np.kron(1 - cells[3:23, 5:38], np.full((3, 3), 255))
    assert np.array_equal(Image.open(tmp_path / "s.png"), expected)


@pytest.mark.parametrize("most_cells, row_step", [(1 << 32, 1), (2000, 3), (1, 11)])
def test_shade_is_the_mean_of_rows_read(tmp_path, make, any_block_size, monkeypatch, most_cells, row_step):
    monkeypatch.setattr(picture, "MOST_CELLS_READ", most_cells)
    cells = make.soup(50, 110)
    shading = picture.shade(open_state(make.state(tmp_path / "s.h5", cells)), (2, 3, 47, 103), 10)
    scale, inside = shading.scale, cells[2:49, 3:106]
    assert shading.row_step == row_step and max(shading.density.shape) <= 10
    assert np.allclose(shading.density, [[inside[top:top + scale:row_step, left:left + scale].mean()
                                          for left in range(0, 103, scale)] for top in range(0, 47, scale)])


def test_lone_cell_stays_visible_beside_a_crowd(tmp_path, make, analyse):
    cells = np.zeros((400, 400), np.uint8)
    cells[:100, :100] = cells[350, 250] = 1
    analyse("image", make.state(tmp_path / "s.h5", cells), "-o", tmp_path / "s.png", "--size", 4)
    pixels = np.array(Image.open(tmp_path / "s.png"))
    assert pixels[0, 0] == 0 and pixels[3, 2] < 230 and (pixels == 255).sum() == 14


def gif_frames(path):
    return [np.array(frame.convert("L")) for frame in ImageSequence.Iterator(Image.open(path))]


def test_movie_shows_the_snapshots(tmp_path, make, analyse):
    history = make.run(tmp_path, make.soup(20, 31), 12, snapshot_every=2)
    result = analyse("movie", tmp_path, "-o", tmp_path / "m.gif", "--size", 31, "--max-frames", 4)
    assert "all 7" in result.out
    assert np.array_equal([frame[:20, :31] == 0 for frame in gif_frames(tmp_path / "m.gif")], history[::4])


def test_movie_falls_back_on_the_map(tmp_path, make, analyse):
    cells = np.zeros((24, 32), np.uint8)
    cells[10:12, 26:28] = 1
    make.run(tmp_path, cells, 10, killed=True)
    analyse("movie", tmp_path, "-o", tmp_path / "m.gif", "--size", 4)
    inked = [np.argwhere(frame[:3, :4] < 255).tolist() for frame in gif_frames(tmp_path / "m.gif")]
    assert inked == [[[1, 3]]] * 3


def test_movie_of_a_map_with_more_tiles_than_pixels(tmp_path, make, analyse):
    history = make.run(tmp_path, make.soup(37, 75), 15)
    analyse("movie", tmp_path, "-o", tmp_path / "m.gif", "--size", 4)
    assert [frame.shape[0] for frame in gif_frames(tmp_path / "m.gif")] == [2 + CAPTION_HEIGHT] * 4
    frames = collect_frames(open_run(tmp_path), None, size=4, most=2, prefer_map=True)
    assert frames.generations == [0, 10]
    assert np.allclose(frames.densities, [[[cells[top:top + 24, left:left + 24].mean() for left in range(0, 75, 24)]
                                           for top in range(0, 37, 24)] for cells in history[::10]])


def test_movie_says_what_it_lacks(tmp_path, make, analyse, monkeypatch):
    make.run(tmp_path, make.soup(8, 8), 2, map_every=None)
    assert "output.snapshot_every" in analyse("movie", tmp_path, "-o", tmp_path / "m.gif", status=2).err
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "ffmpeg" in analyse("movie", tmp_path, "-o", tmp_path / "m.mp4", status=2).err


@pytest.mark.long
def test_mp4_decodes_to_the_snapshots(tmp_path, make, analyse):
    history = make.run(tmp_path, make.soup(21, 31), 4, snapshot_every=1)
    movie = tmp_path / "-a: b%d.mp4"
    analyse("movie", tmp_path, "-o", movie, "--size", 7 * 31)
    subprocess.run(["ffmpeg", "-loglevel", "error", "-i", f"file:{movie}", tmp_path / "%d.png"], check=True)
    frames = [np.array(Image.open(path).convert("L")) for path in sorted(tmp_path.glob("*.png"))]
    assert np.array_equal([frame[3:7 * 21:7, 3:7 * 31:7] < 128 for frame in frames], history)
