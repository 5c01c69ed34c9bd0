"""The families beyond Poisson and NB, the raised hurdle, and parameters on their natural scale."""
import json
import math
from pathlib import Path

import pytest

CASES = json.loads((Path(__file__).parents[1] / "references/families.json").read_text())
ARTICLES = "examples/data/biochemists.csv"


def fit_table(zicount, frequencies, *options):
    """Fits an intercept to {count: frequency}."""
    table = "y,n\n" + "".join(f"{y},{n}\n" for y, n in frequencies.items())
    return zicount.json("fit", "-", "y ~ 1", "--weights", "n", *options, stdin=table)


def flags(report):
    return [parameter["flag"] for parameter in report["parameters"]]


@pytest.mark.parametrize("method", ["newton", "em"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_fits_match_r(zicount, case, method):
    zicount.check_case({**case, "args": case["args"] + ["--method", method]})


@pytest.mark.parametrize("case", [c for c in CASES if "natural" in c], ids=lambda c: c["name"])
def test_natural_parameters_match_a_fit_on_their_own_scale(zicount, case):
    natural = zicount.json("fit", case["data"], case["formula"], *case["args"])["natural"]
    summary = zicount("fit", case["data"], case["formula"], *case["args"]).stdout
    for expected in case["natural"]:
        found = natural[expected["name"]]
        assert found["estimate"] == pytest.approx(expected["estimate"], abs=0.01 * expected["se"])
        assert found["se"] == pytest.approx(expected["se"], rel=0.01)
        assert 0 < found["lower"] < found["estimate"] < found["upper"]
        assert [expected["name"], f"{found['estimate']:.4f}"] in [
            line.split()[:2] for line in summary.splitlines()
        ]


@pytest.mark.parametrize(
    "formula, shared",
    [
        ("art ~ 1", {"mean", "theta", "pi", "r"}),
        ("art ~ ment | 1", {"theta", "pi"}),
        ("art ~ offset(log(phd)) | ment", {"theta"}),
        ("art ~ 1 | ment | fem", {"mean"}),
        ("art ~ (1 | kid5) | 1", {"theta", "pi"}),
    ],
)
def test_only_shared_parameters_are_reported(zicount, formula, shared):
    report = zicount.json("fit", ARTICLES, formula, "--family", "nb-shanker", "--zeros", "hurdle")
    assert set(report["natural"]) == shared


@pytest.mark.parametrize(
    "family, words",
    [("nb", "less overdispersion"), ("nb1", "1 + 1 / theta"), ("nb-shanker", "log(theta - 1)")],
)
def test_each_family_words_its_dispersion(zicount, family, words):
    arguments = ("fit", ARTICLES, "art ~ 1", "--family", family)
    assert words in zicount(*arguments).stdout
    assert words in zicount.json(*arguments)["dispersion"]


@pytest.mark.parametrize("family", ["nb-shanker", "nb-lindley"])
def test_a_light_tail_gives_the_geometric_limit(zicount, family):
    frequencies = {0: 30, 1: 35, 2: 20, 3: 15}
    report = fit_table(zicount, frequencies, "--family", family)
    assert report["status"] == "boundary" and flags(report) == [None, "boundary"]
    assert report["loglik"] == pytest.approx(120 * math.log(1.2) - 220 * math.log(2.2), abs=1e-6)
    assert report["parameters"][0]["se"] == pytest.approx(math.sqrt(2.2 / 120), rel=1e-5)
    assert "becomes the geometric distribution" in report["notes"][0]
    assert report["natural"]["theta"]["limit"] and report["natural"]["theta"]["estimate"] is None


def test_a_tail_without_a_mean_gives_theta_of_1(zicount):
    frequencies = {0: 20, 1: 10, 4: 10, 30: 10, 500: 10, 20000: 10, 3000000: 5}
    report = fit_table(zicount, frequencies, "--family", "nb-shanker")
    assert report["status"] == "boundary" and flags(report) == ["boundary", "boundary"]
    assert "no mean exists" in report["notes"][0]
    natural = report["natural"]
    assert natural["theta"]["estimate"] == 1 and natural["mean"]["estimate"] is None

    def loglik(r):
        """The closed form at theta = 1, with a difference for the digamma function."""

        def log_pmf(y):
            def rising(x):
                return math.lgamma(x + y + 1) - math.lgamma(x)

            delta = (rising(r + 1.01) - rising(r + 0.99)) / 0.02
            return math.log(r * (1 + delta) / (2 * (r + y) * (r + y + 1)))

        return sum(n * log_pmf(y) for y, n in frequencies.items())

    r = natural["r"]["estimate"]
    assert report["loglik"] == pytest.approx(loglik(r), abs=1e-3)
    assert loglik(r) > max(loglik(1.05 * r), loglik(0.95 * r))


def test_too_few_zeros_give_no_inflation(zicount):
    frequencies = {0: 30, 1: 40, 2: 20, 3: 8, 5: 3, 12: 2, 60: 1}
    plain = fit_table(zicount, frequencies, "--family", "nb-shanker")
    report = fit_table(zicount, frequencies, "--family", "nb-shanker", "--zeros", "inflated")
    assert flags(report) == [None, "boundary", None]
    assert report["loglik"] == pytest.approx(plain["loglik"], abs=1e-6)
    assert "no excess zeros" in report["notes"][0] and report["natural"]["pi"]["estimate"] == 0


def test_nb1_reaches_poisson(zicount):
    frequencies = {0: 10, 1: 40, 2: 40, 3: 10}
    report = fit_table(zicount, frequencies, "--family", "nb1")
    poisson = fit_table(zicount, frequencies, "--family", "poisson")
    assert report["loglik"] == pytest.approx(poisson["loglik"], abs=1e-6)
    assert "becomes the Poisson distribution" in report["notes"][0]


def test_sushila_names_the_limit_of_its_shape(zicount):
    report = fit_table(zicount, {0: 30, 1: 35, 2: 20, 3: 15}, "--family", "nb-sushila")
    assert flags(report) == [None, "boundary", "boundary"]
    # A gamma of shape 2 mixes Poissons into the negative binomial of size 2.
    expected = sum(
        n * math.log((y + 1) * 0.375**y * 0.625**2) for y, n in enumerate([30, 35, 20, 15])
    )
    assert report["loglik"] == pytest.approx(expected, abs=1e-6)
    assert "The shape is at its lower limit" in report["notes"][1]


@pytest.mark.parametrize(
    "options, table, words",
    [
        (["--family", "binomial"], "y,n\n2,2\n0,2\n", "trials"),
        (["--family", "binomial", "--trials", "n"], "y,n\n1,2\n3,2\n", "row 2"),
        (["--family", "binomial", "--trials", "n"], "y,n\n1,2.5\n1,2\n", "row 1"),
        (["--family", "binomial", "--trials", "m"], "y,n\n1,2\n", "`m`"),
        (["--family", "zinb", "--threshold", "2"], "y,n\n1,2\n", "only a hurdle"),
        (["--family", "zanb", "--threshold", "5000"], "y,n\n1,2\n", "from 0 to 1000"),
    ],
)
def test_bad_trials_and_thresholds_are_named(zicount, options, table, words):
    assert words in zicount.error("fit", "-", "y ~ 1", *options, stdin=table)


def test_the_shanker_study_finds_the_models_that_made_it(zicount, tmp_path):
    figure = tmp_path / "densities.svg"
    data = Path(__file__).parents[2] / "examples/data/nmes.csv"
    output = zicount.example("shanker", data, figure)
    tables = {table.split("\n")[0]: table for table in output.strip().split("\n\n")}
    assert len(tables) == 20
    for name in ["NB", "NB-Shanker", "ZINB", "ZINB-Shanker"]:
        assert tables[f"50000 counts simulated from {name}"].endswith(f"Least AIC: {name}")
    inflated = next(case for case in CASES if case["name"].endswith("nb-shanker --zeros inflated"))
    assert f"{6 - 2 * inflated['loglik']:.1f}" in tables["Hospital stays in NMES1988"]
    assert "Hospital stays" in figure.read_text()
