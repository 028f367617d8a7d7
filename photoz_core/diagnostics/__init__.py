"""Judging posteriors against true redshifts, whichever code made them."""

from photoz_core.diagnostics.diagnosis import Diagnosis, diagnose, diagnose_parts
from photoz_core.diagnostics.metrics import Metrics
from photoz_core.diagnostics.verdict import Verdict

__all__ = ["Diagnosis", "Metrics", "Verdict", "diagnose", "diagnose_parts"]
