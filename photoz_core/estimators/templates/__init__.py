"""Fitting galaxy spectra to fluxes, which needs no training."""

from photoz_core.estimators.templates.estimator import TemplateFit

__all__ = ["TemplateFit"]
