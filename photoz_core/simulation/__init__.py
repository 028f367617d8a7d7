"""Simulated surveys.

A `Population` is drawn as `Galaxies` (`population`), whose spectra (`templates`) give fluxes
(`light`) that a `Survey` measures with noise (`observing`). `simulate` does all of it.
"""

from photoz_core.simulation.cached import simulate
from photoz_core.simulation.filters import filter_names
from photoz_core.simulation.light import true_fluxes
from photoz_core.simulation.observing import observe
from photoz_core.simulation.population import (
    LARGEST_SIZE,
    Galaxies,
    Kind,
    Population,
    draw_galaxies,
)
from photoz_core.simulation.populations import POPULATIONS
from photoz_core.simulation.spectra import band_fluxes
from photoz_core.simulation.survey import Band, Survey
from photoz_core.simulation.survey_file import read_survey
from photoz_core.simulation.surveys import SURVEYS

__all__ = [
    "LARGEST_SIZE",
    "POPULATIONS",
    "SURVEYS",
    "Band",
    "Galaxies",
    "Kind",
    "Population",
    "Survey",
    "band_fluxes",
    "draw_galaxies",
    "filter_names",
    "observe",
    "read_survey",
    "simulate",
    "true_fluxes",
]
