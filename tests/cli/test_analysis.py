"""compare, step, tests and intervals against R. tests/references/analysis.R wrote the values."""
import csv
import json
import math
import statistics
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from pytest import approx

ROOT = Path(__file__).resolve().parents[2]
REFERENCES = json.loads((ROOT / "tests/references/analysis.json").read_text())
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


def test_a_bootstrap_stops_early_only_far_from_its_samples(zicount):
    (far,) = zicount.json("compare", *ARTICLES, "--models", "poisson,zip")["pairs"]
    assert (far["replicates"], far["p"]) == (20, 1 / 200) and far["reference"] != "bootstrap"
    (near,) = zicount.json("compare", *ARTICLES, "--models", "nb,zinb")["pairs"]
    assert (near["replicates"], near["reference"]) == (199, "bootstrap")


@pytest.mark.parametrize("options", [["--robust"], ["--cluster", "row"]])
def test_the_sandwich_of_many_levels_has_its_closed_form(zicount, options):
    """The log of a group's mean has the variance sum((y - mean)^2) / sum(y)^2."""
    groups = [[1 + (7 * g + k * k) % 11 for k in range(5)] for g in range(300)]
    rows = "y,g,row\n" + "".join(
        f"{y},{g},{5 * g + k}\n" for g, ys in enumerate(groups) for k, y in enumerate(ys)
    )
    report = zicount.json("fit", "-", "y ~ factor(g)", "--family", "poisson", *options, stdin=rows)
    first, *others = [sum((y - sum(ys) / 5) ** 2 for y in ys) / sum(ys) ** 2 for ys in groups]
    factor = 1500 / 1499 if "--cluster" in options else 1
    expected = [factor * v for v in [first] + [first + v for v in others]]
    assert [p["se"] ** 2 for p in report["parameters"]] == approx(expected, rel=1e-4)


def test_the_tests_of_many_levels_have_their_closed_forms(zicount):
    groups = [[(7 * g + k * k) % 9 for k in range(6)] for g in range(300)]
    rows = "y,g\n" + "".join(f"{y},{g}\n" for g, ys in enumerate(groups) for y in ys)
    options = "--family", "poisson", "--wald-terms", "--test-distribution"
    report = zicount.json("fit", "-", "y ~ factor(g) | 1", *options, stdin=rows)
    # The logs of the groups' means are independent, each with the variance 1 / sum(y).
    totals = [sum(ys) for ys in groups]
    centre = sum(t * math.log(t) for t in totals) / sum(totals)
    wald = sum(t * (math.log(t) - centre) ** 2 for t in totals)
    assert report["term_tests"][0]["statistic"] == approx(wald, rel=1e-4)
    # Van den Broek's score, whose variance loses sum(y) to the fitted means.
    score = sum(ys.count(0) * math.exp(sum(ys) / 6) - 6 for ys in groups)
    variance = sum(6 * math.expm1(t / 6) - t for t in totals)
    statistics = [test["statistic"] for test in report["distribution_tests"]]
    assert approx(score / math.sqrt(variance), rel=1e-4) in statistics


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
    assert "Chosen: ZINB" in text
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
    *_, ratio, dispersion, _ = run("nb")
    assert ratio["statistic"] == approx(case["ratio"], rel=1e-6)
    assert dispersion["estimate"] == approx(case["alpha"], rel=1e-5)
    assert dispersion["statistic"] == approx(case["t"], rel=1e-3)


def test_inflation_by_covariates_is_not_hidden_by_the_score_test(zicount):
    tests = by_name(zicount.json("fit", *ARTICLES, "--test-distribution")["distribution_tests"])
    expected = pair_of(REFERENCES["comparisons"][0], "NB", "ZINB")["lr"]
    ratio = tests["zero inflation, likelihood ratio"]
    assert ratio["statistic"] == approx(expected, abs=1e-3)
    assert ratio["p"] < 0.1 < tests["constant zero inflation, score"]["p"]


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
    header, *rows = (ROOT / ARTICLES[0]).read_text().splitlines()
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
    report = zicount.json("compare", *MIXED, "--models", "poisson,nb,zap,zanb")
    assert pair_of(report, "Poisson", "NB")["lr"] == approx(expected["poisson"], abs=1e-3)
    assert pair_of(report, "NB", "ZAP")["reference"] == "normal"
    (test,) = zicount.json("fit", *MIXED, "--family", "zap", "--test-distribution")[
        "distribution_tests"
    ]
    assert test["statistic"] == approx(pair_of(report, "ZAP", "ZANB")["lr"])
    report = zicount.json("step", *MIXED, "--family", "nb")
    assert report["aic"] == approx(expected["aic_without_cover"], abs=1e-3)


def test_the_halves_of_a_nested_term_are_named_apart(zicount):
    options = ("count ~ 1 + (1 | site/spp)", "--family", "poisson", "--test-terms")
    outer, inner = zicount.json("fit", MIXED[0], *options)["term_tests"]
    assert "site:spp" in inner["name"] and "site:spp" not in outer["name"]


def test_mixed_profiles_agree_with_tmb(zicount):
    # TMB's last parameter is the logarithm of the standard deviation.
    lower, upper = (REFERENCES["mixed"][end] for end in ("lower", "upper"))
    report = zicount.json("fit", *MIXED, "--family", "nb", "--profile")
    assert_profile(report, *([*ends[:-1], math.exp(ends[-1])] for ends in (lower, upper)))


def site_logliks(intercept, sd, log_theta=None):
    """Each site's likelihood under count ~ (1 | site), by the trapezoid rule."""

    def log_density(y, mu):
        if log_theta is None:
            return y * math.log(mu) - mu - math.lgamma(y + 1)
        theta = math.exp(log_theta)
        ways = math.lgamma(y + theta) - math.lgamma(theta) - math.lgamma(y + 1)
        return ways + y * math.log(mu / (mu + theta)) - theta * math.log1p(mu / theta)

    def integrand(counts, z):
        mu = math.exp(intercept + sd * z)
        return math.exp(sum(n * log_density(y, mu) for y, n in counts.items()) - z * z / 2)

    sites = defaultdict(Counter)
    for row in csv.DictReader((ROOT / MIXED[0]).read_text().splitlines()):
        sites[row["site"]][int(row["count"])] += 1
    return [
        math.log(sum(integrand(counts, k / 25) for k in range(-150, 151)) / 25 / math.tau**0.5)
        for counts in sites.values()
    ]


def test_vuong_runs_over_groups(zicount):
    options = ("--models", "poisson,nb", "--nodes", 25)
    report = zicount.json("compare", MIXED[0], "count ~ (1 | site)", *options)
    poisson, nb = ([p["estimate"] for p in model["parameters"]] for model in report["models"])
    gains = [b - a for a, b in zip(site_logliks(*poisson), site_logliks(nb[0], nb[2], nb[1]))]
    expected = sum(gains) / statistics.stdev(gains) / len(gains) ** 0.5
    assert report["pairs"][0]["vuong"] == approx(expected, rel=1e-4)


def test_a_mixed_sandwich_runs_over_groups(zicount):
    options = ("--family", "poisson", "--nodes", 25, "--robust")
    parameters = zicount.json("fit", MIXED[0], "count ~ (1 | site)", *options)["parameters"]
    intercept, sd = (p["estimate"] for p in parameters)
    h, steps = 1e-3, (-1, 0, 1)
    at = {(i, j): site_logliks(intercept + i * h, sd + j * h) for i in steps for j in steps}
    total = {key: sum(values) / h**2 for key, values in at.items()}
    a = total[1, 0] - 2 * total[0, 0] + total[-1, 0]
    b = (total[1, 1] - total[1, -1] - total[-1, 1] + total[-1, -1]) / 4
    c = total[0, 1] - 2 * total[0, 0] + total[0, -1]
    influences = [
        (c * (up - down) - b * (right - left)) / (2 * h) / (a * c - b * b)
        for up, down, right, left in zip(at[1, 0], at[-1, 0], at[0, 1], at[0, -1])
    ]
    variance = statistics.variance(influences) * len(influences)
    assert parameters[0]["se"] == approx(variance**0.5, rel=1e-3)


def test_mixed_models_are_compared_by_one_approximation(zicount):
    formula = "count ~ mined + (1 | site)"
    options = ("--models", "poisson", "--against", formula + " + (1 | spp)")
    report = zicount.json("compare", MIXED[0], formula, *options)
    assert [model["method"] for model in report["models"]] == ["quadrature", "ep"]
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


def test_the_study_of_exposed_infants_finds_the_models_that_made_it(zicount):
    text = zicount.example("exposed_infants", "15")
    cells = [line.split() for line in text.splitlines()]
    winners = {(row[0], row[1]): row[-1] for row in cells if len(row) == 9 and "%" in row[1]}
    assert len(winners) == 20 and "Chosen formula" in text
    assert (winners["1", "0%"], winners["100", "0%"]) == ("NB", "Poisson")
    assert winners["1", "60%"] in ("ZINB", "ZANB") and winners["100", "60%"] in ("ZIP", "ZAP")
    inflated = [row for row in cells if row[:1] in (["ZIP"], ["ZINB"]) and "~" in row]
    assert [row[-2:] for row in inflated] == [["|", "1"]] * 2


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
