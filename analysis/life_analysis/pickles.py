"""Lets the pickles of release 1.1.0 load.

A pickle names each class by its module. In that release all modules lay at the top of the package, so their names are
kept as aliases of the modules that hold the classes now.
"""

import sys
from importlib import import_module

# For each of today's folders, the modules that release 1.1.0 had at the top of the package.
MOVED = {"files": "hdf5 run state statistics study_file", "engine": "handle simulation",
         "estimates": "averages difference fit members relaxation study tail"}


def add_released_module_names() -> None:
    places = {name: f"{folder}.{name}" for folder, names in MOVED.items() for name in names.split()}
    for old, new in (places | {"ending": "files.summary"}).items():
        sys.modules[f"{__package__}.{old}"] = import_module(f"{__package__}.{new}")
