"""A forest blended with mixture-density networks, and recalibrated out of fold."""

from photoz_core.estimators.ensemble.estimator import Ensemble

__all__ = ["Ensemble"]
