"""The estimator that an experiment's knobs describe, and its quicker stand-in for previews."""

from photoz_core.estimators import Estimator, Forest
from photoz_core.experiment.settings import Experiment

# A preview's trees handle about this many galaxies between them.
PREVIEW_WORK = 500_000
LEAST_PREVIEW_TREES = 28


def build_estimator(experiment: Experiment) -> Estimator:
    forest = Forest(
        trees=experiment.trees, recalibrate=experiment.recalibrate, seed=experiment.seed
    )
    return forest.set_params(leaf_size=experiment.leaf_size or forest.leaf_size)


def lighten(estimator: Estimator, galaxies: int) -> str | None:
    """Make the estimator quick enough to follow a drag, and say how if anything changed."""
    assert isinstance(estimator, Forest)
    trees = max(PREVIEW_WORK // galaxies, LEAST_PREVIEW_TREES)
    if trees >= estimator.trees:
        return None
    estimator.set_params(trees=trees)
    return f"{trees} trees"
