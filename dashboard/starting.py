"""Getting a server's process ready, with as little as possible before its first visitor."""

import gc
import threading
import time

import numpy as np

from dashboard import shell
from dashboard.board.board import CHARTS
from dashboard.board.frames import Composer
from dashboard.board.view import View
from dashboard.offer import Offer
from dashboard.plots.density import DATASHADER_FROM
from photoz_core.compiled import is_compiled_by
from photoz_core.experiment import runner
from photoz_core.experiment.settings import ESTIMATOR_LABELS
from photoz_core.experiment.sharing import COMMONS
from photoz_core.jobs import Job
from photoz_core.randomness import uniform_by_label

# The first visitor's page has the machine to itself for this long.
HEAD_START_SECONDS = 10


def must_compile() -> bool:
    """Whether this is the first start on this computer, judged by one small kernel."""
    return is_compiled_by(lambda: uniform_by_label(np.zeros(1, np.uint64), 0, ""))


def warm_up() -> None:
    """Compile, or load from numba's cache, all that any page needs."""
    many = Offer().opening.replace(test_size=DATASHADER_FROM, trees=10)
    result = Composer(Offer()).compose(View(many), preview=False).result
    assert result is not None
    result.forecast.to_dict()
    for estimator in ESTIMATOR_LABELS:
        runner.warm_up(estimator)
    runner.warm_up_remedies()
    for name in shell.LATER_PAGES:
        shell.page_class(name)


def start(offer: Offer, cache_megabytes: int) -> None:
    """Once in each process. It returns at once, and the opening result is on its way."""
    COMMONS.open(cache_megabytes * 10**6, offer.files)
    # What exists now lives for good; sparing the collector from walking it avoids long stalls.
    gc.freeze()
    threading.Thread(target=_prepare, args=[offer], daemon=True).start()


def _prepare(offer: Offer) -> None:
    for chart in CHARTS.values():
        chart.rendered  # noqa: B018
    Composer(offer).compose(View(offer.opening), preview=False)
    time.sleep(HEAD_START_SECONDS)
    with Job(patient=True).active():
        warm_up()
