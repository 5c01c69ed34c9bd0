"""Random slopes on awkward covariates, and variances that a design cannot determine."""
import csv
import io
from statistics import fmean, stdev

import pytest
from conftest import ROOT


@pytest.fixture
def data(tmp_path):
    """The salamanders, with columns that shift, repeat or relabel others."""
    with open(ROOT / "examples/data/salamanders.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    for number, row in enumerate(rows):
        row.update(year=2000 + int(row["sample"]), twice=2 * float(row["DOP"]), ones=1)
        row.update(place=row["site"][::-1], row=number)
    path = tmp_path / "data.csv"
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def column(rows, name):
    return [float(row[name]) for row in rows]


@pytest.mark.parametrize("method", ["nuts", "inla"])
def test_a_posterior_ignores_the_origin_of_a_slope(zicount, data, tmp_path, method):
    def fit(time):
        model, effects = tmp_path / "model.json", tmp_path / "effects.csv"
        formula = f"count ~ mined + {time} + (1 + {time} | site)"
        options = (
            "--family",
            "poisson",
            "--method",
            method,
            "--save",
            model,
            "--effects",
            effects,
        )
        report = zicount.json("fit", data, formula, *options)
        means = column(table(zicount("predict", model, data).stdout), "mean")
        return report, means, table(effects.read_text())

    near, near_means, near_effects = fit("sample")
    far, far_means, far_effects = fit("year")
    assert far["waic"] == pytest.approx(near["waic"], abs=3)
    assert far["parameters"][-2]["estimate"] == pytest.approx(
        near["parameters"][-2]["estimate"], rel=0.05
    )
    assert far["parameters"][-3]["estimate"] == pytest.approx(
        2002.5 * far["parameters"][-2]["estimate"], rel=0.01
    )
    assert far_means == pytest.approx(near_means, rel=0.15)
    for name, factor in (("estimate", -2002.5), ("se", 2002.5)):
        values = column(far_effects, name)
        assert values[1::2] == pytest.approx(column(near_effects, name)[1::2], abs=0.03)
        assert values[::2] == pytest.approx([factor * slope for slope in values[1::2]], abs=3)


def test_the_draws_of_effects_are_those_of_the_formula(zicount, data, tmp_path):
    effects, draws = tmp_path / "effects.csv", tmp_path / "draws.csv"
    options = ("--family", "poisson", "--method", "nuts", "--effects", effects)
    text = zicount("fit", data, "count ~ (1 + year | site)", *options, "--effect-draws", draws)
    assert "sd(site: count (Intercept)), centred" in text.stdout
    first, intercepts = table(effects.read_text())[0], column(table(draws.read_text()), "effect.1")
    assert fmean(intercepts) == pytest.approx(float(first["estimate"]), abs=0.2 * stdev(intercepts))
    assert stdev(intercepts) == pytest.approx(float(first["se"]), rel=0.15)


def test_a_column_of_ones_keeps_the_priors_at_the_origin(zicount, data):
    formula = "count ~ (0 + ones + sample | site)"
    text = zicount("fit", data, formula, "--family", "poisson", "--method", "inla").stdout
    assert "centred" not in text


@pytest.mark.parametrize("method", ["quadrature", "laplace"])
@pytest.mark.parametrize(
    "terms, simpler",
    [
        ("(1 | site) + (1 | place)", "(1 | site)"),
        ("(1 + mined | site)", "(0 + mined || site)"),
        ("(1 + DOP + twice | site)", "(1 + DOP | site)"),
        ("(1 + ones | site)", "(1 | site)"),
    ],
)
def test_variances_that_cannot_be_told_apart_are_flagged(zicount, data, terms, simpler, method):
    method = "laplace" if "place" in terms else method
    found, expected = (
        zicount.json("fit", data, f"count ~ mined + DOP + {t}", "--family=nb", "--method", method)
        for t in (terms, simpler)
    )
    assert found["status"] == "boundary"
    assert any("cannot determine" in note for note in found["notes"])
    assert not any("cannot determine" in note for note in expected["notes"])
    assert found["loglik"] == pytest.approx(expected["loglik"], abs=0.005)
    assert all(p["flag"] == "boundary" for p in found["parameters"][4:])
    for ours, simple in zip(found["parameters"][:4], expected["parameters"]):
        assert ours["estimate"] == pytest.approx(simple["estimate"], abs=0.02 * simple["se"])
        assert ours["se"] == pytest.approx(simple["se"], rel=0.01)


def test_only_the_confounded_terms_are_flagged(zicount, data):
    formula = "count ~ mined + (1 | site) + (1 | spp) + (1 | place) | (1 | site)"
    latent = zicount.json("fit", data, formula, "--family", "zap")["parameters"][-4:]
    flagged = {p["name"] for p in latent if p["flag"]}
    assert flagged == {"sd(site: count (Intercept))", "sd(place: count (Intercept))"}


@pytest.mark.parametrize("family, noted", [("nb", True), ("poisson", False)])
def test_an_effect_for_each_row_competes_with_theta(zicount, data, family, noted):
    report = zicount.json("fit", data, "count ~ mined + (1 | row)", "--family", family)
    assert any("one observation" in note for note in report["notes"]) == noted
