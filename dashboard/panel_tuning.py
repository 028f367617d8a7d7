"""Every use of Panel's private names. pyproject.toml bounds the versions; a test guards them."""

from collections.abc import Callable
from typing import Any, TypeVar

import panel as pn
from panel.io.resources import LOCAL_DIST
from panel.util import edit_readonly

Component = TypeVar("Component", bound=Any)


def without_debounce(component: Component) -> Component:
    """Panel otherwise sits on each event from the browser for 50 ms."""
    component._debounce = 0
    return component


def unlink_busy(page: Component) -> Component:
    """A page's busy flag follows the whole process, so each user's drag would slow all others."""
    with edit_readonly(page):
        page.busy = False
    return page


def serve_styles_locally() -> None:
    """Panel would use its CDN if another process than this one has sent the page's HTML."""
    if document := pn.state.curdoc:
        document.template_variables.setdefault("dist_url", LOCAL_DIST)


def take_over_messages(widget: Component, handle: Callable[[Any], Any]) -> Component:
    """An upload button has no limit on the server, and keeps what it receives."""

    def answer(message: Any) -> None:
        if reply := handle(message):
            widget._send_msg(reply)

    widget._handle_msg = answer
    return widget
