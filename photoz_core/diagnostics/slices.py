"""Metrics in ranges of an observed quantity, where a flat global PIT can hide a failure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np

from photoz_core.arrays import Floats
from photoz_core.diagnostics import pit, weighted
from photoz_core.diagnostics.metrics import Metrics, measure
from photoz_core.diagnostics.scores import Scores
from photoz_core.diagnostics.tally import Sample
from photoz_core.diagnostics.verdict import KS_LIMIT, pit_symptom

FAILING_PARTS = 5


class Diagnosed(Protocol):
    @property
    def galaxies(self) -> Scores: ...


@dataclass(frozen=True, kw_only=True)
class Slice:
    """The galaxies with low <= value < high. `metrics.marginal_peak` is NaN."""

    low: float
    high: float
    galaxies: int
    ks_error: float
    metrics: Metrics


def slice_scores(scores: Scores, values: Floats, edges: Sequence[float]) -> list[Slice]:
    """One slice for each range that holds any galaxy."""
    return [
        Slice(
            low=low,
            high=high,
            galaxies=len(inside),
            ks_error=pit.ks_error(weighted.effective_size(inside.weight)),
            metrics=measure(inside),
        )
        for low, high in pairwise(edges)
        if len(inside := scores[(values >= low) & (values < high)].judged())
    ]


def equal_edges(values: Floats, parts: int) -> list[float]:
    """Edges of up to `parts` ranges that hold equally many of the finite values."""
    finite = values[np.isfinite(values)]
    if not finite.size:
        return []
    edges = np.unique(np.quantile(finite, np.linspace(0, 1, parts + 1)))
    return [*edges[:-1].tolist(), float(np.nextafter(edges[-1], np.inf))]


def failing_slice(diagnosis: Diagnosed, quantities: Mapping[str, Floats]) -> str | None:
    """A clause on the fifth of the galaxies, by any of the quantities, whose PIT is worst.

    None unless one is over the limit by more than its sampling error, which allows for how many
    are looked at.
    """
    scores, worst, clause = diagnosis.galaxies, 0.0, None
    for name, values in quantities.items():
        edges = equal_edges(values, FAILING_PARTS)
        for low, high in pairwise(edges):
            if not len(inside := scores[(values >= low) & (values < high)].judged()):
                continue
            distance, _ = pit.distances(inside.pit, inside.weight)
            error = pit.ks_error(
                weighted.effective_size(inside.weight), FAILING_PARTS * len(quantities)
            )
            if (excess := distance - KS_LIMIT - error) > worst:
                ends = [f"{low:.3g} <"] * (edges[0] < low and high < edges[-1])
                where = f"> {low:.3g}" if high == edges[-1] else f"< {high:.3g}"
                worst = excess
                symptom = pit_symptom(Sample(inside.pit, inside.weight), distance)
                clause = f"but {symptom} at {' '.join([*ends, name, where])}"
    return clause
