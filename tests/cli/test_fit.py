"""`zicount fit` on fixed effects: reference results, the report, and the command line itself."""
import json
import math
import random
import re
from pathlib import Path

import pytest

CASES = json.loads((Path(__file__).parents[1] / "references/fixed.json").read_text())
ARTICLES = "examples/data/biochemists.csv"


@pytest.mark.parametrize("method", ["newton", "em"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_reference_results(zicount, case, method):
    zicount.check_case(case | {"args": case["args"] + ["--method", method]})


def test_report_holds_the_criteria(zicount):
    report = zicount.json("fit", ARTICLES, "art ~ fem + ment | ment")
    deviance = -2 * report["loglik"]
    assert (report["family"], report["zeros"]) == ("nb", "inflated")
    assert (report["df"], report["nobs"]) == (6, 915)
    assert report["aic"] == pytest.approx(deviance + 12)
    assert report["aicc"] == pytest.approx(deviance + 12 + 2 * 6 * 7 / 908)
    assert report["bic"] == pytest.approx(deviance + 6 * math.log(915))
    assert report["dic"] is report["waic"] is report["looic"] is None
    assert set(report["seconds"]) == {"read", "design", "fit"}
    for p in report["parameters"]:
        assert p["upper"] == pytest.approx(p["estimate"] + 1.959964 * p["se"], abs=1e-6)
        assert p["p"] == pytest.approx(math.erfc(abs(p["estimate"] / p["se"]) / math.sqrt(2)))


def test_summary_gives_ratios_in_words(zicount):
    text = zicount("fit", "-", "y ~ 1", "--family", "zap", stdin="y\n0\n0\n0\n1\n2\n3\n").stdout
    assert "rate ratio" in text.lower() and "odds ratio" in text.lower()


def test_a_wide_factor_gives_each_levels_mean(zicount):
    """Poisson has a closed form: the log of a level's mean, with variance one over its total."""
    generator = random.Random(5)
    counts = [[generator.randrange(1 + level % 7) for _ in range(6)] for level in range(300)]
    counts[0] = [2, 3, 0, 1, 4, 2]
    rows = "".join(f"{y},g{level:03}\n" for level, ys in enumerate(counts) for y in ys)
    report = zicount.json("fit", "-", "y ~ g", "--family", "poisson", stdin="y,g\n" + rows)
    for total, parameter in zip(map(sum, counts[1:]), report["parameters"][1:]):
        assert parameter["flag"] == (None if total else "separated")
        if total:
            assert parameter["estimate"] == pytest.approx(math.log(total / 12), abs=1e-6)
            assert parameter["se"] == pytest.approx(math.sqrt(1 / total + 1 / 12), rel=1e-4)


@pytest.mark.parametrize("terms", ["t * g", "g + t:g"])
def test_slopes_of_a_wide_factor_do_not_depend_on_the_origin(zicount, terms):
    """A level's two time points are fitted exactly, so its line is known."""
    origin, generator = 1.7e9, random.Random(6)
    means = [(generator.randrange(1, 9), generator.randrange(1, 9)) for _ in range(40)]
    rows = "".join(
        f"{y},{origin + 100 * k},g{level:02}\n"
        for level, pair in enumerate(means)
        for k, y in enumerate(pair)
    )
    report = zicount.json("fit", "-", f"y ~ {terms}", "--family", "poisson", stdin="y,t,g\n" + rows)
    assert report["status"] == "converged"
    found = {p["name"]: p["estimate"] for p in report["parameters"]}
    for level, (first, second) in enumerate(means):
        name = f"gg{level:02}"
        slope = found.get("t", 0) + found.get(f"t:{name}", 0) + found.get(f"{name}:t", 0)
        intercept = found["(Intercept)"] + found.get(name, 0)
        assert slope == pytest.approx(math.log(second / first) / 100, abs=1e-9)
        assert intercept + slope * origin == pytest.approx(math.log(first), abs=1e-5)


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["--family", "zinb", "--zeros", "hurdle"], "contradicts"),
        (["--family", "normal"], "poisson"),
        (["--link", "log"], "cloglog"),
        (["--threads", "two"], "whole number"),
        (["--wieghts", "n"], "no option --wieghts"),
        (["--zeros", "truncated"], "row 1"),
        (["extra"], "quotes"),
    ],
)
def test_bad_options_name_their_cause(zicount, arguments, words):
    assert words in zicount.error("fit", ARTICLES, "art ~ ment", *arguments)


def test_the_man_page_has_every_option_of_the_help(zicount):
    page = zicount("--manual").stdout.replace("\\-", "-")
    commands = re.findall(r"^  (\w+) ", zicount("--help").stdout, re.MULTILINE)
    assert "fit" in commands
    for command in commands:
        for option in re.findall(r"^  (--\S+)", zicount(command, "--help").stdout, re.MULTILINE):
            assert f".B \\&{option} " in page
