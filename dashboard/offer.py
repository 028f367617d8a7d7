"""The catalogues that a server offers. Browsers know them by name, never by path."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from photoz_core.catalog import Catalog
from photoz_core.errors import InputError
from photoz_core.experiment.presets import OPENING_PRESET, preset
from photoz_core.experiment.settings import Experiment
from photoz_core.experiment.sources import NAMED, resolve
from photoz_core.simulation import Survey


@dataclass(frozen=True)
class Offer:
    files: tuple[Catalog | Survey, ...] = ()

    @property
    def sources(self) -> dict[str, Any]:
        """By name, what an `Experiment` takes as its catalogue."""
        return {file.name: file for file in self.files} | {name: name for name in NAMED}

    @property
    def labels(self) -> dict[str, str]:
        return {file.name: getattr(file, "label", file.name) for file in self.files} | NAMED

    def is_simulated(self, experiment: Experiment) -> bool:
        sources = (
            resolve(each) for each in (experiment.catalog, experiment.target) if each is not None
        )
        return any(isinstance(source, Survey) or source.simulated for source in sources)

    @property
    def opening(self) -> Experiment:
        return Experiment(catalog=self.files[0]) if self.files else preset(OPENING_PRESET)


def offer_catalogs(paths: Sequence[str]) -> Offer:
    files = tuple(resolve(path) for path in dict.fromkeys(paths))
    names = [file.name for file in files]
    for name in names:
        if names.count(name) > 1 or name in NAMED:
            raise InputError(f"Two catalogues would be offered as '{name}'; rename or omit one.")
    return Offer(files)
