"""Catalogues from files, from tables in memory and from the package itself."""

from photoz_core.io.shipped import SHIPPED, shipped_catalog

__all__ = ["SHIPPED", "shipped_catalog"]
