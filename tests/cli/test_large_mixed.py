"""Mixed models with many crossed levels or many coefficients, against glmmTMB's results."""
import csv
import json
import math
import statistics
import subprocess
import sys

import pytest
from conftest import ROOT

REFERENCES = json.loads((ROOT / "tests/references/large_mixed.json").read_text())
CROSSED = "y ~ x + w + (1 | a) + (1 | b) | 1"
LAPLACE = ("--method", "laplace")


def simulate(tmp_path, name):
    path = tmp_path / "data.csv"
    script = ROOT / "tests/references/large_mixed.py"
    path.write_bytes(subprocess.check_output([sys.executable, script, name]))
    return path


def read(text):
    return list(csv.DictReader(text.splitlines()))


def check(report, effects, expected, distance, share):
    assert report["status"] == "converged"
    for found, estimate, se in zip(
        report["parameters"], expected["estimates"], expected["errors"], strict=True
    ):
        assert found["estimate"] == pytest.approx(estimate, abs=distance * se), found["name"]
        assert found["se"] == pytest.approx(se, rel=0.01), found["name"]
    for found, mode, se in zip(read(effects), expected["modes"], expected["mode_errors"]):
        assert float(found["estimate"]) == pytest.approx(mode, abs=0.01 * se)
        assert float(found["se"]) == pytest.approx(se, rel=share)


def test_crossed_levels_agree_with_a_factorisation(zicount, tmp_path):
    data, effects = simulate(tmp_path, "crossed"), tmp_path / "effects.csv"
    report = zicount.json("fit", data, CROSSED, *LAPLACE, "--effects", effects)
    assert "solved by iteration" in json.dumps(report)
    assert report["loglik"] == pytest.approx(REFERENCES["crossed"]["loglik"], abs=0.1)
    check(report, effects.read_text(), REFERENCES["crossed"], 0.05, 0.02)


def test_the_default_for_crossed_levels_is_the_same_on_any_threads(zicount, tmp_path):
    data = simulate(tmp_path, "crossed")
    one, three = (zicount.json("fit", data, CROSSED, "--threads", count) for count in (1, 3))
    assert (one["method"], one["status"]) == ("ep", "converged")
    assert (one["loglik"], one["parameters"]) == (three["loglik"], three["parameters"])
    truth = [0.8, 0.3, 0.2, -math.log(3), math.log(2), 0.5, 0.4]
    for found, value in zip(one["parameters"], truth, strict=True):
        assert found["estimate"] == pytest.approx(value, abs=3 * found["se"]), found["name"]


def test_a_saved_model_predicts_pairs_of_levels_that_never_met(zicount, tmp_path):
    model, rows, effects = tmp_path / "model.json", tmp_path / "rows.csv", tmp_path / "effects.csv"
    data = simulate(tmp_path, "crossed")
    zicount("fit", data, CROSSED, *LAPLACE, "--save", model, "--effects", effects)
    rows.write_text("x,w,a,b\n" + "".join(f"0,0,{k},{k + 100}\n" for k in range(200)))
    predicted = read(zicount("predict", model, rows).stdout)
    # Such a pair's effects are all but independent, and outweigh the coefficients' errors.
    errors = [float(row["se"]) for row in read(effects.read_text())]
    ratios = [
        float(row["mean_se"]) / float(row["mean"]) / math.hypot(errors[k], errors[1000 + k])
        for k, row in enumerate(predicted)
    ]
    assert statistics.median(ratios) == pytest.approx(1, abs=0.01)


def test_the_errors_of_many_coefficients_agree_with_a_full_hessian(zicount, tmp_path):
    data, effects = simulate(tmp_path, "wide"), tmp_path / "effects.csv"
    formula = "y ~ x + w + factor(b) + (1 | a)"
    report = zicount.json("fit", data, formula, "--family", "nb", *LAPLACE, "--effects", effects)
    assert report["loglik"] == pytest.approx(REFERENCES["wide"]["loglik"], abs=2e-3)
    check(report, effects.read_text(), REFERENCES["wide"], 0.01, 0.01)


@pytest.mark.parametrize(
    "formula, family, options",
    [
        ("y ~ x + w + (1 | a)", "nb", ()),
        ("y ~ x + w + (1 | a)", "nb", ("--nodes", 15)),
        ("y ~ x + (0 + I(x + 2) | a) | 1", "zip", ()),
        ("y ~ x | x + (1 | a)", "zanb", ()),
        ("cbind(y, b) ~ x + (1 | a)", "binomial", ()),
    ],
)
def test_large_groups_reach_the_maximum_of_many_nodes(zicount, tmp_path, formula, family, options):
    arguments = ("fit", simulate(tmp_path, "few"), formula, "--family", family)
    report, expected = zicount.json(*arguments, *options), zicount.json(*arguments, "--nodes", 21)
    assert report["loglik"] == pytest.approx(expected["loglik"], abs=1e-4)
    for found, exact in zip(report["parameters"], expected["parameters"], strict=True):
        for key in ("estimate", "se", "lower", "upper"):
            assert found[key] == pytest.approx(exact[key], abs=0.003 * exact["se"]), found["name"]
