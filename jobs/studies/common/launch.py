"""Finds the life_analysis of the same build or installation, and a Python with its libraries.

Debian's libraries belong to /usr/bin/python3, and another python3 may come first on PATH. LIFE_PYTHON names an
interpreter instead. This file needs only the standard library.
"""

import os
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

LIBRARIES = "h5py", "jinja2", "matplotlib", "numpy", "scipy", "tqdm"
STUDIES = Path(__file__).resolve().parents[1]
IN_CHECKOUT = STUDIES.parent.name == "jobs"
# The top of the checkout, or the prefix of the installation.
TOP = STUDIES.parents[1 if IN_CHECKOUT else 2]


def _use_python_with_libraries(name: str) -> None:
    """Starts the script again with another Python if LIFE_PYTHON names one, or if this one lacks a library.
    LIFE_STUDY_PYTHON marks the second start, so that there is no third."""
    named = os.environ.get("LIFE_PYTHON")
    missing = [library for library in LIBRARIES if not find_spec(library)]
    if not os.environ.pop("LIFE_STUDY_PYTHON", None) and (named or missing):
        os.environ["LIFE_STUDY_PYTHON"] = python = named or "/usr/bin/python3"
        try:
            os.execvp(python, [python, *sys.argv])
        except OSError as error:
            missing = [f"{python} ({error.strerror})"]
    if missing:
        print(f"{name}: error: cannot find {', '.join(missing)}; name a Python that has {', '.join(LIBRARIES)} "
              "in LIFE_PYTHON", file=sys.stderr)
        sys.exit(2)


def launch(name: str, package: str) -> None:
    """Runs the function main of a study's `package`, and exits with its status. `name` is the study's name in
    messages."""
    _use_python_with_libraries(name)
    sys.path.insert(1, str(TOP / ("analysis" if IN_CHECKOUT else "lib/life-mpi")))
    sys.exit(import_module("common.driver").run(name, import_module(f"{package}.main").main))
