"""Decide which column of a table means what."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from photoz_core.errors import InputError
from photoz_core.io import names
from photoz_core.io.measurements import Measurement, choose_measurements
from photoz_core.io.systems import with_systems
from photoz_core.io.table import Table

# Hardly any galaxy is brighter than this magnitude, or beyond this redshift.
_MAGNITUDE_OR_REDSHIFT = 10
_NAMES_LISTED = 12


@dataclass(frozen=True, kw_only=True)
class ColumnMapping:
    """Everything that is recognised in a table. Reading follows it and guesses no further.

    unused: photometry that gave way to `measurements`, or whose band is unknown.
    """

    measurements: tuple[Measurement, ...]
    redshift: str | None = None
    identifier: str | None = None
    classes: tuple[str, ...] = ()
    reddening: str | None = None
    weight: str | None = None
    simulated: str | None = None
    early_type: str | None = None
    unused: tuple[str, ...] = ()


def recognise(
    table: Table, *, redshift: str | None = None, weight: str | None = None
) -> ColumnMapping:
    redshift = _find_redshift(table) if redshift is None else _named(table, redshift)
    weight = None if weight is None else _named(table, weight)
    columns = [
        column
        for name in table.columns
        if name not in (redshift, weight)
        and (column := names.parse_band_column(name))
        and not _is_impostor(table, name)
    ]
    simulated = next(iter(_matching(table, [names.SIMULATED])), None)
    own = _simulated_measurements(table) if simulated else []
    measurements = with_systems(own or choose_measurements(columns, table.name), table.units)
    if len(measurements) < 2:
        raise InputError(
            f"{table.name} has {'only one band' if measurements else 'no bands'} among its columns "
            f"({_listed(table.names)}); give two or more, named like g, mag_g or flux_g."
        )
    used = {found.value for found in measurements}
    used |= {found.fallback.value for found in measurements if found.fallback}
    return ColumnMapping(
        measurements=tuple(measurements),
        redshift=redshift,
        identifier=_find_identifier(table),
        classes=tuple(_matching(table, names.CLASS_NAMES)),
        reddening=next(iter(_matching(table, names.REDDENING_NAMES)), None),
        weight=weight,
        simulated=simulated,
        early_type=next(iter(_matching(table, [names.plain(names.EARLY_TYPE)])), None),
        unused=(
            *(c.name for c in columns if c.role == "value" and c.name not in used),
            *(name for name in table.names if names.is_unknown_band(name) and name not in used),
        ),
    )


def _simulated_measurements(table: Table) -> list[Measurement]:
    """A simulated survey may call its bands anything, so they are taken as they were written."""
    bands = [name.removeprefix("flux_") for name in table.columns if name.startswith("flux_")]
    return [
        Measurement(
            band=band,
            quantity="flux",
            value=f"flux_{band}",
            error=f"flux_err_{band}",
            unit="nanomaggies",
        )
        for band in bands
        if f"flux_err_{band}" in table.columns
    ]


def _matching(table: Table, wanted: Sequence[str]) -> list[str]:
    return [name for plain in wanted for name in table.columns if names.plain(name) == plain]


def _listed(columns: Sequence[str]) -> str:
    more = len(columns) - _NAMES_LISTED
    listed = ", ".join(name[:30] for name in columns[:_NAMES_LISTED])
    return f"{listed} and {more:,} more" if more > 0 else listed


def _named(table: Table, name: str) -> str:
    if name in table.columns:
        return name
    matches = [column for column in table.columns if column.casefold() == name.casefold()]
    if len(matches) != 1:
        raise InputError(
            f"{table.name} has no column '{name}'; choose from {_listed(table.names)}."
        )
    return matches[0]


def _find_redshift(table: Table) -> str | None:
    for rank in names.REDSHIFT_RANKS:
        found = [
            name
            for name in _matching(table, rank)
            if names.plain(name) != "z" or _z_is_redshift(table, name)
        ]
        if len(found) > 1:
            raise InputError(
                f"In {table.name}, both '{found[0]}' and '{found[1]}' could be the true redshift; "
                "rename or remove one of them."
            )
        if found:
            return found[0]
    return None


def _z_is_redshift(table: Table, name: str) -> bool:
    """Only the values can say what a bare z is."""
    values = table.numbers(name)
    values = values[(values > 0) & (values < 90)]
    if values.size:
        return bool(np.mean(values < _MAGNITUDE_OR_REDSHIFT) > 0.5)
    return not _matching(table, ("g", "r", "i"))


def _is_impostor(table: Table, name: str) -> bool:
    """Whether a band's bare letter stands for a redshift, a pixel or a galactic latitude."""
    letter = names.plain(name)
    if letter == "z":
        return _z_is_redshift(table, name)
    partner = {"y": "x", "b": "l"}.get(letter)
    return partner is not None and partner in map(names.plain, table.names)


def _find_identifier(table: Table) -> str | None:
    # The Legacy Surveys' OBJID starts again in every brick.
    per_brick = "brickid" in map(names.plain, table.names)
    usable = [name for name in names.ID_NAMES if not (per_brick and name == "objid")]
    return next(iter(_matching(table, usable)), None)
