"""The frame around the pages."""

import gc
import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import holoviews as hv
import panel as pn
import panel_material_ui as pmui
from tornado.websocket import WebSocketClosedError

from dashboard import theme
from dashboard.browser import Tab
from dashboard.offer import Offer
from dashboard.pages.compare import Compare
from dashboard.pages.explore import Explore
from dashboard.pages.explore.frames import Composer
from dashboard.pages.explore.view import View
from dashboard.pages.plan import PlanPage
from dashboard.pages.your_data import YourData
from dashboard.panel_tuning import unlink_busy, without_debounce
from dashboard.plots import density_plot
from photoz_core.experiment import runner
from photoz_core.experiment.settings import ESTIMATOR_LABELS, Experiment

TITLE = "Photo-z Lab"

# Panel leaves a write unawaited when a tab closes in mid-frame, which is no fault of anyone's.
logging.getLogger("asyncio").addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))
)
pn.config.respect_explicit_sizing = True
pn.extension("mathjax")  # Bokeh's own copy, for subscripts on axes


@cache
def warm_up() -> None:
    """Compile and import all that a page needs, before the first visitor has to wait for it."""
    for estimator in ESTIMATOR_LABELS:
        runner.warm_up(estimator)
    runner.warm_up_remedies()
    frame = Composer(Offer()).compose(View(Offer().opening), preview=True)
    assert frame.result is not None
    frame.result.forecast.to_dict()
    hv.render(density_plot(frame.result), backend="bokeh")
    # What exists now lives for good; sparing the collector from walking it avoids long stalls.
    gc.collect()
    gc.freeze()


def build_page(offer: Offer) -> Any:
    query = {
        name: values[-1].decode(errors="replace") for name, values in pn.state.session_args.items()
    }
    tab = without_debounce(Tab(margin=0, width=0, height=0))
    offer = Offer(offer.files)  # this tab's own, which its uploads join
    pages = _Pages(offer, tab, Explore(offer, query, tab))
    page = pmui.Page(
        title=TITLE,
        header=[pages.menu, tab],
        sidebar=[pages.sidebar],
        main=[pages.main],
        sidebar_width=300,
        sidebar_resizable=False,
        theme_config=theme.MATERIAL,
        sx=theme.PAGE,
        busy_indicator=None,
    )
    return unlink_busy(page)


class _Pages:
    """Each page is built when it is first opened, and only hidden when another is."""

    def __init__(self, offer: Offer, tab: Tab, explore: Explore) -> None:
        self._explore = explore
        self._builders: dict[str, Callable[[], Any]] = {
            "Explore": lambda: explore,
            "Compare": lambda: Compare(offer, tab, explore.experiment, self._open_in_explore),
            "Plan": lambda: PlanPage(offer, tab, explore.experiment, self._open_in_explore),
            "Your data": lambda: YourData(offer, tab, explore.experiment, self._open_in_explore),
        }
        self._built: dict[str, tuple[Any, Any]] = {}
        self.sidebar, self.main = (pn.Column(sizing_mode="stretch_width") for _ in range(2))
        self.menu = pmui.RadioButtonGroup(
            options=list(self._builders), sx=theme.MENU, align="center", margin=(0, 40)
        )
        self.menu.param.watch(lambda event: self._show(event.new), "value")
        self._show("Explore")

    def _show(self, name: str) -> None:
        if name not in self._built:
            page = self._builders[name]()
            self._built[name] = pn.Column(*page.sidebar, sizing_mode="stretch_width"), page.main
            for holder, part in zip((self.sidebar, self.main), self._built[name], strict=True):
                holder.append(part)
        for other, parts in self._built.items():
            for part in parts:
                part.visible = other == name

    def _open_in_explore(self, experiment: Experiment, *, stay: bool = False) -> None:
        if not stay:
            self.menu.value = "Explore"
        self._explore.open(experiment)
