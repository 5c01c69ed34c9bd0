"""predict, residuals, margins, check, simulate and generate."""
import csv
import io
import json
import math
import random
import statistics
from pathlib import Path

import pytest

REFERENCES = json.loads((Path(__file__).parents[1] / "references/predict.json").read_text())
STUDENTS = "examples/data/biochemists.csv"
STREAMS = "examples/data/salamanders.csv"


def columns(run):
    header, *rows = csv.reader(io.StringIO(run.stdout))
    return {name: [row[k] for row in rows] for k, name in enumerate(header)}


def numbers(run):
    return {
        name: [math.nan if cell == "NA" else float(cell) for cell in cells]
        for name, cells in columns(run).items()
    }


@pytest.fixture
def saved(zicount, tmp_path):
    def save(data, formula, *options, stdin=None):
        zicount("fit", data, formula, *options, "--save", tmp_path / "model.json", stdin=stdin)
        return tmp_path / "model.json"

    return save


@pytest.fixture
def model(saved):
    return saved(STUDENTS, "art ~ fem + scale(ment) + offset(log(phd)) | ment")


@pytest.mark.parametrize("case", REFERENCES["cases"], ids=lambda case: case["name"])
def test_agrees_with_r(zicount, saved, case):
    data = f"examples/data/{case['data']}.csv"
    model = saved(data, case["formula"], *case["args"])
    asked = (
        "count_mean,variance,p_structural,p_structural_given_zero,count_predictor,"
        "probability=3,cumulative=2,quantile=0.9"
    )
    groups = case.get("groups", "known")
    ours = numbers(
        zicount("predict", model, data, "--add", asked, "--intervals", "--groups", groups)
    )
    ours.update(numbers(zicount("residuals", model, data, "--groups", groups)))

    def close(expected):
        return pytest.approx(expected, rel=case["tolerance"], abs=case["tolerance"] / 100)

    for name, expected in {**case["predict"], **case.get("residuals", {})}.items():
        assert [ours[name][row - 1] for row in REFERENCES["rows"]] == close(expected), name
    if "expected" in case:
        cells = zicount.json("check", model, data, "--replicates", 2)["goodness"]["cells"]
        assert [cell["expected"] for cell in cells[:5]] == close(case["expected"])
        assert [cell["observed"] for cell in cells[:5]] == [275, 246, 178, 84, 67]
    if "margins" in case:
        effects = zicount.json("margins", model, data)["margins"]
        found = {e["variable"]: {"estimate": e["estimate"], "se": e["se"]} for e in effects}
        assert found == {name: close(effect) for name, effect in case["margins"].items()}


def test_a_hurdle_mean_has_its_truncation_factor(zicount, saved):
    data = "y\n" + "\n".join("0001112234")
    model = saved("-", "y ~ 1", "--family", "zap", stdin=data)
    predicted = numbers(zicount("predict", model, "-", stdin=data))
    assert predicted["mean"] == pytest.approx([1.4] * 10)
    assert predicted["p_zero"] == pytest.approx([0.3] * 10)


def test_new_rows_keep_the_offset_the_levels_and_the_scaling(zicount, model):
    fitted = numbers(zicount("predict", model, STUDENTS))["mean"][1]
    rows = "ment,phd,fem\n6,2.04999995231628,Women\n6,4.09999990463256,Women\n"
    new = numbers(zicount("predict", model, "-", stdin=rows))["mean"]
    assert new == pytest.approx([fitted, 2 * fitted], rel=1e-12)


def test_an_incomplete_row_keeps_its_place(zicount, model):
    rows = "id,ment,phd,fem\n007,1,2,Men\n008,,2,Men\n=1+1,1,2,NA\n010,1,2,Men\n"
    for command, column in ("predict", "mean_se"), ("simulate", "sim_1"):
        result = columns(zicount(command, model, "-", "--keep", "id", stdin=rows))
        assert result["id"] == ["007", "008", "'=1+1", "010"]
        assert [cell == "NA" for cell in result[column]] == [False, True, True, False]


@pytest.mark.parametrize(
    "command, rows, options, words",
    [
        ("predict", "ment,phd,fem\n1,2,Other\n", [], "Other"),
        ("predict", "ment,fem\n1,Men\n", [], "phd"),
        ("predict", "ment,phd,fem,mean\n1,2,Men,3\n", ["--keep-all"], "`mean`"),
        ("residuals", "ment,phd,fem\n1,2,Men\n", [], "no response `art`"),
        ("check", "ment,phd,fem,art\n1,2,Men,0.5\n", [], "0.5"),
        ("predict", None, ["--add", "median"], "choose from"),
        ("predict", None, ["--add", "quantile"], "quantile=0.9"),
        ("predict", None, ["--add", "quantile=90"], "between 0 and 1"),
        ("predict", None, ["--add", "probability=1.5"], "not a count"),
        ("predict", None, ["--add", "probability=0:1e9"], "at most"),
        ("predict", None, ["--level", "95"], "between 0 and 1"),
        ("predict", None, ["--groups", "all"], "population"),
        ("margins", None, ["--variable", "mar"], "`mar`"),
        ("margins", None, ["--quantity", "quantile=0.5"], "cannot be averaged"),
    ],
)
def test_bad_input_is_named(zicount, model, command, rows, options, words):
    assert words in zicount.error(command, model, "-" if rows else STUDENTS, *options, stdin=rows)


def test_probabilities_sum_to_the_cumulative(zicount, model):
    result = numbers(zicount("predict", model, STUDENTS, "--add", "probability=0:4,cumulative=4"))
    sums = [sum(row) for row in zip(*(result[f"probability_{k}"] for k in range(5)))]
    assert sums == pytest.approx(result["cumulative_4"], rel=1e-12)


def test_a_contrast_of_two_files_is_the_effect_of_their_difference(zicount, model, tmp_path):
    text = (Path(__file__).parents[2] / STUDENTS).read_text()
    (tmp_path / "men.csv").write_text(text.replace("Women", "Men"))
    women = text.replace("Men", "Women")
    difference, ratio = zicount.json(
        "margins", model, "-", "--against", tmp_path / "men.csv", stdin=women
    )["margins"]
    effect = zicount.json("margins", model, STUDENTS, "--variable", "fem")["margins"][1]
    assert effect["contrast"] == "Women - Men"
    assert [difference[key] for key in ("estimate", "se")] == pytest.approx(
        [effect["estimate"], effect["se"]]
    )
    coefficient = zicount.json("show", model)["parameters"][1]
    assert ratio["estimate"] == pytest.approx(math.exp(coefficient["estimate"]))
    assert ratio["p"] == pytest.approx(coefficient["p"])


def test_a_frequency_table_is_checked_as_its_rows(zicount):
    counts = {(0, 0): 40, (0, 1): 15, (0, 2): 22, (0, 4): 9, (1, 0): 21, (1, 1): 9, (1, 3): 30}
    table = "x,y,n\n" + "".join(f"{x},{y},{n}\n" for (x, y), n in counts.items())
    rows = "x,y\n" + "".join(f"{x},{y}\n" * n for (x, y), n in counts.items())
    options = "-", "y ~ x | 1", "--family", "zip", "--check", "--margins"
    short = zicount.json("fit", *options, "--weights", "n", stdin=table)
    long = zicount.json("fit", *options, stdin=rows)
    for key in "statistic", "df", "scale", "p":
        assert short["goodness"][key] == pytest.approx(long["goodness"][key], rel=1e-5)
    assert short["margins"][1]["se"] == pytest.approx(long["margins"][1]["se"], rel=1e-6)


def test_checks_reject_a_poisson_and_accept_a_negative_binomial(zicount):
    formula = "art ~ fem + mar + kid5 + phd + ment"
    poisson, nb = (
        zicount.json("fit", STUDENTS, formula, "--family", family, "--check")
        for family in ("poisson", "nb")
    )
    assert poisson["goodness"]["p"] < 1e-10 and poisson["predictive_check"]["zeros"]["p"] < 0.01
    assert nb["goodness"]["p"] > 0.05 and nb["predictive_check"]["zeros"]["p"] > 0.05


def test_a_predictive_check_describes_the_observed_counts(zicount):
    counts = [i * i % 17 for i in range(10000)]
    rows = "y\n" + "\n".join(map(str, counts))
    check = zicount.json("fit", "-", "y ~ 1", "--check", stdin=rows)["predictive_check"]
    observed = [check[name]["observed"] for name in ("zeros", "mean", "sd", "maximum")]
    expected = [counts.count(0) / 10000, statistics.mean(counts), statistics.pstdev(counts), 16]
    assert observed == pytest.approx(expected, rel=1e-12)


def test_simulation_depends_on_the_seed_alone(zicount, model):
    def run(*options):
        return columns(zicount("simulate", model, STUDENTS, *options))

    three = run("--replicates", 3, "--seed", 7, "--threads", 1)
    assert run("--replicates", 2, "--seed", 7, "--threads", 3)["sim_2"] == three["sim_2"]
    assert three["sim_1"] != three["sim_2"] and three["sim_1"] != run("--seed", 8)["sim_1"]


def test_generated_counts_have_the_given_moments(zicount):
    rows = "x,g\n" + "".join(f"{i % 2},{i // 2}\n" for i in range(20000))
    options = "--family", "zip", "--parameters", "1,0.5,-1,0.4"
    drawn = numbers(zicount("generate", "-", "~ x + (1 | g) | 1", *options, stdin=rows))["sim_1"]
    for x in 0, 1:
        mean = math.exp(1 + 0.5 * x + 0.4**2 / 2) / (1 + math.exp(-1))
        error = statistics.stdev(drawn[x::2]) / 100
        assert statistics.mean(drawn[x::2]) == pytest.approx(mean, abs=4 * error)
    assert "the model has 3" in zicount.error("generate", "-", "~ x | 1", *options, stdin=rows)


def test_an_unseen_group_is_averaged_over(zicount, saved):
    model = saved(STREAMS, "count ~ mined + (1 | site) | 1", "--family", "zip")
    rows = "site,mined\nVF-1,no\nelsewhere,no\n"
    known, new, population = (
        numbers(zicount("predict", model, "-", "--groups", groups, stdin=rows))
        for groups in ("known", "new", "population")
    )
    assert known["mean"][0] != pytest.approx(known["mean"][1], rel=0.01)
    assert [known["mean"][1]] * 2 == pytest.approx(population["mean"])
    assert [known["mean_se"][1]] * 2 == pytest.approx(new["mean_se"])
    assert new["mean_se"][0] > 2 * population["mean_se"][0]


def test_numbers_read_back_exactly(zicount, saved):
    """With a coefficient-free count part, the predictor is the offset itself."""
    model = saved("-", "y ~ 0 + offset(x)", "--family", "nb", stdin="y,x\n0,1\n9,1\n2,1\n")
    draw = random.Random(1)
    values = [draw.uniform(-1, 1) * 10.0 ** draw.randint(-14, 18) for _ in range(20000)]
    values += [
        math.nextafter(2.0**k, to) for k in range(-45, 60) for to in (0, 2.0**k, math.inf)
    ]
    values += [math.nextafter(10.0**k, to) for k in range(-14, 18) for to in (0, math.inf)]
    short = ["0.1", "-2.5", "0.001", "123456.789", "0.3", "7"]
    rows = "x\n" + "\n".join([*map(repr, values), *short])
    written = columns(zicount("predict", model, "-", "--add", "count_predictor", stdin=rows))
    assert [float(cell) for cell in written["count_predictor"][: len(values)]] == values
    assert written["count_predictor"][len(values) :] == short


def test_what_the_data_cannot_estimate_is_left_empty(zicount, saved):
    cells = [("a", "u"), ("a", "v"), ("b", "u"), ("c", "u"), ("c", "v")]
    rows = "f,g,year,age,y\n" + "".join(
        f"{f},{g},{2000 + k},{k + 30},{(k + c) % 4}\n"
        for c, (f, g) in enumerate(cells)
        for k in range(9)
    )
    model = saved("-", "y ~ f * g + year + age", "--family", "poisson", stdin=rows)
    new = "f,g,year,age\nb,u,2020,50\nb,v,2020,50\nb,u,2020,51\n"
    means = columns(zicount("predict", model, "-", stdin=new))["mean"]
    assert [mean == "NA" for mean in means] == [False, True, True]
    effects = zicount.json("margins", model, "-", stdin=rows)["margins"]
    assert [e["contrast"] for e in effects if e["estimate"] is not None] == ["average", "c - a"]


def test_a_level_of_zeros_alone_is_predicted_under_a_hurdle(zicount, saved):
    rows = "g,y\n" + "a,0\na,1\na,3\nb,0\n" * 5
    model = saved("-", "y ~ g", "--family", "zap", stdin=rows)
    means = numbers(zicount("predict", model, "-", stdin=rows))["mean"]
    assert means[2:4] == pytest.approx([4 / 3, 0], abs=1e-6)


def test_bad_rows_are_marked_and_the_rest_predicted(zicount, tmp_path):
    model, good, mixed = tmp_path / "model.json", tmp_path / "good.csv", tmp_path / "mixed.csv"
    zicount("fit", STUDENTS, "art ~ fem + log1p(ment) | 1", "--save", model)
    good.write_text("fem,ment\nMen,3\nWomen,8\n")
    mixed.write_text("fem,ment\nMen,3\nOther,3\nMen,lots\nMen,-2\nMen,\nWomen,8\n")
    assert "row" in zicount.error("predict", model, mixed)
    run = zicount("predict", model, mixed, "--mark-bad-rows", "--keep", "ment")
    marked, (first, last) = columns(run), columns(zicount("predict", model, good))["mean_se"]
    assert marked["mean_se"] == [first, "NA", "NA", "NA", "NA", last]
    assert marked["ment"][2] == "lots" and "4 of 6 rows" in run.stderr
    assert marked["problem"] == [
        "NA",
        '`fem` is "Other", a level that the model was not fitted to',
        '`ment` is the text "lots", but must be a number',
        "`log1p(ment)` is not defined",
        "`ment` is missing",
        "NA",
    ]


def test_quantiles_for_a_new_group_with_large_counts(zicount, tmp_path):
    """The distribution function is averaged here by the midpoint rule, on simulated groups."""
    draw = random.Random(4)
    effects = [draw.gauss(0, 1.2) for _ in range(40)]
    counts = [
        f"{g},{round(math.exp(4 + u) * draw.gammavariate(3, 1 / 3))}"
        for g, u in enumerate(effects)
        for _ in range(10)
    ]
    model, data, new = tmp_path / "model.json", tmp_path / "data.csv", tmp_path / "new.csv"
    data.write_text("\n".join(["g,y", *counts]))
    new.write_text("g\n99\n")
    fitted = zicount("fit", data, "y ~ 1 + (1 | g)", "--family", "nb", "--json", "--save", model)
    centre, log_theta, sd = (p["estimate"] for p in json.loads(fitted.stdout)["parameters"])
    theta = math.exp(log_theta)

    def cumulative(count):
        total = 0
        for z in (step / 10 for step in range(-70, 71)):
            mean = math.exp(centre + sd * z)
            mass = (
                0.1 * math.exp(-z * z / 2) / math.sqrt(2 * math.pi) * (1 + mean / theta) ** -theta
            )
            for y in range(int(count) + 1):
                total += mass
                mass *= (theta + y) / (y + 1) * mean / (mean + theta)
        return total

    found = numbers(zicount("predict", model, new, "--add", "quantile=0.9", "--intervals"))
    (lower,), (quantile,), (upper,) = (found[f"quantile_0.9{s}"] for s in ("_lower", "", "_upper"))
    assert cumulative(quantile - 1) < 0.9 <= cumulative(quantile)
    asked = ",".join(f"cumulative={int(end) + step}" for end in (lower, upper) for step in (-1, 0))
    ends = numbers(zicount("predict", model, new, "--add", asked, "--intervals"))
    for count, side in ((int(lower), "upper"), (int(upper), "lower")):
        before, at = (ends[f"cumulative_{count + step}_{side}"][0] for step in (-1, 0))
        assert before < 0.9 <= at


@pytest.mark.parametrize("family", ["zinb", "za-nb", "zi-nb1"])
def test_score_tests_of_many_rows_match_their_frequency_table(zicount, tmp_path, family):
    """Many rows interpolate their expectations, and few sum them."""
    header, *rows = Path(STUDENTS).read_text().splitlines()
    (tmp_path / "many.csv").write_text("\n".join([header, *rows * 4]))
    (tmp_path / "few.csv").write_text("\n".join([f"{header},w", *(f"{row},4" for row in rows)]))

    def statistics_of(name, *options):
        formula = "art ~ fem + kid5 + ment | ment"
        asked = ("--family", family, "--test-distribution", "--json", "--penalty", "0", *options)
        report = json.loads(zicount("fit", tmp_path / name, formula, *asked).stdout)
        return [test["statistic"] for test in report["distribution_tests"]]

    expected = statistics_of("few.csv", "--weights", "w")
    assert statistics_of("many.csv") == pytest.approx(expected, rel=1e-5)
