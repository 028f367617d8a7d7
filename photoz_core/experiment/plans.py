"""The fits that an experiment comes down to, in full or as a preview."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from photoz_core.arrays import Floats
from photoz_core.catalog import Catalog
from photoz_core.estimators import Estimator
from photoz_core.experiment.models import build_estimator
from photoz_core.experiment.settings import Experiment
from photoz_core.experiment.spoiling import prepare_test, prepare_training
from photoz_core.jobs import current_job
from photoz_core.posteriors import Posteriors
from photoz_core.selection import Selection, Split, draw, matched_folds, select


def split_for(
    experiment: Experiment, catalog: Catalog, target: Catalog | None, *, tested: bool = True
) -> Split:
    settings = {item.name: getattr(experiment, item.name) for item in fields(Selection)}
    return select(Selection(**settings), catalog, target, tested=tested)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """One training set for each test set. Only a matched control has more than one of each."""

    experiment: Experiment
    estimator: Estimator
    trainings: list[Catalog]
    tests: list[Catalog]
    validation: Catalog | None
    copies: int
    shortcuts: tuple[str, ...] = ()

    @classmethod
    def of(cls, experiment: Experiment, split: Split) -> Self:
        trainings, tests = [split.training], [split.test_rows]
        if experiment.matched_control:
            pairs = matched_folds(split, experiment.seed)
            trainings, tests = (
                [split.target[rows] for rows, _ in pairs],
                [rows for _, rows in pairs],
            )
        return cls(
            experiment=experiment,
            estimator=build_estimator(experiment),
            trainings=trainings,
            tests=[split.target[rows] for rows in tests],
            validation=None if experiment.matched_control else split.validation,
            copies=experiment.scattering,
        )

    @property
    def n_train(self) -> int:
        return min(map(len, self.trainings))

    @property
    def n_test(self) -> int:
        return sum(map(len, self.tests))

    def lightened(self) -> Self:
        folds = len(self.tests)
        most_training, most_test = self.estimator.preview_training, self.estimator.preview_test
        quick = replace(
            self,
            estimator=build_estimator(self.experiment),
            trainings=[self._at_most(training, most_training) for training in self.trainings],
            tests=[self._at_most(test, most_test // folds) for test in self.tests],
            validation=self.validation and self._at_most(self.validation, most_training // 2),
            copies=min(self.copies, max(most_training // self.n_train, 1)),
        )
        rows = quick.n_train * max(quick.copies, 1) * folds
        shortcuts = [
            quick.estimator.lighten(rows, quick.n_test),
            quick.copies < self.copies and f"{quick.copies} of {self.copies} copies",
            quick.n_train < self.n_train and f"{quick.n_train:,} training",
            quick.n_test < self.n_test and f"{quick.n_test:,} test galaxies",
        ]
        return replace(quick, shortcuts=tuple(words for words in shortcuts if words))

    def prepared_tests(self) -> list[Catalog]:
        return [prepare_test(self.experiment, test) for test in self.tests]

    def predictions(
        self, tests: list[Catalog]
    ) -> Iterator[tuple[Posteriors, Floats, Floats | None]]:
        """Each model is fitted only when its turn comes, so that one at a time is in memory."""
        for fold, (training, test) in enumerate(zip(self.trainings, tests, strict=True)):
            if len(tests) > 1:
                current_job().count("Fold", fold, len(tests))
            yield self.fitted(training).predict(test), test.redshift, test.weight

    def fitted(self, training: Catalog) -> Estimator:
        sets = [training]
        if self.validation and has_fit_parameter(self.estimator, "validation"):
            sets.append(self.validation)
        return self.estimator.fit(
            *(prepare_training(self.experiment, each, self.copies) for each in sets)
        )

    def _at_most(self, catalog: Catalog, size: int) -> Catalog:
        if len(catalog) <= size:
            return catalog
        return catalog[draw(catalog, np.arange(len(catalog)), size, self.experiment.seed)]
