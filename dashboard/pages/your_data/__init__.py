"""Your data: catalogues and posteriors in, and results out."""

from dashboard.pages.your_data.page import YourData

__all__ = ["YourData"]
