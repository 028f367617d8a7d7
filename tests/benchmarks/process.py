"""The Gaussian processes against their peers: python -m tests.benchmarks.process

`gp` is timed against SR-VP in plain NumPy, which is handed our hyperparameters for nothing, and
`gp-errors` against RAIL's GPz. All run on one thread, and fit and predict with variances.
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
from scipy.linalg import solve_triangular
from threadpoolctl import threadpool_limits

import photoz_core as pz
from photoz_core.estimators import ErrorAwareProcess, GaussianProcess
from tests.benchmarks.dc2 import ONE_THREAD, rail_columns, row
from tests.benchmarks.measuring import against, best_times, print_table

SIZES = {"paper": (23_638, 107_216), "small": (2_000, 10_000)}
LEAST_SPEEDUP, MOST_RMS_RATIO = 3, 1.005
LEAST_GPZ_SPEEDUP, MOST_CRPS, MOST_KS = 4, 0.0501, 0.02
WORKER = Path(__file__).resolve().with_name("gpz_worker.py")


def plain_srvp(x, z, x_test, alpha, beta, noise, rank):
    """Means and standard deviations, by pivoting one column at a time over all the galaxies."""

    def scaled(values):
        extended = np.column_stack([values, np.ones(len(values))]) * np.sqrt(beta)
        return extended / np.sqrt(1 + np.sum(extended**2, axis=1, keepdims=True))

    def kernel(products):
        return alpha * np.arcsin(np.clip(products, -1, 1))

    train, test = scaled(x), scaled(x_test)
    left, columns, pivots = kernel(np.sum(train**2, axis=1)), np.zeros((rank, len(x))), []
    for step in range(rank):
        pivots.append(pivot := np.argmax(left))
        column = kernel(train @ train[pivot]) - columns[:step, pivot] @ columns[:step]
        columns[step] = column / np.sqrt(left[pivot])
        left -= columns[step] ** 2
    factor = np.linalg.cholesky(noise * np.eye(rank) + columns @ columns.T)
    target = solve_triangular(factor, columns @ (z - z.mean()), lower=True)
    head, means, variances = columns[:, pivots].T, [], []
    for block in np.array_split(test, -(-len(test) // 4096)):
        v = solve_triangular(head, kernel(block @ train[pivots].T).T, lower=True)
        w = solve_triangular(factor, v, lower=True)
        means.append(z.mean() + target @ w)
        prior = kernel(np.sum(block**2, axis=1))
        variances.append(noise * np.sum(w**2, axis=0) + prior - np.sum(v**2, axis=0) + noise)
    return np.concatenate(means), np.sqrt(np.concatenate(variances))


def against_numpy(training, test, repeats):
    model = GaussianProcess().fit(training)
    x, x_test = model.inputs_.of(training), model.inputs_.of(test)
    settings = model.alpha_, model.beta_, model.noise_, model.rank
    contenders = {
        "gp": lambda: GaussianProcess().fit(training).predict(test),
        "NumPy SR-VP": lambda: pz.GaussianPosteriors(
            *plain_srvp(x, training.redshift, x_test, *settings)
        ),
    }
    seconds, answers = best_times(contenders, repeats, time.process_time)
    rms = {name: np.mean((p.mean() - test.redshift) ** 2) ** 0.5 for name, p in answers.items()}
    print(f"des-dune: {len(training):,} training and {len(test):,} test galaxies.\n")
    print_table(
        ["", "CPU seconds", "RMS", "Mean sigma"],
        [
            [name, f"{seconds[name]:.3f}", f"{rms[name]:.4f}", f"{answer.std().mean():.4f}"]
            for name, answer in answers.items()
        ],
    )
    speedup, ratio = seconds["NumPy SR-VP"] / seconds["gp"], rms["gp"] / rms["NumPy SR-VP"]
    print("-", against(f"{speedup:.1f}x faster, over {LEAST_SPEEDUP}x", speedup > LEAST_SPEEDUP))
    print("-", against(f"RMS ratio {ratio:.4f}, under {MOST_RMS_RATIO}", ratio < MOST_RMS_RATIO))
    print()


def has_gpz(python):
    code = "import rail.estimation.algos.gpz"
    return subprocess.run([python, "-c", code], capture_output=True).returncode == 0


def gpz(python, training, test):
    """Its CPU seconds and its metrics."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "training.npz"), redshift=training.redshift, **rail_columns(training))
        np.savez(Path(folder, "test.npz"), **rail_columns(test))
        subprocess.run(
            [python, WORKER], cwd=folder, env=os.environ | ONE_THREAD, stdout=sys.stderr, check=True
        )
        with np.load(Path(folder, "answer.npz")) as answer:
            posteriors = pz.GaussianPosteriors(answer["mean"], answer["sigma"])
            return float(answer["seconds"]), pz.diagnose(posteriors, test.redshift)


def against_gpz(python, repeats):
    """Our time includes every diagnostic, since posteriors are laid out only when asked for."""
    benchmark = pz.run(pz.preset("dc2-benchmark"))
    training, test = benchmark.training, benchmark.test

    def ours():
        return pz.diagnose(ErrorAwareProcess().fit(training).predict(test), test.redshift)

    times, answers = best_times({"ours": ours}, repeats, time.process_time)
    metrics = answers["ours"].metrics
    rows = [row("gp-errors", times["ours"], answers["ours"])]
    targets = [
        against(f"CRPS at most {MOST_CRPS}", metrics.crps <= MOST_CRPS),
        against(f"PIT KS at most {MOST_KS}", metrics.pit_ks <= MOST_KS),
    ]
    if has_gpz(python):
        seconds, diagnosis = gpz(python, training, test)
        rows.append(row("GPz", seconds, diagnosis))
        speedup = seconds / times["ours"]
        met = speedup > LEAST_GPZ_SPEEDUP
        targets.append(against(f"{speedup:.0f}x less CPU, over {LEAST_GPZ_SPEEDUP}x", met))
    else:
        rows.append(["GPz", "skipped: not installed; see --peer-python"])
    print(f"DC2: {len(training):,} training and {len(test):,} test galaxies.\n")
    print_table(["", "CPU seconds", "CRPS", "sigma_nmad", "Outliers", "PIT KS"], rows)
    print("\n".join(f"- {target}" for target in targets))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[*SIZES, "dc2"], help="Run one comparison.")
    parser.add_argument(
        "--peer-python", default=sys.executable, help="An interpreter with pz-rail-gpz-v1."
    )
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if not (python := which(options.peer_python)):
        parser.error(f"there is no interpreter at {options.peer_python}")
    with pz.Job(threads=1).active(), threadpool_limits(1):
        for name, (training, test) in SIZES.items():
            if options.only in (None, name):
                galaxies = pz.simulate("des-dune")
                against_numpy(galaxies[:training], galaxies[-test:], options.repeats)
        if options.only in (None, "dc2"):
            against_gpz(Path(python).absolute(), options.repeats)


if __name__ == "__main__":
    main()
