"""An audit against qp's PIT and CDE loss: python -m tests.benchmarks.audit [FILE ...]

On one thread. The audit reads the file and computes everything; qp starts with the ensemble loaded,
and takes 301 points from z = 0 to 3. The default files are those in PHOTOZ_TEST_DATA/posteriors.
"""

import argparse
import os
import warnings
from pathlib import Path

import numpy as np

import photoz_core as pz
from tests.benchmarks.measuring import against, best_times, print_table

LEAST_SPEEDUP = 5


def compare(path, repeats):
    import qp
    from qp.metrics.concrete_metric_classes import CDELossMetric
    from qp.metrics.pit import PIT

    ensemble = qp.read(str(path))
    truth = ensemble.ancil["redshift"]

    def with_qp():
        loss = CDELossMetric(np.linspace(0, 3, 301)).evaluate(ensemble, truth)
        return PIT(ensemble, truth).pit_samps, loss

    with pz.Job(threads=1).active():
        seconds, answers = best_times({"qp": with_qp, "ours": lambda: pz.audit(path)}, repeats)
    (pit, loss), ours, speedup = answers["qp"], answers["ours"], seconds["qp"] / seconds["ours"]
    return [
        path.name,
        f"{seconds['qp'] * 1000:.0f} ms",
        f"{seconds['ours'] * 1000:.0f} ms",
        f"{speedup:.1f}x",
        against(f"{LEAST_SPEEDUP}x", speedup >= LEAST_SPEEDUP),
        f"{np.max(np.abs(pit - ours.diagnosis.galaxies.pit)):.1e}",
        f"{loss:.3f}, {ours.metrics.cde_loss:.3f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--repeats", type=int, default=4)
    options = parser.parse_args()
    folder = Path(os.environ.get("PHOTOZ_TEST_DATA", ""), "posteriors")
    files = options.files or sorted(folder.glob("*.hdf5"))
    if not files:
        parser.error("name qp files with ancil/redshift, or set PHOTOZ_TEST_DATA")
    warnings.simplefilter("ignore")
    header = ["File", "qp", "Audit", "Speed-up", "Target", "Largest PIT gap", "CDE loss: qp, ours"]
    print_table(header, [compare(path, options.repeats) for path in files])


if __name__ == "__main__":
    main()
