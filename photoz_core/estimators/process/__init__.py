"""Gaussian processes of reduced rank, with the neural-network kernel."""

from photoz_core.estimators.process.error_aware import ErrorAwareProcess
from photoz_core.estimators.process.plain import GaussianProcess

__all__ = ["ErrorAwareProcess", "GaussianProcess"]
