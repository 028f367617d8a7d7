"""The main area of Explore: verdict, tiles and plots."""

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from dashboard import theme
from dashboard.browser import Markup
from dashboard.framing import caption, chart_pane
from dashboard.live import Waiting
from dashboard.pages.explore.below import Below
from dashboard.pages.explore.frames import Frame
from dashboard.plots import density, magnitudes, marginal, outlook, pit, summary
from dashboard.plots.chart import LiveChart
from dashboard.plots.estimators import completeness_chart
from photoz_core.experiment.result import Result
from photoz_core.transfer.forecast import Forecast

SLOW_SECONDS = 0.85
MARGINAL_HISTOGRAM = 56
_FILL = {"sizing_mode": "stretch_both", "margin": 0}
# In a window too low to show the plots well, the page scrolls.
_WHOLE_WINDOW = {"height": "calc(100vh - 78px)", "min-height": "740px", "flex": "none"}
# If its height followed its sentence, every plot would be laid out again in mid-drag.
_STILL_HEADLINE = """
.headline { height: 48px; }
.sentence { max-height: 48px; overflow-y: auto; }
.sentence.long { font-size: 13px; line-height: 16px; }
"""
_JUST_TEXT = {"height": "auto", "min-height": "0", "flex": "none"}
_KEY = (
    f'<span style="color:{theme.TARGET}">▇</span> Target &nbsp;'
    f'<span style="color:{theme.TRAINING}">━</span> Training'
)


class Screen:
    def __init__(self, on_density_render: Callable[[Any], None]) -> None:
        self.charts = {
            "density": LiveChart(density.DENSITY, on_density_render),
            "above": LiveChart(density.ABOVE),
            "beside": LiveChart(density.BESIDE),
            "pit": LiveChart(pit.PIT),
            "qq": LiveChart(pit.QQ),
            "marginal": LiveChart(marginal.MARGINAL),
            "magnitudes": LiveChart(magnitudes.MAGNITUDES),
            "completeness": LiveChart(
                completeness_chart({"pinned": theme.PINNED, "curve": theme.TARGET})
            ),
        }
        text = {"stylesheets": [summary.STYLE], "sizing_mode": "stretch_width", "margin": 0}
        self._headline = Markup(html=summary.headline("Fitting…"), **text)
        self._headline.stylesheets = [summary.STYLE, _STILL_HEADLINE]
        self._tiles = Markup(min_height=72, **text)
        self.cancel_button = pmui.Button(
            label="Cancel", variant="outlined", size="small", visible=False, align="center"
        )
        self._plots = self._lay_out_plots()
        self._result: Result | None = None
        # Painting is most of a frame's cost, so in a drag the lesser charts take turns.
        self._resting = [("above", "beside"), ("qq", "magnitudes")]
        self._status = self._outlook = ""
        self._below = Below(self._note_forecast)
        self._first_screen = pn.Column(
            pn.Row(self._headline, self.cancel_button, sizing_mode="stretch_width"),
            self._tiles,
            self._plots,
            sizing_mode="stretch_width",
            styles=_WHOLE_WINDOW,
            margin=(2, 14, 4, 14),
        )
        self.view = pn.Column(self._first_screen, self._below.view, sizing_mode="stretch_width")

    def show(self, frame: Frame, *, dragging: bool) -> None:
        self._result = result = frame.result
        if result is None and frame.forecast is None:
            self.stop(frame.problem)
            return
        self._plots.visible = result is not None
        self._first_screen.styles = _WHOLE_WINDOW if result else _JUST_TEXT
        self._outlook = self._outlook if self._below.is_showing(result) else ""
        self._below.show((result or frame.untested) if frame.final else None)
        if result is None:
            assert frame.forecast is not None
            chips = summary.chip("Forecast: the target has no true redshifts", "status final")
            self._headline.html = outlook.headline(frame.forecast, chips)
            self._tiles.html = outlook.tiles(frame.forecast)
            self._set_state(dimmed=False, cancellable=False)
            return
        for name, drawing in frame.drawings.items():
            if frame.final or not dragging or name not in self._resting[0]:
                self.charts[name].draw(drawing, hold_still=dragging)
        self._resting.reverse()
        self._completeness.visible = result.experiment.max_sigma is not None
        self._tiles.html = summary.tiles(result, frame.pinned)
        if frame.final:
            self._say(summary.chip(f"Final, {result.seconds:.2f} s", "status final"))
        else:
            shortcuts = ", ".join(result.shortcuts) or "pinned result to come"
            self._say(summary.chip(f"Preview: {shortcuts}", "status preview"))
        self._set_state(dimmed=False, cancellable=False)

    def wait(self, waiting: Waiting) -> None:
        """A preview of the same settings stays bright while it is refined; older plots dim."""
        slow = waiting.seconds > SLOW_SECONDS
        self._set_state(dimmed=waiting.preview, cancellable=slow)
        if slow:
            lead = "" if waiting.preview else "Preview. "
            self._say(summary.chip(f"{lead}{waiting.stage}: {waiting.share:.0%}", "status working"))

    def stop(self, reason: str) -> None:
        self._result = None
        self._below.show(None)
        self._headline.html = summary.headline(reason)
        self._set_state(dimmed=True, cancellable=False)

    def _note_forecast(self, forecast: Forecast) -> None:
        if self._result:
            self._outlook = outlook.chip(forecast)
            self._say(self._status)

    def _say(self, status: str) -> None:
        self._status = status
        if result := self._result:
            simulated = summary.chip("Simulated data") if result.simulated else ""
            html = summary.headline(
                result.explanation,
                result.verdict,
                summary.stacked(simulated + status, self._outlook),
            )
        else:
            html = summary.headline("Fitting…", chips=status)
        self._headline.html = html

    def _set_state(self, *, dimmed: bool, cancellable: bool) -> None:
        self.cancel_button.visible = cancellable
        for part in (self._tiles, self._plots):
            part.styles = {"opacity": "0.35" if dimmed else "1"}

    def _lay_out_plots(self) -> Any:
        def pane(name: str, **size: Any) -> Any:
            return chart_pane(self.charts[name].figure, name, **size)

        def captioned(name: str, body: Any = None, share: int = 1, key: str = "") -> Any:
            heading = caption(self.charts[name].chart, key)
            return _share(share, pn.Column, heading, pane(name) if body is None else body)

        self._completeness = captioned("completeness")
        self._completeness.visible = False
        side = MARGINAL_HISTOGRAM
        joint = pn.Column(
            pn.Row(
                pane("above"),
                pn.Spacer(width=side),
                sizing_mode="stretch_width",
                height=side,
            ),
            pn.Row(
                pane("density"), pane("beside", sizing_mode="stretch_height", width=side), **_FILL
            ),
            **_FILL,
        )
        calibration = _share(
            1,
            pn.Column,
            _share(1, pn.Row, captioned("pit", share=5), captioned("qq", share=3)),
            captioned("marginal"),
        )
        return pn.Column(
            _share(10, pn.Row, captioned("density", joint, key=_KEY), calibration),
            _share(3, pn.Row, captioned("magnitudes"), self._completeness),
            **_FILL,
        )


def _share(share: int, layout: Any, *children: Any) -> Any:
    return layout(*children, styles={"flex": f"{share} 1 0", "min-width": "0"}, **_FILL)
