"""Tables for a paper, and the reports' formats. Expected tests are car's; see term_tests.R."""
import csv
import io
import json
import math
import re

import pytest
from conftest import ROOT
from pytest import approx

STUDENTS = ROOT / "examples/data/biochemists.csv"
SITES = ROOT / "examples/data/salamanders.csv"
CASES = json.loads((ROOT / "tests/references/term_tests.json").read_text())


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture(scope="module")
def students():
    lines = STUDENTS.read_text().splitlines()
    kids = [f"k{min(int(row['kid5']), 2)}" for row in rows("\n".join(lines))]
    return "\n".join(f"{line},{cell}" for line, cell in zip(lines, ["kids", *kids]))


@pytest.mark.parametrize("coded", ["kids", "C(kids, helmert)", "C(kids, c(1, 0, 4, 2, -1, 3))"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['formula']} {case['type']}")
def test_types_agree_with_car_under_any_contrasts(zicount, students, case, coded):
    formula = case["formula"].replace("kids", coded)
    options = "--family", "poisson", "--type", case["type"], *["--wald-terms"] * case["wald"]
    tests = zicount.json("fit", "-", formula, *options, stdin=students)["term_tests"]
    assert [test["name"].replace(coded, "kids") for test in tests] == case["name"]
    assert [test["df"] for test in tests] == case["df"]
    assert [test["statistic"] for test in tests] == approx(case["statistic"], rel=1e-5, abs=1e-6)


def test_a_main_effect_over_an_empty_cell_has_no_type_three_test(zicount):
    cells = "y,a,b\n" + "1,p,u\n3,p,u\n2,p,v\n6,p,v\n5,q,u\n4,q,u\n2,q,w\n3,q,w\n1,p,w\n1,p,w\n"
    fit = "fit", "-", "y ~ a * b", "--family", "poisson", "--wald-terms", "--type"
    for kind, tested in (2, [True] * 3), (3, [False, False, True]):
        tests = zicount.json(*fit, kind, stdin=cells)["term_tests"]
        assert [test["p"] is not None for test in tests] == tested


def test_coefficients_in_each_format(zicount):
    fit = "fit", STUDENTS, "art ~ fem + ment | ment", "--level", 0.9
    parameter = zicount.json(*fit)["parameters"][1]
    line = rows(zicount(*fit, "--format", "csv").stdout)[1]
    assert [float(line[key]) for key in ("estimate", "se", "lower", "p")] == [
        parameter[key] for key in ("estimate", "se", "lower", "p")
    ]
    assert float(line["ratio_upper"]) == approx(math.exp(parameter["upper"]))
    assert re.search(
        rf"\| femWomen +\| +{parameter['estimate']:.4f} \|",
        zicount(*fit, "--format", "markdown").stdout,
    )
    latex = zicount(*fit, "--format", "latex").stdout
    assert f"${parameter['lower']:.4f}$" in latex and r"95\%" in latex


def test_models_side_by_side(zicount, tmp_path):
    models = tmp_path / "a.json", tmp_path / "b.json"
    first = zicount.json("fit", STUDENTS, "art ~ fem + I(1e4 * ment) | ment", "--save", models[0])
    second = zicount.json(
        "fit", STUDENTS, "art ~ kid5 + fem", "--family", "nb", "--save", models[1]
    )
    table = "table", *models, "--name", "A", "--name", "B"
    lines = {(r["part"], r["name"]): r for r in rows(zicount(*table, "--format", "csv").stdout)}
    for name, report in ("A", first), ("B", second):
        for parameter in report["parameters"]:
            line = lines[parameter["part"], parameter["name"]]
            assert float(line[f"{name} se"]) == parameter["se"]
    assert len(lines) == 7 and lines["count", "kid5"]["A estimate"] == "NA"
    text = zicount(*table).stdout
    assert re.search(rf"AIC +{first['aic']:.1f} +{second['aic']:.1f}", text)
    assert f"({first['parameters'][2]['se']:.7f})" in text
    women = second["parameters"][2]
    ends = f"[{math.exp(women['lower']):.3f}, {math.exp(women['upper']):.3f}]"
    assert ends in zicount(*table, "--ratios").stdout
    assert "--name once for each of the 2" in zicount.error("table", *models, "--name", "A")


def test_labels_stay_text(zicount, tmp_path):
    label = r"\input{x}_$%&#~^<b>|*[a](b)`"
    data = "y,g\n" + "".join(f"{y},{g}\n" for y in (1, 2, 4) for g in ("A", label))
    model = tmp_path / "model.json"
    zicount("fit", "-", "y ~ g", "--family", "poisson", "--save", model, stdin=data)
    table = "table", model, "--name", f"={label}", "--format"
    latex = zicount(*table, "latex").stdout
    escaped = (
        r"\textbackslash{}input\{x\}\_\$\%\&\#\textasciitilde{}\textasciicircum{}"
        r"\textless{}b\textgreater{}\textbar{}{*}{[}a{]}(b){`}"
    )
    assert latex.count(escaped) == 3
    assert (
        zicount(*table, "markdown").stdout.count(r"\\input{x}\_\$%\&\#\~\^\<b\>\|\*\[a\](b)\`") == 3
    )
    header, _, line = list(csv.reader(io.StringIO(zicount(*table, "csv").stdout)))
    assert header[2] == f"'={label} estimate" and line[1] == f"g{label}"


def test_a_saved_model_lists_what_it_is_made_of(zicount, tmp_path):
    model = tmp_path / "model.json"
    formula = "count ~ poly(cover, 2) + mined + (1 |p| site) | (1 |p| site)"
    zicount("fit", SITES, formula, "--family", "zap", "--method", "laplace", "--save", model)

    def table(name):
        shown = zicount("show", model, "--table", name, "--format", "csv").stdout
        return [tuple(row.values()) for row in rows(shown)]

    assert table("inputs") == [
        ("count", "response"),
        *[(name, "count") for name in ("cover", "mined", "site")],
        ("site", "zero"),
    ]
    assert [row[2] for row in table("terms")[:5]] == ["NA", *["poly(cover, 2)"] * 2, "mined", "NA"]
    levels = table("levels")
    assert levels[:2] == [("mined", "no", "FALSE"), ("mined", "yes", "FALSE")] and len(levels) == 25
    assert "choose from" in zicount.error("show", model, "--table", "nothing")


def test_a_posterior_lists_its_priors(zicount, tmp_path):
    model = tmp_path / "model.json"
    sampler = "--method", "nuts", "--prior", "coef[ment] ~ normal(0, 0.5)"
    zicount("fit", STUDENTS, "art ~ ment", "--family", "nb", *sampler, "--save", model)
    priors = zicount.json("show", model, "--table", "priors")
    assert priors[1]["prior"] == "normal(0, 0.5)" and all(row["prior"] for row in priors)


def test_the_report_says_how_the_fit_ended(zicount):
    report = zicount.json("fit", STUDENTS, "art ~ ment + I(2 * ment)", "--family", "poisson")
    assert (report["kind"], report["stop"], report["effective_df"]) == ("maximum", "finished", 2)
    assert report["note_codes"] == ["aliased"] and report["formula"] == "art ~ ment + I(2 * ment)"


def test_a_failing_test_does_not_cost_the_model(zicount, tmp_path):
    model = tmp_path / "model.json"
    run = zicount("fit", STUDENTS, "art ~ 1", "--hypothesis", "z = 0", "--save", model, status=2)
    assert "Observations: 915" in run.stdout and zicount.json("show", model)["nobs"] == 915


def strings(folder):
    """Each string in a folder's C source, with neighbours joined, and its file."""
    string = r'"(?:[^"\\\n]|\\.)*"'
    for path in sorted((ROOT / folder).rglob("*.[ch]")):
        for found in re.findall(rf"/\*.*?\*/|'\\?.'|((?:{string}\s*)+)", path.read_text(), re.S):
            yield path.name, "".join(piece[1:-1] for piece in re.findall(string, found))


def test_the_library_names_no_flag_and_the_command_no_function(zicount):
    assert [found for found in strings("lib") if re.search(r"--[a-z]", found[1])] == []
    assert [found for found in strings("examples/cli") if "zic_" in found[1]] == []
    # Only a C caller can reach these.
    for_callers = "chunked_problem.c", "statement.c", "predict.c"
    naming = [found for found in strings("lib") if re.search(r"\bzic_", found[1])]
    assert [found for found in naming if found[0] not in for_callers] == []
    manual = zicount("--manual").stdout.replace("\\-", "-")
    assert "zic_" not in manual and "the option" not in manual
    named = {name for _, text in strings("lib") for name in re.findall(r"option `([a-z-]+)`", text)}
    assert {name for name in named if f"--{name} " not in manual} == {"data", "formula"}


def test_the_version_macros_are_the_version(zicount):
    header = (ROOT / "include/zicount/core.h").read_text()
    version = ".".join(re.findall(r"#define ZICOUNT_VERSION_\w+ (\d+)", header))
    assert zicount("--version").stdout.split()[1] == version


def test_a_papers_table_has_the_smooths(zicount):
    fit = ("fit", STUDENTS, "art ~ fem + s(ment)", "--family=nb")
    (smooth,) = zicount.json(*fit)["smooths"]
    assert re.search(
        rf"s\(ment\) +\| +10 \| +{smooth['edf']:.2f} ", zicount(*fit, "--format=markdown").stdout
    )
