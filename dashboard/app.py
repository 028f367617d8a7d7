"""For `panel serve dashboard/app.py --address 127.0.0.1`."""

from dashboard import shell
from dashboard.offer import Offer

shell.warm_up()
shell.build_page(Offer()).servable(title=shell.TITLE)
