"""Select, fit, predict, diagnose."""

import time
from functools import cache

from photoz_core.catalog import Catalog
from photoz_core.diagnostics import diagnose_parts
from photoz_core.diagnostics.causes import explain
from photoz_core.errors import InputError
from photoz_core.estimators import TemplateFit
from photoz_core.experiment.plans import Plan, split_for
from photoz_core.experiment.result import Result
from photoz_core.experiment.settings import KNOBS, Experiment
from photoz_core.experiment.sources import load_catalogs
from photoz_core.experiment.spoiling import known_shifts, prepare_training
from photoz_core.io import shipped_catalog
from photoz_core.jobs import Job


def run(experiment: Experiment, *, preview: bool = False) -> Result:
    """A preview may use a lighter model and fewer galaxies; `Result.shortcuts` says which."""
    if not isinstance(experiment, Experiment):
        raise InputError("Give run an Experiment, such as Experiment(catalog='dc2').")
    catalog, target, notes = load_catalogs(experiment)
    warm_up(experiment.estimator if isinstance(experiment.estimator, str) else "forest")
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


def _run(
    experiment: Experiment,
    catalog: Catalog,
    target: Catalog | None,
    notes: list[str],
    *,
    preview: bool,
) -> Result:
    started, seed = time.perf_counter(), experiment.seed
    split = split_for(experiment, catalog, target)
    full = Plan.of(experiment, split)
    plan = full.lightened() if preview else full
    tests = plan.prepared_tests()
    diagnosis = diagnose_parts(
        plan.predictions(tests), point=experiment.point, max_sigma=experiment.max_sigma, seed=seed
    )
    training, test = prepare_training(experiment, plan.trainings[0], copies=0), Catalog.join(tests)
    shifts = known_shifts(experiment, plan.trainings[0], plan.tests[0], split.band)
    if experiment.max_sigma:
        notes = [*notes, f"The clean cut keeps {diagnosis.share_kept:.1%} of the test galaxies."]
    ignored = [
        f"{KNOBS[name].label} is ignored. {reason}"
        for name, reason in experiment.inapplicable().items()
        if getattr(experiment, name) != KNOBS[name].default
    ]
    return Result(
        experiment=experiment,
        training=training,
        test=test,
        band=split.band,
        diagnosis=diagnosis,
        n_train=full.n_train,
        n_test=round(full.n_test * diagnosis.n_test / plan.n_test),
        explanation=explain(diagnosis, None, [], "the templates do not match these galaxies")
        if isinstance(plan.estimator, TemplateFit)
        else explain(diagnosis, full.n_train, shifts, _other_cause(experiment)),
        notes=(*notes, *split.notes, *getattr(plan.estimator, "notes_", ()), *ignored),
        seconds=time.perf_counter() - started,
        shortcuts=plan.shortcuts,
    )


def _other_cause(experiment: Experiment) -> str:
    if experiment.target is not None and not experiment.matched_control:
        return "the two catalogues differ in their galaxies or their photometry"
    return "the estimator and its settings"
