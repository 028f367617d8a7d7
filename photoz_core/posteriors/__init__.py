"""Redshift probability distributions, evaluated a batch of galaxies at a time."""

from photoz_core.posteriors.base import ComputedPosteriors, Posteriors
from photoz_core.posteriors.batch import Batch
from photoz_core.posteriors.gaussian import GaussianPosteriors
from photoz_core.posteriors.grid import GridPosteriors, adaptive_edges
from photoz_core.posteriors.histogram import HistogramPosteriors
from photoz_core.posteriors.mixture import MixturePosteriors
from photoz_core.posteriors.quantiles import QuantilePosteriors
from photoz_core.posteriors.samples import SamplePosteriors

__all__ = [
    "Batch",
    "ComputedPosteriors",
    "GaussianPosteriors",
    "GridPosteriors",
    "HistogramPosteriors",
    "MixturePosteriors",
    "Posteriors",
    "QuantilePosteriors",
    "SamplePosteriors",
    "adaptive_edges",
]
