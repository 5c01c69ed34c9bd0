"""Mixed models on the command line, against glmmTMB's results in tests/references/mixed.json."""
import csv
import json
import re
from pathlib import Path

import pytest

CASES = json.loads((Path(__file__).parents[1] / "references/mixed.json").read_text())
SALAMANDERS = "examples/data/salamanders.csv"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_laplace_agrees_with_glmmtmb(zicount, case):
    zicount.check_case(case)


@pytest.mark.parametrize("case", [c for c in CASES if c["modes"]], ids=lambda case: case["name"])
def test_modes_agree_with_glmmtmb(zicount, tmp_path, case):
    path = tmp_path / "effects.csv"
    zicount("fit", case["data"], case["formula"], *case["args"], "--effects", path)
    found = {row["level"]: row for row in csv.DictReader(path.read_text().splitlines())}
    assert len(found) == len(case["modes"])
    for expected in case["modes"]:
        row = found[expected["level"]]
        assert float(row["estimate"]) == pytest.approx(expected["mode"], abs=1e-3)
        assert float(row["se"]) == pytest.approx(expected["se"], rel=0.01)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_predictions_for_known_groups_agree_with_glmmtmb(zicount, tmp_path, case):
    path = tmp_path / "model.json"
    zicount("fit", case["data"], case["formula"], *case["args"], "--save", path)
    rows = list(csv.DictReader(zicount("predict", path, case["data"]).stdout.splitlines()))
    for expected in case["predicted"]:
        row = rows[expected["row"] - 1]
        assert float(row["mean"]) == pytest.approx(expected["mean"], rel=1e-3)
        assert float(row["mean_se"]) == pytest.approx(expected["se"], rel=0.01)


def test_report_names_the_nodes_and_bounds_the_intervals(zicount):
    formula = "count ~ mined + (1 |p| site) | mined + (1 |p| site)"
    report = zicount.json("fit", SALAMANDERS, formula, "--family", "zap", "--nodes", 9)
    assert (report["method"], report["nodes"]) == ("quadrature", 9)
    *sds, correlation = [p for p in report["parameters"] if p["part"] == "latent"]
    assert all(0 < p["lower"] < p["estimate"] < p["upper"] for p in sds)
    assert correlation["name"] == "cor(site: count (Intercept), zero (Intercept))"
    assert -1 < correlation["lower"] < correlation["estimate"] < correlation["upper"] < 1
    assert "23 groups" in zicount("fit", SALAMANDERS, formula).stdout


def test_effects_need_a_latent_term_and_a_writable_path(zicount, tmp_path):
    fit = ("fit", SALAMANDERS)
    assert "latent term" in zicount.error(*fit, "count ~ 1", "--effects", tmp_path / "e.csv")
    assert "cannot write" in zicount.error(*fit, "count ~ (1 | site)", "--effects", tmp_path)


def test_terms_of_a_missing_part_are_reported_as_unused(zicount):
    report = zicount.json("fit", SALAMANDERS, "count ~ mined | (1 | site)", "--family", "nb")
    assert report["df"] == 3
    assert any("not used" in note for note in report["notes"])


def test_the_simulated_trial_picks_and_recovers_its_model(zicount):
    text = zicount.example("trial_counts")
    tables = {part.split()[1]: part for part in text.split("\nTable 2")[1:]}
    aic = {name: float(re.search(r"AIC ([\d.]+); converged", t)[1]) for name, t in tables.items()}
    assert len(aic) == 6 and min(aic, key=aic.get) == "ZINB"
    slopes = re.findall(r"(-?\d\.\d\d)[*+]* +(\d\.\d\d) +(-?\d\.\d\d)", tables["ZINB"])
    assert len(slopes) == 10
    assert all(abs(float(found) - float(true)) < 3.5 * float(se) for found, se, true in slopes)
