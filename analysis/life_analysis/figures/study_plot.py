"""`life-analysis plot` and Study.plot: chooses the kind of figure that the options ask for."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..errors import AnalysisError
from ..estimates.fit import fit_ensemble
from ..estimates.study import Study
from ..plot_options import PlotOptions
from ..series import QUANTITIES
from .collapse import Collapse
from .phases import phase_figure
from .plots import against_figure, check_curves, collapsed_figure, series_figure
from .style import make_room_for_key, set_scales


def plot_study(study: Study, options: PlotOptions, axes: Sequence[Axes]) -> Figure:
    """The figure for Study.plot. The user will save it with a plain savefig, so a new figure is widened to hold its
    key."""
    figure = study_figure(study, options, axes)
    if not axes:
        make_room_for_key(figure)
    return figure


def study_figure(study: Study, options: PlotOptions, axes: Sequence[Axes] = ()) -> Figure:
    """Draws the figure that the options ask for, into `axes` if there are any, and otherwise into a new figure."""
    collapse = Collapse(options.scale_x, options.scale_y, options.critical).with_full_names(study)
    if len(options.against) == 2:
        return phase_figure(study, options.against, options.show, options.log, axes)
    if options.against:
        figure = against_figure(study, options.against[0], options.show, collapse, axes)
        if "x" in (options.log or "") and not study.is_number(study.parameter(options.against[0])):
            raise AnalysisError(f"{options.against[0]} is not a number, so its axis cannot be logarithmic")
    else:
        check_curves(len(study.representatives()))
        if collapse:
            figure = collapsed_figure(list(study.combinations()), options.show or ["activity"], collapse, axes)
        else:
            ensembles = [part.ensemble() for part in study.combinations()]
            fits = [fit_ensemble(ensemble) for ensemble in ensembles] if options.fit else []
            figure = series_figure(ensembles, fits, options.show or list(QUANTITIES), axes)
    for panel in (axes or figure.axes) if options.log is not None else ():
        set_scales(panel, options.log or "")
    return figure
