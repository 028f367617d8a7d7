import pandas as pd
import pytest

import photoz_core as pz

pytestmark = pytest.mark.xdist_group("browser")


def test_a_plan_is_answered_downloaded_and_explored(visitor):
    page = visitor.open("catalog=sdss").page
    page.get_by_role("button", name="Plan", exact=True).click()
    page.locator(".campaigns").first.wait_for()
    visitor.choose("Catalogue", "SDSS, real ugriz", nth=-1)
    visitor.choose("Requirement", "Only my own limits")
    visitor.expect_text(".answer", "at least one limit")
    page.get_by_label("Own limits").first.fill("crps=0.016")
    page.keyboard.press("Enter")
    plan = pz.plan(pz.Experiment(catalog="sdss"), pz.Requirement(limits={"crps": 0.016}))
    visitor.expect_text(".answer", plan.sentence)
    visitor.expect_text(".answer", "Done in")
    visitor.expect_text(".bins", "sample variance between fields is left out")
    with page.expect_download() as targets:
        page.get_by_role("button", name="Download targets").click()
    assert len(pd.read_csv(targets.value.path())) == 1000
    with page.expect_download() as report:
        page.get_by_role("button", name="Download report").click()
    assert "The cheapest campaign" in report.value.path().read_text()
    visitor.click_plot("campaigns", 1, 4)
    cell = plan.cells[plan.scope.grid.sizes[1], plan.scope.grid.magnitudes[4]]
    visitor.expect_result(pz.run(cell.experiment))
