"""Pages of figures in one HTML file, which needs neither a server nor a network."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape
from typing import Any

import holoviews as hv
from bokeh.embed import components
from bokeh.resources import Resources

from dashboard import plots, theme
from dashboard.plots import summary
from dashboard.plots.density import DENSITY, draw_density
from dashboard.plots.figures import still
from photoz_core.experiment.extent import redshift_limit
from photoz_core.experiment.result import Result
from photoz_core.studies.reproduction import (
    Claim,
    DensityFigure,
    Reproduction,
    ResultFigure,
    SweepFigure,
)

PANELS = {
    "density": plots.density_plot,
    "pit": plots.pit_plot,
    "marginal": plots.marginal_plot,
    "magnitudes": plots.magnitude_plot,
}
ROW_WIDTH = 1200
_OUTCOME_MARKS = {"reproduced": "✓", "not reproduced": "✕", "fitted": "≈"}
_STYLE = f"""
:root {{ --mui-palette-text-secondary: #5f6670; --mui-palette-divider: #d9dce1; }}
body {{ font: 15px/1.45 {theme.FONT}; max-width: 1240px; margin: 2em auto; padding: 0 1em; }}
h2 {{ margin: 2em 0 0; border-top: {theme.RULE}; padding-top: 1em; }}
h3 {{ margin-bottom: 0; }}
table {{ border-collapse: collapse; }}
th, td {{ text-align: left; padding: 4px 18px 4px 0; border-bottom: {theme.RULE}; }}
td:last-child {{ white-space: nowrap; font-weight: 600; }}
.panels {{ display: flex; flex-wrap: wrap; gap: 8px; margin-top: 10px; }}
{summary.STYLE}"""


class Report:
    """Gathers text and figures. Whatever it is given as text stays text."""

    def __init__(self, title: str) -> None:
        self._title = escape(title)
        self._body: list[str | list[Any]] = [f"<h1>{self._title}</h1>"]

    def text(self, text: str, tag: str = "p") -> None:
        self._body.append(f"<{tag}>{escape(text)}</{tag}>")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        def line(tag: str, cells: Sequence[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        self._body.append(
            f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"
        )

    def figures(self, figures: Iterable[Any]) -> None:
        figures = list(figures)
        width = min(ROW_WIDTH // len(figures), 560)
        size = {"width": width, "height": min(width, 400) - 10, "backend": "bokeh"}
        self._body.append([hv.render(each.opts(**size), backend="bokeh") for each in figures])

    def result(self, result: Result, panels: Iterable[str]) -> None:
        self._body += [summary.headline(result.explanation, result.verdict), summary.tiles(result)]
        self.figures(PANELS[name](result) for name in panels)

    def html(self) -> str:
        script, divs = components(
            [one for part in self._body if isinstance(part, list) for one in part]
        )
        places = iter(divs)
        body = (
            part
            if isinstance(part, str)
            else f'<div class="panels">{"".join(next(places) for _ in part)}</div>'
            for part in self._body
        )
        sources = Resources(mode="inline", components=["bokeh", "bokeh-mathjax"]).js_raw
        # Bokeh's own rendering of them would add links to the scripts of every model imported.
        bokeh = "".join(f"<script>{source}</script>" for source in sources)
        return (
            f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
            f'<title>{self._title}</title><link rel="icon" href="data:,"><style>{_STYLE}</style>'
            f"{bokeh}</head>\n<body>{''.join(body)}{script}</body></html>\n"
        )


def claim_rows(claims: Iterable[Claim]) -> list[list[str]]:
    """The header first."""
    rows = [
        [
            each.claim,
            each.paper,
            each.ours,
            each.criterion,
            f"{_OUTCOME_MARKS[each.outcome]} {each.outcome}",
        ]
        for each in claims
    ]
    return [["Claim", "Paper", "Ours", "Criterion", "Outcome"], *rows]


def reproduction_page(reproduction: Reproduction) -> str:
    report = Report(reproduction.title)
    for paragraph in reproduction.method:
        report.text(paragraph)
    report.text("Claims", "h2")
    header, *rows = claim_rows(reproduction.claims)
    report.table(header, rows)
    for figure in reproduction.figures:
        report.text(figure.title, "h2")
        report.text(figure.caption)
        match figure:
            case ResultFigure():
                for label, result in figure.results.items():
                    report.text(label, "h3")
                    report.result(result, figure.panels)
            case DensityFigure():
                z_max = max(redshift_limit(each.z_spec) for each in figure.panels.values())
                report.figures(
                    still(
                        replace(DENSITY, title=title),
                        draw_density(galaxies, z_max),
                        figure.simulated,
                    )
                    for title, galaxies in figure.panels.items()
                    if len(galaxies)
                )
            case SweepFigure():
                report.figures(
                    plots.sweep_plot(figure.sweep, figure.points, name) for name in figure.metrics
                )
    return report.html()
