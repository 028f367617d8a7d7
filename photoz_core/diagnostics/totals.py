"""One diagnosis from chunk after chunk of galaxies, in memory that does not grow with them."""

from dataclasses import dataclass
from typing import Self

from photoz_core.diagnostics.marginal import CdfSums
from photoz_core.diagnostics.scores import Scores
from photoz_core.diagnostics.tally import Tally


@dataclass(frozen=True, eq=False, kw_only=True)
class Totals:
    """`tally` and `sums` are of the judged among `rows`; `uncut_weight` ignores the clean cut."""

    rows: int
    uncut_weight: float
    tally: Tally
    sums: tuple[CdfSums, ...]

    @classmethod
    def of(cls, scores: Scores, *sums: CdfSums) -> Self:
        uncut = scores.judged(cut=False)
        tally = Tally.of(uncut.judged())
        weight = float(uncut.weight.sum())
        return cls(
            rows=len(scores), uncut_weight=weight, tally=tally, sums=sums * bool(tally.count)
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(
            **{name: value + getattr(other, name) for name, value in vars(self).items()}
        )
