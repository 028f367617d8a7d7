"""The estimator that an experiment's knobs describe."""

from photoz_core.estimators import Estimator, Forest
from photoz_core.experiment.settings import Experiment


def build_estimator(experiment: Experiment) -> Estimator:
    forest = (
        Forest.galpro()
        if experiment.estimator == "galpro"
        else Forest(recalibrate=experiment.recalibrate)
    )
    names = ("trees", "leaf_size", "max_depth", "split_features", "seed")
    settings = {name: value for name in names if (value := getattr(experiment, name)) is not None}
    return forest.set_params(**settings)
