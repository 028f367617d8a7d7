"""Catalogues from files, from tables in memory and from the package itself.

A source becomes a `Table` (`streams`, `sources`, `formats`), its columns are given meanings
(`recognition`, or the user's own `Columns`; then `mapping`), and those are converted (`fluxes`)
and sifted (`rows`) into a `Catalog` (`reader`). `writer` goes back.
"""

from photoz_core.io.chunked import read_in_chunks
from photoz_core.io.columns import KINDS, BandColumns, Columns, Question
from photoz_core.io.limits import MAX_COLUMNS, MAX_ROWS, MAX_UNPACKED_BYTES, MAX_UPLOAD_BYTES
from photoz_core.io.reader import read_catalog
from photoz_core.io.shipped import SHIPPED, shipped_catalog
from photoz_core.io.sources import preview
from photoz_core.io.streams import Upload, limits_for, open_bytes
from photoz_core.io.writer import write_catalog

__all__ = [
    "KINDS",
    "MAX_COLUMNS",
    "MAX_ROWS",
    "MAX_UNPACKED_BYTES",
    "MAX_UPLOAD_BYTES",
    "SHIPPED",
    "BandColumns",
    "Columns",
    "Question",
    "Upload",
    "limits_for",
    "open_bytes",
    "preview",
    "read_catalog",
    "read_in_chunks",
    "shipped_catalog",
    "write_catalog",
]
