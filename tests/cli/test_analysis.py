"""compare, step, tests and intervals against R. tests/references/analysis.R wrote the values."""
import json
import math
from pathlib import Path

import pytest
from pytest import approx

REFERENCES = json.loads((Path(__file__).parents[1] / "references/analysis.json").read_text())
ARTICLES = ("examples/data/biochemists.csv", "art ~ fem + mar + kid5 + phd + ment")
VISITS = (
    "examples/data/nmes.csv",
    "visits ~ hospital + health + chronic + gender + school + insurance",
)
MIXED = ("examples/data/salamanders.csv", REFERENCES["mixed"]["formula"], "--method", "laplace")


def operands(case):
    return f"examples/data/{case['data']}.csv", case["formula"]


def by_name(rows):
    return {row["name"]: row for row in rows}


def pair_of(report, first, second):
    return next(p for p in report["pairs"] if (p["first"], p["second"]) == (first, second))


def chi_square_1_tail(x):
    return math.erfc(math.sqrt(x / 2))


@pytest.mark.parametrize("case", REFERENCES["comparisons"], ids=lambda case: case["data"])
def test_compare_agrees_with_pscl(zicount, case):
    report = zicount.json("compare", *operands(case), "--replicates", 0)
    models = by_name(report["models"])
    for name, expected in case["models"].items():
        assert {key: models[name][key] for key in expected} == approx(expected, abs=1e-4)
    for expected in case["pairs"]:
        pair = pair_of(report, expected["first"], expected["second"])
        assert pair["vuong"] == approx(expected["vuong"][0], abs=1e-3)
        # pscl leaves theta out of its corrections, which is harmless where both models have one.
        if ("NB" in pair["first"]) == ("NB" in pair["second"]):
            corrected = [pair["vuong_aic"], pair["vuong_bic"]]
            assert corrected == approx(expected["vuong"][1:], abs=1e-3)
        if pair["nesting"] != "none":
            assert pair["lr"] == approx(expected["lr"], abs=1e-3)
    assert sum(pair["nesting"] != "none" for pair in report["pairs"]) == 6
    assert sorted(models, key=lambda name: models[name]["rank"]) == sorted(
        models, key=lambda name: case["models"][name]["aic"]
    )


def test_inflation_gets_a_bootstrap_p_value(zicount):
    report = zicount.json("compare", *ARTICLES, "--models", "nb,zinb", "--replicates", 39)
    (pair,) = report["pairs"]
    assert (pair["reference"], pair["replicates"], pair["vuong_p"]) == ("bootstrap", 39, None)
    assert pair["p"] <= 0.075


def test_compare_formulas_and_other_families(zicount):
    report = zicount.json(
        "compare", *ARTICLES, "--models", "zip,za-nb1", "--against", "art ~ ment | 1"
    )
    assert list(by_name(report["models"])) == ["ZIP.1", "ZANB1.1", "ZIP.2", "ZANB1.2"]
    pair = pair_of(report, "ZIP.1", "ZIP.2")
    assert (pair["nesting"], pair["reference"], pair["df"]) == ("second_in_first", "chi_square", 9)


def test_compare_prints_and_plots(zicount, tmp_path):
    figure = tmp_path / "counts.svg"
    text = zicount("compare", *ARTICLES, "--replicates", 0, "--plot", figure).stdout
    assert "1  ZINB" in text and "likelihood ratio" in text
    assert "ZANB" in figure.read_text()


@pytest.mark.parametrize("case", REFERENCES["distribution"], ids=lambda case: case["data"])
def test_tests_of_the_distribution(zicount, case):
    def run(family):
        report = zicount.json("fit", *operands(case), "--family", family, "--test-distribution")
        return report["distribution_tests"]

    lagrange, linear, quadratic, inflation = run("poisson")
    assert lagrange["statistic"] == approx(case["lagrange"], rel=1e-5)
    assert inflation["statistic"] == approx(case["inflation"], rel=1e-5)
    for found, expected in (linear, case["linear"]), (quadratic, case["quadratic"]):
        assert {key: found[key] for key in expected} == approx(expected, rel=1e-4)
    dispersion = run("nb")[-1]
    assert dispersion["estimate"] == approx(case["alpha"], rel=1e-5)
    assert dispersion["statistic"] == approx(case["t"], rel=1e-3)


def test_terms_agree_with_lrtest(zicount):
    tests = zicount.json("fit", *ARTICLES, "--family", "zip", "--test-terms")["term_tests"]
    assert len(tests) == 10
    for test in tests:
        expected = REFERENCES["terms"][test["part"]][test["name"]]
        assert {key: test[key] for key in expected} == approx(expected, abs=2e-4)


def test_wald_tests_agree_with_car(zicount):
    expected = REFERENCES["wald"]
    command = ("fit", *VISITS, "--family", "poisson", "--hypothesis", expected["hypothesis"])
    report = zicount.json(*command, "--wald-terms")
    assert report["hypothesis_tests"][-1]["statistic"] == approx(expected["model"], rel=1e-5)
    assert by_name(report["term_tests"])["health"]["statistic"] == approx(expected["health"])
    robust = zicount.json(*command, "--robust")["hypothesis_tests"][-1]
    assert robust["statistic"] == approx(expected["robust"], rel=1e-5)


@pytest.mark.parametrize("case", REFERENCES["robust"], ids=lambda case: case["options"])
def test_robust_errors_agree_with_sandwich(zicount, case):
    report = zicount.json("fit", *operands(case), *case["options"].split())
    # pscl's bread is a numerical Hessian.
    tolerance = 5e-3 if "zip" in case["options"] or "zap" in case["options"] else 1e-4
    assert [p["se"] for p in report["parameters"]] == approx(case["se"], rel=tolerance)


def test_a_cluster_bootstrap_is_near_the_cluster_sandwich(zicount):
    case = next(c for c in REFERENCES["robust"] if "poisson --cluster" in c["options"])
    report = zicount.json("fit", *operands(case), *case["options"].split(), "--bootstrap", 999)
    assert [p["se"] for p in report["parameters"]] == approx(case["se"], rel=0.3)
    assert all(
        p["percentile"][0] < p["estimate"] < p["percentile"][1] for p in report["parameters"]
    )


def assert_profile(report, lower, upper):
    for parameter, *ends in zip(report["parameters"], lower, upper, strict=True):
        assert parameter["profile"] == approx(ends, abs=0.01 * parameter["se"])


def test_profiles_agree_with_mass_and_tmb(zicount):
    report = zicount.json("fit", *ARTICLES, "--family", "poisson", "--profile")
    assert_profile(report, **REFERENCES["profile"]["poisson"])
    formula = "visits ~ chronic + gender | chronic + insurance"
    report = zicount.json("fit", VISITS[0], formula, "--profile")
    assert_profile(report, **REFERENCES["profile"]["zinb"])


def test_a_separated_level_has_one_finite_end(zicount):
    data = "y,arm\n" + "0,b\n" * 10 + "1,a\n2,a\n0,a\n3,a\n"
    report = zicount.json("fit", "-", "y ~ arm", "--family", "poisson", "--profile", stdin=data)
    # Of the 6 events each falls in arm a with probability 4 / (4 + 10 r).
    upper = math.log(0.4 * math.expm1(3.841459 / 12))
    assert report["parameters"][1]["profile"] == ["-Infinity", approx(upper, abs=1e-3)]


def chosen_terms(report):
    parts = report["formula"].split("~")[1].split("|")
    return [{frozenset(t.strip().split(":")) for t in part.split("+")} for part in parts]


def as_terms(labels):
    return {frozenset(label.split(":")) for label in labels or ["1"]}


@pytest.mark.parametrize("search", REFERENCES["selections"]["poisson"])
def test_step_agrees_with_mass(zicount, search):
    expected = REFERENCES["selections"]["poisson"][search]
    direction, criterion = search.split()
    options = ("--family", "poisson", "--direction", direction, "--criterion", criterion)
    report = zicount.json("step", ARTICLES[0], REFERENCES["selections"]["scope"], *options)
    assert report[criterion] == approx(expected["criterion"], abs=1e-5)
    assert chosen_terms(report) == [as_terms(expected["count"])]


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_step_over_both_parts_agrees_with_pscl(zicount, criterion):
    expected = REFERENCES["selections"]["zip"][criterion]
    options = ("--family", "zip", "--direction", "backward", "--criterion", criterion)
    report = zicount.json("step", *ARTICLES, *options)
    assert report[criterion] == approx(expected["criterion"], abs=1e-4)
    assert chosen_terms(report) == [as_terms(expected["count"]), as_terms(expected["zero"])]


def test_step_keeps_terms_and_rows(zicount):
    header, *rows = (Path(__file__).parents[2] / ARTICLES[0]).read_text().splitlines()
    data = "\n".join([header, "3,Men,Single,0,,7", *rows])
    report = zicount.json("step", "-", ARTICLES[1], "--keep", "zero_kid5", stdin=data)
    count, zero = chosen_terms(report)
    assert {"kid5"} in zero and {"phd"} not in count | zero
    assert (report["nobs"], report["dropped_rows"]) == (915, 1)


def test_mixed_tests_agree_with_glmmtmb(zicount):
    expected = REFERENCES["mixed"]
    tests = zicount.json("fit", *MIXED, "--family", "nb", "--test-terms")["term_tests"]
    assert tests[0]["statistic"] == approx(expected["mined"], abs=1e-3)
    assert tests[-1]["statistic"] == approx(expected["site"], abs=1e-3)
    assert tests[-1]["p"] == approx(chi_square_1_tail(expected["site"]) / 2, rel=1e-2)
    report = zicount.json("compare", *MIXED, "--models", "poisson,nb,zap")
    assert pair_of(report, "Poisson", "NB")["lr"] == approx(expected["poisson"], abs=1e-3)
    assert pair_of(report, "NB", "ZAP")["reference"] == "normal"
    report = zicount.json("step", *MIXED, "--family", "nb")
    assert report["aic"] == approx(expected["aic_without_cover"], abs=1e-3)


def test_mixed_profiles_agree_with_tmb(zicount):
    # TMB's last parameter is the logarithm of the standard deviation.
    lower, upper = (REFERENCES["mixed"][end] for end in ("lower", "upper"))
    report = zicount.json("fit", *MIXED, "--family", "nb", "--profile")
    assert_profile(report, *([*ends[:-1], math.exp(ends[-1])] for ends in (lower, upper)))


def test_mixed_models_are_compared_by_one_approximation(zicount):
    formula = "count ~ mined + (1 | site)"
    options = ("--models", "poisson", "--against", formula + " + (1 | spp)")
    report = zicount.json("compare", MIXED[0], formula, *options)
    assert [model["method"] for model in report["models"]] == ["laplace", "laplace"]
    assert report["pairs"][0]["reference"] == "chi_square_mixture"


def test_posteriors_are_compared_by_looic(zicount):
    options = ("--models", "poisson,nb", "--method", "nuts", "--chains", 2)
    report = zicount.json("compare", ARTICLES[0], "art ~ ment", *options)
    maxima = zicount.json("compare", ARTICLES[0], "art ~ ment", *options[:2])
    (pair,), (poisson, nb) = report["pairs"], report["models"]
    assert report["criterion"] == "looic" and nb["rank"] == 1
    for key in "dic", "waic", "looic":
        assert pair[key] == approx(poisson[key] - nb[key])
        assert pair[key] == approx(maxima["pairs"][0]["aic"], rel=0.05)
        # Vuong's statistic is the same ratio, at the maximum.
        assert pair[key] / pair[key + "_se"] == approx(maxima["pairs"][0]["vuong"], rel=0.1)


@pytest.mark.parametrize(
    "arguments, words",
    [
        (("compare", "--models", "zip,gamma"), "gamma"),
        (("compare", "--models", ","), "no model"),
        (("step", "--direction", "up"), "backward"),
        (("step", "--keep", "age"), "`age`"),
        (("fit", "--cluster", "school"), "school"),
        (("fit", "--hypothesis", "fem = 0"), '"fem"'),
        (("fit", "--profile", "--level", "95"), "between 0 and 1"),
        (("fit", "--resample", "cases"), "--bootstrap"),
    ],
)
def test_bad_options_are_named(zicount, arguments, words):
    assert words in zicount.error(arguments[0], *ARTICLES, *arguments[1:])
