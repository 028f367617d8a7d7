"""Select, fit, predict, diagnose."""

import time
from dataclasses import replace
from functools import cache

from photoz_core.catalog import Catalog
from photoz_core.diagnostics import diagnose_parts
from photoz_core.errors import InputError
from photoz_core.experiment.advice import explanation
from photoz_core.experiment.models import build_estimator
from photoz_core.experiment.plans import Plan, split_for
from photoz_core.experiment.remedies import with_matched_noise, with_spectra, with_support
from photoz_core.experiment.result import Result
from photoz_core.experiment.settings import KNOBS, Experiment
from photoz_core.experiment.sources import load_catalogs
from photoz_core.experiment.spoiling import prepare_test, prepare_training
from photoz_core.io import shipped_catalog
from photoz_core.jobs import Job


def run(experiment: Experiment, *, preview: bool = False) -> Result:
    """A preview may use a lighter model and fewer galaxies; `Result.shortcuts` says which."""
    if not isinstance(experiment, Experiment):
        raise InputError("Give run an Experiment, such as Experiment(catalog='dc2').")
    catalog, target, notes = load_catalogs(experiment)
    warm_up(experiment.estimator if isinstance(experiment.estimator, str) else "forest")
    if experiment.remedies:
        warm_up_remedies()
    return _run(experiment, catalog, target, notes, preview=preview)


@cache
def warm_up(estimator: str) -> None:
    """Compile the estimator's kernels, or load them from numba's cache."""
    with Job().active():
        _run(
            Experiment(estimator=estimator, scattering=1),
            shipped_catalog("sdss")[:200],
            None,
            [],
            preview=False,
        )


@cache
def warm_up_remedies() -> None:
    experiment = Experiment(remedy="reweight,recalibrate", target_spectra=50, trees=10)
    with Job().active():
        _run(experiment, shipped_catalog("sdss")[:400], None, [], preview=True)


def _run(
    experiment: Experiment,
    catalog: Catalog,
    target: Catalog | None,
    notes: list[str],
    *,
    preview: bool,
) -> Result:
    started = time.perf_counter()
    split = split_for(experiment, catalog, target)
    notes = [*notes, *split.notes]
    compared = bool(experiment.remedies) and not preview
    plain = Plan.of(experiment, split)
    remedy_notes: list[str] = []
    held_out = with_spectra(plain, remedy_notes)
    full = with_matched_noise(held_out, catalog, split, remedy_notes)
    untrimmed = full.lightened() if preview else full
    plan, _ = with_support(untrimmed, remedy_notes)
    before = None
    if compared:
        before = _judged(_unremedied(held_out), notes, time.perf_counter())
        started += before.seconds
    result = _judged(plan, [*notes, *remedy_notes], started, before, preview=preview, full=full)
    result = replace(result, n_test=round(full.n_test * result.n_test / untrimmed.n_test))
    if not experiment.remedies:
        return result
    # What the forecast looks at, and the plots show of the training set, is as it was selected.
    result = replace(
        result,
        training=prepare_training(experiment, untrimmed.trainings[0], copies=0),
        untreated=prepare_test(experiment, (untrimmed if preview else plain).tests[0]),
    )
    if compared and plan.spectra:
        adding = replace(plan, spectra=full.spectra, train_on_spectra=True)
        result = replace(result, alternative=_judged(adding, notes, time.perf_counter()))
    return result


def _unremedied(plan: Plan) -> Plan:
    names = ("remedy", "assumed_scatter", "target_spectra")
    experiment = plan.experiment.replace(**{name: KNOBS[name].default for name in names})
    return replace(plan, experiment=experiment, estimator=build_estimator(experiment), spectra=None)


def _judged(
    plan: Plan,
    notes: list[str],
    started: float,
    before: Result | None = None,
    *,
    preview: bool = False,
    full: Plan | None = None,
) -> Result:
    """`full` is the plan before a preview lightened it."""
    experiment, n_train, tests = plan.experiment, (full or plan).n_train, plan.prepared_tests()
    diagnosis = diagnose_parts(
        plan.predictions(tests),
        point=experiment.point,
        max_sigma=experiment.max_sigma,
        seed=experiment.seed,
    )
    test = Catalog.join(tests)
    if experiment.max_sigma:
        notes = [*notes, f"The clean cut keeps {diagnosis.share_kept:.1%} of the test galaxies."]
    ignored = [
        f"{KNOBS[name].label} is ignored. {reason}"
        for name, reason in experiment.inapplicable().items()
        if getattr(experiment, name) != KNOBS[name].default
    ]
    return Result(
        experiment=experiment,
        training=prepare_training(experiment, plan.trainings[0], copies=0),
        test=test,
        band=plan.band,
        diagnosis=diagnosis,
        n_train=n_train,
        n_test=diagnosis.n_test,
        explanation=explanation(
            plan,
            diagnosis,
            test=test,
            n_train=n_train,
            before=before.diagnosis if before else None,
            final=not preview,
        ),
        notes=(*notes, *getattr(plan.estimator, "notes_", ()), *ignored),
        seconds=time.perf_counter() - started,
        shortcuts=plan.shortcuts,
        before=before,
    )
