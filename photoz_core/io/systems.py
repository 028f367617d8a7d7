"""What a survey's way of naming columns says about its filters and its magnitude system."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from photoz_core.conversion import AB_MINUS_VEGA
from photoz_core.io.measurements import Measurement
from photoz_core.io.names import PROFILE_FIT

# W3 and W4 are converted too, or one table would hold two systems.
VEGA_OFFSETS = {**AB_MINUS_VEGA, "W3": 5.174, "W4": 6.620}

WISE = {band: f"wise2010-{band}" for band in VEGA_OFFSETS}
PANSTARRS = {band: f"panstarrs-{band}" for band in "grizy"}
SDSS = {band: f"sdss2010-{band}" for band in "ugriz"}
LSST = {band: f"lsst2023-{band}" for band in "ugrizy"}
_DECAM = {band: f"decamDR1-{band}" for band in "griz"}
LEGACY = _DECAM | WISE

_BY_WORD = {
    "ps1": PANSTARRS,
    "sdss": SDSS,
    "lsst": LSST,
    "des": _DECAM | {"y": "decamDR1-Y"},
    "decam": _DECAM | {"y": "decamDR1-Y"},
    "hsc": {band: f"hsc2017-{band}" for band in ("g", "r", "r2", "i", "i2", "z", "y")},
    "euclid": {band: f"Euclid-{band}" for band in ("VIS", "Y", "J", "H")},
}
_BY_PATTERN = {
    r"(?i)[grizy](mean)?(kron|psf|ap)(mag|flux)": PANSTARRS,
    r"(?i)(c?model|petro|psf)(mag|flux)_[ugriz]|dered_[ugriz]": SDSS,
    r"[ugrizy]_[a-z][A-Za-z0-9]*Flux": LSST,
}


def with_systems(
    measurements: Sequence[Measurement], units: Mapping[str, str]
) -> list[Measurement]:
    """The same measurements, with `filter` and `vega` set wherever the names tell them."""
    legacy = all(_is_legacy(found) for found in measurements)
    known = [_on_system(found, LEGACY if legacy else _convention(found)) for found in measurements]
    beside_panstarrs = any(found.filter in PANSTARRS.values() for found in known)
    return [
        _with_wise_system(found, units.get(found.value, ""), beside_panstarrs)
        if found.band in WISE and not legacy
        else found
        for found in known
    ]


def _on_system(found: Measurement, filters: Mapping[str, str]) -> Measurement:
    if filters is PANSTARRS:
        fallback = found.fallback and replace(found.fallback, unit="Jy")
        found = replace(found, unit="Jy", fallback=fallback)
    return replace(found, filter=filters.get(found.band))


def _is_legacy(found: Measurement) -> bool:
    plain_flux = found.band in LEGACY and found.value.lower() == f"flux_{found.band.lower()}"
    return plain_flux and bool(found.inverse_variance or found.transmission)


def _convention(found: Measurement) -> Mapping[str, str]:
    for word in sorted(found.family & _BY_WORD.keys()):
        return _BY_WORD[word]
    named = (bands for pattern, bands in _BY_PATTERN.items() if re.fullmatch(pattern, found.value))
    return next(named, {})


def _with_wise_system(found: Measurement, unit: str, beside_panstarrs: bool) -> Measurement:
    """A WISE band gets its filter only once it is certain to end up on AB."""
    stated = f"{found.value} {unit}".lower()
    if found.quantity == "flux":
        return replace(found, filter=WISE[found.band]) if "jy" in stated else found
    if re.search(r"(?<![a-z])(mag)?ab(mag)?(?![a-z])", stated):
        return replace(found, filter=WISE[found.band])
    if "vega" in stated or PROFILE_FIT in found.family or beside_panstarrs:
        return replace(found, filter=WISE[found.band], vega=True)
    return found
