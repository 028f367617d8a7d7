"""Which rows are galaxies, which have a redshift, and which are copies of one another."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from photoz_core.arrays import Floats, Mask
from photoz_core.io.mapping import ColumnMapping
from photoz_core.io.table import Table

_STELLAR_REDSHIFT = 0.002  # 600 km/s
_HIGHEST_REDSHIFT = 20
_NO_REDSHIFT = (9.99, 9.999, 9.9999)
_SINGULAR = {"stars": "star", "quasars": "quasar"}


def read_redshifts(table: Table, mapping: ColumnMapping, rows: int) -> Floats:
    """NaN wherever the column holds a placeholder."""
    if mapping.columns.redshift is None:
        return np.full(rows, np.nan)
    redshift = table.floats(mapping.columns.redshift).astype(float)
    redshift[redshift <= 0] = np.nan
    high = np.flatnonzero(redshift > 9)
    # Compared in single precision, in which files often store them.
    marked = np.isin(redshift[high].clip(max=100).astype("f4"), np.array(_NO_REDSHIFT, "f4"))
    redshift[high[marked | (redshift[high] >= _HIGHEST_REDSHIFT)]] = np.nan
    return redshift


def stars_and_quasars(table: Table, mapping: ColumnMapping, redshift: Floats) -> tuple[Mask, Mask]:
    stars = redshift < _STELLAR_REDSHIFT
    quasars = np.zeros(len(redshift), bool)
    for column in mapping.classes:
        stars |= table.holds(column, ["star"])
        quasars |= table.holds(column, ["qso", "quasar"])
    return stars & ~quasars, quasars


def count_removed(stars: Mask, quasars: Mask, sparse: Mask, kept: Mask) -> dict[str, int]:
    """How many rows were removed for each reason; the first reason counts."""
    reasons = {
        "stars": stars,
        "quasars": quasars,
        "observed in fewer than two bands": sparse,
        "detected in no band": ~kept,
    }
    left, removed = ~kept, {}
    for reason, rows in reasons.items():
        if count := int(np.count_nonzero(rows & left)):
            removed[_SINGULAR.get(reason, reason) if count == 1 else reason] = count
        left &= ~rows
    return removed


def parents(labels: NDArray[np.uint64], ids: NDArray[Any] | None) -> NDArray[np.uint64]:
    """One label for all rows that are linked by equal labels or equal IDs, in any row order."""
    if ids is None or _all_different(ids):
        return labels
    # Blank and negative IDs mark failed matches, which have nothing in common.
    real = np.flatnonzero(ids >= 0 if ids.dtype.kind in "iu" else ~np.isin(ids, ["", "nan", "-1"]))
    by_id = pa.array(ids[real]).dictionary_encode().indices.to_numpy()
    _, by_flux = np.unique(labels, return_inverse=True)
    while True:
        merged = labels.copy()
        merged[real] = _lowest_in_group(labels[real], by_id)
        merged = _lowest_in_group(merged, by_flux)
        if np.array_equal(merged, labels):
            return labels
        labels = merged


def _all_different(ids: NDArray[Any]) -> bool:
    if ids.dtype.kind not in "iu":
        return len(pa.array(ids).unique()) == len(ids)
    if (ids[1:] > ids[:-1]).all():
        return True
    ordered = np.sort(ids)
    return bool((ordered[1:] != ordered[:-1]).all())


def _lowest_in_group(labels: NDArray[np.uint64], groups: NDArray[Any]) -> NDArray[np.uint64]:
    lowest = np.full(len(labels), np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(lowest, groups, labels)
    return lowest[groups]
