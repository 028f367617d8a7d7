"""What a user is looking at, as a value and as a link."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from dashboard.offer import Offer
from dashboard.plots.density import Window
from photoz_core.errors import InputError
from photoz_core.experiment.links import from_query, to_query
from photoz_core.experiment.settings import KNOBS, Experiment

PINNED = "pin."


@dataclass(frozen=True)
class View:
    experiment: Experiment
    pinned: Experiment | None = None
    window: Window | None = None


def link_to(view: View, offer: Offer) -> str:
    query = to_query(view.experiment, offer.sources)
    if view.pinned:
        pinned = to_query(view.pinned, offer.sources)
        query |= {PINNED + name: text for name, text in pinned.items() if name in KNOBS}
    if view.window:
        query["zoom"] = "_".join(f"{edge:.5g}" for span in view.window for edge in span)
    return urlencode(query)


def view_from(query: Mapping[str, str], offer: Offer) -> View:
    """A query that names no catalogue, as a typed one may not, changes the opening experiment."""
    opening = {} if "catalog" in query else to_query(offer.opening, offer.sources)
    pinned = {
        name.removeprefix(PINNED): text for name, text in query.items() if name.startswith(PINNED)
    }
    return View(
        from_query({**opening, **query}, offer.sources).applicable(),
        from_query(pinned, offer.sources).applicable() if pinned else None,
        _window(query["zoom"]) if "zoom" in query else None,
    )


def checked_window(left: float, right: float, bottom: float, top: float) -> Window | None:
    """None unless it is a box that can be drawn."""
    sizes = right - left, top - bottom
    drawable = all(math.isfinite(size) and 1e-6 < size < 1e6 for size in sizes)
    return ((left, right), (bottom, top)) if drawable else None


def _window(text: str) -> Window:
    try:
        window = checked_window(*map(float, text.split("_")))
    except (ValueError, TypeError):
        window = None
    if window is None:
        raise InputError("The zoom must be four redshifts: left_right_bottom_top.")
    return window
