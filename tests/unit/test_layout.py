"""The order of the source: no circle of includes, and the folders as docs/contributors/architecture.md lists them."""

import graphlib
import re

from harness import ROOT

SOURCE = ROOT / "src"


def includes():
    """Pairs of a file and a header that it includes, from src on. The public headers are left out."""
    for file in SOURCE.rglob("*.[ch]"):
        for name in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE):
            for header in [folder / name for folder in (file.parent, SOURCE) if (folder / name).exists()][:1]:
                yield file.relative_to(SOURCE), header.resolve().relative_to(SOURCE)


def test_no_modules_include_each_other_in_a_circle():
    """A .c file and the header of its name are one module."""
    modules = graphlib.TopologicalSorter()
    for file, header in includes():
        if file.with_suffix("") != header.with_suffix(""):
            modules.add(file.with_suffix(""), header.with_suffix(""))
    assert len(list(modules.static_order())) > 100  # a circle raises CycleError, which names it


def test_a_folder_uses_only_those_before_it_in_the_manual():
    cells = re.findall(r"^\| (`.+?`) \|", (ROOT / "docs/contributors/architecture.md").read_text(), re.MULTILINE)
    order = re.findall(r"`(\w+)`", " ".join(cells))
    assert sorted(order) == sorted(folder.name for folder in SOURCE.iterdir() if folder.is_dir())
    assert [(file, header) for file, header in includes()
            if order.index(header.parts[0]) > order.index(file.parts[0])] == []
