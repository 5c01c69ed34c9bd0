"""fe(), against tests/references/absorbed.R and against factor(), which has a column a level."""
import csv
import io
import json
import math
import random
import resource
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXPECTED = json.loads((ROOT / "tests/references/absorbed.json").read_text())
PANEL = ROOT / "tests/data/simulated-panel.csv"
ROWS = list(csv.DictReader(PANEL.open()))
TWO_WAY = "y ~ x + z + fe(id) + fe(year)"
POISSON, PLAIN = ("--family", "poisson"), ("--penalty", "0")


def table(finished):
    return list(csv.DictReader(io.StringIO(finished.stdout)))


def numbers(rows, key):
    return [float(row[key].replace("NA", "nan")) for row in rows]


def slopes(report, key):
    return [p[key] for p in report["parameters"] if p["name"] in ("x", "z")]


def write(path, rows):
    with path.open("w") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.mark.parametrize("family", ["poisson", "nb"])
def test_fits_agree_with_fixest(zicount, family):
    report, expected = (
        zicount.json("fit", PANEL, TWO_WAY, "--family", family, *PLAIN),
        EXPECTED[family],
    )
    assert report["status"] == "converged"
    assert [p["name"] for p in report["parameters"] if p["part"] == "count"] == ["x", "z"]
    assert report["loglik"] == pytest.approx(expected["loglik"], abs=1e-3)
    assert slopes(report, "estimate") == pytest.approx(expected["estimate"], abs=1e-4)


def test_errors_agree_with_fixest(zicount):
    expected = EXPECTED["poisson"]
    report = zicount.json("fit", PANEL, TWO_WAY, *POISSON)
    assert slopes(report, "se") == pytest.approx(expected["se"], rel=1e-4)
    report = zicount.json("fit", PANEL, TWO_WAY, *POISSON, "--cluster", "id", "--sandwich", "hc0")
    levels = len({row["id"] for row in ROWS})
    corrected = [se * math.sqrt(levels / (levels - 1)) for se in expected["clustered"]]
    assert slopes(report, "se") == pytest.approx(corrected, rel=1e-4)


@pytest.mark.parametrize(
    "formula, options",
    [
        ("y ~ x + F(id) + F(year) + F(region) + F(w)", "--family nb"),
        ("y ~ x + F(id) + offset(log(w))", "--family nb1 --weights w"),
        ("y ~ x + F(id) | 1 | F(z)", "--family nb"),
        ("sparse ~ x + F(id) + F(year) | x", "--family zip"),
        ("sparse ~ x + F(id) | x + F(id) + F(year)", "--family zanb --link cloglog"),
        ("b ~ x + z + F(id) + F(year)", "--family binomial"),
        ("sparse ~ x + F(id) | F(region)", "--family gamma --zeros hurdle"),
    ],
)
def test_absorbing_changes_no_result(zicount, tmp_path, formula, options):
    reports, means = [], []
    for call in ("fe", "factor"):
        stated, saved = formula.replace("F", call), tmp_path / f"{call}.json"
        reports.append(
            zicount.json("fit", PANEL, stated, *options.split(), *PLAIN, "--save", saved)
        )
        means.append(table(zicount("predict", saved, PANEL)))
    for key in ("loglik", "df", "aic", "bic"):
        assert reports[0][key] == pytest.approx(reports[1][key], abs=1e-4)
    for key in ("estimate", "se"):
        assert slopes(reports[0], key) == pytest.approx(slopes(reports[1], key), rel=1e-4)
    regular = [k for k, row in enumerate(means[1]) if row["mean_se"] != "NA"]
    assert len(regular) > len(ROWS) / 2
    for key in ("mean", "mean_se"):
        own, theirs = (numbers([rows[k] for k in regular], key) for rows in means)
        assert own == pytest.approx(theirs, rel=1e-3, abs=1e-6)


def test_three_factors_lose_each_redundant_level(zicount, tmp_path):
    """Age, period and cohort share a trend, which no pair of them shows."""
    rows = [row | {"cohort": int(row["year"]) - int(row["region"])} for row in ROWS]
    path = write(tmp_path / "cohorts.csv", rows)
    report = zicount.json("fit", path, "y ~ x + fe(year, region, cohort)", *POISSON)
    levels = sum(len({row[key] for row in rows}) for key in ("year", "region", "cohort"))
    assert (report["absorbed_levels"], report["df"]) == (levels, 1 + levels - 3)


def test_a_level_of_zeros_is_counted_and_bounded(zicount, tmp_path):
    ids = [row["id"] for row in ROWS]
    silent = set(ids) - {row["id"] for row in ROWS if row["y"] != "0"}
    saved, effects = tmp_path / "model.json", tmp_path / "effects.csv"
    report = zicount.json(
        "fit", PANEL, "y ~ fe(id)", *POISSON, "--save", saved, "--effects", effects
    )
    assert report["uninformative_levels"] == len(silent) > 0
    for row, predicted in zip(ROWS, table(zicount("predict", saved, PANEL))):
        if row["id"] in silent:
            assert float(predicted["mean"]) < 1e-12 and predicted["mean_se"] == "NA"
            bound = -math.log(0.025) / ids.count(row["id"])
            assert float(predicted["mean_upper"]) == pytest.approx(bound)
    for effect in csv.DictReader(effects.open()):
        total = sum(int(row["y"]) for row in ROWS if row["id"] == effect["level"])
        mean = total / ids.count(effect["level"])
        assert math.exp(float(effect["estimate"])) == pytest.approx(mean)
        assert total == 0 or float(effect["se"]) == pytest.approx(total**-0.5, rel=1e-3)


def test_a_covariate_of_the_levels_is_aliased(zicount, tmp_path):
    saved = tmp_path / "model.json"
    formula = "y ~ region + x + year + I(x + region) + fe(id) + fe(year)"
    report = zicount.json("fit", PANEL, formula, *POISSON, "--save", saved)
    assert [p["flag"] for p in report["parameters"]] == ["aliased", None, "aliased", "aliased"]
    row = next(row for row in ROWS if row["y"] != "0")
    new = write(tmp_path / "new.csv", [row, row | {"region": 40}])
    assert [r["mean"] == "NA" for r in table(zicount("predict", saved, new))] == [False, True]


def test_levels_that_no_rows_connect_have_no_prediction(zicount, tmp_path):
    rows = [{"y": 1 + k % 3, "a": k % 4, "b": k % 2} for k in range(12)]
    saved = tmp_path / "model.json"
    zicount("fit", write(tmp_path / "apart.csv", rows), "y ~ fe(a, b)", *POISSON, "--save", saved)
    new = write(tmp_path / "new.csv", [{"a": 2, "b": 0}, {"a": 2, "b": 1}])
    assert [r["mean"] == "NA" for r in table(zicount("predict", saved, new))] == [False, True]
    unseen = write(tmp_path / "new.csv", [{"a": 7, "b": 0}])
    assert "a level that the model was not fitted to" in zicount.error("predict", saved, unseen)


def test_the_default_is_near_the_conditional_logit(zicount):
    arguments = "fit", PANEL, "b ~ x + z + fe(id)", "--family", "binomial"
    corrected, plain = zicount.json(*arguments), zicount.json(*arguments, *PLAIN)
    expected = EXPECTED["conditional_logit"]
    assert "estimator" in corrected["note_codes"]
    assert slopes(corrected, "estimate") == pytest.approx(expected, rel=0.02)
    assert slopes(plain, "estimate")[0] > 1.1 * expected[0]


def test_order_labels_and_units_change_nothing(zicount, tmp_path):
    rows = [
        row | {"id": f"p{97 * int(row['id']) % 101}", "x": 1e3 * float(row["x"]) + 5e4}
        for row in ROWS
    ]
    random.Random(1).shuffle(rows)
    model = "sparse ~ x + z + fe(year) + fe(id) | x", "--family", "zinb"
    first = zicount.json("fit", PANEL, *model)
    second = zicount.json("fit", write(tmp_path / "moved.csv", rows), *model)
    assert second["loglik"] == pytest.approx(first["loglik"], abs=1e-3)
    assert slopes(second, "se")[1] == pytest.approx(slopes(first, "se")[1], rel=1e-2)


def test_averages_agree_with_the_rows(zicount, tmp_path):
    saved = tmp_path / "model.json"
    report = zicount.json("fit", PANEL, TWO_WAY, *POISSON, "--save", saved)
    total = sum(int(row["y"]) for row in ROWS)
    average, slope = table(zicount("margins", saved, PANEL, "--format", "csv"))[:2]
    assert float(average["estimate"]) == pytest.approx(total / len(ROWS))
    assert float(average["se"]) == pytest.approx(math.sqrt(total) / len(ROWS), rel=1e-4)
    assert float(slope["estimate"]) == pytest.approx(
        slopes(report, "estimate")[0] * total / len(ROWS), rel=1e-4
    )
    means = numbers(
        table(zicount("means", saved, PANEL, "--by", "z", "--format", "csv")), "estimate"
    )
    assert math.log(means[1] / means[0]) == pytest.approx(slopes(report, "estimate")[1])


def test_the_check_tells_the_right_family(zicount):
    right = zicount.json("fit", PANEL, TWO_WAY, "--family", "nb", "--check")
    wrong = zicount.json("fit", PANEL, TWO_WAY, *POISSON, "--check")
    assert wrong["goodness"]["p"] < 0.01 < right["goodness"]["p"]


def test_comparisons_and_tests_find_the_overdispersion(zicount):
    formula = "y ~ x + z + fe(id)"
    comparison = zicount.json("compare", PANEL, formula, "--models", "poisson,nb")
    assert comparison["chosen"].lower() == "nb"
    tests = zicount.json("fit", PANEL, formula, *POISSON, "--test-distribution")
    assert tests["distribution_tests"][0]["p"] < 0.01


def test_a_level_of_zeros_leaves_the_score_of_overdispersion(zicount):
    """With a column for each level, the score is sum((y - m)^2 - y) / sqrt(2 sum(m^2))."""
    counts = {row["id"]: [int(r["y"]) for r in ROWS if r["id"] == row["id"]] for row in ROWS}
    pairs = [(y, sum(own) / len(own)) for own in counts.values() for y in own]
    score = sum((y - m) ** 2 - y for y, m in pairs) / math.sqrt(2 * sum(m * m for _, m in pairs))
    report = zicount.json("fit", PANEL, "y ~ factor(id)", *POISSON, "--test-distribution")
    assert report["distribution_tests"][0]["statistic"] == pytest.approx(score, rel=1e-3)


@pytest.mark.parametrize(
    "formula, options, message",
    [
        ("y ~ x + fe(id) + (1 | year)", "", "beside the latent term `(1 | year)`"),
        ("y ~ x + fe(id)", "--method nuts", "write factor() in its place"),
        ("y ~ x + fe(id)", "--profile", "write factor() in place of fe()"),
        ("y ~ x + fe(id)", "--bootstrap 9 --resample cases", "use cluster-robust errors"),
        ("y ~ x:fe(id)", "", "x:factor(a)"),
        ("y ~ x + fe()", "", "lacks the column"),
    ],
)
def test_what_cannot_work_says_why(zicount, formula, options, message):
    assert message in zicount.error("fit", PANEL, formula, *POISSON, *options.split())


@pytest.fixture(name="many_levels")
def fixture_many_levels(tmp_path):
    draw = random.Random(2)
    rows = [
        {"y": draw.randrange(4), "x": draw.random(), "a": k % 9000, "b": draw.randrange(9000)}
        for k in range(27000)
    ]
    return write(tmp_path / "levels.csv", rows)


def within_memory(zicount, *arguments):
    """Runs the command in an address space of 2 GB, in which a sanitizer cannot start."""

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    def run(*words):
        command = [zicount.path, *map(str, words)]
        environment = {"OPENBLAS_NUM_THREADS": "1"}
        return subprocess.run(
            command, capture_output=True, text=True, preexec_fn=limit, env=environment
        )

    if run("--version").returncode != 0:
        pytest.skip("the command does not start under a limit on memory")
    return run(*arguments, "--threads", 1)


def test_work_too_large_is_refused_with_its_size(zicount, many_levels):
    run = within_memory(zicount, "fit", many_levels, "y ~ x + factor(a) + factor(b)", *POISSON)
    assert run.returncode != 0
    assert "GB of memory, but this process can have 2.1 GB" in run.stderr and "fe(id)" in run.stderr
    assert within_memory(zicount, "fit", many_levels, "y ~ x + fe(a, b)", *POISSON).returncode == 0


def test_one_plain_factor_needs_no_square(zicount, many_levels, tmp_path):
    saved, formula = tmp_path / "model.json", "y ~ x + factor(a) + I(a %% 7) | factor(a)"
    fitted = within_memory(zicount, "fit", many_levels, formula, "--family", "zap", "--save", saved)
    assert fitted.returncode == 0, fitted.stderr
    assert len(table(within_memory(zicount, "predict", saved, many_levels))) == 27000


def test_many_rows_in_any_order_give_the_fit_of_their_frequencies(zicount, tmp_path):
    """From 20,000 rows, narrow factors stay indexes and rows are dealt across the blocks."""
    cells = [row | {"w": 20 * int(row["w"])} for row in sorted(ROWS, key=lambda row: row["year"])]
    rows = [row for row in cells for _ in range(row["w"])]
    model = "y ~ x * factor(year) + factor(region) + factor(id %% 5) + I(region > 4)", *POISSON
    weighted = zicount.json("fit", write(tmp_path / "cells.csv", cells), *model, "--weights", "w")
    expanded = zicount.json("fit", write(tmp_path / "rows.csv", rows), *model)
    for key in ("flag", "estimate", "se"):
        own, theirs = ([p[key] for p in r["parameters"]] for r in (expanded, weighted))
        assert own == pytest.approx(theirs, rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("reference", ["none", "some"])
def test_a_separated_level_spoils_no_other_row(zicount, tmp_path, reference):
    rows = [row | {"kind": "some"} for row in ROWS]
    for row in rows[::17]:
        row |= {"kind": "none", "y": 0}
    data, model = write(tmp_path / "d.csv", rows), tmp_path / "m.json"

    def predict(term, *options):
        options = ("--family=nb", f"--reference=kind={reference}", "--save", model, *options)
        report = zicount.json("fit", data, f"y ~ x + kind + {term}", *options)
        assert report["parameters"][-1]["se"] > 0
        means = numbers(table(zicount("predict", model, data)), "mean")
        return [mean for mean, row in zip(means, rows) if row["kind"] == "some"]

    expected = predict("factor(id)", *PLAIN)
    assert predict("fe(id)", *PLAIN) == pytest.approx(expected, abs=1e-3)
    assert sum(predict("fe(id)")) == pytest.approx(sum(expected), rel=0.02)
