"""The galaxies that two catalogues have both measured."""

import numpy as np

from photoz_core.catalog import Catalog
from photoz_core.comparison import partners_by_id
from photoz_core.features import Luptitudes
from photoz_core.transfer.noise_matching import LEAST_PAIRS

MOST_PAIRS = 5000


def pairs_by_id(ours: Catalog, theirs: Catalog) -> tuple[Catalog, Catalog] | None:
    """Row by row, if enough galaxies share an ID and the IDs are more than row numbers."""
    if ours.ids is None or theirs.ids is None:
        return None
    partners = partners_by_id(ours.ids, theirs.ids)
    rows = np.flatnonzero(partners >= 0)
    if len(rows) < LEAST_PAIRS:
        return None
    rows = rows[:: -(-len(rows) // MOST_PAIRS)]
    ours, theirs = ours[rows], theirs[partners[rows]]
    scale = Luptitudes.learn(ours)
    here, there = scale.values(ours), scale.values(theirs)
    # True partners are much more alike than neighbouring rows are, whatever the zero points.
    paired, by_chance = (
        np.ptp(np.percentile(here - other, [25, 75], axis=0), axis=0).sum()
        for other in (there, np.roll(there, 1, axis=0))
    )
    return (ours, theirs) if paired < 0.7 * by_chance else None
