"""What an experiment does to its galaxies once they are selected, and how that is put in words."""

from photoz_core.catalog import Catalog
from photoz_core.conversion import AB_MINUS_VEGA, shift_magnitudes
from photoz_core.degradation import add_scatter, scatter_within_errors, with_wrong_redshifts
from photoz_core.errors import InputError
from photoz_core.experiment.settings import Experiment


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


def known_shifts(experiment: Experiment) -> list[str]:
    """The settings that make training and target differ, the most harmful first."""
    if experiment.matched_control:
        return []
    offsets = ", ".join(band for band, _ in experiment.target_offsets or ())
    scatter, wrong = experiment.target_scatter, experiment.wrong_redshifts
    desert, early = experiment.desert_removed, experiment.early_removed
    shifts = {
        "the target's WISE bands are in Vega": experiment.forget_vega,
        f"the target's zero point is off in {offsets}": offsets,
        f"the target has {scatter:g} mag of extra scatter": scatter,
        f"{wrong:g}% of the training redshifts are wrong": wrong,
        f"the training set lacks {desert:g}% of the redshift desert": desert,
        f"the training set lacks {early:g}% of the early types": early,
        "the training n(z) is flattened": experiment.flatten,
    }
    return [words for words, present in shifts.items() if present]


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
