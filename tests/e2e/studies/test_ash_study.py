"""jobs/studies/ash, on small soups, and once in full."""
import csv
import re
from collections import Counter

import naive
import numpy
import pytest
from harness import BUILD, ROOT, contents, generations_of, last_cells, life, only_long, refusal, size, summary
from slurm import private_slurm
from studies import read_members

ASH = ROOT / "jobs" / "studies" / "ash"
SMALL = [*size(64, 48), "run.max_period=60"]
PROGRAMS = {"LIFE_BUILD": str(BUILD)}
DIRECTORY = "my 100% study"


def ash(directory, *arguments, **options):
    return life(directory, *arguments, program=ASH, env=PROGRAMS, **options)


def tables(study):
    """The density by generation, and the count and percentage by object."""
    _, densities, objects = (study / "results.txt").read_text().split("\n\n")
    return ({int(at): float(density) for at, density, _ in map(str.split, densities.splitlines()[1:])},
            {name: (int(count), float(share))
             for count, share, _, name in (line.split(maxsplit=3) for line in objects.splitlines()[1:])})


def assert_is_study_of(study, soups):
    densities, objects = tables(study)
    starts = [naive.soup(64, 48, 0.375, seed) for seed in range(1, soups + 1)]
    for generation in 0, 1, 10, 100:
        expected = numpy.mean([naive.evolve(cells, generation) for cells in starts])
        assert densities[generation] == pytest.approx(expected, abs=1e-6)
    counts = Counter()
    for seed, cells in enumerate(starts, 1):
        run = study / f"seed-{seed}"
        assert summary(run)["stopped_by"] in ("settled", "steady")
        assert numpy.array_equal(last_cells(run), naive.evolve(cells, summary(run)["generation"]))
        for row in csv.DictReader((run / "census.csv").read_text().splitlines()):
            counts[row["name"] or row["apgcode"]] += int(row["count"])
    assert {name: count for name, (count, _) in objects.items()} == counts
    assert sum(share for _, share in objects.values()) == pytest.approx(100, abs=0.01)
    assert "xs4_33" in (study / "report.html").read_text() and (study / "ash.png").stat().st_size


@pytest.mark.long
def test_an_interrupted_study_goes_on(tmp_path):
    study = tmp_path / DIRECTORY
    (study / "seed-2").mkdir(parents=True)
    (study / "seed-2" / "stop").touch()
    done = ash(tmp_path, "--soups", 2, DIRECTORY, *SMALL, status=1)
    assert "unfinished: 2." in done.stderr and not (study / "report.html").exists()
    finished = contents(study / "seed-1")
    ash(tmp_path, "--soups", 3, "--jobs", 1, DIRECTORY, *SMALL)
    assert contents(study / "seed-1") == finished
    assert_is_study_of(study, 3)

    before = contents(study)
    assert "density" in refusal(tmp_path, DIRECTORY, *SMALL, "start.density=0.5", program=ASH, env=PROGRAMS)
    assert contents(study) == before


@pytest.mark.parametrize("arguments, words", [
    (["a", "run.speed=9"], "run.speed"), (["a", "start.seed=4"], "start.seed"),
    *only_long(([], "name a directory"), (["a", "b"], "'b'"), (["a", "--soups", "0"], "--soups"),
               (["a", "--jobs"], "--jobs"), (["a", "--seed", "1"], "--seed"))])
def test_bad_arguments_write_nothing(tmp_path, arguments, words):
    assert words in refusal(tmp_path, *arguments, program=ASH, env=PROGRAMS)
    assert not list(tmp_path.iterdir())


@pytest.mark.long
def test_as_a_slurm_job(tmp_path):
    study = tmp_path / DIRECTORY
    with private_slurm() as slurm:
        slurm.run(ASH, "--slurm", "--soups", 3, DIRECTORY, *SMALL, "run.generations=50", cwd=tmp_path)
        slurm.wait_for_all()
        assert "unfinished: 1 2 3." in (study / "logs" / "report.log").read_text()
        assert generations_of(study / "seed-3") == [50]
        slurm.run(ASH, "--slurm", "--soups", 3, "--jobs", 2, DIRECTORY, *SMALL, cwd=tmp_path)
        slurm.wait_for_all()
        assert Counter(slurm.jobs("%T")) == {"COMPLETED": 1, "FAILED": 1}
    assert summary(study / "seed-3")["first_generation"] == 50
    assert_is_study_of(study, 3)


@pytest.mark.long
def test_fewer_soups_later_are_the_first_ones(tmp_path):
    ash(tmp_path, "--soups", 40, DIRECTORY, *SMALL)
    (study,) = (tmp_path / DIRECTORY).glob("study*")
    assert len(read_members(study)) == 40 and len(list(study.parent.glob("seed-*"))) == 32
    ash(tmp_path, "--soups", 3, DIRECTORY, *SMALL)
    assert_is_study_of(tmp_path / DIRECTORY, 3)


@pytest.mark.long
def test_a_tenth_of_the_study_agrees_with_the_literature(tmp_path):
    ash(tmp_path, "ash", "--soups", 400)
    densities, objects = tables(tmp_path / "ash")
    final = re.search(r"ash at side 1024 +([0-9.]+) ± ([0-9.]+)", (tmp_path / "ash" / "results.txt").read_text())
    assert float(final[1]) == pytest.approx(0.0287115, abs=3 * float(final[2]))
    assert float(final[2]) == pytest.approx(0.0004 / 400**0.5, rel=0.2)
    assert densities[1] == pytest.approx(28 * 0.375**3 * 0.625**5 * (3 - 0.375), abs=0.0003)
    assert [densities[100], densities[1000]] == pytest.approx([0.096, 0.0435], abs=0.001)
    shares = {"blinker": 33, "block": 32, "beehive": 19, "loaf": 6, "boat": 5}
    assert {name: objects[name][1] for name in shares} == pytest.approx(shares, abs=0.7)
    assert "unsettled" not in objects
