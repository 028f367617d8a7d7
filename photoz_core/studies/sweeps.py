"""One knob over several values, for several estimators, with repeated draws."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from photoz_core.arrays import Floats
from photoz_core.cluster import spread
from photoz_core.errors import InputError
from photoz_core.experiment.result import Result
from photoz_core.experiment.runner import run
from photoz_core.experiment.settings import KNOBS, Experiment, knob_named
from photoz_core.experiment.sources import with_files_read
from photoz_core.files import spreadsheet_text
from photoz_core.jobs import current_job

Range = tuple[float, float]

PAPER_B_RANGES = ((0.5, 1.0), (1.5, 2.0))
MOST_RUNS = 10_000
_BESIDE_METRICS = ("n_train", "n_test", "share_kept", "redshift_ks", "seconds")


def range_metric(span: Range) -> str:
    return f"rms_{span[0]:g}_{span[1]:g}"


def parse_ranges(text: str) -> tuple[Range, ...]:
    try:
        words = re.findall(r"[^,;\s]+", re.sub(r"\s*[-–:]\s*", "-", text))
        ranges = [(float(low), float(high)) for low, high in (word.split("-") for word in words)]
        if all(0 <= low < high < math.inf for low, high in ranges):
            return tuple(dict.fromkeys(ranges))
    except ValueError:
        pass
    raise InputError("Give redshift ranges from low to high, such as 0.5-1, 1.5-2.")


@dataclass(frozen=True, kw_only=True)
class Point:
    """One run: its `summary`, as `Result.to_dict` with RMS by range, or else its `problem`."""

    estimator: str
    value: Any
    experiment: Experiment
    summary: dict[str, Any] = field(default_factory=dict)
    problem: str = ""

    @property
    def numbers(self) -> dict[str, float]:
        beside = {name: self.summary[name] for name in _BESIDE_METRICS if self.summary}
        return beside | self.summary.get("metrics", {})


@dataclass(frozen=True, eq=False)
class Curve:
    """At each of the sweep's values, the mean and standard deviation of its draws, or NaN."""

    mean: Floats
    spread: Floats


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """Repeated draws take the seeds that follow the experiment's own."""

    experiment: Experiment
    knob: str
    values: Sequence[Any]
    estimators: Sequence[Any] = ()
    repeats: int = 1
    ranges: Sequence[Range] = PAPER_B_RANGES

    def __post_init__(self) -> None:
        knob = knob_named(self.knob)
        estimators = () if knob.name == "estimator" else self.estimators
        starts = [self.experiment.replace(estimator=each) for each in estimators] or [
            self.experiment
        ]
        object.__setattr__(self, "knob", knob.name)
        object.__setattr__(self, "values", tuple(dict.fromkeys(map(knob.checked, self.values))))
        object.__setattr__(
            self, "estimators", tuple(dict.fromkeys(each.estimator for each in starts))
        )
        if not 0 < len(self) <= MOST_RUNS:
            raise InputError(f"Give values and repeats that make from 1 to {MOST_RUNS:,} runs.")
        reasons = [start.inapplicable().get(knob.name) for start in starts]
        if all(reasons):
            raise InputError(f"{knob.label} cannot be swept here. {reasons[0]}")

    def __len__(self) -> int:
        repeats = min(self.repeats, 1) if self.knob == "seed" else self.repeats
        return max(len(self.values) * len(self.estimators) * repeats, 0)

    def experiment_at(self, estimator: Any, value: Any, repeat: int = 0) -> Experiment:
        settings = {"estimator": estimator, "seed": self.experiment.seed + repeat, self.knob: value}
        return self.experiment.replace(**settings).applicable()

    def run(self, known: dict[Experiment, Any] | None = None) -> Iterator[Point]:
        """Points as they finish: both ends first, then ever finer, and then the repeats.

        Sweeps with the same ranges can share their runs through `known`.
        """
        known = {} if known is None else known
        order = [
            (estimator, self.values[place], repeat)
            for repeat in range(len(self) // (len(self.values) * len(self.estimators)))
            for place in _coarse_first(len(self.values))
            for estimator in self.estimators
        ]
        points = [self._planned(*place) for place in order]
        needed = [p.experiment for p in points if not p.problem and p.experiment not in known]
        changes = (each.settings_unlike(self.experiment) for each in dict.fromkeys(needed))
        outcomes = spread(partial(_outcome, self, with_files_read(self.experiment)), changes)
        for done, point in enumerate(points):
            current_job().count("Run", done, len(points))
            if not point.problem and point.experiment not in known:
                known[point.experiment] = next(outcomes)
            outcome: Any = point.problem or known[point.experiment]
            failed = isinstance(outcome, str)
            yield (
                replace(point, problem=str(outcome)) if failed else replace(point, summary=outcome)
            )

    def _planned(self, estimator: Any, value: Any, repeat: int) -> Point:
        point = Point(estimator=estimator, value=value, experiment=self.experiment)
        try:
            return replace(point, experiment=self.experiment_at(estimator, value, repeat))
        except InputError as error:
            return replace(point, problem=str(error))

    def summarise(self, result: Result) -> dict[str, Any]:
        summary = result.to_dict(forecast=False)
        for span in self.ranges:
            summary["metrics"][range_metric(span)] = result.diagnosis.rms_between(*span)
        return summary

    def draws(
        self, points: Iterable[Point], estimator: Any, value: Any, metric: str
    ) -> list[float]:
        return [
            point.numbers.get(metric, math.nan)
            for point in points
            if (point.estimator, point.value) == (estimator, value)
        ]

    def curve(self, points: Sequence[Point], estimator: Any, metric: str) -> Curve:
        mean, spread = np.full((2, len(self.values)), np.nan)
        for place, value in enumerate(self.values):
            draws = np.array(self.draws(points, estimator, value, metric))
            if (finite := draws[np.isfinite(draws)]).size:
                mean[place], spread[place] = finite.mean(), finite.std(ddof=int(finite.size > 1))
        return Curve(mean, spread)

    def in_order(self, points: Iterable[Point]) -> list[Point]:
        return sorted(
            points,
            key=lambda at: (self.estimators.index(at.estimator), self.values.index(at.value)),
        )

    def label(self, value: Any) -> str:
        return getattr(value, "name", None) or KNOBS[self.knob].format(value)

    def table(self, points: Iterable[Point]) -> str:
        """CSV, with one row a run."""
        rows = [
            {
                "estimator": point.experiment.estimator,
                "seed": point.experiment.seed,
                self.knob: spreadsheet_text(self.label(point.value)),
                "simulated": point.summary.get("simulated"),
                "verdict": point.summary.get("verdict"),
                **point.numbers,
                "problem": spreadsheet_text(point.problem),
            }
            for point in self.in_order(points)
        ]
        text = io.StringIO()
        writer = csv.DictWriter(
            text, max((list(row) for row in rows), key=len, default=[""]), lineterminator="\n"
        )
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()


def _outcome(sweep: Sweep, start: Experiment, changes: dict[str, Any]) -> dict[str, Any] | str:
    """The run's summary, or its problem."""
    try:
        return sweep.summarise(run(start.replace(**changes)))
    except InputError as error:
        return str(error)


def _coarse_first(count: int) -> list[int]:
    order, gaps = list(dict.fromkeys([0, count - 1])), [(0, count - 1)]
    for low, high in gaps:
        if high - low > 1:
            order.append(middle := (low + high) // 2)
            gaps += [(low, middle), (middle, high)]
    return order
