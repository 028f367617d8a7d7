"""Choosing and arranging a widget for every knob."""

from collections.abc import Collection, Iterable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from dashboard import theme
from dashboard.controls.widgets import (
    SPACING,
    Amount,
    Bands,
    Choice,
    Control,
    Desert,
    Listener,
    Logarithmic,
    MagnitudeRange,
    Offsets,
    Remedies,
)
from dashboard.offer import Offer
from photoz_core.experiment.extent import Extent
from photoz_core.experiment.knobs import Knob
from photoz_core.experiment.settings import KNOBS, Experiment
from photoz_core.experiment.stops import is_logarithmic

# These mean something else, or nothing, in another catalogue or band.
_MAGNITUDE_CUTS = tuple(name for name in KNOBS if "_mag_" in name)
_BAND_SPECIFIC = ("band", "bands", "target_offsets", "forget_vega")
_OUTDATED_BY = {
    "catalog": ("target", "size", "train_size", "test_size", *_BAND_SPECIFIC, *_MAGNITUDE_CUTS),
    "target": ("bands", "target_offsets", "forget_vega"),
    "band": _MAGNITUDE_CUTS,
}


def outdated_by(changed: Iterable[str]) -> dict[str, Any]:
    """The knobs that go back to their defaults when these change, with those defaults."""
    return {name: KNOBS[name].default for key in changed for name in _OUTDATED_BY.get(key, ())}


def control_for(knob: Knob, offer: Offer, listener: Listener) -> Control:
    unset = {knob.unset.capitalize(): None} if knob.unset else {}
    if knob.kind is object:
        return Choice(
            knob,
            listener,
            lambda _: unset | dict(zip(offer.labels.values(), offer.sources.values(), strict=True)),
        )
    if knob.choices:
        labelled = {label: value for value, label in knob.choices.items()}
        return Choice(knob, listener, lambda _: unset | labelled)
    if knob.name == "band":
        return Choice(
            knob, listener, lambda extent: unset | {b: b for b in (extent.bands if extent else ())}
        )
    if knob.name == "remedy":
        return Remedies(knob, listener)
    if knob.listing:
        return Offsets(knob, listener) if knob.slider else Bands(knob, listener)
    if knob.kind is bool:
        widget = pmui.Switch(label=knob.label, description=knob.help, size="small", **SPACING)
        return Control((knob,), widget, listener)
    return (
        Logarithmic(knob, listener)
        if is_logarithmic(knob) or knob.unset
        else Amount(knob, listener)
    )


class Controls:
    """A control for each of the `names`: the `first` in plain view, the rest folded away."""

    def __init__(
        self, offer: Offer, listener: Listener, first: Iterable[str], names: Collection[str] = KNOBS
    ) -> None:
        ranges = [
            MagnitudeRange("train", "Training magnitudes", theme.TRAINING, listener),
            MagnitudeRange("target", "Target magnitudes", theme.TARGET, listener),
            Desert(listener),
        ]
        paired = {knob.name for control in ranges for knob in control.knobs}
        others = [control_for(KNOBS[name], offer, listener) for name in names if name not in paired]
        by_name = {control.knob.name: control for control in ranges + others}
        self._controls = {name: by_name[name] for name in names if name in by_name}
        self._reasons = {name: _reason_pane() for name in self._controls}
        shown = list(first)
        folded: dict[str, list[Any]] = {}
        for name, control in self._controls.items():
            if name not in shown:
                folded.setdefault(control.knob.section, []).extend(self.views(name))
        self.folded = [
            (section, pn.Column(*views, sizing_mode="stretch_width"))
            for section, views in folded.items()
        ]

    def show(self, experiment: Experiment, extent: Extent | None) -> None:
        for control in self._controls.values():
            control.show(experiment, extent)
        reasons = experiment.inapplicable()
        for name, control in self._controls.items():
            control.widget.disabled = name in reasons
            self._reasons[name].param.update(object=reasons.get(name, ""), visible=name in reasons)

    def views(self, *names: str) -> list[Any]:
        return [
            view for name in names for view in (*self._controls[name].views, self._reasons[name])
        ]


def _reason_pane() -> Any:
    styles = {"font-size": "11px", "color": theme.MUTED}
    return pn.pane.HTML(visible=False, margin=(-10, 10, 4, 10), styles=styles)
