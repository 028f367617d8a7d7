"""Widgets made from the knobs."""

from dashboard.controls.arrangement import Controls, control_for, outdated_by

__all__ = ["Controls", "control_for", "outdated_by"]
