import os
import re
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from life_analysis.estimates.census import decode_apgcode

AWKWARD = r"<script>alert(1)</script> $\frac{$ 100% & é漢" + "\udcff\x1b"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.words = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.words += data.split()


def drawn(rows):
    return sorted((r, c) for r, row in enumerate(rows.split()) for c, cell in enumerate(row) if cell == "o")


@pytest.mark.parametrize("apgcode, rows", [
    ("xs4_33", "oo oo"), ("xs6_696", ".o. o.o o.o .o."), ("xq4_153", "ooo ..o .o."),
    ("xs4_1w1x1y11", "o..o...o.....o"), ("xs3_gz1zzy02", ". . . . o o" + " ." * 10 + " ....o"),
    ("xs2_1yz1", "o" + "." * 39 + "o"), ("unsettled", ""), ("xs1_<b>", "")])
def test_apgcode_gives_the_known_shape(apgcode, rows):
    assert sorted(decode_apgcode(apgcode)) == drawn(rows)


@pytest.mark.parametrize("apgcode, period", [("xp3_co9nas0san9oczgoldlo0oldlogz1047210127401", 3),
                                             ("xp15_4r4z4r4", 15), ("xs14_g88m952z121", 1)])
def test_decoded_object_has_its_period(make, apgcode, period):
    history = [np.zeros((32, 32), np.uint8)]
    history[0][tuple(np.transpose(decode_apgcode(apgcode)) + 8)] = 1
    for _ in range(period):
        history.append(make.step(history[-1]))
    assert [np.array_equal(cells, history[0]) for cells in history[1:]] == [False] * (period - 1) + [True]


@pytest.fixture
def study(tmp_path, make):
    censuses = ["xs4_33,block,1,5\nxp2_7,blinker,2,1\n", "xp2_7,blinker,2,9\nunsettled,unsettled,0,4\n"
                "xs6_696,<i>hive</i>,1,5\n"]
    for seed, census in enumerate(censuses):
        directory = tmp_path / f"<b>{seed}"
        make.run(directory, make.soup(32, 48, seed), 60, seed=seed, pattern=AWKWARD)
        (directory / "census.csv").write_text("apgcode,name,period,count\n" + census)
    return sorted(tmp_path.iterdir())


def test_report_sums_censuses_and_keeps_text_as_text(tmp_path, analyse, study):
    assert not analyse("report", *study, "-o", tmp_path / "r.html").err
    page = Page((tmp_path / "r.html").read_text(encoding="utf-8"))
    text = " ".join(page.words)
    # The blinkers are 1 of 6 and 9 of 14 objects. That is 2 off their share, either way, and a run has 10 objects.
    assert "blinker xp2_7 2 10 50 ± 20 block xs4_33 1 5 25 ± 35 <i>hive</i> xs6_696 1 5 25 ± 15" in text
    assert "life-mpi: 32 x 48, torus; B3/S23, moore; density 0.375, pattern <script>" in text[:200]
    assert "4 unsettled" in text and r"<script>alert(1)</script> $\frac{$ 100% & é漢\xff\x1b" in text
    assert not {"script", "b", "i", "link"} & {tag for tag, _ in page.tags}
    assert [values["src"][:15] for tag, values in page.tags if tag == "img"] == ["data:image/png;"] * 2
    blinker, _, _ = (values["d"] for tag, values in page.tags if tag == "path")
    assert re.findall(r"M(\d+) (\d+)", blinker) == [("1", "1"), ("1", "2"), ("1", "3")]


def test_unlike_runs_keep_their_own_censuses(tmp_path, make, analyse):
    for density, blocks in (0.1, 75), (0.5, 50):
        (tmp_path / str(density)).mkdir()
        make.state(tmp_path / f"{density}/snapshot-000000000000.h5", make.soup(4, 4), density=density)
        (tmp_path / f"{density}/census.csv").write_text(
            f"apgcode,name,period,count\nxs4_33,block,1,{blocks}\nxp2_7,blinker,2,{100 - blocks}\n")
    analyse("report", *tmp_path.iterdir(), "-o", tmp_path / "r.html")
    _, thin, dense = " ".join(Page((tmp_path / "r.html").read_text()).words).split("Census: ")
    assert thin.startswith("density = 0.1") and "75 75.0 ± 4.3" in thin and "only a lower bound" in thin
    assert dense.startswith("density = 0.5") and "50 50.0 ± 5.0" in dense


@pytest.mark.long
def test_a_census_from_before_the_last_job_gets_a_warning(tmp_path, analyse, study):
    run = next(run for run in study if (run / "census.csv").exists())
    (run / "used.ini").touch()
    os.utime(run / "census.csv", (0, 0))
    assert "older than the run's last job" in analyse("report", run, "-o", tmp_path / "r.html").err


@pytest.mark.parametrize("text", ["", "name,count\n", "apgcode,name,period,count\nxs4_33,block,1\n",
                                  "apgcode,name,period,count\nxs4_33,block,1,many\n"])
def test_broken_census_is_named(tmp_path, make, analyse, text):
    make.state(tmp_path / "snapshot-000000000000.h5", make.soup(4, 4))
    (tmp_path / "census.csv").write_text(text)
    assert "census.csv:" in analyse("report", tmp_path, "-o", tmp_path / "r.html", status=1).err


@pytest.mark.long
def test_browser_shows_the_pictures(tmp_path, analyse, study):
    analyse("report", *study, "-o", tmp_path / "r.html")
    subprocess.run(["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                    "--disable-background-networking", "--disable-component-update", "--disable-sync",
                    *(["--no-sandbox"] if os.geteuid() == 0 else []), "--window-size=1200,4000",
                    f"--user-data-dir={tmp_path / 'profile'}", f"--screenshot={tmp_path / 'page.png'}",
                    (tmp_path / "r.html").as_uri()], check=True, capture_output=True, timeout=120)
    pixels = np.array(Image.open(tmp_path / "page.png").convert("RGB"))
    first_curve, live_cell, drawing_background = (31, 119, 180), (0, 0, 0), (243, 243, 243)
    for colour, least in [(first_curve, 100), (live_cell, 50_000), (drawing_background, 1000)]:
        assert (pixels == colour).all(axis=2).sum() > least
