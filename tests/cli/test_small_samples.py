"""Few groups and small groups, against closed forms and against nested quadrature."""
import csv
import io
import math
import statistics
from pathlib import Path

import pytest

DATA = Path(__file__).parents[1] / "data"
# With counts this large the log of each is normal without error, so theory gives every figure.
COUNTS = [1_400_000, 2_900_000, 800_000, 5_100_000, 2_200_000]
LOGS = [math.log(count) for count in COUNTS]
T_4 = 2.776445  # the 97.5% point of t on 4 degrees of freedom


@pytest.fixture
def report(zicount):
    return lambda *arguments: zicount.json("fit", *arguments)


@pytest.fixture
def five_groups(tmp_path):
    path = tmp_path / "five.csv"
    path.write_text("y,g\n" + "".join(f"{y},g{k}\n" for k, y in enumerate(COUNTS)))
    return path


@pytest.mark.parametrize("options", [[], ["--reml"], ["--method", "laplace"], ["--method", "ep"]])
def test_few_groups_give_the_t_interval(report, five_groups, options):
    fit = report(five_groups, "y ~ 1 + (1 | g)", "--family", "poisson", *options)
    intercept, sd = fit["parameters"]
    spread = statistics.stdev(LOGS) if "--reml" in options else statistics.pstdev(LOGS)
    half = T_4 * statistics.stdev(LOGS) / math.sqrt(5)
    assert sd["estimate"] == pytest.approx(spread, rel=1e-3)
    assert intercept["se"] == pytest.approx(spread / math.sqrt(5), rel=2e-3)
    assert intercept["df"] == pytest.approx(4, rel=1e-2)
    assert intercept["upper"] == pytest.approx(statistics.mean(LOGS) + half, abs=3e-3)


def test_a_saved_fit_predicts_with_the_same_interval(zicount, report, five_groups, tmp_path):
    model = tmp_path / "model.json"
    fit = report(five_groups, "y ~ 1 + (1 | g)", "--family", "poisson", "--save", model)
    options = ["--add", "count_predictor", "--intervals", "--groups", "typical"]
    row = next(csv.DictReader(io.StringIO(zicount("predict", model, five_groups, *options).stdout)))
    assert float(row["count_predictor_upper"]) == pytest.approx(fit["parameters"][0]["upper"])


# Simulated. The SDs are those of nested adaptive quadrature; Laplace gives 1.43 and 1.24.
@pytest.mark.parametrize(
    "name, family, sd", [("nested-trial", "zap", 1.87), ("nested-villages", "zip", 1.56)]
)
def test_small_nested_groups_get_the_quadratures_sd(report, name, family, sd):
    fit = report(DATA / f"{name}.csv", "y ~ t | t + (1 | site/id)", "--family", family)
    assert (fit["method"], fit["status"]) == ("ep", "converged")
    assert fit["parameters"][-1]["estimate"] == pytest.approx(sd, abs=0.006)


def test_propagation_is_quadrature_for_one_factor(report):
    arguments = [DATA / "nested-trial.csv", "y ~ t + (1 | site:id) | t + (1 | site:id)"]
    exact = report(*arguments, "--family", "zap", "--method", "quadrature", "--nodes", "31")
    found = report(*arguments, "--family", "zap", "--method", "ep")
    assert found["loglik"] == pytest.approx(exact["loglik"], abs=0.01)


@pytest.mark.parametrize("method", ["auto", "laplace"])
def test_an_unbounded_sd_is_flagged(zicount, method):
    formula = "y ~ 1 | t + (1 | site/id)"
    run = zicount(
        "fit",
        DATA / "nested-unbounded.csv",
        formula,
        "--family",
        "zap",
        "--method",
        method,
        status=1,
    )
    assert "(separated)" in run.stdout and "without bound" in run.stdout


NESTED = "count ~ mined + s(DOY) + (1 | site/spp)"
ZINB = ["--family", "nb", "--zeros", "inflated"]


@pytest.mark.parametrize("rounding", ["baseline", "avx2", "avx512"])
def test_reml_leaves_a_vanished_zero_part_at_its_limit(zicount, monkeypatch, rounding):
    monkeypatch.setenv("ZICOUNT_ISA", rounding)
    printed = zicount("fit", "examples/data/salamanders.csv", f"{NESTED} | 1", *ZINB).stdout
    assert "by REML" in printed
    assert "converged to a boundary" in printed


def test_likelihood_ratios_do_not_depend_on_reml(zicount):
    def ratios(*options):
        arguments = ["examples/data/salamanders.csv", f"{NESTED} | mined", *ZINB, *options]
        table = zicount("fit", *arguments, "--test-terms").stdout.split("each term")[1]
        return [row for row in table.splitlines() if "count   s(DOY)" not in row]

    assert ratios() == ratios("--no-reml")
    assert not any("no valid" in row for row in ratios())


def test_no_penalty_gives_the_normal_interval(report, five_groups):
    fit = report(five_groups, "y ~ 1 + (1 | g)", "--family", "poisson", "--penalty", "0")
    intercept = fit["parameters"][0]
    half_width = 1.959964 * statistics.pstdev(LOGS) / math.sqrt(5)
    assert intercept["upper"] - intercept["estimate"] == pytest.approx(half_width, rel=1e-3)


@pytest.mark.parametrize("groups", ["typical", "population"])
def test_a_smooth_beside_groups_adds_no_new_groups_spread(zicount, tmp_path, groups):
    """With 23 sites, t on 21 degrees of freedom makes an interval 2.08 errors wide."""
    model, data = tmp_path / "m.json", "examples/data/salamanders.csv"
    zicount("fit", data, "count ~ mined + s(DOY) + (1 | site)", "--family=nb", "--save", model)
    for row in csv.DictReader(
        io.StringIO(zicount("predict", model, data, "--groups", groups).stdout)
    ):
        mean, se, upper = (float(row[name]) for name in ("mean", "mean_se", "mean_upper"))
        assert 1.95 < math.log(upper / mean) * mean / se < 2.2
