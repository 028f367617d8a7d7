"""The numbers that sum up a set of galaxies. docs/methods.md defines each."""

import math
from dataclasses import asdict, dataclass

import numpy as np

from photoz_core.arrays import Floats
from photoz_core.diagnostics import pit, weighted
from photoz_core.diagnostics.scores import Scores

OUTLIER_ERROR = 0.15
NMAD_SCALE = 1.48


@dataclass(frozen=True, kw_only=True)
class Metrics:
    sigma_nmad: float
    sigma_nmad_centred: float
    bias: float
    median_error: float
    rms: float
    outlier_fraction: float
    crps: float
    crps_skill: float
    cde_loss: float
    pit_ks: float
    pit_cvm: float
    pit_cvm_distance: float
    pit_kld: float
    pit_outlier_fraction: float
    coverage_68: float
    marginal_peak: float

    def to_dict(self) -> dict[str, float]:
        return asdict(self)


def measure(scores: Scores, marginal_peak: float = math.nan) -> Metrics:
    """The metrics of judged galaxies. The marginal peak alone cannot be had from their scores."""
    weights, error = scores.weight, scores.error
    median_error = weighted.median(error, weights)
    ks, squared_gap = pit.distances(scores.pit, weights)
    crps, blind_crps = weighted.mean(scores.crps, weights), _blind_crps(scores.z_spec, weights)
    return Metrics(
        sigma_nmad=NMAD_SCALE * weighted.median(np.abs(error), weights),
        sigma_nmad_centred=NMAD_SCALE * weighted.median(np.abs(error - median_error), weights),
        bias=weighted.mean(scores.z_phot - scores.z_spec, weights),
        median_error=median_error,
        rms=_rms(scores),
        outlier_fraction=weighted.mean(np.abs(error) > OUTLIER_ERROR, weights),
        crps=crps,
        crps_skill=1 - crps / blind_crps if blind_crps else 0.0,
        cde_loss=weighted.mean(scores.cde_loss, weights),
        pit_ks=ks,
        pit_cvm=squared_gap * weighted.effective_size(weights),
        pit_cvm_distance=math.sqrt(squared_gap),
        pit_kld=pit.divergence(scores.pit, weights),
        pit_outlier_fraction=pit.extreme_fraction(scores.cdf, weights),
        coverage_68=weighted.mean(np.abs(scores.pit - 0.5) <= 0.34, weights),
        marginal_peak=marginal_peak,
    )


def rms_between(scores: Scores, low: float, high: float) -> float:
    """RMS of z_phot - z_spec for low <= z_spec < high; NaN if no galaxy lies there."""
    inside = scores[(scores.z_spec >= low) & (scores.z_spec < high)]
    return _rms(inside) if len(inside) else math.nan


def _rms(scores: Scores) -> float:
    return math.sqrt(weighted.mean((scores.z_phot - scores.z_spec) ** 2, scores.weight))


def _blind_crps(z_spec: Floats, weights: Floats) -> float:
    """The CRPS of giving every galaxy the sample's n(z), which uses no photometry at all."""
    ordered, share = weighted.ecdf(z_spec, weights)
    return float(np.sum(share[1:-1] * (1 - share[1:-1]) * np.diff(ordered)))
