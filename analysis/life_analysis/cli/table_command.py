"""The command `table`, which prints a study's members, their means over seeds, or another of its tables as CSV."""

from argparse import Namespace
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import repeat

from ..estimates.averages import Table
from ..estimates.pool import open_sources, study_of
from ..estimates.study import Study
from ..series import QUANTITIES
from .printing import cells_of, print_cells, text_cell

# Rows are formatted and printed in parts of this size, which bounds the memory that their text takes.
ROWS_AT_ONCE = 1 << 14


def table(arguments: Namespace) -> None:
    study = study_of(open_sources(arguments.runs), arguments.where)
    tables = Study.series, Study.census, Study.growth, Study.unsettled
    if asked := [table_of for table_of in tables if getattr(arguments, table_of.__name__)]:
        _print_combinations(study, asked[0])
    elif arguments.mean:
        means = study.means()
        results = {name: column for name, column in means.items() if name not in study.parameters}
        print(",".join(means))
        _print_rows(study.representatives(), [name for name in means if name not in results],
                    lambda _, rows: [cells_of(column[rows]) for column in results.values()])
    else:
        study = study.longest() if arguments.longest else study
        study.require_members()
        study.warn_of_notes()
        columns = [*dict.fromkeys([*study.results, *["lifespan"] * arguments.longest])]
        print(",".join([*study.parameters, *columns]))
        _print_rows(study, study.parameters,
                    lambda part, _: [cells_of(part[name], name not in QUANTITIES) for name in columns])


def _print_rows(study: Study, parameters: list[str], results: Callable[[Study, slice], list[list[str]]]) -> None:
    """Prints a row for each member: its values of the `parameters`, and then its results.

    `results` gives the cells of the result columns for a part of the study and that part's slice of the rows. A setting
    is printed as life-mpi spelt it, and is not converted to a number and back.
    """
    for first in range(0, len(study), ROWS_AT_ONCE):
        rows = slice(first, first + ROWS_AT_ONCE)
        part = replace(study, rows=study.rows[rows])
        print_cells([*(_setting_cells(part, name) for name in parameters), *results(part, rows)])


def _setting_cells(study: Study, name: str) -> Iterable[str]:
    values, index = study.members.parameters[name].values, study.index(name).tolist()
    cells = {place: values[place] if values[place].isdecimal() else text_cell(values[place]) for place in set(index)}
    return map(cells.__getitem__, index)


def _print_combinations(study: Study, table_of: Callable[[Study], Table]) -> None:
    """Prints a table for each combination under one heading, with the combination's settings before each row."""
    names = study.combination_parameters
    for number, part in enumerate(study.combinations()):
        found = table_of(part)
        if not number:
            print(",".join([*names, *found]))
        print_cells([*(repeat(text_cell(part.choice[name])) for name in names), *map(cells_of, found.values())])
