"""What an experiment does to its galaxies once they are selected, and how that is put in words."""

import numpy as np

from photoz_core.catalog import Catalog
from photoz_core.conversion import AB_MINUS_VEGA, shift_magnitudes
from photoz_core.degradation import add_scatter, scatter_within_errors, with_wrong_redshifts
from photoz_core.diagnostics.causes import magnitude_shift
from photoz_core.errors import InputError
from photoz_core.experiment.settings import Experiment
from photoz_core.photometry import typical_noise

# A fault that touches a smaller percentage of the galaxies is not named as a cause.
NOTICEABLE = 1


def prepare_training(experiment: Experiment, training: Catalog, copies: int) -> Catalog:
    """A matched control's training galaxies come from the target, and share only its faults."""
    if experiment.matched_control:
        training = _with_target_faults(experiment, training)
    else:
        training = with_wrong_redshifts(training, experiment.wrong_redshifts / 100, experiment.seed)
    return scatter_within_errors(training, copies, experiment.seed) if copies else training


def prepare_test(experiment: Experiment, test: Catalog) -> Catalog:
    test = _with_target_faults(experiment, test)
    return scatter_within_errors(test, 1, experiment.seed) if experiment.scattering else test


def known_shifts(experiment: Experiment, training: Catalog, test: Catalog, band: str) -> list[str]:
    """The ways in which the two sets, as they were selected, are known to differ."""
    if experiment.matched_control:
        return []
    offsets = ", ".join(name for name, _ in experiment.target_offsets or ())
    scatter, wrong = experiment.target_scatter, experiment.wrong_redshifts
    desert, early = experiment.desert_removed, experiment.early_removed
    in_desert = (test.redshift > experiment.desert_min) & (test.redshift < experiment.desert_max)
    beyond = magnitude_shift(training.magnitude(band), test.magnitude(band))
    separate = experiment.target is not None
    shifts = {
        "the target's WISE bands are in Vega": experiment.forget_vega,
        beyond or "": beyond,
        f"the target's zero point is off in {offsets}": offsets,
        "the target's filters differ": separate and _filters_differ(training, test),
        f"the target has {scatter:g} mag of extra scatter": scatter,
        "the target's depth differs": separate and _depths_differ(training, test),
        f"{wrong:g}% of the training redshifts are wrong": wrong >= NOTICEABLE,
        f"training lacks {desert:g}% of the redshift desert": desert * in_desert.mean()
        >= NOTICEABLE,
        f"training lacks {early:g}% of the early types": early >= 10 * NOTICEABLE,
        "the training n(z) is flattened": experiment.flatten >= 10 * NOTICEABLE,
    }
    return [words for words, present in shifts.items() if present]


def _filters_differ(training: Catalog, test: Catalog) -> bool:
    known = [band for band in test.bands if band in training.filters and band in test.filters]
    return test.converted or any(training.filters[band] != test.filters[band] for band in known)


def _depths_differ(training: Catalog, test: Catalog) -> bool:
    first, second = (
        typical_noise(each.flux[:2000], each.flux_error[:2000]) for each in (training, test)
    )
    return bool(np.any(np.abs(np.log(first / second)) > np.log(1.4)))


def _with_target_faults(experiment: Experiment, galaxies: Catalog) -> Catalog:
    if experiment.forget_vega:
        errors = {band: -offset for band, offset in AB_MINUS_VEGA.items() if band in galaxies.bands}
        if not errors:
            raise InputError(
                "Neither W1 nor W2 is in use, so there is no Vega conversion; turn that off."
            )
        galaxies = shift_magnitudes(galaxies, errors)
    galaxies = shift_magnitudes(galaxies, dict(experiment.target_offsets or ()))
    if experiment.target_scatter:
        galaxies = add_scatter(galaxies, experiment.target_scatter, experiment.seed)
    return galaxies
