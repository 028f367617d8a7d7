"""Every diagnostic of one set of posteriors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from photoz_core.arrays import Floats, checked_weights
from photoz_core.diagnostics.completeness import Completeness, completeness
from photoz_core.diagnostics.marginal import CdfSums, Marginal, marginal_calibration
from photoz_core.diagnostics.metrics import Metrics, measure, rms_between
from photoz_core.diagnostics.pit import PitCurves, pit_curves
from photoz_core.diagnostics.scores import Scores, pit_draws, score
from photoz_core.diagnostics.slices import Slice, slice_scores
from photoz_core.diagnostics.totals import Totals
from photoz_core.diagnostics.verdict import Judgement, Verdict, judge
from photoz_core.errors import InputError
from photoz_core.memory import lazy
from photoz_core.posteriors import Posteriors


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Diagnosis:
    """`galaxies` has a row for every posterior, in order, the `n_excluded` unjudged ones too.

    Of a stream, it has those of a sample, on which `slices` and `completeness` then rest.
    `share_kept` is the weight that passes the clean cut, out of all that could be judged.
    """

    galaxies: Scores
    n_test: int
    n_excluded: int
    share_kept: float
    metrics: Metrics
    pit: PitCurves
    marginal: Marginal
    judgement: Judgement

    @property
    def verdict(self) -> Verdict:
        return self.judgement.verdict

    @property
    def rows(self) -> int:
        return self.n_test + self.n_excluded

    @lazy
    def completeness(self) -> Completeness:
        """Accuracy at every clean cut, whichever is in force."""
        return completeness(self.galaxies.judged(cut=False))

    def __repr__(self) -> str:
        metrics = self.metrics
        excluded = f" ({self.n_excluded:,} more excluded)" if self.n_excluded else ""
        return (
            f"<Diagnosis of {self.n_test:,} galaxies{excluded}: {self.verdict}, "
            f"sigma_nmad {metrics.sigma_nmad:.4f}, CRPS {metrics.crps:.4f}, "
            f"PIT KS {metrics.pit_ks:.3f}, marginal peak {metrics.marginal_peak:+.3f}>"
        )

    def rms_between(self, low: float, high: float) -> float:
        """RMS of z_phot - z_spec in a range of z_spec."""
        return rms_between(self.galaxies.judged(), low, high)

    def slices(self, values: ArrayLike, edges: Sequence[float]) -> list[Slice]:
        """Metrics in ranges of `values`, which has one number a galaxy.

        Slice by something observed, such as a magnitude or z_phot: by z_spec, even perfect
        posteriors look wrong.
        """
        column = np.asarray(values, float)
        if column.shape != (len(self.galaxies),):
            raise InputError(f"Give {len(self.galaxies):,} values to slice by, one a galaxy.")
        return slice_scores(self.galaxies, column, edges)


def diagnose(
    posteriors: Posteriors,
    redshift: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    point: str = "median",
    max_sigma: float | None = None,
    seed: int = 0,
) -> Diagnosis:
    """Judge posteriors against true redshifts. NaN in either excludes a galaxy, and is counted.

    max_sigma: the clean cut, which excludes posteriors with a larger standard deviation.
    """
    return diagnose_parts(
        [(posteriors, redshift, weights)], point=point, max_sigma=max_sigma, seed=seed
    )


def diagnose_parts(
    parts: Iterable[tuple[Posteriors, ArrayLike, ArrayLike | None]],
    *,
    point: str,
    seed: int,
    max_sigma: float | None = None,
) -> Diagnosis:
    """One diagnosis of several (posteriors, redshifts, weights), taken one at a time."""
    scored = []
    for posteriors, redshift, weights in parts:
        truth = _truth(posteriors, redshift, weights)
        uniform = pit_draws(seed)(len(posteriors))
        scored.append(score(posteriors, *truth, point=point, uniform=uniform, max_sigma=max_sigma))
    galaxies = Scores.join([scores for scores, _ in scored])
    return conclude(galaxies, Totals.of(galaxies, *(sums for _, sums in scored)), max_sigma)


def conclude(galaxies: Scores, totals: Totals, max_sigma: float | None) -> Diagnosis:
    """`galaxies` are all that the totals were made of, or a sample of them."""
    tally = totals.tally
    if not totals.uncut_weight:
        raise InputError("No galaxy has both a posterior and a true redshift; give some that do.")
    if not tally.count:
        raise InputError(f"No posterior is narrower than {max_sigma:g}; raise Clean cut.")
    marginal = marginal_calibration(CdfSums.join(totals.sums), *tally.z_spec)
    metrics, curves = measure(tally, marginal.peak), pit_curves(tally)
    return Diagnosis(
        galaxies=galaxies,
        n_test=tally.count,
        n_excluded=totals.rows - tally.count,
        share_kept=min(tally.sums.weight / totals.uncut_weight, 1.0),
        metrics=metrics,
        pit=curves,
        marginal=marginal,
        judgement=judge(
            tally, metrics, ks_error=curves.ks_error, marginal_error=marginal.null_band
        ),
    )


def _truth(
    posteriors: Posteriors, redshift: ArrayLike, weights: ArrayLike | None
) -> tuple[Floats, Floats]:
    if not isinstance(posteriors, Posteriors):
        raise InputError(
            "Give posteriors from an estimator's predict, or wrap your arrays in "
            "GridPosteriors, GaussianPosteriors or SamplePosteriors."
        )
    z_spec, count = np.asarray(redshift, float), len(posteriors)
    if z_spec.shape != (count,):
        raise InputError(
            f"Give one redshift for each of {count:,} posteriors, not {z_spec.size:,}."
        )
    # No redshift is -1 or less: those are markers for "unknown".
    z_spec = np.where(np.isfinite(z_spec) & (z_spec > -1), z_spec, np.nan)
    return z_spec, np.ones(count) if weights is None else checked_weights(weights, count)
