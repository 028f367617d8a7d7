"""Which target galaxies the training set covers, and how to weigh it toward the target."""

from dataclasses import dataclass

import numpy as np

from photoz_core.arrays import Floats, Mask
from photoz_core.catalog import Catalog
from photoz_core.diagnostics import weighted
from photoz_core.jobs import single_threaded_algebra
from photoz_core.transfer.neighbours import nearest
from photoz_core.transfer.space import Space, sample_rows
from photoz_core.transfer.weights import DensityRatio

_SAMPLE = 3000
_LANDMARKS = 1536
_NEIGHBOURS = 2
# The shares of the training set itself that count as too isolated, and as past each band's ends.
_ISOLATED, _PAST_THE_END = 0.01, 0.0005


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Support:
    """What photometry alone says about a training set's cover of a target.

    supported: for each target galaxy, whether it lies among training galaxies.
    unsupported_share: of the target's weight. Chance alone gives 1 or 2%.
    weights: for each training galaxy, a factor on its own weight; mean 1, at most 20.
    effective_size: how many equally weighted galaxies the reweighted training set is worth.
    """

    supported: Mask
    unsupported_share: float
    weights: Floats
    effective_size: float

    def __repr__(self) -> str:
        return (
            f"<Support: {self.unsupported_share:.1%} of {len(self.supported):,} target galaxies "
            f"unsupported, effective size {self.effective_size:,.0f} of {len(self.weights):,}>"
        )


def assess(training: Catalog, target: Catalog, *, seed: int = 0) -> Support:
    """Compare the two in the bands that they share. No redshift is read."""
    our_rows, their_rows = (sample_rows(each, _SAMPLE, seed) for each in (training, target))
    with single_threaded_algebra():
        space = Space.learn(training[our_rows], target)
        our_values, their_values = (space.luptitudes.values(each) for each in (training, target))
        ours, theirs = space.place(our_values), space.place(their_values)
        weights = DensityRatio.learn(
            ours[our_rows],
            training.weight_or_one[our_rows],
            theirs[their_rows],
            target.weight_or_one[their_rows],
        ).weights(ours)
    landmarks = our_rows[:_LANDMARKS]
    known = ours[landmarks], training.parent[landmarks]
    usual = nearest(*known, *known, _NEIGHBOURS)[0][:, -1]
    gaps = nearest(theirs, target.parent, *known, _NEIGHBOURS)[0][:, -1]
    supported = gaps <= np.quantile(usual, 1 - _ISOLATED, method="higher")
    # Just past a magnitude cut there are near neighbours, but all on one side.
    supported &= _within_range(their_values, our_values[training.weight_or_one > 0])
    supported &= target.with_bands(space.bands).observed.any(axis=1)
    return Support(
        supported=supported,
        unsupported_share=weighted.mean(~supported, target.weight_or_one),
        weights=weights,
        effective_size=_effective_size(training, weights * training.weight_or_one),
    )


def _within_range(values: Floats, known: Floats) -> Mask:
    ordered, past = np.sort(known.T, axis=1), int(_PAST_THE_END * len(known))
    return np.asarray(((values >= ordered[:, past]) & (values <= ordered[:, -1 - past])).all(1))


def _effective_size(training: Catalog, weights: Floats) -> float:
    """Copies of a galaxy count once."""
    if training.has_copies:
        galaxy = np.unique(training.parent, return_inverse=True)[1]
        weights = np.bincount(galaxy, weights).astype(float)
    return weighted.effective_size(weights)
