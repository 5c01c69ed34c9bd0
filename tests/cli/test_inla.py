"""INLA's check of itself, and criteria against cross-validation. The inputs under tests/data are
simulated."""
import csv
import io

import pytest

CROSSED = ("y ~ x + f + (1|g) + (1|h) | 1", "--zeros", "hurdle", "--link", "probit")
OWN_EFFECT = ("fit", "tests/data/loo-true-nb.csv", "y ~ x + (1 | id)", "--family", "poisson")
BIOCHEMISTS = ("fit", "examples/data/biochemists.csv", "art ~ .", "--family", "zinb")


@pytest.mark.parametrize("family", ["nb-shanker", "nb-lindley"])
def test_criteria_are_near_those_of_nuts_whatever_the_labels(zicount, family):
    """NUTS gives 205 for DIC and 203 for WAIC and LOOIC."""
    options = (*CROSSED, "--family", family, "--method", "inla")
    first, second = (
        zicount.json("fit", f"tests/data/{name}.csv", *options, "--integration", "grid")
        for name in ("inla-criteria", "inla-criteria-relabelled")
    )
    for criterion, value in {"dic": 205, "waic": 203, "looic": 203}.items():
        assert first[criterion] == pytest.approx(second[criterion], abs=0.2)
        assert first[criterion] == pytest.approx(value, abs=2.5)


def test_a_weak_inflation_is_handed_over(zicount):
    fit = zicount.json(*BIOCHEMISTS, "--method", "inla")
    sampled = zicount.json(*BIOCHEMISTS, "--method", "nuts", "--seed", "2")
    assert fit["method"] == "nuts" and "handed over" in fit["notes"][-1]
    for found, right in zip(fit["parameters"], sampled["parameters"]):
        assert found["se"] == pytest.approx(right["se"], rel=0.15)


def test_a_chosen_rule_is_kept_and_its_failure_reported(zicount):
    fit = zicount.json(*BIOCHEMISTS, "--method", "inla", "--integration", "grid", status=1)
    assert (fit["method"], fit["status"]) == ("inla", "not_converged")


def test_a_well_determined_posterior_needs_no_check(zicount):
    fit = zicount.json(*BIOCHEMISTS[:-1], "zanb", "--method", "inla")
    assert (fit["method"], fit["notes"]) == ("inla", [])


def test_a_rare_event_has_the_error_of_nuts(zicount, tmp_path):
    """In 2013 one count of 40 is positive. NUTS gives its mean an error of 0.072."""
    data, model = "tests/data/inla-population-se.csv", tmp_path / "model.json"
    formula = "y ~ (1 | site) | factor(year)"
    zicount("fit", data, formula, "--family", "zanb", "--method", "inla", "--save", model)
    text = zicount("predict", model, data, "--groups", "population").stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    assert float(rows[2]["mean_se"]) == pytest.approx(0.072, rel=0.15)


@pytest.mark.parametrize("method", ["inla", "nuts"])
def test_looic_integrates_a_row_s_own_effect_out(zicount, method):
    """Integrating each effect out by quadrature gives 802.7; importance sampling alone, 748."""
    fit = zicount.json(*OWN_EFFECT, "--method", method)
    assert fit["looic"] == pytest.approx(802.7, abs=1.5)
    assert not fit["criteria"]["high_pareto_k"]


def test_compare_ranks_as_cross_validation_does(zicount):
    report = zicount.json(
        *("compare", "tests/data/loo-true-nb.csv", "y ~ x", "--against", "y ~ x + (1 | id)"),
        *("--models", "poisson", "--method", "inla", "--folds", "150"),
    )
    assert report["criterion"] == "looic"
    for model, validated in zip(report["models"], report["cross_validation"]):
        assert model["looic"] == pytest.approx(validated["deviance"], abs=1)


def test_new_groups_are_harder_to_predict_than_new_rows(zicount):
    fit = ("fit", "examples/data/salamanders.csv", "count ~ spp + (1 | site)", "--family", "nb")
    rows = zicount.json(*fit, "--folds", "5")["cross_validation"][0]
    groups = zicount.json(*fit, "--fold-by", "site")["cross_validation"][0]
    assert groups["deviance"] > rows["deviance"] + 100
    assert groups["se"] > 2 * rows["se"]


def test_what_cannot_be_cross_validated_is_refused(zicount):
    fit = ("fit", "examples/data/salamanders.csv", "count ~ site", "--family")
    assert "fixed factor" in zicount.error(*fit, "nb", "--fold-by", "site")
    assert "quasi" in zicount.error(*fit, "quasipoisson", "--folds", "2")


def test_a_population_s_error_has_the_curvature_of_the_link(zicount, tmp_path):
    """Without latent terms the population is the one group there is."""
    data, model = "tests/data/inla-population-se.csv", tmp_path / "model.json"
    options = ("--family", "zap", "--method", "inla", "--integration", "grid", "--save", model)
    zicount("fit", data, "y ~ 1 | factor(year)", *options)
    known, population = (
        [float(row["mean_se"]) for row in csv.DictReader(io.StringIO(text))]
        for text in (
            zicount("predict", model, data, "--groups", groups).stdout
            for groups in ("known", "population")
        )
    )
    assert population == pytest.approx(known, rel=0.03)
