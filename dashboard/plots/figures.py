"""A result's figures as HoloViews objects, for notebooks and files."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np

from dashboard import theme
from dashboard.plots.chart import Chart, Drawing
from dashboard.plots.density import DENSITY, draw_density
from dashboard.plots.estimators import (
    completeness_chart,
    draw_completeness,
    draw_sweep,
    sweep_chart,
)
from dashboard.plots.magnitudes import MAGNITUDES, draw_magnitudes
from dashboard.plots.marginal import MARGINAL, draw_marginal
from dashboard.plots.pit import PIT, QQ, draw_pit, draw_qq
from photoz_core.diagnostics import Diagnosis
from photoz_core.experiment.extent import magnitude_span, redshift_limit
from photoz_core.experiment.result import Result
from photoz_core.studies.sweeps import Point, Sweep


def density_plot(result: Result | Diagnosis) -> Any:
    diagnosis = _diagnosis(result)
    return still(
        DENSITY, draw_density(diagnosis.galaxies.judged(), _z_max(diagnosis)), _simulated(result)
    )


def pit_plot(result: Result | Diagnosis) -> Any:
    return still(PIT, draw_pit(_diagnosis(result)), _simulated(result))


def qq_plot(result: Result | Diagnosis) -> Any:
    return still(QQ, draw_qq(_diagnosis(result)), _simulated(result))


def marginal_plot(result: Result | Diagnosis) -> Any:
    diagnosis = _diagnosis(result)
    return still(MARGINAL, draw_marginal(diagnosis, _z_max(diagnosis)), _simulated(result))


def magnitude_plot(result: Result) -> Any:
    magnitudes = [galaxies.magnitude(result.band) for galaxies in (result.training, result.test)]
    span = magnitude_span(np.concatenate(magnitudes))
    return still(MAGNITUDES, draw_magnitudes(result, span), _simulated(result))


def completeness_plot(result: Result | Diagnosis) -> Any:
    chart = completeness_chart({"curve": theme.TARGET})
    return still(chart, draw_completeness({"curve": _diagnosis(result)}), _simulated(result))


def sweep_plot(sweep: Sweep, points: Sequence[Point], metric: str) -> Any:
    chart = sweep_chart(sweep, metric, legend=True)
    simulated = any(point.summary.get("simulated") for point in points)
    return still(chart, draw_sweep(sweep, points, metric), simulated)


def overview(result: Result | Diagnosis) -> Any:
    plots = (density_plot, pit_plot, qq_plot, marginal_plot)
    return (
        hv.Layout([plot(result) for plot in plots]).cols(2).opts(shared_axes=False, backend="bokeh")
    )


def still(chart: Chart, drawing: Drawing, simulated: bool) -> Any:
    """A chart of a fixed size that carries its own title."""
    title = chart.title + (" (simulated)" if simulated else "")
    size = {"responsive": False, "width": 420, "height": 380}
    return chart.figure(drawing).opts(
        title=title, fontsize={"title": "9pt"}, **size, backend="bokeh"
    )


def _diagnosis(result: Result | Diagnosis) -> Diagnosis:
    return result.diagnosis if isinstance(result, Result) else result


def _simulated(result: Result | Diagnosis) -> bool:
    return isinstance(result, Result) and result.simulated


def _z_max(diagnosis: Diagnosis) -> float:
    return redshift_limit(diagnosis.galaxies.z_spec)
