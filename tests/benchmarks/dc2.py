"""The dc2-benchmark preset against RAIL's FlexZBoost: python -m tests.benchmarks.dc2

Both run with their defaults on one thread, and the same code scores both. Our CPU time includes
selection and every diagnostic; FlexZBoost's is fitting and predicting alone.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from shutil import which

import numpy as np

import photoz_core as pz
from photoz_core.photometry import POGSON, magnitude_from_flux
from tests.benchmarks.measuring import against, best_times, print_table

MOST_CRPS = 0.0380
LEAST_SPEEDUP = 30
WORKER = Path(__file__).resolve().with_name("flexzboost_worker.py")
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def rail_columns(catalog):
    """A non-detection has magnitude 99, and the one-sigma limit in place of its error."""
    columns = {}
    for band, flux, error in zip(catalog.bands, catalog.flux.T, catalog.flux_error.T, strict=True):
        seen = flux > 0
        columns[f"mag_{band}_lsst"] = np.where(seen, magnitude_from_flux(flux), 99)
        columns[f"mag_err_{band}_lsst"] = np.where(
            seen, POGSON * error / np.where(seen, flux, 1), magnitude_from_flux(error)
        )
    return columns


def has_flexzboost(python):
    code = "import rail.estimation.algos.flexzboost"
    return subprocess.run([python, "-c", code], capture_output=True).returncode == 0


def flexzboost(python, training, test):
    """Its CPU seconds and its metrics."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "training.npz"), redshift=training.redshift, **rail_columns(training))
        np.savez(Path(folder, "test.npz"), **rail_columns(test))
        subprocess.run(
            [python, WORKER], cwd=folder, env=os.environ | ONE_THREAD, stdout=sys.stderr, check=True
        )
        with np.load(Path(folder, "answer.npz")) as answer:
            posteriors = pz.GridPosteriors(answer["z"], answer["density"])
            return float(answer["seconds"]), pz.diagnose(posteriors, test.redshift)


def row(name, seconds, diagnosis):
    metrics = diagnosis.metrics
    numbers = metrics.crps, metrics.sigma_nmad, metrics.outlier_fraction, metrics.pit_ks
    return [name, f"{seconds:.3f}", *(f"{number:.4f}" for number in numbers)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peer-python", default=sys.executable, help="An interpreter with pz-rail-flexzboost."
    )
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--peer-repeats", type=int, default=1)
    options = parser.parse_args()
    if not (python := which(options.peer_python)):
        parser.error(f"there is no interpreter at {options.peer_python}")
    python, experiment = Path(python).absolute(), pz.preset("dc2-benchmark")
    with pz.Job(threads=1).active():
        result = pz.run(experiment)
        times, _ = best_times(
            {"ours": lambda: pz.run(experiment)}, options.repeats, time.process_time
        )
    crps = result.metrics.crps
    rows = [row("Photo-z Lab", times["ours"], result.diagnosis)]
    targets = [against(f"CRPS at most {MOST_CRPS:.4f}", crps <= MOST_CRPS)]
    if has_flexzboost(python):
        runs = [
            flexzboost(python, result.training, result.test) for _ in range(options.peer_repeats)
        ]
        seconds, diagnosis = min(runs, key=lambda run: run[0])
        assert diagnosis.n_test == result.n_test, "FlexZBoost left galaxies without a posterior"
        speedup, ratio = seconds / times["ours"], crps / diagnosis.metrics.crps
        rows.append(row("FlexZBoost", seconds, diagnosis))
        targets += [
            against(f"CRPS ratio {ratio:.3f}, under 1", ratio < 1),
            against(f"{speedup:.0f}x less CPU, over {LEAST_SPEEDUP}x", speedup > LEAST_SPEEDUP),
        ]
    else:
        rows.append(["FlexZBoost", "skipped: not installed; see --peer-python"])
    print(f"DC2: {result.n_train:,} training and {result.n_test:,} test galaxies, one thread.\n")
    print_table(["", "CPU seconds", "CRPS", "sigma_nmad", "Outliers", "PIT KS"], rows)
    print("\n".join(f"- {target}" for target in targets))


if __name__ == "__main__":
    main()
