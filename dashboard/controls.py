"""Widgets made from the knobs. They show an `Experiment`, and report changes to it."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui
from bokeh.models import PrintfTickFormatter

from dashboard import theme
from dashboard.offer import Offer
from dashboard.panel_tuning import without_debounce
from photoz_core.experiment.extent import Extent
from photoz_core.experiment.knobs import Knob
from photoz_core.experiment.settings import KNOBS, Experiment

# Called with the changed settings, and whether the hand has let go.
Listener = Callable[[dict[str, Any], bool], None]

_SPACING = {"sizing_mode": "stretch_width", "margin": (5, 10)}
# Round numbers, evenly spread on a logarithmic scale.
_LADDER = sorted(
    {round(step * 10**power) for power in range(9) for step in (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)}
)


class Control:
    """One widget, and under it the reason why it is disabled when it is."""

    def __init__(self, knobs: tuple[Knob, ...], widget: Any, listener: Listener) -> None:
        self.knobs, self.widget, self._listener = knobs, without_debounce(widget), listener
        self.knob, self._showing = knobs[0], False
        dragged = "value_throttled" in widget.param
        widget.param.watch(lambda _: self._report(settled=not dragged), "value")
        if dragged:
            widget.param.watch(lambda _: self._report(settled=True), "value_throttled")

    def show(self, experiment: Experiment, extent: Extent | None) -> None:
        """Make the widget agree with the experiment, without reporting that as a change."""
        values = [getattr(experiment, knob.name) for knob in self.knobs]
        self._showing = True
        try:
            self.widget.param.update(self._state(extent, *values))
            # The browser knows a slider's stop by its place, which new stops may have moved.
            self.widget.param.trigger("value")
        finally:
            self._showing = False

    def _state(self, extent: Extent | None, *values: Any) -> dict[str, Any]:
        return {"value": values[0]}

    def _settings(self) -> dict[str, Any]:
        return {self.knob.name: self.widget.value}

    def _report(self, *, settled: bool) -> None:
        if not self._showing:
            self._listener(self._settings(), settled)


class Choice(Control):
    """A menu. The widget holds labels, and the values that they stand for stay on the server."""

    def __init__(
        self, knob: Knob, listener: Listener, options: Callable[[Extent | None], dict[str, Any]]
    ) -> None:
        self._options_for, self._options = options, {}  # type: ignore[var-annotated]
        widget = pmui.Select(label=knob.label, description=knob.help, size="small", **_SPACING)
        widget.margin = (8, 10)
        super().__init__((knob,), widget, listener)

    def _state(self, extent: Extent | None, *values: Any) -> dict[str, Any]:
        self._options = self._options_for(extent)
        if values[0] not in self._options.values():
            self._options[str(values[0])] = values[0]
        label = next(label for label, value in self._options.items() if value == values[0])
        return {"options": list(self._options), "value": label}

    def _settings(self) -> dict[str, Any]:
        return {self.knob.name: self._options[self.widget.value]}


class Count(Control):
    """A whole number on a logarithmic slider, with a stop for the knob's unset value."""

    def __init__(self, knob: Knob, listener: Listener) -> None:
        widget = pmui.DiscreteSlider(options=[0], value=0, marks=False, **_slider_options(knob))
        super().__init__((knob,), widget, listener)

    def _state(self, extent: Extent | None, *values: Any) -> dict[str, Any]:
        knob, (value,) = self.knob, values
        low, high = knob.slider or knob.bounds or (0, 0)
        if extent and knob.name in ("train_size", "test_size"):
            high = (extent.trainable if knob.name == "train_size" else extent.testable) - 1
        numbers = {number for number in _LADDER if low <= number <= high} | ({value} - {None})
        stops = {f"{number:,}": number for number in sorted(numbers)}
        if knob.unset:
            # The slider cannot hold None, and no count is zero.
            stops = (
                {knob.unset: 0} | stops if knob.unset == "automatic" else stops | {knob.unset: 0}
            )
        return {"options": stops, "value": value or 0}

    def _settings(self) -> dict[str, Any]:
        return {self.knob.name: self.widget.value or None}


class Amount(Control):
    def __init__(self, knob: Knob, listener: Listener) -> None:
        decimals = "0" if knob.step >= 1 else "0.00"
        widget = pmui.FloatSlider(step=knob.step, format=decimals, **_slider_options(knob))
        if knob.unit:
            unit = "%%" if knob.unit == "%" else f" {knob.unit}"
            widget.format = PrintfTickFormatter(format=f"%.{0 if knob.step >= 1 else 2}f{unit}")
        super().__init__((knob,), widget, listener)

    def _state(self, extent: Extent | None, *values: Any) -> dict[str, Any]:
        (low, high), (value,) = self.knob.slider or self.knob.bounds or (0, 1), values
        return {"start": min(low, value), "end": max(high, value), "value": value}

    def _settings(self) -> dict[str, Any]:
        return {self.knob.name: round(self.widget.value, 6)}


class MagnitudeRange(Control):
    """Two knobs on one slider. A handle at its end of the slider means no cut."""

    def __init__(self, role: str, label: str, color: str, listener: Listener) -> None:
        knobs = KNOBS[f"{role}_mag_min"], KNOBS[f"{role}_mag_max"]
        options = _slider_options(knobs[0]) | {
            "label": label,
            "description": "Galaxies outside this range are left out; the ends mean no cut.",
        }
        widget = pmui.RangeSlider(
            step=knobs[0].step, format="0.0[0]", sx={"color": color}, **options
        )
        super().__init__(knobs, widget, listener)

    def _state(self, extent: Extent | None, *values: Any) -> dict[str, Any]:
        cuts = [value + margin for value in values if value is not None for margin in (-0.05, 0.05)]
        reach = [*(extent.magnitudes if extent else (15, 25)), *cuts]
        ends = round(min(reach), 2), round(max(reach), 2)
        handles = tuple(end if cut is None else cut for end, cut in zip(ends, values, strict=True))
        return {"start": ends[0], "end": ends[1], "value": handles}

    def _settings(self) -> dict[str, Any]:
        ends = self.widget.start, self.widget.end
        return {
            knob.name: None if np.isclose(handle, end) else round(handle, 2)
            for knob, handle, end in zip(self.knobs, self.widget.value, ends, strict=True)
        }


def _slider_options(knob: Knob) -> dict[str, Any]:
    return {"label": knob.label, "description": knob.help, "size": "small", **_SPACING}


def _control(knob: Knob, offer: Offer, listener: Listener) -> Control:
    unset = {knob.unset.capitalize(): None} if knob.unset else {}
    if knob.kind is object:
        sources = {offer.labels[name]: source for name, source in offer.sources.items()}
        return Choice(knob, listener, lambda _: unset | sources)
    if knob.choices:
        labelled = {label: value for value, label in knob.choices.items()}
        return Choice(knob, listener, lambda _: unset | labelled)
    if knob.name == "band":
        return Choice(
            knob, listener, lambda extent: unset | {b: b for b in (extent.bands if extent else ())}
        )
    if knob.kind is bool:
        widget = pmui.Switch(label=knob.label, description=knob.help, size="small", **_SPACING)
        return Control((knob,), widget, listener)
    counts = knob.kind is int and knob.bounds and knob.bounds[0] > 0
    return Count(knob, listener) if counts else Amount(knob, listener)


class Controls:
    """A control for every knob: those named in `first` in plain view, the rest folded away."""

    def __init__(self, offer: Offer, listener: Listener, first: Iterable[str]) -> None:
        ranges = [
            MagnitudeRange("train", "Training magnitudes", theme.TRAINING, listener),
            MagnitudeRange("target", "Target magnitudes", theme.TARGET, listener),
        ]
        paired = {knob.name for control in ranges for knob in control.knobs}
        others = [
            _control(knob, offer, listener) for knob in KNOBS.values() if knob.name not in paired
        ]
        self._controls = {control.knob.name: control for control in ranges + others}
        self._reasons = {name: _reason_pane() for name in self._controls}
        shown = list(first)
        folded: dict[str, list[Any]] = {}
        for name, control in self._controls.items():
            if name not in shown:
                folded.setdefault(control.knob.section, []).extend(self._views(name))
        self.in_view = [view for name in shown for view in self._views(name)]
        self.folded = [
            (section, pn.Column(*views, sizing_mode="stretch_width"))
            for section, views in folded.items()
        ]

    def show(self, experiment: Experiment, extent: Extent | None) -> None:
        for control in self._controls.values():
            control.show(experiment, extent)
        self.disable_what_does_not_apply(experiment)

    def disable_what_does_not_apply(self, experiment: Experiment) -> None:
        reasons = experiment.inapplicable()
        for name, control in self._controls.items():
            control.widget.disabled = name in reasons
            self._reasons[name].param.update(object=reasons.get(name, ""), visible=name in reasons)

    def _views(self, name: str) -> list[Any]:
        return [self._controls[name].widget, self._reasons[name]]


def _reason_pane() -> Any:
    styles = {"font-size": "11px", "color": theme.MUTED}
    return pn.pane.HTML(visible=False, margin=(-10, 10, 4, 10), styles=styles)
