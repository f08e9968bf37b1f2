"""Every analysis command on random kinds of study and pools of them, against NumPy on lone runs."""

import configparser
import csv
import json
import random
from collections import Counter, defaultdict
from itertools import compress, product

import h5py
import harness
import numpy as np
import pytest

from life_analysis import open_study

CHOICES = {"universe.size": ["12", "17", "24"], "universe.boundary": ["torus", "dead"],
           "universe.rule": ["B3/S23", "HighLife", "B2/S34H", "345/2/4", "B3/S2-i34q"],
           "start.density": ["0.2", "0.4"], "start.pattern": ["glider", "r-pentomino", "HEADER"],
           "universe.noise": ["0", "0.01"]}
STOCHASTIC = {"universe.update_probability": ["1", "0.95", "0.7"], "universe.birth_3": ["rule", "0.9"],
              "start.damage": ["none", "5,6"]}
FIRST_STOCHASTIC_SEED = 24
MODEL = ("universe.rows", "universe.columns", "universe.boundary", "universe.rule", "universe.neighbours",
         "universe.noise", "start.density", "start.pattern", "universe.update_probability", "universe.birth_3",
         "start.damage")
LEFT_OUT = {"universe.birth_3": "rule", "start.damage": "none"}


def random_studies(rng, header, is_stochastic):
    """Two studies with some seeds in common. The second types one value where the first may have a list."""
    names = rng.sample(sorted(STOCHASTIC), 2) + [rng.choice(sorted(CHOICES))] if is_stochastic else rng.sample(
        sorted(CHOICES), 3)
    if "universe.rule" in names:  # These need a totalistic rule with two states.
        names = [name for name in names if name not in ("universe.noise", *list(STOCHASTIC)[:2])]
    first = {name: rng.sample([value.replace("HEADER", str(header)) for value in (CHOICES | STOCHASTIC)[name]],
                              rng.choice([1, 2]) if number else 2)
             for number, name in enumerate(names)}
    second = {name: values if rng.random() < 0.3 else [rng.choice(values)] for name, values in first.items()}
    generations = rng.choice([40, 100, 333])
    for lists, seeds in (first, ["1", "2"]), (second, ["2", "3"]):
        seeks = not {"universe.noise", "start.damage"} & set(lists) and rng.random() < 0.6
        yield lists | {"start.seed": seeds}, {
            "run.generations": generations, "run.stop_when_settled": "yes" if seeks else "no", "run.max_period": 6}, \
            rng.choice(["20 per decade", "10 per decade", "10"])


def lone_run(directory, settings):
    """The settings as used, the ending, and the series of the same universe when nothing stops it."""
    words = [f"{name}={value}" for name, value in settings.items()]
    directory.mkdir()
    harness.life(directory, *words)
    used, ending = configparser.ConfigParser(interpolation=None), harness.summary(directory / "output")
    used.read(directory / "output/used.ini")
    whole = directory / "output"
    if ending["settled"]:
        harness.life(directory, *(word for word in words if "stop_when" not in word), "output.directory=whole")
        whole = directory / "whole"
    model = {name: used.get(*name.split("."), fallback=LEFT_OUT.get(name)) for name in MODEL}
    has_chance = [model[f"universe.{key}"] for key in ("noise", "update_probability", "birth_3")] != ["0", "1", "rule"]
    counts = {name: np.array(values) for name, values in harness.read_statistics(whole).items()}
    cells, end = int(model["universe.rows"]) * int(model["universe.columns"]), ending["generation"]
    curves = {"density": counts["population"] / cells, "activity": (counts["births"] + counts["deaths"]) / cells}
    samples = ending["settled"]["period"] if ending["settled"] else end // 10
    with h5py.File(whole / "statistics.h5") as file:
        damage = file["damage"][:] if "damage" in file else None
    last = {name: curve[end - samples + 1:end + 1] for name, curve in curves.items()}
    return dict(ending, model=tuple(model.values()), seed=settings["start.seed"], curves=curves, cells=cells, last=last,
                path=directory / "output", seeks=settings["run.stop_when_settled"] == "yes" or has_chance,
                damage=damage, density=last["density"].mean(),
                activity=last["activity"].mean() if samples > 1 else 0)


def rows_of(result):
    return list(csv.DictReader(result.out.splitlines()))


def assert_mean(row, name, samples):
    error = np.std(samples, ddof=1) / len(samples) ** 0.5 if len(samples) > 1 else np.nan
    assert [float(row[name] or "nan"), float(row[f"{name}_error"] or "nan")] == pytest.approx(
        [np.mean(samples) if samples else np.nan, error], nan_ok=True, abs=1e-9)


def assert_survival(mean, rows, group):
    for row in rows[1:]:
        generation, is_known = int(row["generation"]), all(run["seeks"] for run in group)
        survives = [not run["settled"] or generation < run["settled"]["generation"] for run in group] * is_known
        assert_mean(row, "surviving", survives)
        assert_mean(row, "survivor_activity",
                    [run["curves"]["activity"][generation] for run in compress(group, survives)])
    tenth = np.array([run["last"]["activity"] for run in group if run["seeks"] and not run["settled"]])
    assert float(mean["susceptibility"] or "nan") == pytest.approx(
        group[0]["cells"] * tenth.var() if len(tenth) else np.nan, nan_ok=True, abs=1e-9)
    assert float(mean["moment_ratio"] or "nan") == pytest.approx(
        (tenth ** 2).mean() / tenth.mean() ** 2 if tenth.any() else np.nan, nan_ok=True)


@pytest.mark.filterwarnings("ignore::life_analysis.AnalysisWarning")
@pytest.mark.parametrize("seed", [3, 4, 24, *harness.only_long(*range(5, 24), *range(25, 40))])
def test_every_command_agrees_with_lone_runs(tmp_path, analyse, seed):
    rng, studies, members, runs = random.Random(seed), [], {}, []
    (tmp_path / "header.rle").write_text("x = 3, y = 3, rule = B36/S23:P20,30\n3o$obo$obo!")
    for name, (lists, limits, every) in zip("ab", random_studies(rng, tmp_path / "header.rle",
                                                                 seed >= FIRST_STOCHASTIC_SEED)):
        (tmp_path / name).mkdir()
        harness.life(tmp_path / name, *(f"{key}={value}" for key, value in limits.items()),
                     *(f"{'study.' * (len(values) > 1)}{key}={'|'.join(values)}" for key, values in lists.items()),
                     f"output.statistics_every={every}")
        studies.append(tmp_path / name / "output")
        own = [lone_run(tmp_path / f"{name}{number}", dict(zip(lists, values)) | limits)
               for number, values in enumerate(product(*lists.values()))]
        summary = json.loads(analyse("summary", "--json", studies[-1]).out)
        assert (summary["members_done"], summary["endings"]["settled"]) == (
            len(own), sum(bool(run["settled"]) for run in own))
        assert all(run["model"][3] in analyse("summary", studies[-1]).out for run in own[::len(own) - 1])
        runs += own
    for run in sorted(runs, key=lambda run: (run["seeks"], run["generation"])):
        members[run["model"], run["seed"]] = run
    groups = defaultdict(list)
    for run in members.values():
        groups[run["model"]].append(run)

    shared = open_study(studies).settings

    def model_of(row):
        known = shared | row | dict.fromkeys(MODEL[:2] * ("universe.size" in row), row.get("universe.size"))
        if known["universe.birth_3"] == "1":  # Where the chance varies, Life's own appears as a number.
            known["universe.birth_3"] = "rule"
        return tuple(known[name] for name in MODEL)

    table = analyse("table", *studies)
    assert len(rows_of(table)) == len(members)
    assert table.out == analyse("table", *(run["path"] for run in runs)).out
    for row in rows_of(table):
        run = members[model_of(row), row["start.seed"]]
        assert (row["checksum"], row["settled_generation"]) == (
            run["checksum"], str(run["settled"]["generation"]) if run["settled"] else "")
        assert [float(row["density"]), float(row["activity"])] == pytest.approx([run["density"], run["activity"]])
        assert row.get("damage", "") == ("" if run["damage"] is None else str(run["damage"][-1]))
    for place, name in enumerate(MODEL):
        value = rng.choice(runs)["model"][place]
        assert len(rows_of(analyse("table", *studies, "--where", f"{name}={value}"))) == sum(
            model[place] == value for model, _ in members)

    means, series = (rows_of(analyse("table", option, *studies)) for option in ("--mean", "--series"))
    fits = json.loads(analyse("fit", "--json", *studies).out)["groups"]
    assert Counter(map(model_of, means)) == Counter(list(groups))
    for mean, fit in zip(means, fits, strict=True):
        group, notes = groups[model_of(mean)], " ".join(fit["notes"])
        rows = [row for row in series if model_of(row) == model_of(mean)]
        assert model_of(fit["settings"]) == model_of(mean) and fit["runs"] == int(mean["members"]) == len(group)
        assert int(rows[-1]["generation"]) >= max(run["generation"] for run in group)
        for name in "density", "activity":
            assert_mean(mean, name, [run[name] for run in group])
            for row in rows[1:]:
                assert_mean(row, name, [run["curves"][name][int(row["generation"])] for run in group])
        assert_survival(mean, rows, group)
        for row in rows * ("damage" in mean):
            assert_mean(row, "damage", [run["damage"][int(row["generation"])] for run in group
                                        if run["damage"] is not None])
        assert fit["last_density"]["value"] == pytest.approx(float(mean["density"]))
        assert bool(fit["final_density"]) == bool(rows[-1]["excess_density"]) == ("no final value" not in notes)
        assert (fit["settling"] or {"runs": 0})["runs"] == sum(bool(run["settled"]) for run in group)
        assert ("did not settle" in notes) == any(run["seeks"] and not run["settled"] for run in group)
        assert ("unknown whether" in notes) == any(not run["seeks"] for run in group)

    pool = open_study(studies)
    for simulation, generation, checksum in zip(pool.simulations(), pool["generation"], pool["checksum"], strict=True):
        simulation.advance(generation)
        assert simulation.checksum == checksum
    analyse("verify", *studies, *(run["path"] for run in runs))
    warnings = analyse("plot", *studies, "--show", "survival,surviving,survivor-activity", "-o", tmp_path / "p.svg").err
    assert ("unknown whether" in warnings) == any(not run["seeks"] for run in members.values())
    analyse("report", *studies, "-o", tmp_path / "r.html")
    assert (tmp_path / "r.html").read_text().count("<h3>") == len(groups)
