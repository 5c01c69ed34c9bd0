"""Posteriors through the command: agreement with Stan, and the files that it writes."""
import csv
import io
import json
import math
from statistics import fmean, variance
from xml.etree import ElementTree

import pytest
from conftest import ROOT

SURVEY = "tests/data/small-survey.csv"
QUICK = ("fit", SURVEY, "y ~ x1 + (1 | state) | 1", "--family", "zip", "--method", "nuts")


def read(path):
    with open(ROOT / path, newline="") as file:
        return list(csv.DictReader(file))


def column(rows, name):
    return [float(row[name]) for row in rows]


def test_agrees_with_stan_under_the_same_priors(zicount):
    """The survey is simulated, and bench/parts/bayes.sh writes it and Stan's summary."""
    groups = "+ (1 | community) + (1 | state)"
    count = " + ".join(f"x{k}" for k in range(1, 11))
    priors = ["coef ~ normal(0, 2.5)", "intercept ~ normal(0, 2.5)"]
    priors += ["theta ~ gamma(2, 0.1)", "sd ~ student_t(3, 0, 1)"]
    options = [word for prior in priors for word in ("--prior", prior)]
    formula = f"y ~ {count} {groups} | x1 + x2 + x3 + x4 {groups}"
    fit = zicount.json("fit", SURVEY, formula, "--method", "nuts", *options)
    reference = read("tests/references/small-survey-stan.csv")
    assert len(fit["parameters"]) == len(reference)
    for ours, stan in zip(fit["parameters"], reference):
        error = math.hypot(ours["mcse"], float(stan["mcse"]))
        assert ours["estimate"] == pytest.approx(float(stan["mean"]), abs=4 * error), ours["name"]
        assert ours["se"] == pytest.approx(float(stan["sd"]), rel=0.12), ours["name"]


def test_files_hold_the_draws_behind_the_report(zicount, tmp_path):
    names = ["draws-csv", "chains-csv", "effect-draws", "pointwise"]
    options = [word for name in names for word in (f"--{name}", tmp_path / name)]
    fit = zicount.json(*QUICK, "--chains", 1, *options)
    draws = read(tmp_path / "draws-csv")
    assert len(draws) == 1000 and list(draws[0])[:4] == [".chain", ".iteration", ".draw", "lp__"]
    slopes = column(draws, "count_x1")
    assert fmean(slopes) == pytest.approx(fit["parameters"][1]["estimate"])
    assert column(read(tmp_path / "chains-csv-1.csv"), "count_x1") == slopes
    pointwise = read(tmp_path / "pointwise")
    assert sum(column(pointwise, "looic")) == pytest.approx(fit["looic"])

    def loglik(row, draw, effects):
        y, p = int(row["y"]), 1 / (1 + math.exp(-float(draw["zero_Intercept"])))
        eta = float(draw["count_Intercept"]) + float(draw["count_x1"]) * float(row["x1"])
        eta += float(effects[f"effect.{row['state']}"])
        poisson = math.exp(y * eta - math.exp(eta) - math.lgamma(y + 1))
        return math.log(p * (y == 0) + (1 - p) * poisson)

    effects = read(tmp_path / "effect-draws")
    for row, term in list(zip(read(SURVEY), column(pointwise, "waic")))[::40]:
        values = [loglik(row, *pair) for pair in zip(draws, effects)]
        assert term == pytest.approx(
            -2 * (math.log(fmean(map(math.exp, values))) - variance(values))
        )


def test_a_saved_posterior_predicts_the_mean_over_its_draws(zicount, tmp_path):
    model, path = tmp_path / "model.json", tmp_path / "draws.csv"
    options = ("--family", "zip", "--method", "nuts", "--chains", 1)
    zicount("fit", SURVEY, "y ~ x1 | 1", *options, "--save", model, "--draws-csv", path)
    printed = zicount("predict", model, "-", stdin="x1\n2\n").stdout
    [row] = csv.DictReader(io.StringIO(printed))
    means = [
        math.exp(float(draw["count_Intercept"]) + 2 * float(draw["count_x1"]))
        / (1 + math.exp(float(draw["zero_Intercept"])))
        for draw in read(path)
    ]
    assert float(row["mean"]) == pytest.approx(fmean(means))
    assert float(row["mean_se"]) == pytest.approx(math.sqrt(variance(means)), rel=1e-3)


def test_the_summary_has_priors_checks_and_a_trace(zicount, tmp_path):
    trace = tmp_path / "trace.svg"
    summary = zicount(*QUICK, "--prior", "sd ~ half_normal(0.7)", "--trace", trace).stdout
    for words in ("normal(0, 0.7) above 0", "Largest R-hat", "E-BFMI", "LOOIC"):
        assert words in summary
    assert "R-hat" in "".join(ElementTree.parse(trace).getroot().itertext())


def test_a_short_run_is_not_converged(zicount):
    fit = json.loads(zicount(*QUICK, "--draws", 20, "--json", status=1).stdout)
    assert fit["status"] == "not_converged"
    assert any("Raise the draws" in note for note in fit["notes"])


@pytest.mark.parametrize("option", ["--chains", "--trace", "--prior", "--acceptance"])
def test_sampler_options_need_the_method(zicount, option):
    assert "needs --method nuts" in zicount.error("fit", SURVEY, "y ~ x1", option, "1")


def test_the_default_intercept_prior_is_centred_on_the_pooled_rate(zicount):
    rows = "y,people\n1,10\n2,100\n30,10000\n67,89890\n"
    formula = "y ~ offset(log(people))"
    summary = zicount("fit", "-", formula, "--family", "poisson", "--method", "nuts", stdin=rows)
    assert f"normal({math.log(100 / 100000):.4g}, 2.5)" in summary.stdout
