"""Carrying a model from its training set to a target: the forecast, and the remedies."""
