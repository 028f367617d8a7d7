"""FlexZBoost or GPz with RAIL's defaults, run by dc2.py under an interpreter without our package.

Reads training.npz and test.npz in the working folder, and writes answer.npz there.
"""

import sys
import time
from importlib import import_module

import numpy as np

CLASSES = {"flexzboost": "FlexZBoost", "gpz": "GPz"}


def main(algorithm):
    module = import_module(f"rail.estimation.algos.{algorithm}")
    informer, estimator = (
        getattr(module, CLASSES[algorithm] + role) for role in ("Informer", "Estimator")
    )
    training, test = dict(np.load("training.npz")), dict(np.load("test.npz"))
    started = time.process_time()
    model = informer.make_stage(name="inform", model="model.pkl", hdf5_groupname="").inform(
        training
    )
    stage = estimator.make_stage(
        name="estimate", model=model, hdf5_groupname="", output_mode="return"
    )
    ensemble = stage.estimate(test).data
    seconds = time.process_time() - started
    if algorithm == "gpz":
        answer = {"mean": np.ravel(ensemble.mean()), "sigma": np.ravel(ensemble.std())}
    else:
        answer = {"z": np.ravel(ensemble.metadata["xvals"]), "density": ensemble.objdata["yvals"]}
    np.savez("answer.npz", seconds=seconds, **answer)


if __name__ == "__main__":
    main(sys.argv[1])
