"""Named experiments."""

from dataclasses import dataclass

from photoz_core.errors import InputError
from photoz_core.experiment.settings import Experiment


@dataclass(frozen=True)
class Preset:
    label: str
    experiment: Experiment


PRESETS = {
    "dc2": Preset("DC2, no shift", Experiment(catalog="dc2")),
    "sdss": Preset("SDSS, no shift", Experiment(catalog="sdss")),
    "bright-training": Preset(
        "Spectra for the bright only", Experiment(catalog="dc2", band="i", train_mag_max=23)
    ),
    "few-spectra": Preset("Only 200 spectra", Experiment(catalog="dc2", train_size=200)),
    "dc2-benchmark": Preset(
        "DC2 benchmark", Experiment(catalog="dc2-training", target="dc2-validation", band="i")
    ),
}
OPENING_PRESET = "dc2"


def preset(name: str) -> Experiment:
    if name not in PRESETS:
        raise InputError(f"There is no preset '{name}'; choose from {', '.join(PRESETS)}.")
    return PRESETS[name].experiment
