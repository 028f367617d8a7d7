"""GPz with RAIL's defaults, run by dc2.py under an interpreter that lacks our package.

Reads training.npz and test.npz in the working folder, and writes answer.npz there.
"""

import time

import numpy as np


def main():
    from rail.estimation.algos.gpz import GPzEstimator, GPzInformer

    training, test = dict(np.load("training.npz")), dict(np.load("test.npz"))
    started = time.process_time()
    informer = GPzInformer.make_stage(name="inform", model="model.pkl", hdf5_groupname="")
    model = informer.inform(training)
    estimator = GPzEstimator.make_stage(
        name="estimate", model=model, hdf5_groupname="", output_mode="return"
    )
    ensemble = estimator.estimate(test).data
    seconds = time.process_time() - started
    mean, sigma = np.ravel(ensemble.mean()), np.ravel(ensemble.std())
    np.savez("answer.npz", seconds=seconds, mean=mean, sigma=sigma)


if __name__ == "__main__":
    main()
