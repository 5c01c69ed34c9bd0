"""Amounts, under- and overdispersed counts, single trials and the quasi-Poisson.

cod-trawls.csv is Fisheries and Oceans Canada's Queen Charlotte Sound trawl survey, through the R
package sdmTMB (GPL-3). Each case of further_fits.json names the program that gave its values.
"""
import csv
import io
import json
import math
import statistics
from pathlib import Path

import pytest
from pytest import approx

ROOT = Path(__file__).parents[2]
CASES = json.loads((ROOT / "tests/references/further_fits.json").read_text())
COD = "tests/data/cod-trawls.csv"
AMOUNTS = ["tweedie", "za-gamma", "za-lognormal", "za-loglogistic"]


def table(**columns):
    return (
        ",".join(columns)
        + "\n"
        + "".join(",".join(map(str, row)) + "\n" for row in zip(*columns.values()))
    )


def column(text, name):
    return [float(row[name]) for row in csv.DictReader(io.StringIO(text))]


def estimates(report):
    return [parameter["estimate"] for parameter in report["parameters"]]


DENSITY, DEPTH = (column((ROOT / COD).read_text(), name) for name in ("density", "depth"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_fits_match_r(zicount, case):
    zicount.check_case(case)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
@pytest.mark.parametrize("family", AMOUNTS)
def test_units_move_only_the_intercept(zicount, family, unit):
    def fit(scale):
        rows = table(y=[scale * y for y in DENSITY], depth=DEPTH)
        return zicount.json("fit", "-", "y ~ log(depth)", "--family", family, stdin=rows)

    plain, scaled = fit(1), fit(unit)
    moved = estimates(plain)[0] + math.log(unit), estimates(plain)[1]
    assert estimates(scaled)[:2] == approx(moved, abs=1e-5)
    jacobian = math.log(unit) * sum(y > 0 for y in DENSITY)
    assert scaled["loglik"] == approx(plain["loglik"] - jacobian, abs=1e-5)


def test_a_saved_hurdle_predicts_the_log_normal_s_closed_forms(zicount, tmp_path):
    logs = [math.log(y) for y in DENSITY if y > 0]
    normal, share = statistics.NormalDist(statistics.fmean(logs), statistics.pstdev(logs)), len(
        logs
    ) / len(DENSITY)
    model = tmp_path / "model.json"
    zicount("fit", COD, "density ~ 1", "--family", "za-lognormal", "--save", model)
    added = "quantile=0.9,quantile=0.3,cumulative=2.5"
    text = zicount("predict", model, COD, "--add", added, "--intervals").stdout
    row = {name: float(value) for name, value in next(csv.DictReader(io.StringIO(text))).items()}
    assert row["mean"] == approx(share * math.exp(normal.mean + normal.variance / 2))
    assert row["cumulative_2.5"] == approx(1 - share + share * normal.cdf(math.log(2.5)))
    assert row["quantile_0.9"] == approx(math.exp(normal.inv_cdf(1 - 0.1 / share)))
    assert 0.8 < row["quantile_0.9_lower"] / row["quantile_0.9"] < 0.95
    assert row["quantile_0.3"] == row["quantile_0.3_upper"] == 0
    assert "continuous" in zicount.error("predict", model, COD, "--add", "probability=2")


def test_the_check_of_amounts_tells_a_good_model_from_a_bad_one(zicount, tmp_path):
    def p(family):
        plot = tmp_path / "check.svg"
        report = zicount.json(
            "fit", COD, "density ~ 1", "--family", family, "--check", "--plot", plot
        )
        assert "Pooled amounts" in plot.read_text()
        assert report["goodness"]["cells"][0]["observed"] == DENSITY.count(0)
        return report["goodness"]["p"]

    assert p("za-lognormal") > 0.01 and p("za-gamma") < 1e-10


def test_amounts_are_compared_with_each_other_and_never_with_counts(zicount):
    assert zicount.json("compare", COD, "density ~ log(depth)")["chosen"] == "ZA-lognormal"
    both = "compare", "examples/data/biochemists.csv", "art ~ ment", "--models", "nb,za-gamma"
    assert "cannot be compared" in zicount.error(*both)


def test_amounts_with_equal_whole_parts_are_different_rows(zicount, tmp_path):
    model = tmp_path / "model.json"
    rows = table(y=[0.2, 0.5, 0.9, 0.4, 0.7])
    other = table(y=[0.3, 0.5, 0.9, 0.4, 0.7])
    digests = []
    for given in (rows, other):
        zicount("fit", "-", "y ~ 1", "--family", "gamma", "--save", model, stdin=given)
        digests.append(json.loads(model.read_text())["rows"]["digest"])
    assert digests[0] != digests[1]


def test_a_tweedie_without_zeros_can_end_at_the_gamma(zicount):
    rows = table(y=[y for y in DENSITY if y > 0])
    tweedie, gamma = (
        zicount.json("fit", "-", "y ~ 1", "--family", family, stdin=rows)
        for family in ("tweedie", "gamma")
    )
    assert tweedie["status"] == "boundary" and "becomes the gamma" in tweedie["notes"][0]
    assert tweedie["loglik"] == approx(gamma["loglik"], abs=1e-6)


@pytest.mark.parametrize(
    "family, y, words",
    [
        ("gamma", 0, "fit a gamma hurdle"),
        ("tweedie", -1.5, "negative"),
        ("poisson", 1.5, "the tweedie family"),
        ("binomial", 2, "number of trials"),
    ],
)
def test_an_impossible_response_names_its_row(zicount, family, y, words):
    message = zicount.error("fit", "-", "y ~ 1", "--family", family, stdin=table(y=[1, y, 1]))
    assert "row 2" in message and words in message


def test_a_generalised_poisson_that_is_no_distribution_has_not_converged(zicount):
    rows = table(y=[1, 2], n=[200, 150])
    report = zicount.json(
        "fit", "-", "y ~ 1", "--weights", "n", "--family", "zt-genpois", stdin=rows, status=1
    )
    assert any("compois" in note for note in report["notes"])


def test_a_robust_poisson_takes_fractions(zicount):
    report = zicount.json(
        "fit", COD, "density ~ 1", "--family", "poisson", "--robust", "--sandwich", "hc0"
    )
    mean, sd = statistics.fmean(DENSITY), statistics.pstdev(DENSITY)
    assert estimates(report) == approx([math.log(mean)])
    assert report["parameters"][0]["se"] == approx(sd / mean / math.sqrt(len(DENSITY)))
    assert report["loglik"] is None and report["aic"] is None


def test_a_quasi_likelihood_has_only_response_residuals(zicount, tmp_path):
    zicount("fit", COD, "density ~ 1", "--family", "quasipoisson", "--save", tmp_path / "m.json")
    header, first, *_ = zicount("residuals", tmp_path / "m.json", COD).stdout.splitlines()
    assert header == "mean,response_residual"
    assert float(first.split(",")[1]) == approx(DENSITY[0] - statistics.fmean(DENSITY))


@pytest.mark.parametrize(
    "command, formula, options",
    [
        ("fit", "density ~ (1 | year)", []),
        ("fit", "density ~ 1", ["--method", "nuts"]),
        ("fit", "density ~ 1", ["--check"]),
        ("fit", "density ~ 1", ["--profile"]),
        ("step", "density ~ depth", []),
    ],
)
def test_a_quasi_likelihood_refuses_what_needs_a_distribution(zicount, command, formula, options):
    assert "quasi" in zicount.error(command, COD, formula, "--family", "quasipoisson", *options)


def test_rows_of_no_trials_say_nothing(zicount, tmp_path):
    data, model = "tests/data/simulated-zero-trials.csv", tmp_path / "model.json"
    formula = "cbind(k, n - k) ~ x + (1 | g) | 1"
    report = zicount.json("fit", data, formula, "--method", "laplace", "--save", model, "--check")
    assert report["loglik"] == approx(-192.1815, abs=1e-3)  # glmmTMB
    means = [
        row["mean"] for row in csv.DictReader(io.StringIO(zicount("predict", model, data).stdout))
    ]
    assert [mean == "NA" for mean in means] == [
        n == 0 for n in column((ROOT / data).read_text(), "n")
    ]


def test_a_binomial_without_trials_has_one_in_each_row(zicount, tmp_path):
    model = tmp_path / "model.json"
    rows = table(y=[1, 0, 0, 0, 1, 1, 1, 0], x=[0] * 4 + [1] * 4)
    report = zicount.json("fit", "-", "y ~ x", "--family", "binomial", "--save", model, stdin=rows)
    assert estimates(report) == approx([-math.log(3), 2 * math.log(3)])
    assert column(zicount("predict", model, "-", stdin="x\n1\n").stdout, "mean") == approx([0.75])


def test_a_fit_with_trials_needs_them_to_predict(zicount, tmp_path):
    model = tmp_path / "model.json"
    rows = table(y=[1, 2, 0], n=[3, 3, 3], x=[1, 2, 3])
    zicount(
        "fit", "-", "y ~ x", "--family", "binomial", "--trials", "n", "--save", model, stdin=rows
    )
    assert "trials" in zicount.error("predict", model, "-", stdin="x\n1\n")


@pytest.mark.parametrize("zeros", ["inflated", "hurdle"])
def test_single_trials_cannot_tell_the_parts_apart(zicount, zeros):
    rows = table(y=[1, 0, 0, 1, 0], n=[1] * 5)
    message = zicount.error("fit", "-", "y ~ 1 | 1", "--trials", "n", "--zeros", zeros, stdin=rows)
    assert "cannot be told apart" in message
