"""The recipes of docs/moving.md give what their packages gave in tests/references/moving*."""
import csv
import io
import json

import pytest
from conftest import ROOT

RECIPES = [
    recipe
    for name in ("moving.json", "moving-statsmodels.json", "moving-mixed.json")
    for recipe in json.loads((ROOT / "tests/references" / name).read_text())
]


def recipes_with(key):
    chosen = [recipe for recipe in RECIPES if key in recipe]
    return pytest.mark.parametrize("recipe", chosen, ids=lambda recipe: recipe["name"])


@recipes_with("mean")
def test_posterior_recipe(zicount, recipe):
    """The default priors differ from brms's, which moves a mean by a small share of its SD."""
    report = zicount.json("fit", recipe["data"], recipe["formula"], *recipe["args"])
    assert len(report["parameters"]) == len(recipe["mean"])
    for found, mean, sd in zip(report["parameters"], recipe["mean"], recipe["sd"]):
        assert found["estimate"] == pytest.approx(mean, abs=sd / 4)
        assert found["se"] == pytest.approx(sd, rel=0.15)


@recipes_with("loglik")
def test_recipe(zicount, tmp_path, recipe):
    model, data = tmp_path / "model.json", recipe["data"]
    report = zicount.json("fit", data, recipe["formula"], *recipe["args"], "--save", model)
    assert report["loglik"] == pytest.approx(recipe["loglik"], abs=2e-3)
    for part in {"zero", "dispersion"} & set(recipe):
        found = [p["estimate"] for p in report["parameters"] if p["part"] == part]
        assert found == pytest.approx(recipe[part], abs=2e-3)
    if "se" in recipe:
        assert [p["se"] for p in report["parameters"]] == pytest.approx(recipe["se"], rel=1e-3)

    def predicted(column, *options):
        output = zicount("predict", model, data, *options).stdout
        return [float(row[column]) for row in csv.DictReader(io.StringIO(output))]

    for quantity, values in recipe.get("predicted", {}).items():
        assert predicted(quantity, "--add", quantity)[:5] == pytest.approx(values, rel=1e-3)
    if "typical" in recipe:
        assert predicted("mean", "--groups=typical")[:5] == pytest.approx(
            recipe["typical"], rel=1e-3
        )
    if "slope" in recipe:
        margins = zicount.json("fit", data, recipe["formula"], *recipe["args"], "--margins")
        assert margins["margins"][-1]["estimate"] == pytest.approx(recipe["slope"], rel=1e-4)
    if "vuong" in recipe:
        models = ("--models=zip,zap", "--penalty=0")
        pair = zicount.json("compare", data, recipe["formula"], *models)["pairs"][0]
        assert pair["vuong"] == pytest.approx(recipe["vuong"], abs=1e-3)
        assert pair["vuong_p"] == pytest.approx(recipe["vuong_p"], rel=1e-2)
