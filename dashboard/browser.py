"""The two things that Panel's own components cannot do quickly enough during a drag."""

from typing import ClassVar

import param
from panel.custom import JSComponent


class Markup(JSComponent):
    """HTML that changes without making Bokeh lay out the page again. Escape users' text first."""

    html = param.String()

    _esm: ClassVar[str] = """
    export function render({ model, el }) {
      const show = () => { el.innerHTML = model.html }
      model.on("html", show)
      show()
    }
    """


class Tab(JSComponent):
    """The user's browser tab: it says which frame it has painted, and keeps its address current.

    Panel's location would add an entry to the history for every change.
    """

    frame = param.Integer(0)
    painted = param.Integer(0)
    query = param.String()

    _esm: ClassVar[str] = """
    export function render({ model }) {
      const acknowledge = () => requestAnimationFrame(() => setTimeout(() => {
        model.painted = model.frame
      }))
      const locate = () => {
        const theme = location.search.includes("theme=dark") ? "&theme=dark" : ""
        if (model.query) history.replaceState(null, "", `?${model.query}${theme}`)
      }
      model.on("frame", acknowledge)
      model.on("query", locate)
      locate()
    }
    """
