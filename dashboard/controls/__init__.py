"""Widgets made from the knobs."""

from dashboard.controls.arrangement import Controls

__all__ = ["Controls"]
