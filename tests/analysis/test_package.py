"""The package as a whole: the order of its folders, and what release 1.1.0 pickled."""

import ast
import pickle
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import harness
import naive
import numpy as np
import pytest

from life_analysis import DamagedFile, Estimate, Settled, Steady, open_study

PACKAGE = harness.ROOT / "analysis" / "life_analysis"
FOLDERS = ["files", "exports", "engine", "estimates", "figures", "cli"]


def test_modules_import_only_from_earlier_folders_and_never_in_a_circle():
    def level(module):
        return FOLDERS.index(module.split(".")[1]) if module.count(".") > 1 else -1

    uses = {".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")
            if not path.name.startswith("__")}
    for module, path in uses.items():
        imports = [(resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0]), alias.name)
                   for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom) and node.level
                   for alias in node.names]
        uses[module] = {name for source, member in imports for name in (source, f"{source}.{member}") if name in uses}
        if module == "life_analysis.estimates.study":  # Study.plot imports this when it is called.
            uses[module].remove("life_analysis.figures.study_plot")
        assert max(map(level, uses[module]), default=-1) <= level(module), module
    assert len(list(TopologicalSorter(uses).static_order())) > 40


def test_what_release_1_1_0_pickled_loads(monkeypatch):
    monkeypatch.chdir(harness.ROOT / "tests" / "formats")
    old = pickle.loads((harness.ROOT / "tests/analysis/released/1.1.0.pickle").read_bytes())
    history = list(naive.history(naive.soup(8, 12, 0.5, 3), 7))
    old["simulation"].advance(2)
    assert np.array_equal(old["simulation"].cells, history[7]) and old["simulation"].label == "mine"
    assert old["series"]["density"].tolist() == [cells.mean() for cells in history[1:6]]
    assert old["run"].series().population[-1] == old["state"].read().sum()
    assert np.array_equal(old["block"].unpack(), old["state"].read((0, 0, 2, 8)))
    assert (old["settled"], old["steady"], old["difference"].cells) == (Settled(3, 2), Steady(3, 2), 0)
    assert old["map"].universe == old["run"].universe and isinstance(old["error"], DamagedFile)
    assert old["fit"].final_density == Estimate(0.03, 0.001) and ("decay time of the tail", "9.0 ± 1.0") in old[
        "fit"].facts()
    now = open_study("version-2-study")
    for table in (lambda study: study.means()), (lambda study: study.where(size=9).series()):
        for name, column in table(now).items():
            assert table(old["study"])[name] == pytest.approx(column, nan_ok=True)
