"""Plan: what spectroscopy meets my requirement?"""

from dashboard.pages.plan.page import PlanPage

__all__ = ["PlanPage"]
