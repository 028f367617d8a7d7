"""Redshift probability distributions, evaluated a batch of galaxies at a time."""

from photoz_core.posteriors.base import ComputedPosteriors, Posteriors
from photoz_core.posteriors.batch import Batch
from photoz_core.posteriors.gaussian import GaussianPosteriors
from photoz_core.posteriors.grid import GridPosteriors, adaptive_edges
from photoz_core.posteriors.samples import SamplePosteriors

__all__ = [
    "Batch",
    "ComputedPosteriors",
    "GaussianPosteriors",
    "GridPosteriors",
    "Posteriors",
    "SamplePosteriors",
    "adaptive_edges",
]
