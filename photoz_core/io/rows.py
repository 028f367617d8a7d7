"""Which rows are galaxies, which have a redshift, and which are copies of one another."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from photoz_core.arrays import Floats, Mask
from photoz_core.io.mapping import ColumnMapping
from photoz_core.io.table import Table
from photoz_core.randomness import hash_rows

_STELLAR_REDSHIFT = 0.002  # 600 km/s
_HIGHEST_REDSHIFT = 20
_NO_REDSHIFT = (9.99, 9.999, 9.9999)
_SINGULAR = {"stars": "star", "quasars": "quasar"}


def read_redshifts(table: Table, mapping: ColumnMapping, rows: int) -> Floats:
    """NaN wherever the column holds a placeholder."""
    if mapping.redshift is None:
        return np.full(rows, np.nan)
    values = table.numbers(mapping.redshift)
    redshift = np.where((values > 0) & (values < _HIGHEST_REDSHIFT), values, np.nan)
    # Compared in single precision, in which files often store them.
    redshift[np.isin(redshift.astype("f4"), np.array(_NO_REDSHIFT, "f4"))] = np.nan
    return redshift


def sift(
    table: Table, mapping: ColumnMapping, flux: Floats, redshift: Floats
) -> tuple[Mask, dict[str, int]]:
    """The rows to keep, and how many were removed for each reason; the first reason counts."""
    stars = redshift < _STELLAR_REDSHIFT
    quasars = np.zeros(len(flux), bool)
    for column in mapping.classes:
        stars |= table.holds(column, ["star"])
        quasars |= table.holds(column, ["qso", "quasar"])
    reasons = {
        "stars": stars & ~quasars,
        "quasars": quasars,
        "observed in fewer than two bands": (~np.isnan(flux)).sum(axis=1) < 2,
        "detected in no band": ~(flux > 0).any(axis=1),
    }
    kept = np.ones(len(flux), bool)
    removed = {}
    for reason, rows in reasons.items():
        if count := int(np.count_nonzero(rows & kept)):
            removed[_SINGULAR.get(reason, reason) if count == 1 else reason] = count
        kept &= ~rows
    return kept, removed


def parents(flux: Floats, ids: NDArray[Any] | None) -> NDArray[np.uint64]:
    """One label for all rows that are linked by equal fluxes or equal IDs, in any row order."""
    labels = hash_rows(flux)
    if ids is None or (ids.dtype.kind in "iu" and np.diff(np.sort(ids)).all()):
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


def _lowest_in_group(labels: NDArray[np.uint64], groups: NDArray[Any]) -> NDArray[np.uint64]:
    lowest = np.full(len(labels), np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(lowest, groups, labels)
    return lowest[groups]
