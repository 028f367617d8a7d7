"""Catalogues from files, from tables in memory and from the package itself.

A source becomes a `Table` (`sources`, `text`), its columns are given meanings (`mapping`), and
those are converted (`fluxes`) and sifted (`rows`) into a `Catalog` (`reader`). `writer` goes back.
"""

from photoz_core.io.reader import read_catalog
from photoz_core.io.shipped import SHIPPED, shipped_catalog
from photoz_core.io.writer import write_catalog

__all__ = ["SHIPPED", "read_catalog", "shipped_catalog", "write_catalog"]
