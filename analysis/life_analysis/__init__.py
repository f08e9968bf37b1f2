"""Reads and analyses the output of life-mpi, and runs its engine. Reading needs neither MPI nor the engine.

    run = open_run("output")
    run.series().density
    run.map().population
    run.state().read((0, 0, 100, 200))
    fit_runs(["soup-1", "soup-2"])[0].final_density
    open_study("study").means()

    Simulation(size=512, density=0.375, seed=7).advance(1000).density

The package has these folders. Each uses only the modules beside this file and the folders above it in this list.
The one exception is Study.plot, which calls `figures`.

    files       reads and checks the files of runs and studies
    exports     writes cells and maps for other programs
    engine      the Simulation class, which calls the C library
    estimates   tables, means over seeds, and fits
    figures     plots and the report
    cli         the life-analysis command
"""

from .engine.simulation import Simulation
from .errors import AnalysisError, AnalysisWarning, DamagedFile
from .estimates.averages import Estimate
from .estimates.difference import Difference, compare, compare_runs
from .estimates.fit import Fit, Settling, fit_runs
from .estimates.pool import open_study
from .estimates.relaxation import Relaxation
from .estimates.study import Study
from .estimates.tail import Tail
from .files.run import Run, open_run
from .files.state import State, open_state
from .files.statistics import PopulationMap
from .files.summary import Settled, Steady
from .geometry import Region, Universe
from .pickles import add_released_module_names
from .series import Series

__version__ = "1.3.0"
__all__ = ["AnalysisError", "AnalysisWarning", "DamagedFile", "Difference", "Estimate", "Fit", "PopulationMap",
           "Region", "Relaxation", "Run", "Series", "Settled", "Settling", "Simulation", "State", "Steady", "Study",
           "Tail", "Universe", "compare", "compare_runs", "fit_runs", "open_run", "open_state", "open_study"]

add_released_module_names()
