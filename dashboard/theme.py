"""Colours that read on light and dark pages alike, and survive colour blindness."""

from bokeh.palettes import Viridis256

TRAINING = "#e08a00"
TARGET = "#2b8fd6"
PINNED = "#cc5fa3"
GUIDE = "#8a8f98"
CONTOUR = "#858c96"
# The darkest part of viridis would vanish on a dark page.
DENSITY = list(Viridis256[55:])

FONT = "'Helvetica Neue', 'Segoe UI', Arial, 'Liberation Sans', sans-serif"
MATERIAL = {
    mode: {
        "palette": {"primary": {"main": primary}},
        "typography": {"fontFamily": FONT, "fontSize": 13},
        "chart_style": "standard",
        "shape": {"borderRadius": 6},
    }
    for mode, primary in (("light", "#1f4e79"), ("dark", "#6db3e8"))
}
PAGE = {"& .header": {"backgroundColor": "#1b3a57", "color": "white", "boxShadow": "none"}}
MUTED = "var(--mui-palette-text-secondary)"
RULE = "1px solid var(--mui-palette-divider)"


def subscripted(symbol: str, subscript: str) -> str:
    """An axis label in TeX. Bokeh keeps its first colour, so that must suit both themes."""
    return rf"$$\color[RGB]{{122,128,138}}{{{symbol}_\mathrm{{{subscript}}}}}$$"
