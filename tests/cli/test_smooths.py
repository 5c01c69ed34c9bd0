"""Smooths through the command: against mgcv, and in the ways that must not change a fit."""
import csv
import io
import json
import math
import random
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
DATA = "tests/data/smooths.csv"
MGCV = json.loads((TESTS / "references/smooths.json").read_text())


def read(text):
    return list(csv.DictReader(io.StringIO(text)))


def write(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)
    return path


ROWS = read((TESTS / "data/smooths.csv").read_text())


def column(rows, name):
    return [float(row[name]) for row in rows]


def edf(report):
    return [smooth["edf"] for smooth in report["smooths"]]


@pytest.fixture
def fit(zicount, tmp_path):
    """Fits and saves a model, whose report can then give its predictors on any rows."""

    def run(formula, *options, rows=None, family="poisson"):
        data = write(tmp_path / "rows.csv", rows) if rows else DATA
        saved = tmp_path / "model.json"
        return zicount.json("fit", data, formula, "--family", family, "--save", saved, *options)

    def predict(rows, quantity="count_predictor"):
        new = write(tmp_path / "new.csv", rows)
        found = read(
            zicount(
                "predict", tmp_path / "model.json", new, "--add", quantity, "--intervals"
            ).stdout
        )
        return column(found, quantity), column(found, quantity + "_se")

    run.predict = predict
    return run


@pytest.mark.parametrize("case", MGCV["cases"], ids=lambda case: case["formula"])
def test_fits_are_those_of_mgcv(fit, case):
    report = fit(case["formula"], family=case["family"])
    assert report["status"] == "converged"
    slack = 1 if case["exact"] else 10
    # For an NB, mgcv's edf rest on the expected information, and ours on the observed.
    assert edf(report) == pytest.approx(case["edf"], abs=(0.03 if case["theta"] else 0.01) * slack)
    assert report["parameters"][0]["estimate"] == pytest.approx(case["intercept"], abs=1e-3 * slack)
    if "(1 | id)" not in case["formula"]:
        assert report["loglik"] == pytest.approx(case["loglik"], abs=0.02 * slack)
    if case["theta"]:
        assert report["natural"]["theta"]["estimate"] == pytest.approx(case["theta"], rel=1e-3)
    for smooth, p in zip(report["smooths"], case["p"]):
        assert smooth["p"] == pytest.approx(p, abs=1e-4, rel=0.1)
    predictor, se = fit.predict(read(MGCV["fresh"]))
    for ours, theirs, error in zip(predictor, case["predictor"], case["se"]):
        assert ours == pytest.approx(theirs, abs=0.01 * slack * error)
    # mgcv adds a second-order term for the error of the smoothing parameters.
    assert se == pytest.approx(case["se"], rel=0.05)


def test_aic_counts_effective_degrees_of_freedom(fit):
    report = fit("spread ~ g + s(x) + s(z)", family="nb")
    df = 3 + sum(edf(report)) + 1
    assert report["df"] == pytest.approx(df)
    assert report["aic"] == pytest.approx(-2 * report["loglik"] + 2 * df)


def test_a_smooth_that_is_a_line_is_an_ordinary_result(fit, zicount):
    rows = [{"x": x, "y": 2**x} for x in range(12)]
    line, smooth = fit("y ~ x", rows=rows), fit("y ~ s(x)", rows=rows)
    assert (smooth["status"], smooth["notes"]) == ("converged", [])
    assert edf(smooth) == pytest.approx([1], abs=1e-6)
    assert smooth["aic"] == pytest.approx(line["aic"], abs=1e-5)
    for key in ("estimate", "se"):
        assert smooth["parameters"][1][key] == pytest.approx(line["parameters"][1][key], rel=1e-5)


@pytest.mark.parametrize("term", ["s(x)", 's(x, bs = "cr")', "te(x, z)"])
def test_curves_go_on_along_their_tangents(fit, term):
    fit(f"count ~ {term}")
    most = max(column(ROWS, "x"))
    at = [most - 1e-4, most, most + 1, most + 100]
    (before, end, near, far), se = fit.predict([{"x": x, "z": 0.3} for x in at])
    assert near - end == pytest.approx((end - before) / 1e-4, abs=0.02)
    assert far - end == pytest.approx(100 * (near - end), rel=1e-6)
    assert se[1] < se[2] < se[3]


def test_a_cycle_repeats_and_months_come_round_after_the_last(fit):
    fit("count ~ s(angle, period = 360)")
    values, _ = fit.predict([{"angle": angle} for angle in (10, 370, -350)])
    assert values == pytest.approx([values[0]] * 3)
    rows = [
        {"month": m, "y": round(500 * math.exp(math.sin(m * math.pi / 6)))} for m in range(1, 13)
    ]
    fit('y ~ s(month, bs = "cc")', rows=rows)
    values, _ = fit.predict([{"month": month} for month in (1, 12, 13)])
    assert values == pytest.approx([math.log(500) + rise for rise in (0.5, 0, 0.5)], abs=0.01)


FORMULA = "spread ~ g + s(x, by = g) + te(z, dose) | s(x) | s(z, k = 5)"


def test_order_units_labels_and_threads_change_nothing(fit):
    first = fit(FORMULA, "--zeros", "hurdle", "--threads", "1", family="nb")
    names = {"a": "z", "b": "y", "c": "x"}
    rows = [
        dict(row, x=1e6 - 250 * float(row["x"]), z=float(row["z"]) / 1e5, g=names[row["g"]])
        for row in reversed(ROWS)
    ]
    second = fit(FORMULA, "--zeros", "hurdle", "--threads", "3", rows=rows, family="nb")
    assert second["aic"] == pytest.approx(first["aic"], abs=2e-3)
    assert sorted(edf(second)) == pytest.approx(sorted(edf(first)), abs=2e-3)


def test_frequencies_act_as_repeated_rows(fit):
    counted = [dict(row, w=k % 3) for k, row in enumerate(ROWS)]
    table = fit(FORMULA, "--zeros", "hurdle", "--weights", "w", rows=counted, family="nb")
    repeated = [row for row in counted for _ in range(row["w"])]
    rows = fit(FORMULA, "--zeros", "hurdle", rows=repeated, family="nb")
    assert table["aic"] == pytest.approx(rows["aic"], abs=2e-3)
    for ours, theirs in zip(table["smooths"], rows["smooths"]):
        assert ours == pytest.approx(theirs, rel=1e-2, abs=2e-3)


def test_the_parts_of_a_hurdle_are_smoothed_as_two_models(fit):
    hurdle = fit("count ~ s(x)", "--zeros", "hurdle")
    assert [smooth["part"] for smooth in hurdle["smooths"]] == ["count", "zero"]
    rows = [dict(row, zero=int(row["count"] == "0")) for row in ROWS]
    zeros = fit("cbind(zero, 1 - zero) ~ s(x)", rows=rows, family="binomial")
    assert edf(hurdle)[1] == pytest.approx(edf(zeros)[0], abs=2e-3)


def test_a_small_basis_is_named_and_a_large_one_is_not(fit):
    noise = random.Random(1)
    rows = [
        {"x": k / 600, "y": round(noise.gauss(40, 4) * math.exp(0.5 * math.sin(k / 15)))}
        for k in range(600)
    ]
    small = fit("y ~ s(x)", rows=rows, family="nb")
    assert "small_basis" in [code.replace("-", "_") for code in small["note_codes"]]
    assert "k = 10" in " ".join(small["notes"])
    assert fit("y ~ s(x, k = 40)", rows=rows)["notes"] == []


def test_a_saved_model_reports_the_same(fit, zicount, tmp_path):
    report = fit("surface ~ s(x, z) + s(dose)")
    assert zicount.json("show", tmp_path / "model.json")["smooths"] == report["smooths"]
    assert "Effective df" in zicount("show", tmp_path / "model.json").stdout


def test_posteriors_are_near_the_reml_fit_and_each_other(fit):
    formula, new = "spread ~ s(x) + s(z)", read(MGCV["fresh"])[2:]
    fit(formula, family="nb")
    values, se = fit.predict(new)
    degrees = []
    for method in ("inla", "nuts"):
        degrees.append(edf(fit(formula, "--method", method, family="nb")))
        for ours, theirs, error in zip(fit.predict(new)[0], values, se):
            assert ours == pytest.approx(theirs, abs=0.7 * error)
    assert degrees[0] == pytest.approx(degrees[1], abs=0.3)


@pytest.mark.parametrize(
    "term, words",
    [
        ("s(round(x))", "too few distinct values (2)"),
        ("s(round(4 * x))", "give k = 5 or less"),
        ("s(size)", "too few distinct values (1)"),
        ("te(x, round(z))", "`round(z)` has too few distinct values"),
        ("s(round(x), round(z))", "(4 pairs)"),
        ("s(x, 2 * x)", "lie along one line"),
        ("s(g)", "is the text"),
        ("s(x, 5)", "k = 5"),
        ("s(x, z, dose)", "at most two variables"),
        ("s(x, k = 2)", "`k` must be a whole number from 3"),
        ('s(id, bs = "re")', "(1 | g)"),
        ('s(x, z, bs = "cc")', "te() takes other bases"),
        ("s(x, by = x - x)", "`by` is 0"),
        ("s(x):g", "s(x, by = g)"),
        ("(s(x) | id)", "inside a grouped term"),
        ("log(s(x))", "cannot be used here"),
    ],
)
def test_what_cannot_be_smoothed_is_refused_by_cause(zicount, term, words):
    assert words in zicount.error("fit", DATA, f"count ~ {term}", "--family", "poisson")


def test_robust_errors_are_mgcvs_sandwich(fit, zicount, tmp_path):
    expected = MGCV["sandwich"]
    model = fit(expected["formula"])
    robust = fit(expected["formula"], "--robust")
    _, se = fit.predict(read(MGCV["fresh"])[2:])
    assert se == pytest.approx(expected["se"][2:], rel=0.15)
    assert edf(robust) == edf(model)
    assert robust["smooths"][0]["statistic"] < model["smooths"][0]["statistic"] / 1.5


def test_copies_of_a_row_in_one_cluster_add_no_evidence(fit):
    rows = [dict(row, unit=k) for k, row in enumerate(ROWS)]
    formula = "count ~ s(z, k = 3)"
    once = fit(formula, "--cluster", "unit", rows=rows)
    thrice = fit(formula, "--cluster", "unit", rows=rows * 3)
    for ours, theirs in zip(once["parameters"][:2], thrice["parameters"]):
        assert ours["se"] == pytest.approx(theirs["se"], rel=0.05)


def test_equal_sampling_weights_give_robust_errors(fit):
    formula, options = "spread ~ g + s(x, by = g) | s(z)", ["--zeros", "hurdle"]
    robust = fit(formula, *options, "--robust", family="nb")
    weighted = fit(formula, *options, "--sampling-weights", "size", family="nb")
    for ours, theirs in zip(weighted["smooths"], robust["smooths"]):
        assert ours == pytest.approx(theirs, rel=0.02, abs=0.01)


@pytest.mark.parametrize("option", ["--test-terms", "--wald-terms"])
def test_a_term_test_takes_a_smooth_whole(fit, option):
    report = fit('count ~ g + s(x) + s(angle, bs = "cc")', option)
    tests = {test["name"]: test for test in report["term_tests"]}
    for smooth in report["smooths"]:
        assert tests[smooth["term"]]["statistic"] == smooth["statistic"]
    assert tests["g"]["df"] == 2


def test_a_quasi_likelihood_smooths_alike_in_any_unit(fit):
    rows = [dict(row, many=50 * int(row["spread"])) for row in ROWS]
    few = fit("spread ~ s(x) + s(z)", rows=rows, family="quasipoisson")
    many = fit("many ~ s(x) + s(z)", rows=rows, family="quasipoisson")
    assert edf(many) == pytest.approx(edf(few), abs=0.1)
    assert many["smooths"][0]["statistic"] == pytest.approx(
        few["smooths"][0]["statistic"], rel=0.02
    )
    assert edf(few) == pytest.approx(edf(fit("spread ~ s(x) + s(z)", family="nb")), abs=1)


def test_a_surface_over_different_units_is_pointed_out(fit):
    assert "te(x, angle)" in " ".join(fit("count ~ s(x, angle)")["notes"])


def test_the_total_of_a_poisson_fit_is_that_of_its_counts(fit, zicount, tmp_path):
    fit("count ~ g + s(x, by = g) + s(skewed)")
    total = read(zicount("total", tmp_path / "model.json", DATA).stdout)
    assert column(total, "total") == pytest.approx([sum(column(ROWS, "count"))])


@pytest.mark.parametrize("term", ["s(x)", "s(x, period = 1)"])
@pytest.mark.parametrize("options", [[], ["--wald"]])
def test_a_batch_finds_a_curve_that_has_no_slope(zicount, tmp_path, term, options):
    samples = [{"sample": f"s{k}", "x": k / 60} for k in range(60)]
    means = {"flat": lambda x: 20, "bowl": lambda x: 20 + 10 * math.cos(2 * math.pi * x)}
    counts = [
        {"gene": name, **{row["sample"]: round(mean(row["x"])) for row in samples}}
        for name, mean in means.items()
    ]
    files = write(tmp_path / "counts.csv", counts), write(tmp_path / "samples.csv", samples)
    found = zicount("batch", *files, f"~ {term}", "--family", "poisson", "--test", term, *options)
    flat, bowl = column(read(found.stdout), "p")
    assert flat > 0.9 and bowl < 1e-10


def test_curves_without_their_factor_are_pointed_out(fit):
    assert "add the factor" in " ".join(fit("count ~ s(x, by = g)")["notes"])
    assert fit("count ~ g + s(x, by = g)")["notes"] == []
