"""Whole experiments, on the shipped catalogues and on real ones."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import photoz_core as pz
from photoz_core.experiment.presets import OPENING_PRESET
from tests.core.galaxies import toy

run = cache(pz.run)


def test_every_public_name_exists():
    assert all(getattr(pz, name) is not None for name in pz.__all__)
    assert not hasattr(pz, "nothing")


def test_a_run_is_fit_predict_and_diagnose_with_its_knobs():
    training, target = toy(600), toy(500, seed=1, weight=np.linspace(1, 2, 500))
    knobs = {"trees": 12, "leaf_size": 7, "recalibrate": False, "seed": 4}
    result = pz.run(pz.Experiment(catalog=training, target=target, point="mode", **knobs))
    posteriors = pz.Forest(**knobs).fit(training).predict(target)
    by_hand = pz.diagnose(posteriors, target.redshift, weights=target.weight, point="mode")
    assert result.metrics.to_dict() == pytest.approx(by_hand.metrics.to_dict())
    assert (result.n_train, result.n_test) == (600, 500)
    bright = np.count_nonzero(target.magnitude("r") < 20)
    assert [part.galaxies for part in result.by_magnitude([10, 20, 30])] == [bright, 500 - bright]


def test_the_opening_screen_is_calibrated():
    assert run(pz.preset(OPENING_PRESET)).verdict == "calibrated"


@pytest.mark.parametrize("catalog", ["sdss", "dc2"])
@pytest.mark.parametrize("seed", range(3))
def test_no_shift_is_not_miscalibrated(catalog, seed):
    result = run(pz.Experiment(catalog=catalog, seed=seed))
    assert result.verdict != "miscalibrated"
    assert result.metrics.coverage_68 == pytest.approx(0.68, abs=0.03)
    assert result.simulated == (catalog == "dc2") == ("simulated" in repr(result))


def test_dc2_benchmark():
    result = run(pz.preset("dc2-benchmark"))
    assert (result.n_train, result.n_test) == (10_225, 20_449)
    assert result.metrics.crps <= 0.0380


@pytest.mark.parametrize(
    "experiment",
    [
        *(item.experiment for item in pz.PRESETS.values()),
        pz.Experiment(catalog="dc2", overlap=70),
        pz.Experiment(catalog="dc2", overlap=10),
        pz.Experiment(catalog="sdss", overlap=50, matched_control=True),
    ],
    ids=repr,
)
def test_a_preview_tells_the_same_story(experiment):
    preview, final = pz.run(experiment, preview=True), run(experiment)
    # A Gaussian process of lower rank is a smoother model, where fewer trees are only noisier.
    slack = 0.2 if experiment.estimator == "gp" else 0.1
    assert preview.metrics.sigma_nmad == pytest.approx(final.metrics.sigma_nmad, rel=slack)
    assert preview.metrics.pit_ks == pytest.approx(final.metrics.pit_ks, abs=0.02)
    assert not final.shortcuts
    assert ("Preview" in repr(preview)) == (preview.metrics != final.metrics)


def test_a_shift_is_caught_and_named_and_its_matched_control_is_clean():
    experiment = pz.Experiment(catalog="sdss", overlap=0)
    shifted, control = run(experiment), run(experiment.replace(matched_control=True))
    assert shifted.verdict == "miscalibrated" != control.verdict
    assert "100% of the target is fainter" in shifted.explanation
    assert "fainter" not in control.explanation
    assert control.metrics.crps < shifted.metrics.crps
    assert sorted(control.test.ids) == sorted(shifted.test.ids)
    assert_array_equal(control.diagnosis.galaxies.z_spec, control.test.redshift)


def test_a_small_training_set_is_named_as_the_cause():
    assert "small training set (200 galaxies)" in run(pz.preset("few-spectra")).explanation


def test_the_thread_count_changes_nothing():
    experiment = pz.Experiment(catalog="sdss")
    for threads in (1, 3):
        with pz.Job(threads=threads).active():
            assert pz.run(experiment).metrics == run(experiment).metrics


@pytest.mark.parametrize("stage", ["Growing trees", "Calibrating", "Predicting"])
def test_every_stage_can_be_cancelled(stage):
    job = pz.Job(on_progress=lambda name, _: name == stage and job.cancel())
    with pytest.raises(pz.Cancelled), job.active():
        pz.run(pz.Experiment(catalog=toy(500)))


def test_only_shared_bands_are_used():
    target = toy(300, seed=1, bands="griK")
    result = pz.run(pz.Experiment(catalog=toy(300), target=target))
    assert result.training.bands == ("g", "r", "i")
    assert result.notes == ("Not in both catalogues, so not used: z, K.",)
    with pytest.raises(pz.InputError, match="shares at least two"):
        pz.run(pz.Experiment(catalog=toy(300), target=replace(target, bands=tuple("rJHK"))))


@pytest.mark.parametrize(
    ("name", "most_scatter"),
    [
        ("des_grizy.fits", 0.02),
        ("desi_dr1_legacy.csv", 0.06),
        ("deep2_3dhst.fits", 0.05),
        ("candels_cosmos.txt", 0.15),
    ],
)
def test_real_catalogues_need_no_options(public_data, name, most_scatter):
    experiment = pz.Experiment(catalog=pz.read_catalog(public_data / "catalogues" / name))
    final, preview = pz.run(experiment), pz.run(experiment, preview=True)
    assert final.verdict != "miscalibrated" and not final.simulated
    assert final.metrics.sigma_nmad < most_scatter
    assert np.isfinite(list(final.metrics.to_dict().values())).all()
    # A Gaussian process of lower rank is a smoother model, where fewer trees are only noisier.
    slack = 0.2 if experiment.estimator == "gp" else 0.1
    assert preview.metrics.sigma_nmad == pytest.approx(final.metrics.sigma_nmad, rel=slack)
    assert preview.metrics.pit_ks == pytest.approx(final.metrics.pit_ks, abs=0.02)
