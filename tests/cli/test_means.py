"""Estimated marginal means against emmeans (tests/references/means.R), and effect curves."""
import csv
import io
import json
import math
import shutil
from pathlib import Path

import pytest

EXPECTED = json.loads((Path(__file__).parents[1] / "references/means.json").read_text())
OWLS = "tests/data/owls.csv"
SALAMANDERS = "examples/data/salamanders.csv"
STUDENTS = "examples/data/biochemists.csv"
MODELS = {
    OWLS: ["calls ~ food * parent + arrival + offset(log(brood)) + (1 | nest) | food"],
    SALAMANDERS: ["count ~ spp + mined + cover + (1 | site) | mined", "--family", "zip"],
}


@pytest.fixture
def model(tmp_path):
    return tmp_path / "model.json"


@pytest.fixture
def means(zicount, model):
    """The means of a typical group, which are the ones that emmeans gives."""

    def run(data, *options):
        zicount("fit", data, *MODELS[data], "--method", "laplace", "--save", model)
        return zicount.json("means", model, data, "--groups", "typical", *options)

    return run


def agree(rows, name, intervals=True):
    """Our intervals allow for the number of groups, so they are emmeans's or a little wider."""
    expected = EXPECTED[name]
    assert len(rows) == len(expected["estimate"])
    for k, row in enumerate(rows):
        se, width = expected["se"][k], expected["upper"][k] - expected["lower"][k]
        assert row["estimate"] == pytest.approx(expected["estimate"][k], abs=0.01 * se)
        assert row["se"] == pytest.approx(se, rel=0.01)
        assert 0.99 < (row["upper"] - row["lower"]) / width < 1.25
        if "p" in expected:
            assert expected["p"][k] - 0.005 < row["p"] < expected["p"][k] + 0.05


def rows_of(run):
    return list(csv.DictReader(io.StringIO(run.stdout)))


def test_the_owls_agree_with_emmeans(means):
    report = means(OWLS, "--by", "food,parent", "--pairs")
    agree(report["means"], "owls")
    agree(report["contrasts"], "owl_pairs")
    assert report["contrasts"][0]["contrast"] == "(Deprived, Female) - (Deprived, Male)"
    at = ["--at", "arrival=23", "--at", "brood=1"]
    within = means(OWLS, "--by", "food", "--within", "parent", "--ratios", *at)["contrasts"]
    agree(within, "owl_within")
    assert [row["parent"] for row in within] == ["Female", "Male"]


def test_the_salamanders_agree_with_emmeans(means):
    report = means(SALAMANDERS, "--by", "spp", "--ratios")
    agree(report["means"], "species")
    agree(report["contrasts"], "species_ratios")
    agree(means(SALAMANDERS, "--by", "spp", "--control", "GP")["contrasts"], "species_control")
    linear = means(SALAMANDERS, "--by", "spp", "--pairs", "--quantity", "count_predictor")
    agree(linear["contrasts"], "species_linear")


def test_a_hurdle_at_given_values_agrees_with_emmeans(zicount, model):
    zicount("fit", STUDENTS, "art ~ fem + mar + kid5 + ment", "--family", "zap", "--save", model)
    report = zicount.json("means", model, STUDENTS, "--by=kid5", "--at=kid5=0,1,2", "--at=ment=10")
    agree(report["means"], "children")


def test_the_population_is_the_typical_group_times_the_lognormal_mean(zicount, means, model):
    typical = means(SALAMANDERS, "--by", "mined")["means"]
    sd = zicount.json("show", model)["parameters"][-1]["estimate"]
    report = zicount.json("means", model, SALAMANDERS, "--by", "mined")
    assert report["treatment"]["terms"][0]["treatment"] == "population"
    for own, other in zip(report["means"], typical):
        assert own["estimate"] == pytest.approx(other["estimate"] * math.exp(sd**2 / 2), rel=1e-6)


@pytest.mark.parametrize("method", ["inla", "nuts"])
def test_a_posterior_gives_nearly_the_same_means(zicount, model, method):
    found = []
    for chosen in "newton", method:
        zicount(
            "fit",
            STUDENTS,
            "art ~ fem + ment | 1",
            "--family=zip",
            "--method",
            chosen,
            "--save",
            model,
        )
        found.append(zicount.json("means", model, STUDENTS, "--by", "fem", "--ratios"))
    for table in "means", "contrasts":
        for maximum, posterior in zip(found[0][table], found[1][table]):
            for key in "estimate", "se", "lower", "upper":
                assert posterior[key] == pytest.approx(maximum[key], abs=0.3 * maximum["se"])
    assert "no p-values" in zicount.error("means", model, STUDENTS, "--by=fem", "--adjust=holm")


def test_an_empty_cell_has_no_mean(zicount, model, tmp_path):
    data = tmp_path / "cells.csv"
    cells = ["a,u", "a,v", "b,u"]
    rows = [f"{cell},{k + y}\n" for k, cell in enumerate(cells) for y in (1, 3)]
    data.write_text("f,g,y\n" + "".join(rows))
    zicount("fit", data, "y ~ f * g", "--family", "poisson", "--save", model)
    found = [row["estimate"] for row in zicount.json("means", model, data, "--by", "f,g")["means"]]
    assert found[:3] == pytest.approx([2, 3, 4]) and found[3] is None
    report = zicount.json("means", model, data, "--by", "f", "--pairs")
    assert [row["estimate"] for row in report["means"]] == [pytest.approx(2.5), None]
    assert report["contrasts"][0]["estimate"] is None


@pytest.mark.parametrize(
    "options, words",
    [
        (["--by", "spp", "--at", "spp=newt"], '"newt" is no level of `spp`'),
        (["--by", "DOY"], "does not use `DOY`"),
        (["--by", "site"], "not kept as fitted"),
        (["--by", "spp,spp"], "named twice"),
        (["--at", "cover=deep"], "takes numbers"),
        (["--at", "cover"], "such as x=1,2"),
        (["--pairs"], "two means or more"),
        (["--by", "spp", "--control", "newt"], 'no mean is labelled "newt"'),
        (["--by", "spp", "--control", "GP", "--adjust", "tukey"], "for all pairs"),
    ],
)
def test_bad_requests_name_their_cause(zicount, means, model, options, words):
    means(SALAMANDERS)
    assert words in zicount.error("means", model, SALAMANDERS, *options)


def test_a_curve_is_the_means_along_its_variable(zicount, means, model):
    means(OWLS)
    rows = rows_of(zicount("curves", model, OWLS))
    assert {(row["variable"], row["by"], row["quantity"]) for row in rows} == {
        ("arrival", "NA", "count_mean"),
        ("arrival", "NA", "mean"),
        ("food", "parent", "count_mean"),
        ("food", "parent", "p_structural"),
        ("food", "parent", "mean"),
    }
    point = [row for row in rows if row["variable"] == "arrival" and row["quantity"] == "mean"][30]
    (mean,) = zicount.json("means", model, OWLS, "--at", f"arrival={point['x']}")["means"]
    for key in "estimate", "se", "lower", "upper":
        assert float(point[key]) == pytest.approx(mean[key], rel=1e-9)


@pytest.mark.skipif(shutil.which("gnuplot") is None, reason="needs gnuplot")
def test_curves_are_plotted_for_each_part(zicount, means, model, tmp_path):
    means(SALAMANDERS)
    zicount("curves", model, SALAMANDERS, "--plot", tmp_path / "curves.svg")
    figure = (tmp_path / "curves.svg").read_text()
    counts = [figure.count(title) for title in ("Count part", "Zero part", "Overall mean")]
    assert counts == [3, 1, 3]


def test_a_surfaces_curves_keep_to_the_data(zicount, tmp_path):
    model, data = tmp_path / "m.json", tmp_path / "d.csv"
    data.write_text("y,x,z\n" + "".join(f"{k * k % 7},{k + k % 5},{k}\n" for k in range(100)))
    zicount("fit", data, "y ~ x * z", "--family=poisson", "--save", model)
    spans = {}
    for row in csv.DictReader(io.StringIO(zicount("curves", model, data).stdout)):
        spans.setdefault(row["by_level"], []).append(float(row["x"]))
    found = {level: (min(x), max(x)) for level, x in spans.items()}
    assert found == {"10": (0, 33), "50": (30, 73), "90": (70, 103)}


def test_the_ticks_years_compare_as_in_emmeans(zicount, tmp_path):
    """From glmmTMB's nbinom2 fit of the same formula, by emmeans's pairs()."""
    model, ticks = tmp_path / "m.json", "examples/data/ticks.csv"
    formula = "ticks ~ factor(year) + height + (1 | location/brood)"
    report = zicount.json("fit", ticks, formula, "--family=nb", "--save", model)
    assert report["aic"] == pytest.approx(1791.8, abs=0.05)
    options = ["--by=year", "--pairs", "--ratios", "--groups=typical"]
    found = zicount.json("means", model, ticks, *options)
    for name, expected in ("means", [1.688, 5.424, 0.628]), ("contrasts", [0.311, 2.687, 8.632]):
        assert [row["estimate"] for row in found[name]] == pytest.approx(expected, abs=1e-3)
