"""Select, fit, predict, diagnose."""

import time
from dataclasses import fields
from functools import cache

import numpy as np

from photoz_core.catalog import Catalog
from photoz_core.diagnostics import diagnose_parts
from photoz_core.diagnostics.causes import explain, magnitude_shift
from photoz_core.experiment.models import build_estimator, lighten
from photoz_core.experiment.result import Result
from photoz_core.experiment.settings import KNOBS, Experiment
from photoz_core.experiment.sources import load_catalogs
from photoz_core.io import shipped_catalog
from photoz_core.jobs import Job
from photoz_core.selection import Selection, Split, draw, matched_folds, select

PREVIEW_TRAINING = 25_000
PREVIEW_TEST = 8_000


def run(experiment: Experiment, *, preview: bool = False) -> Result:
    """A preview may use a lighter model and fewer galaxies; `Result.shortcuts` says which."""
    catalog, target, notes = load_catalogs(experiment)
    warm_up(experiment.estimator)
    return _run(experiment, catalog, target, notes, preview=preview)


@cache
def warm_up(estimator: str) -> None:
    """Compile the estimator's kernels, or load them from numba's cache."""
    with Job().active():
        _run(
            Experiment(estimator=estimator), shipped_catalog("sdss")[:200], None, [], preview=False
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
    selection = Selection(
        **{item.name: getattr(experiment, item.name) for item in fields(Selection)}
    )
    split = select(selection, catalog, target)
    estimator = build_estimator(experiment)
    folds = _folds(experiment, split)
    n_train, n_test = min(len(training) for training, _ in folds), len(split.test_rows)
    shortcuts: list[str] = []
    if preview:
        limits = PREVIEW_TRAINING, PREVIEW_TEST // len(folds)
        folds = [
            (_at_most(fold[0], limits[0], seed), _at_most(fold[1], limits[1], seed))
            for fold in folds
        ]
        trained, tested = len(folds[0][0]), sum(len(test) for _, test in folds)
        shortcuts += filter(None, [lighten(estimator, trained * len(folds) + tested)])
        shortcuts += [f"{trained:,} training galaxies"] * (trained < n_train)
        shortcuts += [f"{tested:,} test galaxies"] * (tested < n_test)
    diagnosis = diagnose_parts(
        (
            (estimator.fit(training).predict(test), test.redshift, test.weight)
            for training, test in folds
        ),
        point=experiment.point,
        seed=seed,
    )
    training, test = folds[0][0], Catalog.join([test for _, test in folds])
    shift = magnitude_shift(training.magnitude(split.band), test.magnitude(split.band))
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
        n_train=n_train,
        n_test=n_test - diagnosis.n_excluded,
        explanation=explain(diagnosis, n_train, [shift] if shift else [], _other_cause(experiment)),
        notes=(*notes, *split.notes, *ignored),
        seconds=time.perf_counter() - started,
        shortcuts=tuple(shortcuts),
    )


def _folds(experiment: Experiment, split: Split) -> list[tuple[Catalog, Catalog]]:
    """Pairs of training and test galaxies. Only a matched control needs more than one."""
    if not experiment.matched_control:
        return [(split.training, split.target[split.test_rows])]
    pairs = matched_folds(split, experiment.seed)
    return [(split.target[training], split.target[test]) for training, test in pairs]


def _at_most(catalog: Catalog, size: int, seed: int) -> Catalog:
    if len(catalog) <= size:
        return catalog
    return catalog[draw(catalog, np.arange(len(catalog)), size, seed)]


def _other_cause(experiment: Experiment) -> str:
    if experiment.target is not None and not experiment.matched_control:
        return "the two catalogues differ in their galaxies or their photometry"
    return "the estimator itself, since the training set covers the target"
