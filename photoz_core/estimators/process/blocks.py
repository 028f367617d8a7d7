"""Predicting a block of galaxies at a time."""

from collections.abc import Callable

import numpy as np

from photoz_core.arrays import Floats
from photoz_core.jobs import map_in_threads, spans

# A multiple of the tile sizes of matrix products, and small enough to stay in cache.
_BLOCK_ROWS = 768


def in_blocks(
    work: Callable[..., tuple[Floats, Floats]], *columns: Floats, stage: str = "Predicting"
) -> Floats:
    """The two values a galaxy that `work` makes of rows of `columns`: shape (2, galaxies)."""
    galaxies = len(columns[0])
    answers = np.empty((2, galaxies))

    def fill(rows: slice) -> None:
        # A short block would be rounded differently, and a galaxy's answer depend on its place.
        padded = np.minimum(rows.start + np.arange(_BLOCK_ROWS), galaxies - 1)
        values = np.array(work(*(column[padded] for column in columns)))
        answers[:, rows] = values[:, : rows.stop - rows.start]

    map_in_threads(fill, spans(galaxies, _BLOCK_ROWS), stage)
    return answers
