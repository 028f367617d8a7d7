"""For `panel serve dashboard/app.py --address 127.0.0.1`."""

import panel as pn

from dashboard import shell, starting
from dashboard.limits import CACHE_MEGABYTES
from dashboard.offer import Offer

pn.state.as_cached("photoz started", lambda: starting.start(Offer(), CACHE_MEGABYTES))
shell.build_page(Offer()).servable(title=shell.TITLE)
