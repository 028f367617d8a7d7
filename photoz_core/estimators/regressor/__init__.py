"""Posteriors from any scikit-learn regressor."""

from photoz_core.estimators.regressor.estimator import Regressor

__all__ = ["Regressor"]
