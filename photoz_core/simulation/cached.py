"""Drawing and observing in one call, with the costly steps remembered."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from photoz_core.catalog import Catalog
from photoz_core.simulation.observing import check_depth, expose
from photoz_core.simulation.population import check_draw, draw_galaxies
from photoz_core.simulation.survey import Survey
from photoz_core.simulation.surveys import named_survey

Value = TypeVar("Value")


class Memory:
    """The values last used, as many as fit in `capacity` bytes of their arrays."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    @property
    def used(self) -> int:
        return sum(size for _, size in self._entries.values())

    def recall(self, key: Hashable, make: Callable[[], Value]) -> Value:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                return self._entries[key][0]
        # Made outside the lock, so that one user's large catalogue holds up no other's.
        value = make()
        size = sum(part.nbytes for part in vars(value).values() if isinstance(part, np.ndarray))
        with self._lock:
            if size <= self.capacity:
                self._entries[key] = value, size
            while self.used > self.capacity:
                self._entries.popitem(last=False)
        return value


MEMORY = Memory(256 * 2**20)


def simulate(
    survey: str | Survey,
    size: int | None = None,
    *,
    seed: int = 0,
    depth: float = 0.0,
    sample: str = "catalog",
) -> Catalog:
    """Draw a survey's population and observe it.

    survey: a name in `SURVEYS`, or a `Survey`.
    size: how many galaxies, up to `LARGEST_SIZE`; by default the survey's own number.
    depth: magnitudes added to every band's depth. The galaxies and their noise draws stay.
    sample: any word. Another gives other galaxies, as another seed does.
    """
    chosen = named_survey(survey)
    count = chosen.size if size is None else size
    check_draw(count, seed)
    check_depth(depth)
    exposure = MEMORY.recall(
        (chosen, count, seed, sample),
        lambda: expose(
            MEMORY.recall(
                (chosen.population, count, seed, sample),
                lambda: draw_galaxies(chosen.population, count, seed=seed, sample=sample),
            ),
            chosen,
        ),
    )
    return exposure.catalog(depth)
