"""One diagnosis of more galaxies than fit in memory."""

from dataclasses import dataclass, field

import numpy as np

from photoz_core.arrays import Ints
from photoz_core.diagnostics.diagnosis import Diagnosis, conclude
from photoz_core.diagnostics.marginal import CdfSums
from photoz_core.diagnostics.scores import Scores
from photoz_core.diagnostics.tally import Tally


@dataclass
class Totals:
    """Takes chunk after chunk, and keeps the scores of only a sample of each."""

    rows: int = 0
    _uncut_weight: float = 0.0
    _tally: Tally | None = None
    _sums: list[CdfSums] = field(default_factory=list)
    _samples: list[Scores] = field(default_factory=list)

    def add(self, scores: Scores, sums: CdfSums, sample: Ints) -> None:
        uncut = scores.judged(cut=False)
        tally = Tally.of(uncut.judged())
        self.rows += len(scores)
        self._uncut_weight += float(np.sum(uncut.weight))
        self._tally = tally if self._tally is None else self._tally + tally
        self._samples.append(scores[sample])
        if tally.count:
            self._sums.append(sums)

    def diagnosis(self, max_sigma: float | None) -> Diagnosis:
        """Its `galaxies` are the sample."""
        assert self._tally is not None
        return conclude(
            Scores.join(self._samples),
            self._tally,
            self._sums,
            rows=self.rows,
            uncut_weight=self._uncut_weight,
            max_sigma=max_sigma,
        )
