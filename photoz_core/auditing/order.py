"""Whether true redshifts belong to the rows that they were put beside."""

import numpy as np

from photoz_core.arrays import Floats

_FEWEST = 50
# Enough to tell, and quick however long the file is.
_LOOKED_AT = 2000
_SHIFTS = (1, -1, 2, -2)
_PARTS = 4


def disorder(z_phot: Floats, z_spec: Floats) -> str | None:
    """How the true redshifts seem to be out of order, as words that follow "they"."""
    rows = np.flatnonzero(np.isfinite(z_phot + z_spec))
    rows = rows[:: max(1, len(rows) // _LOOKED_AT)]
    # One n(z) for all galaxies fits every order equally.
    if len(rows) < _FEWEST or np.ptp(z_phot[rows]) < 1e-6 or np.ptp(z_spec[rows]) == 0:
        return None
    estimate, last = z_phot[rows], len(z_spec) - 1
    as_given = _scatter(estimate, z_spec[rows])
    if 2 * _scatter(estimate, z_spec[last - rows]) < as_given:
        return "fit far better in reverse order"
    for shift in _SHIFTS:
        if 2 * _scatter(estimate, z_spec.take(rows + shift, mode="wrap")) < as_given:
            return f"fit far better when moved by {abs(shift)} row{'s' * (abs(shift) > 1)}"
    if _unrelated(estimate, z_spec[rows]):
        return "are unrelated to the photometric ones"
    return None


def partly_unrelated(z_phot: Floats, z_spec: Floats) -> bool:
    """Whether one stretch of rows fits no better than chance while another fits far better."""
    rows = np.flatnonzero(np.isfinite(z_phot + z_spec))
    if len(rows) < _PARTS * _FEWEST:
        return False
    parts = [
        (z_phot[part], z_spec[part])
        for part in np.array_split(rows[:: max(1, len(rows) // _LOOKED_AT)], _PARTS)
    ]
    best = min(_scatter(*part) for part in parts)
    return any(_scatter(*part) > 3 * best and _unrelated(*part) for part in parts)


def _scatter(z_phot: Floats, z_spec: Floats) -> float:
    gaps = np.abs(z_phot - z_spec)
    return float(np.median(np.where(np.isnan(gaps), np.inf, gaps)))


def _unrelated(z_phot: Floats, z_spec: Floats) -> bool:
    """Whether Spearman's correlation is within three times its error of none."""
    ranks = [np.searchsorted(np.sort(values), values) for values in (z_phot, z_spec)]
    with np.errstate(invalid="ignore"):
        return bool(np.corrcoef(ranks[0], ranks[1])[0, 1] < 3 / np.sqrt(len(z_phot)))
