"""Whether posteriors are calibrated, and in what way they are not."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from photoz_core.diagnostics import weighted
from photoz_core.diagnostics.metrics import Metrics
from photoz_core.diagnostics.tally import Sample, Tally

KS_LIMIT = 0.03
MARGINAL_LIMIT = 0.01
# Below this gain in CRPS over the sample's n(z), photometry has added next to nothing.
LEAST_SKILL = 0.1


class Verdict(StrEnum):
    CALIBRATED = "calibrated"
    UNDECIDED = "undecided"
    MISCALIBRATED = "miscalibrated"

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True, kw_only=True)
class Check:
    """One statistic against its limit. `error` is its 95% sampling error."""

    name: str
    value: float
    limit: float
    error: float

    @property
    def verdict(self) -> Verdict:
        if abs(self.value) <= self.limit:
            return Verdict.CALIBRATED
        return Verdict.UNDECIDED if self.within(self.error) else Verdict.MISCALIBRATED

    def within(self, error: float) -> bool:
        return abs(self.value) <= self.limit + error


@dataclass(frozen=True, kw_only=True)
class Judgement:
    """`finding` is a clause that follows the verdict, such as "redshifts come out too low"."""

    verdict: Verdict
    finding: str
    ks: Check
    marginal: Check

    def __str__(self) -> str:
        return f"{self.verdict.capitalize()}: {self.finding}"


def judge(tally: Tally, metrics: Metrics, *, ks_error: float, marginal_error: float) -> Judgement:
    ks = Check(name="PIT KS", value=metrics.pit_ks, limit=KS_LIMIT, error=ks_error)
    marginal = Check(
        name="the marginal peak",
        value=metrics.marginal_peak,
        limit=MARGINAL_LIMIT,
        error=marginal_error,
    )
    over = [check for check in (ks, marginal) if check.verdict is not Verdict.CALIBRATED]
    if any(check.verdict is Verdict.MISCALIBRATED for check in over):
        verdict, finding = Verdict.MISCALIBRATED, _symptom(tally.pit, ks, marginal)
    elif ks_error > KS_LIMIT:
        verdict = Verdict.UNDECIDED
        finding = f"{tally.count:,} test galaxies are too few to tell"
    elif over:
        verdict = Verdict.UNDECIDED
        finding = f"{over[0].name} is over its limit, but by less than its sampling error"
    else:
        verdict, finding = Verdict.CALIBRATED, "the PIT is flat and the predicted n(z) is right"
    if metrics.crps_skill < LEAST_SKILL:
        link = "but" if verdict is Verdict.CALIBRATED else "and"
        how_good = "hardly better" if metrics.crps_skill >= 0 else "no better"
        finding += f", {link} the result is {how_good} than one n(z) for all galaxies"
    return Judgement(verdict=verdict, finding=finding, ks=ks, marginal=marginal)


def _symptom(pit: Sample, ks: Check, marginal: Check) -> str:
    if ks.verdict is not Verdict.MISCALIBRATED:
        return f"the predicted n(z) lies too {'low' if marginal.value > 0 else 'high'}"
    return pit_symptom(pit, ks.value)


def pit_symptom(pit: Sample, distance: float) -> str:
    """In words, why a PIT lies at this KS distance from uniform."""
    # The PIT's first two Legendre terms, each scaled to the KS distance that it alone would give.
    centred = 2 * pit.values - 1
    slope = 3 / 4 * weighted.mean(centred, pit.weights)
    bowl = 5 / (6 * np.sqrt(3)) * weighted.mean((3 * centred**2 - 1) / 2, pit.weights)
    if max(abs(slope), abs(bowl)) < distance / 4:
        return "posteriors have the wrong shape"
    symptoms = []
    if abs(slope) >= abs(bowl) / 2:
        symptoms.append(f"redshifts come out too {'low' if slope > 0 else 'high'}")
    if abs(bowl) >= abs(slope) / 2:
        symptoms.append(f"posteriors are too {'narrow' if bowl > 0 else 'broad'}")
    return " and ".join(symptoms)
