"""What an experiment's result and an audit have in common."""

from dataclasses import dataclass

from photoz_core.diagnostics import Diagnosis, Metrics, Verdict


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Diagnosed:
    diagnosis: Diagnosis

    @property
    def metrics(self) -> Metrics:
        return self.diagnosis.metrics

    @property
    def verdict(self) -> Verdict:
        return self.diagnosis.verdict

    def _sampling_errors(self) -> dict[str, float]:
        judgement = self.diagnosis.judgement
        return {"pit_ks": judgement.ks.error, "marginal_peak": judgement.marginal.error}
