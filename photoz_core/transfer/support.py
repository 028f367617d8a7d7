"""Which target galaxies the training set covers, and how to weigh it toward the target."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from photoz_core.arrays import Floats, Mask
from photoz_core.catalog import Catalog
from photoz_core.diagnostics import weighted
from photoz_core.jobs import single_threaded_algebra
from photoz_core.transfer.neighbours import Labels, nearest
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

    cover: "Cover"
    supported: Mask
    unsupported_share: float
    weights: Floats
    effective_size: float

    def __repr__(self) -> str:
        return (
            f"<Support: {self.unsupported_share:.1%} of {len(self.supported):,} target galaxies "
            f"unsupported, effective size {self.effective_size:,.0f} of {len(self.weights):,}>"
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Cover:
    """The region that a training set fills. It judges each galaxy alone, so chunks can be.

    reach: the distance to its neighbours among the `landmarks` beyond which a galaxy is isolated.
    ends: (2, bands) luptitudes.
    """

    space: Space
    landmarks: tuple[Floats, Labels]
    reach: float
    ends: Floats

    @classmethod
    def learn(cls, training: Catalog, target: Catalog, seed: int) -> Self:
        """Of the target, only the names of its bands are read."""
        rows = sample_rows(training, _SAMPLE, seed)
        with single_threaded_algebra():
            space = Space.learn(training[rows], target)
            values, marks = space.luptitudes.values(training), rows[:_LANDMARKS]
            landmarks = space.place(values[marks]), training.parent[marks]
        usual = nearest(*landmarks, *landmarks, _NEIGHBOURS)[0][:, -1]
        ordered = np.sort(values[training.weight_or_one > 0].T, axis=1)
        past = int(_PAST_THE_END * ordered.shape[1])
        return cls(
            space=space,
            landmarks=landmarks,
            reach=float(np.quantile(usual, 1 - _ISOLATED, method="higher")),
            ends=ordered[:, [past, -1 - past]].T,
        )

    def supports(self, target: Catalog) -> Mask:
        with single_threaded_algebra():
            values = self.space.luptitudes.values(target)
            points = self.space.place(values)
        gaps = nearest(points, target.parent, *self.landmarks, _NEIGHBOURS)[0][:, -1]
        # Just past a magnitude cut there are near neighbours, but all on one side.
        inside = ((values >= self.ends[0]) & (values <= self.ends[1])).all(axis=1)
        observed = target.with_bands(self.space.bands).observed.any(axis=1)
        return np.asarray((gaps <= self.reach) & inside & observed)


def assess(training: Catalog, target: Catalog, *, seed: int = 0) -> Support:
    """Compare the two in the bands that they share. No redshift is read."""
    cover = Cover.learn(training, target, seed)
    our_rows, sample = (
        sample_rows(training, _SAMPLE, seed),
        target[sample_rows(target, _SAMPLE, seed)],
    )
    with single_threaded_algebra():
        ours, theirs = map(cover.space.place_galaxies, (training, sample))
        weights = DensityRatio.learn(
            ours[our_rows], training.weight_or_one[our_rows], theirs, sample.weight_or_one
        ).weights(ours)
    supported = cover.supports(target)
    return Support(
        cover=cover,
        supported=supported,
        unsupported_share=weighted.mean(~supported, target.weight_or_one),
        weights=weights,
        effective_size=_effective_size(training, weights * training.weight_or_one),
    )


def _effective_size(training: Catalog, weights: Floats) -> float:
    """Copies of a galaxy count once."""
    if training.has_copies:
        galaxy = np.unique(training.parent, return_inverse=True)[1]
        weights = np.bincount(galaxy, weights).astype(float)
    return weighted.effective_size(weights)
