"""Posteriors under sampling weights, against the design-based errors of maximum likelihood."""
import csv
import io
from statistics import stdev

import pytest

DESIGN = ("--family", "poisson", "--sampling-weights", "pw")
STRATIFIED = ("fit", "examples/data/schools.csv", "emer ~ meals + ell", *DESIGN)


@pytest.mark.parametrize("method", ["inla", "nuts"])
@pytest.mark.parametrize("design", [(), ("--strata", "stype", "--cluster", "dnum")])
def test_the_spread_is_that_of_the_design(zicount, method, design):
    maximum = zicount.json(*STRATIFIED, *design)
    fit = zicount.json(*STRATIFIED, *design, "--method", method)
    assert any("weighted posterior" in note for note in fit["notes"])
    for found, right in zip(fit["parameters"], maximum["parameters"]):
        assert found["estimate"] == pytest.approx(right["estimate"], abs=0.05 * right["se"])
        assert found["se"] == pytest.approx(right["se"], rel=0.06)
        assert found["upper"] - found["lower"] == pytest.approx(3.92 * right["se"], rel=0.08)


def test_draws_and_saved_predictions_are_widened_too(zicount, tmp_path):
    errors = {}
    for method in ("newton", "inla", "nuts"):
        model = tmp_path / f"{method}.json"
        draws = ("--draws-csv", tmp_path / "draws.csv") if method == "nuts" else ()
        fit = zicount.json(*STRATIFIED, "--method", method, "--save", model, *draws)
        rows = csv.DictReader(io.StringIO(zicount("predict", model, STRATIFIED[1]).stdout))
        errors[method] = [float(row["mean_se"]) for row in rows]
    assert errors["inla"] == pytest.approx(errors["newton"], rel=0.1)
    assert errors["nuts"] == pytest.approx(errors["newton"], rel=0.15)
    with open(tmp_path / "draws.csv", newline="") as file:
        slopes = [float(row["count_meals"]) for row in csv.DictReader(file)]
    assert stdev(slopes) == pytest.approx(fit["parameters"][1]["se"], rel=1e-3)


def test_the_jackknife_is_refused(zicount):
    options = ("--cluster", "dnum", "--sandwich", "jackknife", "--method", "inla")
    assert "linearised" in zicount.error(*STRATIFIED, *options)
