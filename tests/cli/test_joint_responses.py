"""Several responses fitted jointly, by mvbind()."""
import csv
import io
import math
import random
import statistics

import pytest

NMES = "examples/data/nmes.csv"


def poisson(generator, mean):
    count, product = 0, generator.random()
    while product > math.exp(-mean):
        count, product = count + 1, product * generator.random()
    return count


@pytest.fixture
def sites(tmp_path):
    """Simulated: two inflated counts at 40 sites, whose effects have the correlation 0.6."""
    generator, rows = random.Random(4), []
    for site in range(40):
        u = generator.gauss(0, 1)
        effects = 0.6 * u, 0.5 * (0.6 * u + 0.8 * generator.gauss(0, 1))
        for _ in range(5):
            x = round(generator.gauss(0, 1), 2)
            a = (generator.random() > 0.3) * poisson(generator, math.exp(1 + 0.4 * x + effects[0]))
            b = (generator.random() > 0.2) * poisson(
                generator, math.exp(0.7 - 0.3 * x + effects[1])
            )
            rows.append((site, x, a, b))
    path = tmp_path / "sites.csv"
    path.write_text("site,x,a,b\n" + "".join("%d,%g,%d,%d\n" % row for row in rows))
    return path, rows


def zip_probability(y, eta, logit):
    pi = 1 / (1 + math.exp(-logit))
    return pi * (y == 0) + (1 - pi) * math.exp(y * eta - math.exp(eta)) / math.factorial(y)


def integrated_loglik(rows, values):
    """Sums the bivariate ZIP's likelihood over a grid of both standardised effects of each site."""
    step, rho = 0.125, values[8]
    grid = [k * step for k in range(-48, 49)]
    area = step**2 / (2 * math.pi * math.sqrt(1 - rho**2))
    density = [
        [math.exp((rho * u * v - (u * u + v * v) / 2) / (1 - rho**2)) for v in grid] for u in grid
    ]

    def given(site, k, z):
        intercept, slope, logit, sd = values[k:8:2]
        return math.prod(
            zip_probability(row[2 + k], intercept + slope * row[1] + sd * z, logit) for row in site
        )

    total = 0
    for first in range(0, len(rows), 5):
        a, b = ([given(rows[first:][:5], k, z) for z in grid] for k in (0, 1))
        total += math.log(
            area * sum(f * sum(map(float.__mul__, line, b)) for f, line in zip(a, density))
        )
    return total


def test_the_bivariate_zip_is_the_maximum_of_a_brute_force_integral(zicount, sites):
    path, rows = sites
    report = zicount.json(
        "fit",
        path,
        "mvbind(a, b) ~ x + (1 | site) | 1",
        "--family",
        "zip",
        "--method",
        "quadrature",
        "--nodes",
        25,
    )
    values = [p["estimate"] for p in report["parameters"]]
    assert report["loglik"] == pytest.approx(integrated_loglik(rows, values), abs=1e-5)
    for j, parameter in enumerate(report["parameters"]):
        step = [0.01 * parameter["se"] * (k == j) for k in range(len(values))]
        up, down = ([v + sign * s for v, s in zip(values, step)] for sign in (1, -1))
        rise = integrated_loglik(rows, up) - integrated_loglik(rows, down)
        assert abs(rise / 0.02) < 0.01, parameter["name"]


@pytest.mark.parametrize(
    "terms", ["chronic + insurance", "0 + chronic | 1", "chronic | school | gender"]
)
def test_without_shared_effects_each_response_has_its_own_fit(zicount, terms):
    options = "--family", "zanb"
    joint = zicount.json("fit", NMES, f"mvbind(visits, hospital) ~ {terms}", *options)
    alone = [zicount.json("fit", NMES, f"{y} ~ {terms}", *options) for y in ("visits", "hospital")]
    assert joint["loglik"] == pytest.approx(sum(fit["loglik"] for fit in alone), abs=1e-5)
    assert len(joint["parameters"]) == sum(len(fit["parameters"]) for fit in alone)


def test_a_shared_term_has_one_coefficient(zicount, sites):
    report = zicount.json("fit", sites[0], "mvbind(a, b) ~ shared(x)", "--family", "poisson")
    assert [p["name"] for p in report["parameters"]] == ["responsea", "responseb", "x"]
    assert report["notes"] == []


def test_new_rows_do_not_take_the_effects_of_the_fitted_rows(zicount, sites, tmp_path):
    model = tmp_path / "model.json"
    zicount("fit", sites[0], "mvbind(a, b) ~ x + (1 | row)", "--family", "poisson", "--save", model)

    def predict(*arguments, **options):
        return list(
            csv.DictReader(io.StringIO(zicount("predict", model, *arguments, **options).stdout))
        )

    new = predict("-", stdin="x\n0\n0\n")
    assert [row["response"] for row in new] == ["a", "a", "b", "b"]
    assert new[0] == new[1] and new[2] == new[3]
    fitted = [float(row["mean"]) for row in predict(sites[0])]
    assert statistics.correlation(fitted[:200], [row[2] for row in sites[1]]) > 0.9


@pytest.mark.parametrize(
    "formula, words",
    [
        ("mvbind(a) ~ x", "two or more"),
        ("mvbind(a, a) ~ x", "different columns"),
        ("mvbind(a, c) ~ x", "no column `c`"),
        ("mvbind(a, b) ~ b", "cannot be a term"),
        ("mvbind(a, b) ~ .", "shared()"),
    ],
)
def test_bad_formulas_are_named(zicount, sites, formula, words):
    assert words in zicount.error("fit", sites[0], formula)
