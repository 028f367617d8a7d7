import json

import pytest

from dashboard.cli import main
from photoz_core.studies.reproduction import Spread, near


@pytest.mark.parametrize("catalog", [[], ["--catalog", "sdss"]])
def test_forest_transfer(catalog, tmp_path, capsys):
    out = tmp_path / "page.html"
    line = ["reproduce", "forest-transfer", "--size", "700", "--seeds", "2", "--json"]
    assert main([*line, "--out", str(out), *catalog]) == 0
    claims = {claim["claim"]: claim for claim in json.loads(capsys.readouterr().out)["claims"]}
    assert all("±" in claim["ours"] or "," in claim["ours"] for claim in claims.values())
    assert (claims["Baseline σ_NMAD"]["outcome"] == "fitted") == (not catalog)
    page = out.read_text(encoding="utf-8")
    assert all(claim["ours"] in page for claim in claims.values())
    assert ("(simulated)" in page) == (not catalog)


@pytest.mark.parametrize(
    ("ours", "outcome"), [(0.07, "reproduced"), (0.13, "not reproduced"), (-0.06, "not reproduced")]
)
def test_a_claim_holds_within_its_factor_and_with_its_sign(ours, outcome):
    assert near("", 0.06, Spread((ours,)), ".2f", 2).outcome == outcome


def test_a_fitted_number_is_never_called_reproduced():
    assert not near("", 1, Spread((1.0,)), ".2f", 2, fitted=True).to_dict()["reproduced"]
