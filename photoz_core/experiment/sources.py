"""The catalogues that an experiment names."""

from photoz_core.catalog import Catalog
from photoz_core.errors import InputError
from photoz_core.experiment.settings import Experiment
from photoz_core.features import observed_bands
from photoz_core.io import SHIPPED, read_catalog

NAMED = SHIPPED
# The knobs that decide which galaxies exist, before any is selected.
SOURCE_KNOBS = ("catalog", "target")


def load_catalogs(experiment: Experiment) -> tuple[Catalog, Catalog | None, list[str]]:
    """The catalogue and the target, in the bands that both have, and notes on the rest."""
    catalog = read_catalog(experiment.catalog)
    if experiment.target is None:
        return catalog, None, []
    target = read_catalog(experiment.target)
    in_target = observed_bands(target)
    shared = [band for band in catalog.bands if band in in_target]
    if len(shared) < 2:
        raise InputError(
            f"{catalog.name} has the bands {', '.join(catalog.bands)} and {target.name} has "
            f"{', '.join(in_target)}; choose a target that shares at least two."
        )
    unused = [band for band in dict.fromkeys(catalog.bands + target.bands) if band not in shared]
    notes = [f"Not in both catalogues, so not used: {', '.join(unused)}."] if unused else []
    return catalog.with_bands(shared), target.with_bands(shared), notes
