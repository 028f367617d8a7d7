"""What is expected of a galaxy's redshift and type before its colours are seen."""

from functools import cache

import numpy as np

from photoz_core.arrays import Floats, Ints
from photoz_core.estimators.templates.library import BLENDS, EDGES, REDSHIFTS

# The prior of Benitez (2000) is for magnitudes in Hubble's I band, from 20 on.
ANGSTROMS, BRIGHTEST = 8140, 20
_STEP, _ROWS = 0.1, 101
# (a, z0, k) of early types, spirals and irregulars, and the kind of each of the eight spectra.
_SHAPES = np.array([(2.465, 0.431, 0.0913), (1.806, 0.390, 0.0636), (0.906, 0.0626, 0.123)])
_KINDS = np.array([0, 1, 1, 2, 2, 2, 2, 2])


@cache
def flat_prior() -> Floats:
    """Minus the logarithm of each cell's probability: shape (1, templates, redshifts)."""
    return np.tile(-np.log(np.diff(EDGES)), (1, len(BLENDS), 1)).astype(np.float32)


@cache
def benitez_prior() -> Floats:
    """Like `flat_prior`, with a table for each of `magnitude_rows`."""
    fainter = _STEP * np.arange(_ROWS)[:, None, None]
    power, start, growth = _SHAPES.T[..., None]
    mass = REDSHIFTS**power * np.exp(-((REDSHIFTS / (start + growth * fainter)) ** power))
    mass *= np.diff(EDGES)
    early, spiral = 0.35 * np.exp(-0.45 * fainter), 0.5 * np.exp(-0.147 * fainter)
    mass *= np.hstack([early, spiral, 1 - early - spiral]) / mass.sum(axis=2, keepdims=True)
    # Each kind's probability is shared out among the templates that have a part of it.
    parts = BLENDS @ np.eye(len(_SHAPES))[_KINDS]
    return -np.log(parts / parts.sum(axis=0) @ mass + 1e-300).astype(np.float32)


def magnitude_rows(magnitudes: Floats) -> Ints:
    """A galaxy brighter than the prior holds for gets its brightest row."""
    rows = np.nan_to_num((magnitudes - BRIGHTEST) / _STEP, nan=_ROWS)
    return np.rint(np.clip(rows, 0, _ROWS - 1)).astype(np.intp)
