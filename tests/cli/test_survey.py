"""Survey designs against R's survey package, by tests/references/survey.R."""
import csv
import io
import json

import pytest
from conftest import ROOT

CASES = json.loads((ROOT / "tests/references/survey.json").read_text())
MODEL = ("emer ~ meals + ell", "--family=poisson", "--sampling-weights=pw")
STRATA = "examples/data/schools.csv"


def column(report, key):
    return [parameter[key] for parameter in report["parameters"]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_equal_to_svyglm(zicount, case):
    arguments = ("fit", case["data"], *MODEL, *case["args"])
    textbook = zicount.json(*arguments, "--sandwich=linearised", "--hypothesis=meals = 0, ell = 0")
    assert textbook["hypothesis_tests"][-1]["p"] == pytest.approx(case["joint_p"], rel=1e-4)
    for key in ("estimate", "se", "p", "lower"):
        assert column(textbook, key) == pytest.approx(case[key], rel=1e-4), key
    assert textbook["design_df"] == case["design_df"]
    assert textbook["design_effect"] == pytest.approx(case["design_effect"], rel=1e-5)
    assert textbook["aic"] == pytest.approx(6 * case["design_effect"] - 2 * textbook["loglik"])
    default = zicount.json(*arguments)
    assert column(default, "se") == pytest.approx(case["se"], rel=1e-5)
    if case["design_df"] >= 100:
        assert column(default, "lower") == column(textbook, "lower")


def test_a_saved_model_keeps_its_intervals_and_its_domain(zicount, tmp_path):
    model, design = tmp_path / "model.json", ("--cluster=cnum", "--domain=meals > 40")
    fitted = zicount.json("fit", STRATA, *MODEL, *design, "--save", model, "--margins")
    assert column(zicount.json("show", model), "lower") == column(fitted, "lower")
    with open(ROOT / STRATA) as file:
        inside = [row for row in csv.DictReader(file) if int(row["meals"]) > 40]
    total = sum(float(row["pw"]) * int(row["emer"]) for row in inside)
    mean = total / sum(float(row["pw"]) for row in inside)
    output = zicount("margins", model, STRATA, "--format=csv").stdout
    assert float(next(csv.DictReader(io.StringIO(output)))["estimate"]) == pytest.approx(mean)


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--strata=stype"], "needs --sampling-weights"),
        (["--weights=pw"], "--sampling-weights; for true fractions"),
        (["--sampling-weights=pw", "--strata=stype", "--fpc=meals"], "the population is"),
        (["--sampling-weights=pw", "--strata=dnum", "--cluster=dnum"], "no degrees of freedom"),
        (["--sampling-weights=pw", "--domain=meals"], "must be true or false"),
        (["--sampling-weights=pw", "--domain=age > 1"], "no column `age`"),
        (["--sampling-weights=pw", "--group-weights=pw"], "need grouped effects"),
        (["--sampling-weights=pw", "--strata=stype", "--bootstrap=9"], "does not follow"),
    ],
)
def test_a_design_that_cannot_hold_is_refused(zicount, options, cause):
    assert cause in zicount.error("fit", STRATA, "emer ~ meals", *options)


def test_fractional_frequencies_on_request(zicount):
    arguments = ("fit", "-", "y ~ 1", "--family=poisson", "--weights=w", "--fractional-weights")
    report = zicount.json(*arguments, stdin="y,w\n2,0.5\n2,1.5\n")
    assert column(report, "se") == pytest.approx([0.5])


@pytest.mark.parametrize(
    "method, model",
    [
        ("laplace", "(1 | site) | cover"),
        ("quadrature", "(1 | site) | cover"),
        ("quadrature", "(1 + DOP | site) | 1"),
        ("laplace", "(1 | site / spp) | 1"),
        ("ep", "(1 | site / spp) | 1"),
    ],
)
def test_a_group_of_weight_2_counts_as_two(zicount, method, model):
    with open(ROOT / "examples/data/salamanders.csv") as file:
        header, *rows = file.read().splitlines()
    doubled = [row for row in rows if row.startswith("R")]
    weighted = [f"{header},one,w"] + [f"{row},1,{1 + (row in doubled)}" for row in rows]
    repeated = [header] + rows + [f"again {row}" for row in doubled]
    fit = ("fit", "-", f"count ~ mined + {model}", "--family=zap", "--method", method)
    expected = column(zicount.json(*fit, stdin="\n".join(repeated)), "estimate")
    for weights in (["--sampling-weights=w"], ["--sampling-weights=one", "--group-weights=w"]):
        report = zicount.json(*fit, *weights, stdin="\n".join(weighted))
        assert column(report, "estimate") == pytest.approx(expected, abs=2e-3)


def salamanders_twice(is_doubled, renamed):
    """The rows with a weight of 2 where `is_doubled`, and with those repeated under new names."""
    with open(ROOT / "examples/data/salamanders.csv") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row.update(one=1, half=row["site"] + str(row["spp"] < "E"), pair=row["site"] + row["spp"])
        row["w"] = 1 + is_doubled(row)
    again = [row | {key: row[key] + "2" for key in renamed} for row in rows if row["w"] == 2]
    return [
        "\n".join(",".join(map(str, cells)) for cells in [rows[0], *map(dict.values, table)])
        for table in (rows, rows + again)
    ]


@pytest.mark.parametrize("method", ["laplace", "ep"])
@pytest.mark.parametrize(
    "model, renamed, weights",
    [
        ("(1 | site) + (1 | pair) | 1", ["pair"], ["one", "w"]),
        ("(1 | site) + (1 |p| pair) | (1 |p| pair)", ["pair"], ["one", "w"]),
        ("(1 | site) + (1 | half) + (1 | pair) | 1", ["pair"], ["one", "one", "w"]),
        ("(1 | site) + (1 | half) + (1 | pair) | 1", ["half", "pair"], ["one", "w"]),
    ],
)
def test_a_nested_group_of_weight_2_counts_as_two(zicount, method, model, renamed, weights):
    weighted, repeated = salamanders_twice(lambda row: row["spp"] < "E", renamed)
    fit = ("fit", "-", f"count ~ cover + {model}", "--family=zap", "--method", method)
    expected = zicount.json(*fit, stdin=repeated)
    options = ["--sampling-weights=one", "--weight-scaling=none"]
    report = zicount.json(
        *fit, *options, *(f"--group-weights={w}" for w in weights), stdin=weighted
    )
    assert column(report, "estimate") == pytest.approx(column(expected, "estimate"), abs=3e-3)
    share = report["nobs"] / expected["nobs"]
    assert report["loglik"] == pytest.approx(share * expected["loglik"], abs=1e-2)


def test_the_rows_weights_imply_those_of_nested_groups(zicount):
    weighted, _ = salamanders_twice(lambda row: row["spp"] < "E", [])
    fit = ("fit", "-", "count ~ cover + (1 | site) + (1 | pair)", "--family=poisson")
    implied = zicount.json(*fit, "--sampling-weights=w", stdin=weighted)
    levels = "--sampling-weights=one", "--group-weights=one", "--group-weights=w"
    stated = zicount.json(*fit, *levels, stdin=weighted)
    for key in ("estimate", "se"):
        assert column(stated, key) == pytest.approx(column(implied, key), rel=1e-4)
    assert "nests only 2" in zicount.error(*fit, *levels, "--group-weights=w", stdin=weighted)
    assert "outermost" in zicount.error(*fit, levels[0], levels[2], stdin=weighted)
