"""The bands that are known by name."""

import re

# Rough central wavelengths in micrometres. They serve only to order the bands.
_WAVELENGTHS = {
    "FUV": 0.15, "NUV": 0.23, "u": 0.36, "B": 0.44, "g": 0.48, "V": 0.55, "r": 0.62, "r2": 0.621,
    "RIZ": 0.71, "VIS": 0.72, "i": 0.76, "i2": 0.761, "z": 0.90, "y": 0.98, "Y": 1.03,
    "J": 1.25, "H": 1.65, "Ks": 2.15, "K": 2.2, "W1": 3.4, "ch1": 3.6, "ch2": 4.5, "W2": 4.6,
    "ch3": 5.8, "ch4": 8.0, "W3": 12.0, "W4": 22.0,
}  # fmt: skip
_BY_LOWER_CASE = {band.lower(): band for band in _WAVELENGTHS if band != "Y"}
_SPACE_FILTER = r"f\d{3,4}(?:w|m|n|lp)"
_WEBB_AMONG_HUBBLE = (
    "F212N", "F250M", "F277W", "F300M", "F323N", "F335M", "F356W", "F360M", "F405N", "F410M",
    "F430M", "F444W", "F460M", "F466N", "F470N", "F480M", "F560W", "F770W",
)  # fmt: skip

BAND_PATTERN = "|".join([_SPACE_FILTER, *_BY_LOWER_CASE])


def canonical_band(word: str) -> str | None:
    """The usual spelling of a band. A lone y is taken to be the optical one."""
    if re.fullmatch(_SPACE_FILTER, word.lower()):
        return word.upper()
    return _BY_LOWER_CASE.get(word.lower())


def wavelength(band: str) -> float:
    if band in _WAVELENGTHS:
        return _WAVELENGTHS[band]
    # Hubble's optical filters count in nanometres; its infrared ones and Webb's in tens of them.
    number = int(re.sub(r"\D", "", band))
    infrared = not 210 < number < 1000 or band in _WEBB_AMONG_HUBBLE
    return number / 100 if infrared else number / 1000
