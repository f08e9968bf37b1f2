"""What makes a figure fit for a paper: a key clear of the data, numbers in order, and colours that can be read."""

import io
from itertools import product

import harness
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from life_analysis import open_run, open_state, open_study
from life_analysis.figures.style import save_figure
from life_analysis.figures.maps import run_map_figure, state_map_figure
from life_analysis.figures.plots import against_figure, series_figure


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    directory = tmp_path_factory.mktemp("figures")
    harness.life(directory, "study.universe.size=32|8|16", "study.start.density=0.2..0.5 by 0.1",
                 "study.start.seed=1..6", "run.stop_when_settled=yes", "run.max_period=20", "run.generations=300")
    return open_study(directory / "output")


def ensembles_of(study):
    return [part.ensemble() for part in study.combinations()]


def legend_of(figure):
    legend, = filter(None, (axes.get_legend() for axes in figure.axes))
    return legend


def assert_key_is_clear_and_whole(figure):
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw(renderer)
    bars = [bar for axes in figure.axes for bar in axes.child_axes]
    keys = [legend_of(figure).get_window_extent(renderer), *(bar.get_tightbbox(renderer) for bar in bars)]
    assert not any(key.overlaps(axes.bbox) for key, axes in product(keys, figure.axes))
    assert not any(keys[0].overlaps(bar) for bar in keys[1:]) and figure.axes[0].bbox.width > 3 * figure.dpi
    save_figure(figure, saved := io.BytesIO(), ".png", figure.dpi)
    pixels = np.array(Image.open(saved).convert("L"))
    assert pixels.shape[1] > keys[0].x1 - 0.2 * figure.dpi and pixels[:, -2:].min() == 255


@pytest.mark.filterwarnings("ignore:.*did not settle")
def test_against_draws_the_means(study):
    figure, means = against_figure(study, "start.density"), study.means()
    assert [text.get_text() for text in legend_of(figure).texts] == [f"size = {size}, 6 seeds" for size in (8, 16, 32)]
    for axes, name in zip(figure.axes, ("density", "activity", "settled_generation"), strict=True):
        for curve, (line, _, _) in enumerate(axes.containers):
            assert line.get_xdata().tolist() == [0.2, 0.3, 0.4, 0.5]
            assert list(line.get_ydata()) == pytest.approx(means[name].reshape(3, 4)[curve], nan_ok=True)
    bars = figure.axes[0].containers[1][2][0].get_segments()
    assert np.ptp(np.array(bars)[:, :, 1], axis=1) == pytest.approx(2 * means["density_error"][4:8])
    assert against_figure(study, "size", ["density"]).axes[0].get_xscale() == "log"


def test_many_curves_get_a_colour_bar_and_line_styles(study):
    figure = series_figure(ensembles_of(study), shown=["density"])
    (bar,), lines = figure.axes[0].child_axes, figure.axes[0].lines
    assert [bar.get_ylabel(), *(label.get_text() for label in bar.get_yticklabels())] == [
        "start density", "0.2", "0.3", "0.4", "0.5"]
    assert [text.get_text() for text in legend_of(figure).texts] == ["size = 8", "size = 16", "size = 32"]
    lightness = np.array([sum(line.get_color()[:3]) for line in lines]).reshape(3, 4)
    assert (np.diff(lightness) > 0).all() and not np.diff(lightness, axis=0).any()
    assert len({(line.get_color(), line.get_linestyle()) for line in lines}) == 12
    assert_key_is_clear_and_whole(figure)


@pytest.mark.long
def test_runs_sort_as_numbers_and_a_long_label_covers_nothing(tmp_path, make):
    for side in (1024, 128, 64):
        make.statistics(tmp_path / str(side), (side, side), range(5), np.full(5, 9), pattern=f"{'$o' * 50}{side}")
    figure = series_figure(ensembles_of(open_study(sorted(tmp_path.iterdir()))))
    assert [text.get_text().split(",")[0] for text in legend_of(figure).texts] == [
        "size = 64", "size = 128", "size = 1024"]
    assert_key_is_clear_and_whole(figure)


def test_settling_times_count_the_unsettled_in_the_total(study):
    part = study.where(size=32, density=0.4)
    times = np.sort(part["settled_generation"][~np.isnan(part["settled_generation"])])
    survival, settling = series_figure([part.ensemble()], shown=["survival", "settling"]).axes
    assert 1 < len(times) < 6 and survival.lines[0].get_xdata().tolist() == [0, *times]
    assert survival.lines[0].get_ydata() == pytest.approx(1 - np.arange(len(times) + 1) / 6)
    heights, edges, _ = settling.patches[0].get_data()
    assert heights * np.diff(edges) == pytest.approx(np.histogram(times, edges)[0] / 6)


@pytest.mark.long
def test_maps_have_colours_and_a_bar(tmp_path, make, analyse):
    cells = np.zeros((400, 800), np.uint8)
    cells[:100, :100] = make.soup(100, 100)
    cells[350, 650] = 1
    state = make.state(tmp_path / "s.h5", cells)
    make.statistics(tmp_path / "run", cells.shape, [0], np.array([cells.sum()]), maps={0: cells}, tile=50)
    for figure in state_map_figure(open_state(state), None, 8), run_map_figure(open_run(tmp_path / "run"), 8):
        image = figure.axes[0].images[0]
        assert (image.colorbar.vmin, image.colorbar.vmax) == pytest.approx((0, cells[:100, :100].mean()))
        colours = image.to_rgba(image.get_array(), bytes=True)[..., :3]
        assert np.argwhere((colours < 255).any(axis=2)).tolist() == [[0, 0], [3, 6]] and np.ptp(colours[3, 6]) > 30
    analyse("image", "--map", tmp_path / "run", "-o", tmp_path / "m.pdf")
    assert (tmp_path / "m.pdf").read_bytes().startswith(b"%PDF")
    analyse("movie", tmp_path / "run", "-o", tmp_path / "m.gif")
    caption = np.array(Image.open(tmp_path / "m.gif").convert("RGB"))[-8]
    assert len(np.unique(caption[np.ptp(caption, axis=1) > 30], axis=0)) > 30
