"""The estimator that an experiment's knobs describe, and its quicker stand-in for previews."""

from photoz_core.estimators import Estimator, Forest
from photoz_core.experiment.settings import Experiment

# A preview's trees handle about this many galaxies between them.
PREVIEW_WORK = 500_000
# An unsmoothed pool needs more trees, or the truth falls outside it and the PIT grows spikes.
LEAST_PREVIEW_TREES = {"smoothed": 28, "pooled": 60}


def build_estimator(experiment: Experiment) -> Estimator:
    forest = (
        Forest.galpro()
        if experiment.estimator == "galpro"
        else Forest(recalibrate=experiment.recalibrate)
    )
    names = ("trees", "leaf_size", "max_depth", "split_features", "seed")
    settings = {name: value for name in names if (value := getattr(experiment, name)) is not None}
    return forest.set_params(**settings)


def lighten(estimator: Estimator, galaxies: int) -> str | None:
    """Make the estimator quick enough to follow a drag, and say how if anything changed."""
    assert isinstance(estimator, Forest)
    trees = max(PREVIEW_WORK // galaxies, LEAST_PREVIEW_TREES[estimator.posterior])
    if trees >= estimator.trees:
        return None
    estimator.set_params(trees=trees)
    return f"{trees} trees"
