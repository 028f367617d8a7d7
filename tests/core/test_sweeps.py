import io
import threading
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import photoz_core as pz
from photoz_core.experiment.extent import extent_of
from photoz_core.experiment.stops import sweep_values
from photoz_core.studies.sweeps import parse_ranges

BASE = pz.Experiment(catalog="sdss", train_size=500, test_size=500, trees=10)


def test_every_point_is_the_run_of_its_experiment_and_coarse_comes_first():
    sweep = pz.Sweep(
        experiment=BASE,
        knob="overlap",
        values=[0, 25, 50, 75, 100],
        estimators=["forest", "galpro"],
        repeats=2,
        ranges=[(0.1, 0.2)],
    )
    points = list(sweep.run())
    assert [point.value for point in points[:10:2]] == [0, 100, 50, 25, 75]
    runs = [pz.run(BASE.replace(estimator="galpro", overlap=75, seed=seed)) for seed in (0, 1)]
    errors = [
        (galaxies.z_phot - galaxies.z_spec)[(galaxies.z_spec >= 0.1) & (galaxies.z_spec < 0.2)]
        for galaxies in (each.diagnosis.galaxies for each in runs)
    ]
    rms = [np.sqrt(np.mean(error**2)) for error in errors]
    curve = sweep.curve(points, "galpro", "rms_0.1_0.2")
    assert (curve.mean[3], curve.spread[3]) == pytest.approx((np.mean(rms), np.std(rms, ddof=1)))
    table = pd.read_csv(io.StringIO(sweep.table(points)))
    assert len(table) == 20
    assert list(table.query("estimator == 'galpro' and overlap == 75").crps) == pytest.approx(
        [each.metrics.crps for each in runs]
    )


def test_a_value_that_leaves_no_galaxies_is_reported_and_the_rest_go_on():
    bad, good = pz.Sweep(experiment=BASE, knob="train-mag-max", values=[10, 18]).run()
    assert "widen Training magnitudes" in bad.problem
    assert good.summary["n_train"] == 500


def test_a_knob_that_does_nothing_is_not_swept():
    with pytest.raises(pz.InputError, match="Only for gp"):
        pz.Sweep(experiment=BASE, knob="rank", values=[10])


def test_a_catalogues_name_cannot_become_a_formula():
    catalog = replace(pz.read_catalog("sdss"), name="=1+1")
    sweep = pz.Sweep(experiment=BASE, knob="catalog", values=[catalog])
    assert pd.read_csv(io.StringIO(sweep.table(sweep.run()))).catalog[0] == "'=1+1"


@pytest.mark.parametrize("name", pz.KNOBS)
def test_suggested_values_are_allowed_and_survive_as_text(name):
    knob = pz.KNOBS[name]
    values = sweep_values(knob, extent_of(BASE))
    assert len(values) > 1 or knob.kind is object
    assert [knob.parse(knob.format(value)) for value in values] == values


def test_ranges():
    assert parse_ranges("0.5 - 1; 1.5–2") == ((0.5, 1), (1.5, 2))
    for text in ("1-0.5", "1", "a-b", "0-inf"):
        with pytest.raises(pz.InputError, match="such as"):
            parse_ranges(text)


def test_a_patient_job_stands_still_until_it_is_cancelled_or_the_urgent_one_rests(monkeypatch):
    monkeypatch.setattr(pz.Job, "_urgent_until", time.monotonic() + 60)
    patient, passed = pz.Job(patient=True), threading.Event()
    waiter = threading.Thread(target=lambda: (patient.report("", 0), passed.set()))
    waiter.start()
    pz.Job().report("", 0)
    assert not passed.wait(0.2)
    pz.Job(urgent=True).report("", 0)
    assert passed.wait(10)
