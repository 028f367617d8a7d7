"""FlexZBoost with RAIL's defaults, run by dc2.py under an interpreter that lacks our package.

Reads training.npz and test.npz in the working folder, and writes answer.npz there.
"""

import time

import numpy as np


def main():
    from rail.estimation.algos.flexzboost import FlexZBoostEstimator, FlexZBoostInformer

    training, test = dict(np.load("training.npz")), dict(np.load("test.npz"))
    started = time.process_time()
    informer = FlexZBoostInformer.make_stage(name="inform", model="model.pkl", hdf5_groupname="")
    model = informer.inform(training)
    estimator = FlexZBoostEstimator.make_stage(
        name="estimate", model=model, hdf5_groupname="", output_mode="return"
    )
    ensemble = estimator.estimate(test).data
    seconds = time.process_time() - started
    z = np.ravel(ensemble.metadata["xvals"])
    np.savez("answer.npz", seconds=seconds, z=z, density=ensemble.objdata["yvals"])


if __name__ == "__main__":
    main()
