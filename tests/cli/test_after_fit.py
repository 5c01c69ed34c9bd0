"""Predictions that once were wrong without a word. The files in tests/data/after-fit are simulated.

Reference values are from mgcv (the trend) and glmmTMB (the groups), or are closed forms."""
import csv
import io
import math
import shutil
import statistics

import pytest

DATA = "tests/data/after-fit/"
GROUPS = ["y ~ x + (1 | g) | 1", "--family", "zip", "--method", "laplace"]
TREND = ["y ~ x + rw2(t) | 1", "--family", "zip"]
SALAMANDERS = "examples/data/salamanders.csv"


@pytest.fixture
def saved(zicount, tmp_path):
    def fit(data, *arguments, **options):
        zicount("fit", data, *arguments, "--save", tmp_path / "model.json", **options)
        return tmp_path / "model.json"

    return fit


def column(run, name):
    rows = csv.DictReader(io.StringIO(run.stdout))
    return [None if row[name] == "NA" else float(row[name]) for row in rows]


def effects(report):
    return {(row["variable"], row["contrast"]): row for row in report["margins"]}


@pytest.mark.parametrize("method", ["laplace", "inla", "nuts"])
def test_a_trend_is_part_of_the_fitted_surface(zicount, saved, method):
    data = DATA + "trend.csv"
    model = saved(data, *TREND, "--method", method)
    report = zicount.json("margins", model, data)
    assert effects(report)["(all rows)", "average"]["estimate"] == pytest.approx(2.46, abs=0.02)
    assert effects(report)["x", "slope"]["estimate"] == pytest.approx(0.58, abs=0.02)
    assert report["margins_treatment"]["terms"][0]["treatment"] == "known"
    residuals = zicount("residuals", model, data)
    assert statistics.stdev(column(residuals, "quantile_residual")) == pytest.approx(1, abs=0.12)
    assert "`rw2(t)` as fitted" in residuals.stderr
    simulated = zicount("simulate", model, data, "--replicates", 20)
    means = [statistics.mean(column(simulated, f"sim_{k + 1}")) for k in range(20)]
    assert statistics.mean(means) == pytest.approx(2.46, abs=0.15)
    assert zicount.json("check", model, data)["goodness"]["p"] > 0.05


@pytest.mark.parametrize("term", ["rw2(t)", "s(t)"])
def test_the_slope_through_a_curve_is_that_of_its_predictions(zicount, saved, term):
    model = saved(DATA + "trend.csv", f"y ~ x + {term} | 1", "--family", "zip")
    ends = column(zicount("predict", model, "-", stdin="t,x\n5.49,0\n5.51,0\n"), "mean")
    report = zicount.json("margins", model, "-", "--variable", "t", stdin="t,x\n5.5,0\n")
    slope = effects(report)["t", "slope"]["estimate"]
    assert slope == pytest.approx((ends[1] - ends[0]) / 0.02, rel=1e-3) and abs(slope) > 0.05


@pytest.mark.parametrize("method", ["laplace", "inla", "nuts"])
@pytest.mark.parametrize("quantity", ["mean", "p_zero"])
def test_a_trends_average_slope_is_as_precise_as_a_smooths(zicount, saved, method, quantity):
    data, errors = DATA + "trend.csv", []
    for term in "rw2(t)", "s(t)":
        model = saved(data, f"y ~ x + {term} | 1", "--family", "zip", "--method", method)
        report = zicount.json("margins", model, data, "--quantity", quantity)
        errors.append(effects(report)["t", "slope"]["se"])
    assert errors[0] == pytest.approx(errors[1], rel=0.15)


@pytest.mark.parametrize("term", ["rw2(sample)", "s(DOY)", "ar1(sample)"])
def test_terms_can_be_named(zicount, saved, term):
    model = saved(SALAMANDERS, f"count ~ mined + {term} + (1 | site)", "--family", "poisson")
    rows = "mined,sample,DOY,site\nno,1,-1,VF-1\nno,3,1,VF-2\n"

    def predictor(*options):
        run = zicount("predict", model, "-", "--add", "count_predictor", *options, stdin=rows)
        return column(run, "count_predictor")

    intercept = zicount.json("show", model)["parameters"][0]["estimate"]
    neither = predictor("--groups", "typical", "--zero-term", term)
    assert neither == pytest.approx([intercept] * 2)
    curve, site = predictor("--zero-term", "(1|site)"), predictor("--zero-term", term)
    assert curve == predictor("--groups", "typical") and curve[0] != curve[1]
    assert predictor() == pytest.approx([a + b - intercept for a, b in zip(curve, site)])
    assert predictor("--groups", "typical", "--keep-term", "(1 | site)") == predictor()
    assert f"it has `{term}`" in zicount.error("predict", model, SALAMANDERS, "--zero-term", "s(z)")
    both = ["--zero-term", term, "--keep-term", term]
    assert "named both" in zicount.error("predict", model, SALAMANDERS, *both)


def test_a_series_can_be_averaged_over_and_a_smooth_cannot(zicount, saved):
    model = saved(DATA + "trend.csv", "y ~ s(x) + ar1(t)", "--family", "poisson")
    (sd,) = (p for p in zicount.json("show", model)["parameters"] if "sd(ar1" in p["name"])
    averaged, zeroed = (
        column(zicount("predict", model, "-", option, "ar1(t)", stdin="t,x\n3,0\n"), "mean")[0]
        for option in ("--average-term", "--zero-term")
    )
    assert averaged == pytest.approx(zeroed * math.exp(sd["estimate"] ** 2 / 2), rel=1e-6)
    assert "is a curve" in zicount.error(
        "predict", model, DATA + "trend.csv", "--average-term=s(x)"
    )


def test_margins_take_the_groups_that_are_asked_for(zicount, saved):
    model = saved(DATA + "groups.csv", *GROUPS)
    found = {
        which: zicount.json("margins", model, DATA + "groups.csv", "--groups", which)["margins"][0]
        for which in ("known", "population", "new")
    }
    assert found["known"]["estimate"] == pytest.approx(6.37, abs=0.01)
    assert found["population"]["estimate"] == pytest.approx(7.002, abs=0.001)
    assert found["new"]["estimate"] == found["population"]["estimate"]
    assert found["known"]["se"] < found["population"]["se"] < found["new"]["se"]


def test_margins_by_a_column_are_those_of_its_rows(zicount, saved):
    model = saved(SALAMANDERS, "count ~ mined * cover + (1 | site) | mined", "--family", "zip")
    lines = open(SALAMANDERS).read().splitlines(keepends=True)
    both = zicount.json("margins", model, SALAMANDERS, "--by", "mined")["margins"]
    for level in "no", "yes":
        rows = lines[0] + "".join(line for line in lines[1:] if line.split(",")[1] == level)
        alone = zicount.json("margins", model, "-", stdin=rows)["margins"]
        within = [row for row in both if row["mined"] == level]
        for key in "estimate", "se":
            assert [r[key] for r in within] == pytest.approx([r[key] for r in alone], rel=1e-5)


def test_a_row_needs_only_what_the_request_reads(zicount, saved):
    model = saved(DATA + "groups.csv", *GROUPS)
    typical = zicount("predict", model, DATA + "groups-no-group.csv", "--groups", "typical")
    assert column(typical, "mean") == pytest.approx([3.750, 5.967], abs=1e-3)
    assert column(zicount("predict", model, DATA + "groups-no-group.csv"), "mean") == [None] * 2
    model = saved(DATA + "groups.csv", *GROUPS, "--weights", "w")
    found = column(zicount("predict", model, DATA + "groups-no-weight.csv"), "mean")
    assert found == pytest.approx([3.893, 6.231], abs=1e-3)
    assert "unweighted" in zicount("margins", model, DATA + "groups-no-group.csv").stdout
    model = saved(DATA + "held-out.csv", *GROUPS, "--weights", "w")
    found = column(zicount("predict", model, DATA + "held-out.csv"), "mean")
    assert found[90:93] == pytest.approx([13.77, 3.963, 6.65], rel=1e-3)


def test_one_part_needs_no_column_of_another(zicount, saved):
    model = saved(SALAMANDERS, "count ~ cover + ar1(sample) | mined", "--family", "zip")
    rows = "cover,sample,mined\n0.5,2,no\nNA,2,no\n0.5,2,NA\n0.5,NA,no\n"
    run = zicount("predict", model, "-", "--add", "count_mean,p_structural", stdin=rows)
    count, zero = column(run, "count_mean"), column(run, "p_structural")
    assert count == [count[0], None, count[0], None] and zero == [zero[0], zero[0], None, zero[0]]
    found = column(zicount("predict", model, "-", "--zero-term", "ar1(sample)", stdin=rows), "mean")
    assert found == [found[0], None, None, found[0]] and found[0] > 0


@pytest.mark.parametrize("terms", ["s + t", "t + s"])
def test_an_effect_aliased_with_a_wide_factor_has_no_margin(zicount, terms):
    arguments = DATA + "many-level-alias.csv", f"y ~ {terms}", "--family", "poisson", "--margins"
    found = effects(zicount.json("fit", *arguments))
    assert found["t", "1 - 0"]["estimate"] is None
    assert found["(all rows)", "average"]["estimate"] == pytest.approx(5.0975)


def test_a_level_without_positive_counts_has_no_mean_behind_a_hurdle(zicount, saved):
    data = DATA + "hurdle-alias.csv"
    model = saved(data, "y ~ g | 1", "--family", "zap")
    run = zicount("predict", model, "-", stdin="g\na\nb\n")
    assert column(run, "mean") == [pytest.approx(3.90, abs=0.01), None]
    assert column(run, "p_zero") == pytest.approx([93 / 180] * 2)
    assert zicount.json("margins", model, data)["margins"][0]["estimate"] is None
    assert (
        sum(cell["observed"] for cell in zicount.json("check", model, data)["goodness"]["cells"])
        == 180
    )


def test_a_level_of_zeros_has_an_exact_upper_limit(zicount, saved):
    model = saved(DATA + "zero-level.csv", "y ~ g", "--family", "poisson")
    for level in 0.95, 0.8:
        run = zicount("predict", model, "-", "--intervals", "--level", level, stdin="g\nc\n")
        assert column(run, "mean_upper") == pytest.approx([-math.log((1 - level) / 2) / 2])
        assert column(run, "p_zero_lower") == pytest.approx([math.sqrt((1 - level) / 2)])
        assert column(run, "mean_lower") == [0] and column(run, "mean_se") == [None]


def test_exact_limits_follow_exposure_and_trials(zicount, saved):
    rows = "g,y,n\na,0,1\na,0,4\nb,2,5\nb,3,5\nc,0,2\nd,1,3\n"
    model = saved("-", "y ~ g + offset(log(n))", "--family", "poisson", stdin=rows)
    upper = column(zicount("predict", model, "-", stdin="g,n\na,10\nc,1\n"), "mean_upper")
    assert upper == pytest.approx([-math.log(0.025) * 10 / 5, -math.log(0.025) / 2], rel=1e-5)
    model = saved("-", "y ~ g", "--family", "binomial", "--trials", "n", stdin=rows)
    upper = column(zicount("predict", model, "-", stdin="g,n\na,1\n"), "mean_upper")
    assert upper == pytest.approx([1 - 0.025 ** (1 / 5)], rel=1e-5)  # Clopper and Pearson's


def test_values_at_other_limits_have_no_false_precision(zicount, saved):
    model = saved(DATA + "shanker-boundary.csv", "y ~ 1", "--family", "nb-shanker")
    assert column(zicount("predict", model, "-", stdin="y\n0\n"), "mean") == [math.inf]
    model = saved("tests/data/no-inflation.csv", "y ~ 1 | 1", "--family", "zip")
    run = zicount("predict", model, "-", "--add=p_structural", "--intervals", stdin="y\n0\n")
    assert column(run, "mean_se") == pytest.approx([math.sqrt(2 / 100)])


def test_huge_frequencies_are_simulated_at_once(zicount):
    arguments = DATA + "huge-weights.csv", "y ~ 1", "--weights", "w", "--family", "poisson"
    check = zicount.json("fit", *arguments, "--check")["predictive_check"]
    mean, total = check["mean"]["observed"], sum(
        float(row["w"]) for row in csv.DictReader(open(DATA + "huge-weights.csv"))
    )
    half = (check["mean"]["upper"] - check["mean"]["lower"]) / 2
    assert half == pytest.approx(1.96 * math.sqrt(mean / total), rel=0.15)
    assert check["zeros"]["lower"] < math.exp(-mean) < check["zeros"]["upper"]


@pytest.mark.parametrize("method", ["laplace", "quadrature", "inla", "nuts"])
def test_a_poisson_total_over_the_fitted_rows_is_their_sum(zicount, saved, method):
    """Given the data, that total is gamma with the sum as its mean and its variance."""
    model = saved(
        SALAMANDERS, "count ~ mined + (1 | site:spp)", "--family=poisson", "--method", method
    )
    counts = sum(int(row["count"]) for row in csv.DictReader(open(SALAMANDERS)))
    run = zicount("total", model, SALAMANDERS)
    assert column(run, "total") == pytest.approx([counts], rel=0.01)
    assert column(run, "total_se") == pytest.approx([math.sqrt(counts)], rel=0.1)
    parts = zicount("total", model, SALAMANDERS, "--by", "sample")
    assert column(parts, "sample") == [1, 2, 3, 4]
    assert sum(column(parts, "total")) == pytest.approx(column(run, "total")[0])


@pytest.mark.parametrize("groups", ["known", "population", "new", "typical"])
def test_joint_draws_give_the_total_and_its_error(zicount, saved, groups):
    model = saved(SALAMANDERS, "count ~ mined + (1 | site) | 1", "--family", "zip")
    rows = "mined,site,area\nno,R-1,2\nyes,VF-1,10\nno,R-2,0.5\nno,R-2,1\n"
    total = zicount("total", model, "-", "--area", "area", "--groups", groups, stdin=rows)
    run = zicount("draws", model, "-", "--replicates", 2000, "--groups", groups, stdin=rows)
    draws = [map(float, line.split(",")) for line in run.stdout.splitlines()[1:]]
    sums = [2 * a + 10 * b + 0.5 * c + d for a, b, c, d in zip(*draws)]
    assert statistics.mean(sums) == pytest.approx(column(total, "total")[0], rel=0.05)
    assert statistics.stdev(sums) == pytest.approx(column(total, "total_se")[0], rel=0.2)


def test_a_total_never_leaves_out_a_row_in_silence(zicount, saved):
    model = saved(SALAMANDERS, "count ~ cover", "--family", "poisson")
    run = zicount("total", model, "-", "--by", "year", stdin="year,cover\n2,0\n1,NA\n1,0\n")
    assert column(run, "total")[0] is None and column(run, "total")[1] > 0 and "lacks" in run.stderr
    assert "no total" in zicount.error(
        "total", model, "-", "--by=year", stdin="year,cover\nNA,0\n1,0\n"
    )
    assert "not negative" in zicount.error("total", model, "-", "--area=a", stdin="a,cover\n-1,0\n")


def test_a_check_sees_overdispersion_through_the_groups(zicount):
    def check(family):
        return zicount.json(
            "fit", DATA + "check-k2.csv", "y ~ x + (1 | g)", "--family", family, "--check"
        )

    wrong, right = check("poisson"), check("nb")
    assert wrong["goodness"]["p"] < 1e-4 and right["goodness"]["p"] > 0.05
    assert (
        wrong["diagnostics"][0]["test"] == "dispersion"
        and wrong["diagnostics"][0]["estimate"] > 1.5
    )
    assert right["diagnostics"][0]["estimate"] == pytest.approx(1, abs=0.1)


def test_residuals_show_a_missing_trend(zicount, saved, tmp_path):
    data, figure = DATA + "trend.csv", tmp_path / "check.svg"
    options = ["--along", "t", "--time", "t", "--space", "t,x"]
    options += ["--plot", figure] if shutil.which("gnuplot") else []
    for formula, missing in ("y ~ x | 1", True), (TREND[0], False):
        model = saved(data, formula, "--family", "zip")
        report = zicount.json("check", model, data, *options)
        found = {(row["test"], row["variable"]): row["p"] for row in report["diagnostics"]}
        for test in ("location", "t"), ("autocorrelation", "t"), ("autocorrelation", "t,x"):
            assert (found[test] < 0.01) == missing, test
    assert not figure.exists() or "no patches" in figure.read_text()
    assert "two columns" in zicount.error("check", model, data, "--space", "t")
    assert "averaged over" in zicount.error(
        "check", model, data, "--time=t", "--average-term=rw2(t)"
    )


def zip_profile(counts, pi):
    """The highest log-likelihood of a ZIP without covariates, by the EM step for its mean."""
    zeros, total, mean = counts.count(0), sum(counts), statistics.fmean(counts)
    for _ in range(200):
        zero = pi + (1 - pi) * math.exp(-mean)
        mean = total / (len(counts) - zeros * pi / zero)
    positive = len(counts) - zeros
    return zeros * math.log(zero) + positive * (math.log1p(-pi) - mean) + total * math.log(mean)


@pytest.mark.parametrize("copies", [1, 100])
@pytest.mark.parametrize("frequencies", [(13, 28, 27, 18, 9, 5), (58, 34, 8), (0, 1, 3, 9, 20, 8)])
def test_a_vanished_inflation_has_its_profile_limit(zicount, saved, frequencies, copies):
    counts = [y for y, rows in enumerate(frequencies) for _ in range(rows * copies)]
    text = "y\n" + "".join(f"{y}\n" for y in counts)
    model = saved("-", "y ~ 1 | 1", "--family", "zip", stdin=text)
    run = zicount("predict", model, "-", "--add=p_structural", "--intervals", stdin="y\n0\n")
    assert column(run, "p_structural_lower") == [0]
    (upper,) = column(run, "p_structural_upper")
    assert zip_profile(counts, 0) - zip_profile(counts, upper) == pytest.approx(1.92, abs=0.1)
