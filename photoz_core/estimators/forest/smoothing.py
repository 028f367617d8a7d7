"""From a ragged histogram of leaf members to a smooth, recalibrated CDF.

Running sums and filters are serial along the bins, so a block of galaxies is laid out bins first,
and every inner loop runs across its galaxies, where it vectorises.
"""

import numpy as np
from numpy import float32

from photoz_core.arrays import Floats
from photoz_core.compiled import inlined, kernel
from photoz_core.posteriors.grid import BINS

BLOCK = 64
# Keeps the filter's decaying tails clear of subnormal numbers, which are very slow.
FLOOR = float32(1e-12)


@kernel
def smooth_cdfs(histograms: Floats, smoothing: float, mapping: Floats) -> Floats:
    """CDFs of shape (galaxies, BINS + 1).

    Each histogram is smoothed with a two-sided exponential, whose scale is `smoothing` times the
    gap from its median to the nearer quartile: a second peak far away then blurs nothing. The CDF
    then goes through `mapping`, which holds a rising function's values at even steps from 0 to 1.
    """
    table = np.empty((len(histograms), BINS + 1), np.float32)
    mass, cdf = np.zeros((BINS, BLOCK), np.float32), np.zeros((BINS + 1, BLOCK), np.float32)
    for start in range(0, len(histograms), BLOCK):
        count = min(BLOCK, len(histograms) - start)
        for galaxy in range(count):
            for cell in range(BINS):
                mass[cell, galaxy] = histograms[start + galaxy, cell] + FLOOR
        _accumulate(mass, cdf)
        median = _crossing(cdf, 0.5)
        gap = np.minimum(median - _crossing(cdf, 0.25), _crossing(cdf, 0.75) - median)
        decay = np.exp(-1 / (smoothing * gap + 0.05)).astype(np.float32)
        _accumulate(_filter(mass, decay), cdf)
        for galaxy in range(count):
            _map_cdf(cdf, galaxy, mapping, table[start + galaxy])
    return table


@kernel
def _accumulate(mass: Floats, cdf: Floats) -> None:
    for cell in range(BINS):
        for galaxy in range(BLOCK):
            cdf[cell + 1, galaxy] = cdf[cell, galaxy] + mass[cell, galaxy]
    scale = float32(1) / (cdf[BINS] + FLOOR)
    for cell in range(BINS + 1):
        for galaxy in range(BLOCK):
            cdf[cell, galaxy] *= scale[galaxy]


@kernel
def _crossing(cdf: Floats, level: float) -> Floats:
    """Where each CDF reaches `level`, in bins."""
    below, crossing = np.zeros(BLOCK, np.int32), np.empty(BLOCK)
    for edge in range(1, BINS):
        for galaxy in range(BLOCK):
            below[galaxy] += np.int32(cdf[edge, galaxy] < float32(level))
    for galaxy, cell in enumerate(below):
        low, high = cdf[cell, galaxy], cdf[cell + 1, galaxy]
        crossing[galaxy] = cell + (level - low) / max(high - low, FLOOR)
    return crossing


@kernel
def _filter(mass: Floats, decay: Floats) -> Floats:
    smooth, carry = np.empty_like(mass), np.zeros(BLOCK, np.float32)
    for cell in range(BINS):
        for galaxy in range(BLOCK):
            smooth[cell, galaxy] = carry[galaxy] = (
                carry[galaxy] * decay[galaxy] + mass[cell, galaxy]
            )
    carry[:] = 0
    for cell in range(BINS - 1, -1, -1):
        for galaxy in range(BLOCK):
            from_above = carry[galaxy] * decay[galaxy]
            smooth[cell, galaxy] += from_above
            carry[galaxy] = from_above + mass[cell, galaxy]
    return smooth


@inlined
def _map_cdf(cdf: Floats, galaxy: int, mapping: Floats, mapped: Floats) -> None:
    steps = float32(len(mapping) - 1)
    for edge in range(BINS):
        position = min(cdf[edge, galaxy] * steps, steps * float32(1 - 2**-24))
        step = np.uint32(np.int32(position))
        low, high = mapping[step], mapping[step + np.uint32(1)]
        mapped[edge] = low + (position - float32(step)) * (high - low)
    mapped[BINS] = 1
