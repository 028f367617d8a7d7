"""The frame around the pages."""

import gc
from functools import cache
from typing import Any

import holoviews as hv
import panel as pn
import panel_material_ui as pmui

from dashboard import theme
from dashboard.browser import Tab
from dashboard.offer import Offer
from dashboard.pages.explore import Explore
from dashboard.pages.explore.frames import Composer
from dashboard.pages.explore.view import View
from dashboard.panel_tuning import unlink_busy, without_debounce
from dashboard.plots import density_plot

TITLE = "Photo-z Lab"

pn.config.respect_explicit_sizing = True
pn.extension("mathjax")  # Bokeh's own copy, for subscripts on axes


@cache
def warm_up() -> None:
    """Compile and import all that a page needs, before the first visitor has to wait for it."""
    frame = Composer().compose(View(Offer().opening), preview=True)
    assert frame.result is not None
    hv.render(density_plot(frame.result), backend="bokeh")
    # What exists now lives for good; sparing the collector from walking it avoids long stalls.
    gc.collect()
    gc.freeze()


def build_page(offer: Offer) -> Any:
    query = {
        name: values[-1].decode(errors="replace") for name, values in pn.state.session_args.items()
    }
    tab = without_debounce(Tab(margin=0, width=0, height=0))
    explore = Explore(offer, query, tab)
    page = pmui.Page(
        title=TITLE,
        header=[tab],
        sidebar=explore.sidebar,
        main=[explore.main],
        sidebar_width=300,
        sidebar_resizable=False,
        theme_config=theme.MATERIAL,
        sx=theme.PAGE,
        busy_indicator=None,
    )
    return unlink_busy(page)
