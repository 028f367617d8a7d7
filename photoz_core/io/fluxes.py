"""Turn each band's columns into dereddened nanomaggies, with gaps and limits kept apart."""

import re
from dataclasses import dataclass, replace

import numpy as np

from photoz_core import photometry
from photoz_core.arrays import Floats
from photoz_core.errors import InputError
from photoz_core.io.mapping import ColumnMapping
from photoz_core.io.measurements import Measurement
from photoz_core.io.names import DEREDDENED, PROFILE_FIT, bracketed_unit
from photoz_core.io.systems import VEGA_OFFSETS
from photoz_core.io.table import Table

# Real fluxes can be negative, so only these exact values mean "not observed".
_NO_FLUX = (-99.0, -999.0, -9999.0, -99999.0, -9.999e9)
# DES writes about 37.5 for a negative flux; most surveys write 99.
_UNDETECTED_MAGNITUDE = 37
WISE_LIMIT_SIGMAS = 2
NANOMAGGIES_PER_JANSKY = 1e9 / 3631
_UNITS = {
    "jy": NANOMAGGIES_PER_JANSKY, "mjy": NANOMAGGIES_PER_JANSKY / 1e3,
    "ujy": NANOMAGGIES_PER_JANSKY / 1e6, "µjy": NANOMAGGIES_PER_JANSKY / 1e6,
    "njy": NANOMAGGIES_PER_JANSKY / 1e9, "mgy": 1e9, "maggies": 1e9,
    "nmgy": 1.0, "nanomaggy": 1.0, "nanomaggies": 1.0,
}  # fmt: skip
# A / E(B-V) in the Legacy Surveys' bands.
_LEGACY_EXTINCTION = {"g": 3.214, "r": 2.165, "i": 1.592, "z": 1.211, "W1": 0.184, "W2": 0.113}


@dataclass(frozen=True)
class Fluxes:
    """`flux` and `error` are (galaxies, bands); `softening` is set if there were luptitudes."""

    flux: Floats
    error: Floats
    softening: Floats | None
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Band:
    flux: Floats
    error: Floats
    description: str
    softening: float | None = None


def read_fluxes(table: Table, mapping: ColumnMapping) -> Fluxes:
    # Placeholders such as -9.999e9 overflow before they are masked.
    with np.errstate(all="ignore"):
        bands = [_read_band(table, measurement) for measurement in mapping.measurements]
        flux = np.array([band.flux for band in bands], np.float32)
        error = np.array([band.error for band in bands], np.float32)
        sources: dict[str, list[str]] = {}
        for index, measurement in enumerate(mapping.measurements):
            source, transmission = _transmission(table, measurement, mapping.reddening)
            sources.setdefault(source, []).append(measurement.band)
            if transmission is not None:
                share = np.where((transmission > 0) & (transmission <= 1), transmission, 1)
                flux[index] /= share
                error[index] /= share
    softening = None
    if any(band.softening for band in bands):
        noise = photometry.typical_noise(flux.T, error.T)
        softening = np.array(
            [band.softening or own for band, own in zip(bands, noise, strict=True)]
        )
    kinds: dict[str, list[str]] = {}
    for band, measurement in zip(bands, mapping.measurements, strict=True):
        kinds.setdefault(band.description, []).append(measurement.band)
    notes = (_note("Photometry", kinds), _note("Dereddening", sources))
    return Fluxes(flux.T, error.T, softening, notes)


def _note(title: str, bands_by_remark: dict[str, list[str]]) -> str:
    if len(bands_by_remark) == 1:
        return f"{title}: {next(iter(bands_by_remark))}."
    parts = (f"{remark} ({' '.join(bands)})" for remark, bands in bands_by_remark.items())
    return f"{title}: {'; '.join(parts)}."


def _read_band(table: Table, measurement: Measurement) -> _Band:
    values = table.numbers(measurement.value)
    errors: Floats
    if measurement.inverse_variance:
        inverse_variance = table.numbers(measurement.inverse_variance)
        values = np.where(inverse_variance <= 0, np.nan, values)
        errors, spread = 1 / np.sqrt(inverse_variance), "with inverse variances"
    elif measurement.error:
        errors, spread = table.numbers(measurement.error), "with errors"
    else:
        errors, spread = np.full(len(values), np.nan), "without errors"
    if measurement.quantity == "flux":
        scale, unit = _flux_unit(table, measurement)
        flux, error = _clean_fluxes(values, errors)
        return _Band(flux * scale, error * scale, f"fluxes {spread}, {unit}")
    _check_magnitudes(values, measurement.value, table.name)
    flux, error, softening = _from_magnitudes(values, errors, measurement.quantity == "luptitude")
    kind = "luptitudes" if softening else "AB magnitudes"
    if measurement.vega:
        kind = "Vega magnitudes, converted to AB,"
        to_ab = np.exp(-VEGA_OFFSETS[measurement.band] / photometry.POGSON)
        flux, error = flux * to_ab, error * to_ab
    if PROFILE_FIT in measurement.family and measurement.error:
        # In WISE's catalogues, a magnitude without an error is an upper limit.
        limit = (flux > 0) & np.isnan(error)
        flux, error = np.where(limit, 0, flux), np.where(limit, flux / WISE_LIMIT_SIGMAS, error)
    band = _Band(flux, error, f"{kind} {spread}", softening)
    if measurement.fallback and not np.all(flux > 0):
        fallback = measurement.fallback
        return _filled_in(band, _read_band(table, fallback), fallback.unit is not None)
    return band


def _filled_in(band: _Band, fallback: _Band, unit_known: bool) -> _Band:
    """Fluxes for the rows without a magnitude. The rows that have both give the fluxes' unit."""
    ratios = (band.flux / fallback.flux)[(band.flux > 0) & (fallback.flux > 0)]
    if not ratios.size:
        ratios = (band.error / fallback.error)[(band.error > 0) & (fallback.error > 0)]
    if not ratios.size and not unit_known:
        return band
    scale = np.median(ratios) if ratios.size else 1
    gaps = ~(band.flux > 0) & np.isfinite(fallback.flux)
    return replace(
        band,
        flux=np.where(gaps, scale * fallback.flux, band.flux),
        error=np.where(gaps & (fallback.error > 0), scale * fallback.error, band.error),
    )


def _clean_fluxes(values: Floats, errors: Floats) -> tuple[Floats, Floats]:
    missing = ~np.isfinite(values) | np.isin(values, _NO_FLUX) | ((values == 0) & (errors <= 0))
    known = ~missing & (errors > 0) & np.isfinite(errors)
    return np.where(missing, np.nan, values), np.where(known, errors, np.nan)


def _flux_unit(table: Table, measurement: Measurement) -> tuple[float, str]:
    """Nanomaggies per unit of the column, and words for how that is known."""
    stated = table.units.get(measurement.value) or bracketed_unit(measurement.value)
    for unit in (stated, *sorted(measurement.family)):
        if unit and unit.lower() in _UNITS:
            return _UNITS[unit.lower()], f"in {unit}"
    if not stated and measurement.unit:
        return _UNITS[measurement.unit.lower()], f"in {measurement.unit}"
    if not stated and (measurement.inverse_variance or measurement.transmission):
        return 1.0, "in nanomaggies"
    # Rubin and HSC name the band, then the aperture: g_cModelFlux.
    if not stated and re.fullmatch(r"(?i)[ugrizy]_\w+flux", measurement.value):
        return _UNITS["njy"], "taken to be in nJy, as Rubin's are"
    return 1.0, "taken to be in nanomaggies; in another unit, every magnitude is offset"


def _check_magnitudes(values: Floats, column: str, table_name: str) -> None:
    """Refuse fluxes, redshifts or absolute magnitudes that bear a magnitude's name."""
    sample = values[:: max(1, len(values) // 10_000)]
    placeholder = (sample <= -90) | np.isin(sample, (0, -1, -9)) | (np.abs(sample - 99.5) <= 0.5)
    stated = sample[np.isfinite(sample) & ~placeholder]
    if stated.size and np.mean((stated > 5) & (stated < 40)) < 0.8:
        raise InputError(
            f"Column '{column}' of {table_name} does not hold apparent magnitudes (its values run "
            f"from {stated.min():.3g} to {stated.max():.3g}); rename it like flux_g or remove it."
        )


def _from_magnitudes(
    values: Floats, errors: Floats, luptitudes: bool
) -> tuple[Floats, Floats, float | None]:
    undetected = values >= _UNDETECTED_MAGNITUDE
    magnitude = np.where((values > 0) & ~undetected, values, np.nan)
    stated = (errors > 0) & np.isfinite(errors) & (np.abs(errors - 99) > 0.1)
    spread = np.where(stated, errors, np.nan)
    flux = photometry.flux_from_magnitude(magnitude)
    error = flux * spread / photometry.POGSON
    softening = None
    if luptitudes:
        noise = _estimated_softening(flux, error)
        flux = photometry.flux_from_luptitude(magnitude, noise)
        error = photometry.flux_error_from_luptitude(magnitude, spread, noise)
        softening = float(noise[0])
    if undetected.any():
        # Beside a 99, BPZ and RAIL put the one-sigma limiting magnitude in the error column.
        limit = errors[undetected]
        error[undetected] = np.where(
            (limit > 15) & (limit < 35),
            photometry.flux_from_magnitude(limit),
            _noise_at_limit(flux, error),
        )
        flux[undetected] = 0
    return flux, error, softening


def _estimated_softening(flux: Floats, error: Floats) -> Floats:
    """Shape (1,), from luptitudes read as plain magnitudes. Any value gives the file's back.

    Surveys set it near the noise. It is also where the flux changes sign, so it is kept below
    every three-sigma detection, which a deeper patch of sky would otherwise turn negative.
    """
    faintest = flux[flux > 3 * error].min(initial=np.inf)
    return np.minimum(photometry.typical_noise(flux[:, None], error[:, None]), faintest / 2)


def _noise_at_limit(flux: Floats, error: Floats) -> float:
    """The median error of the faintest tenth, whose noise is the sky's."""
    known = np.isfinite(error)
    if not known.any():
        return np.nan
    flux, error = flux[known], error[known]
    return float(np.median(error[flux <= np.percentile(flux, 10)]))


def _transmission(
    table: Table, measurement: Measurement, reddening: str | None
) -> tuple[str, Floats | None]:
    """The share of light that passes the Milky Way's dust, and words for where it came from."""
    if measurement.family & DEREDDENED:
        return "already done in the file", None
    if measurement.quantity != "luptitude":
        if measurement.transmission:
            return "from the transmission columns", table.numbers(measurement.transmission)
        if measurement.extinction:
            extinction = table.numbers(measurement.extinction)
            return "from the extinction columns", 10 ** (-0.4 * extinction)
    # Other surveys' filters need other coefficients, and their files may be corrected already.
    legacy = measurement.quantity == "flux" and not measurement.family
    if reddening and legacy and measurement.band in _LEGACY_EXTINCTION:
        extinction = _LEGACY_EXTINCTION[measurement.band] * table.numbers(reddening)
        return f"from {reddening}, with the Legacy Surveys' coefficients", 10 ** (-0.4 * extinction)
    return "none applied", None
