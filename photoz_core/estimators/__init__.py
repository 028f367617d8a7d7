"""Methods that turn photometry into posteriors."""

from photoz_core.estimators.base import Estimator
from photoz_core.estimators.forest import Forest

__all__ = ["Estimator", "Forest"]
