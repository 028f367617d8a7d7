"""A random forest that gives a full posterior for every galaxy."""

from photoz_core.estimators.forest.estimator import Forest

__all__ = ["Forest"]
