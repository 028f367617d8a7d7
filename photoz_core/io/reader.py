"""From any source to a `Catalog`, with an account of how it was read."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from photoz_core.arrays import Floats, Mask
from photoz_core.catalog import Catalog, Reading
from photoz_core.errors import InputError
from photoz_core.io.fluxes import read_fluxes
from photoz_core.io.mapping import ColumnMapping, recognise
from photoz_core.io.names import may_matter
from photoz_core.io.rows import parents, read_redshifts, sift
from photoz_core.io.shipped import SHIPPED, shipped_catalog
from photoz_core.io.sources import open_table
from photoz_core.io.table import Table


def read_catalog(source: Any, *, redshift: str | None = None, weight: str | None = None) -> Catalog:
    """Read galaxies, recognising the columns by their names.

    source: a local file, a name in `SHIPPED`, a pandas DataFrame, an astropy Table, or a
        `Catalog`, which is returned as it is.
    redshift: the column of true redshifts, if its name is unusual or ambiguous.
    weight: a column of weights. None is used unless it is named here.

    `Catalog.reading` tells what was understood. Any fault in the source raises `InputError`.
    """
    named = {column.casefold() for column in (redshift, weight) if column is not None}
    if isinstance(source, str) and source in SHIPPED:
        source = shipped_catalog(source)
    if isinstance(source, Catalog):
        if named:
            raise InputError(f"{source.name} has no columns to choose; drop redshift and weight.")
        return source
    table = open_table(source, lambda column: column.casefold() in named or may_matter(column))
    return build_catalog(table, recognise(table, redshift=redshift, weight=weight))


def build_catalog(table: Table, mapping: ColumnMapping) -> Catalog:
    fluxes = read_fluxes(table, mapping)
    rows = len(fluxes.flux)
    redshift = read_redshifts(table, mapping, rows)
    kept, dropped = sift(table, mapping, fluxes.flux, redshift)
    if not kept.any():
        found = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items()) or "no rows"
        raise InputError(f"{table.name} holds no galaxies ({found}); give a catalogue of galaxies.")
    flux, redshift = fluxes.flux[kept], redshift[kept]
    if unknown := int(np.isnan(redshift).sum()):
        dropped["without a redshift"] = unknown
    bands = tuple(measurement.band for measurement in mapping.measurements)
    ids = None if mapping.identifier is None else table.identifiers(mapping.identifier)[kept]
    filters, selection_band = _described(table, bands)
    filters = {found.band: found.filter for found in mapping.measurements if found.filter} | filters
    simulated = mapping.simulated is not None and bool(_flags(table, mapping.simulated).any())
    return Catalog(
        name=table.name,
        bands=bands,
        flux=flux,
        flux_error=fluxes.error[kept],
        softening=fluxes.softening,
        redshift=redshift,
        ids=ids,
        parent=parents(flux, ids),
        weight=None if mapping.weight is None else table.numbers(mapping.weight)[kept],
        early_type=None if mapping.early_type is None else _flags(table, mapping.early_type)[kept],
        filters=filters,
        selection_band=selection_band,
        simulated=simulated,
        reading=Reading(
            rows=rows,
            usable=len(redshift) - unknown,
            redshift_column=mapping.redshift,
            band_columns={found.band: found.value for found in mapping.measurements},
            dropped=dropped,
            notes=(
                *(["These galaxies are simulated."] if simulated else []),
                *fluxes.notes,
                *([f"Filters: {', '.join(filters.values())}."] if filters else []),
                *_gap_notes(bands, flux),
                *_column_notes(mapping),
            ),
        ),
    )


def _flags(table: Table, column: str) -> Mask:
    return table.holds(column, ["1", "1.0", "true", "t", "yes"])


def _described(table: Table, bands: Sequence[str]) -> tuple[dict[str, str], str | None]:
    """The filters and selection band that `write_catalog` recorded. Anything else is ignored."""
    try:
        description = json.loads(table.description)
        stated, selection_band = description["filters"], description["selection_band"]
        filters = {band: str(stated[band]) for band in bands if band in stated}
    except (ValueError, KeyError, TypeError, RecursionError):
        return {}, None
    return filters, selection_band if selection_band in bands else None


def _gap_notes(bands: Sequence[str], flux: Floats) -> Iterator[str]:
    for title, gaps in (("Not detected", flux <= 0), ("Not observed", np.isnan(flux))):
        counts = zip(bands, map(np.count_nonzero, gaps.T), strict=True)
        if listed := ", ".join(f"{count:,} in {band}" for band, count in counts if count):
            yield f"{title}: {listed}."


def _column_notes(mapping: ColumnMapping) -> Iterator[str]:
    if mapping.unused:
        more = f" and {len(mapping.unused) - 3} more" if len(mapping.unused) > 3 else ""
        yield f"Other photometry, not used: {', '.join(mapping.unused[:3])}{more}."
    if mapping.identifier:
        yield f"IDs: {mapping.identifier}."
    if mapping.weight:
        yield f"Weights: {mapping.weight}."
