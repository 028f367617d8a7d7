"""What each remedy changes in a plan. They apply in this order, and so combine freely."""

from dataclasses import replace

import numpy as np

from photoz_core.arrays import Mask
from photoz_core.catalog import Catalog
from photoz_core.diagnostics import weighted
from photoz_core.errors import InputError
from photoz_core.estimators import TemplateFit
from photoz_core.experiment.pairing import learn_noise, without_redshifts
from photoz_core.experiment.plans import Plan
from photoz_core.experiment.spoiling import prepare_test, prepare_training
from photoz_core.randomness import uniform_by_label
from photoz_core.selection import LEAST_TEST, Split
from photoz_core.transfer.recalibration import LEAST_SPECTRA
from photoz_core.transfer.support import assess

MATCHED_COPIES = 5
# A training set too large for that many gets fewer copies, and needs fewer.
MOST_MATCHED_ROWS = 250_000


def with_spectra(plan: Plan, notes: list[str], *, left: int = LEAST_TEST) -> Plan:
    """For recalibrate: move galaxies from the test set to the spectra, leaving at least `left`."""
    experiment = plan.experiment
    if "recalibrate" not in experiment.remedies:
        return plan
    (test,), size = plan.tests, experiment.target_spectra
    if len(test) < 2 * LEAST_SPECTRA:
        raise InputError(
            f"Recalibrating needs {2 * LEAST_SPECTRA} target galaxies with a redshift, and there "
            f"are {len(test)}; choose another remedy."
        )
    if size > len(test) - left:
        size = len(test) // 2 if left else len(test)
        notes.append(f"Only {size:,} of the {experiment.target_spectra:,} spectra can be had.")
    luck = uniform_by_label(test.parent, experiment.seed, "target spectra")
    chosen = luck <= np.partition(luck, size - 1)[size - 1]
    where = ", which leave the test set" if left else ""
    notes.append(f"Recalibration uses {np.count_nonzero(chosen):,} target spectra{where}.")
    return replace(plan, spectra=test[chosen], tests=[test[~chosen]])


def with_matched_noise(plan: Plan, catalog: Catalog, split: Split, notes: list[str]) -> Plan:
    if "match-noise" not in plan.experiment.remedies:
        return plan
    noise, note = learn_noise(plan.experiment, catalog, split)
    notes.append(note)
    if noise.negligible:
        return plan
    if isinstance(plan.estimator, TemplateFit):
        notes.append("A template fit is not trained, so the target is corrected instead.")
        return replace(plan, correction=noise)
    copies = max(min(MATCHED_COPIES, MOST_MATCHED_ROWS // plan.n_train), 1)
    return replace(plan, noise=noise, copies=plan.copies or copies)


def with_support(plan: Plan, notes: list[str]) -> tuple[Plan, Mask | None]:
    """For reweight and trim. Also gives the test galaxies that trim keeps, if it is on."""
    experiment = plan.experiment
    if not {"reweight", "trim"} & set(experiment.remedies):
        return plan, None
    (training,), (test,) = plan.trainings, plan.tests
    target = Catalog.join([test, plan.spectra]) if plan.spectra else test
    support = assess(
        prepare_training(experiment, training, min(plan.copies, 1), plan.noise),
        without_redshifts(plan.as_seen(prepare_test(experiment, target))),
        seed=experiment.seed,
    )
    if "reweight" in experiment.remedies:
        reweighted = replace(training, weight=training.weight_or_one * support.weights)
        plan = replace(plan, trainings=[reweighted])
        notes.append(
            "A template fit is not trained, so weights do not change it."
            if isinstance(plan.estimator, TemplateFit)
            else f"Reweighted, the {len(training):,} training galaxies have an effective size of "
            f"{support.effective_size:,.0f}."
        )
    if "trim" not in experiment.remedies:
        return plan, None
    kept, of_spectra = np.split(support.supported, [len(test)])
    if np.count_nonzero(kept) < min(LEAST_TEST, len(test) / 2):
        raise InputError(
            f"Training supports only {np.count_nonzero(kept)} of the target's {len(test):,} "
            "galaxies, so trimming leaves too few; choose another remedy."
        )
    lost = weighted.mean(~kept, test.weight_or_one)
    notes.append(f"Trimming loses {lost:.1%} of the target.")
    if plan.spectra is not None and np.count_nonzero(of_spectra) >= LEAST_SPECTRA:
        plan = replace(plan, spectra=plan.spectra[of_spectra])
    return replace(plan, tests=[test[kept]]), kept
