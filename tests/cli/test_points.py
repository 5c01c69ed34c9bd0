"""Fields over points: their representations, options and products."""
import csv
import io
import math
import random

import pytest

POISSON = ("--family", "poisson")
COD = "examples/data/pcod.csv"


def read(run, name):
    return [float(row[name]) for row in csv.DictReader(io.StringIO(run.stdout))]


def values(report, key):
    return [parameter[key] for parameter in report["parameters"]]


def write(path, header, rows):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path


def survey(path, count, years=1, stretch=1.0, angle=0.0, moving=False):
    """Simulated counts about a sum of waves, stretched along a direction."""
    generator, rows = random.Random(1), []
    places = [(generator.random(), generator.random()) for _ in range(count * years)]
    for year in range(years):
        waves = [[generator.gauss(0, s) for s in (9, 9, 9)] for _ in range(60)]
        for u, v in places[year * count * moving :][:count]:
            a = (u * math.cos(angle) + v * math.sin(angle)) / stretch
            b = (v * math.cos(angle) - u * math.sin(angle)) * stretch
            mean = math.exp(2.5 + sum(math.cos(p * a + q * b + r) for p, q, r in waves) / 8)
            rows.append((u, v, year, max(round(generator.gauss(mean, math.sqrt(mean))), 0)))
    return write(path, "u,v,year,y", rows)


@pytest.mark.parametrize("name", ["se", "fails"])
@pytest.mark.parametrize("options", ["", ", smoothness = 2.5", ", neighbours = 12", ", knots = 60"])
def test_places_ten_metres_apart_give_the_errors_of_duplicates(zicount, name, options):
    data = f"tests/data/matern-close-{name}.csv"
    near, same = (
        zicount.json("fit", data, f"y ~ matern({places}{options})", *POISSON, "--lonlat")
        for places in ("lon, lat", "lon0, lat0")
    )
    assert near["status"] == "converged"
    assert values(near, "se") == pytest.approx(values(same, "se"), rel=0.01)


def test_a_field_spans_the_globe(zicount, tmp_path):
    """The values come from the dense covariance of great-circle distances."""
    data, model = "tests/data/lonlat-global.csv", tmp_path / "m.json"
    formula = "y ~ exponential(lon, lat)"
    report = zicount.json("fit", data, formula, *POISSON, "--lonlat", "--save", model)
    assert report["loglik"] == pytest.approx(-659.742, abs=1e-3)
    assert values(report, "estimate")[1:] == pytest.approx([0.9753, 4140], rel=1e-4)
    seam = write(tmp_path / "seam.csv", "lon,lat", [(-180, 10), (180, 10), (0, 90), (77, 90)])
    field = read(zicount("field", model, seam), "field")
    assert field[::2] == pytest.approx(field[1::2], abs=1e-6)


@pytest.mark.parametrize(
    "term,years,moving",
    [
        ("matern(u, v{})", 1, False),
        ("matern(u, v, anisotropy = TRUE{})", 1, False),
        ("matern(u, v{}):iid(year)", 3, True),
        ("matern(u, v{}):rw1(year)", 2, False),
    ],
)
def test_all_earlier_places_as_neighbours_are_exact(zicount, tmp_path, term, years, moving):
    data, found = survey(tmp_path / "d.csv", 30, years, moving=moving), []
    new = write(tmp_path / "new.csv", "u,v,year", [(0.5, 0.5, 0), (0.1, 1.2, 1), (0.3, 0.3, 5)])
    for option in (", neighbours = 30", ", exact = TRUE"):
        formula, model = "y ~ " + term.format(option), tmp_path / "m.json"
        report = zicount.json("fit", data, formula, *POISSON, "--save", model)
        run = zicount("field", model, new)
        found.append([report["loglik"], *read(run, "field"), *read(run, "field_sd")])
    assert found[0] == pytest.approx(found[1], abs=2e-3)


def test_the_default_is_near_the_exact_fit_and_says_what_it_is(zicount, tmp_path):
    data = survey(tmp_path / "d.csv", 400)
    chosen = zicount.json("fit", data, "y ~ matern(u, v)", *POISSON)
    exact = zicount.json("fit", data, "y ~ matern(u, v)", *POISSON, "--exact")
    for own, truth in zip(chosen["parameters"], exact["parameters"]):
        assert own["estimate"] == pytest.approx(truth["estimate"], abs=0.25 * truth["se"])
    assert (
        "Vecchia's approximation on 400 places" in zicount("fit", data, "y ~ matern(u, v)").stdout
    )
    moved = zicount.json("fit", data, "y ~ matern(1000 * u + 5e5, 1000 * v)", *POISSON)
    assert moved["loglik"] == pytest.approx(chosen["loglik"], abs=1e-4)


def rough_survey(path, count, years):
    """Simulated counts near 150 at crowded places, about waves from a Matern spectrum."""
    generator, rows = random.Random(1), []
    places = [(generator.random() ** 2, generator.random() ** 2) for _ in range(count)]
    edges = [0.0] + [0.3 * 1.07**k for k in range(90)]
    for year in range(years):
        waves = []
        for low, high in zip(edges, edges[1:]):
            angle, length = generator.uniform(0, math.tau), high * math.sqrt(8) / 0.3
            size = math.sqrt(2 / (1 + low**2) - 2 / (1 + high**2))
            phase = generator.uniform(0, math.tau)
            waves.append((size, length * math.cos(angle), length * math.sin(angle), phase))
        for u, v in places:
            mean = math.exp(5 + 0.8 * sum(s * math.cos(p * u + q * v + r) for s, p, q, r in waves))
            rows.append((u, v, year, max(round(generator.gauss(mean, math.sqrt(mean))), 0)))
    return write(path, "u,v,year,y", rows)


@pytest.mark.parametrize(
    "term,finer,count,years",
    [
        ("matern(u, v{}):ar1(year)", ", neighbours = 12", 1050, 2),
        ("matern(u, v{}):ar1(year)", ", exact = TRUE", 260, 2),
    ],
)
def test_the_default_keeps_what_large_counts_see(zicount, tmp_path, term, finer, count, years):
    data = rough_survey(tmp_path / "d.csv", count, years)
    chosen, close = (
        zicount.json("fit", data, "y ~ " + term.format(option), *POISSON) for option in ("", finer)
    )
    for own, truth in zip(chosen["parameters"], close["parameters"]):
        assert own["estimate"] == pytest.approx(truth["estimate"], abs=0.25 * truth["se"])
    assert chosen["loglik"] == pytest.approx(close["loglik"], abs=3)


def test_anisotropy_finds_its_direction(zicount, tmp_path):
    data = survey(tmp_path / "d.csv", 600, stretch=math.sqrt(3), angle=0.5)
    report = zicount.json("fit", data, "y ~ matern(u, v, anisotropy = TRUE)", *POISSON)
    a, b = values(report, "estimate")[-2:]
    assert math.hypot(a, b) == pytest.approx(math.log(3), abs=0.3)
    assert math.atan2(b, a) / 2 == pytest.approx(0.5, abs=0.15)


def test_a_walks_forecast_adds_a_step_a_year(zicount, tmp_path):
    data, model = survey(tmp_path / "d.csv", 30, 3), tmp_path / "m.json"
    report = zicount.json("fit", data, "y ~ matern(u, v):rw1(year)", *POISSON, "--save", model)
    new = write(tmp_path / "new.csv", "u,v,year", [(0.5, 0.5, 2), (0.5, 0.5, 6)])
    now, later = read(zicount("field", model, new), "field_sd")
    assert later**2 - now**2 == pytest.approx(4 * values(report, "estimate")[1] ** 2, rel=1e-4)


def test_a_field_that_vanishes_is_reported(zicount, tmp_path):
    rows = [(k % 5, k // 5 % 5, k // 25, 5) for k in range(75)]
    data = write(tmp_path / "d.csv", "u,v,year,y", rows)
    report = zicount.json("fit", data, "y ~ matern(u, v):ar1(year)", *POISSON)
    assert report["status"] == "boundary" and values(report, "flag")[1:] == ["boundary"] * 3
    boundary, intervals = report["notes"]
    assert "without this field" in boundary and "places are few" in intervals


def test_a_mesh_far_too_coarse_still_predicts_sense(zicount, tmp_path):
    """Independent places send the range to 0 and the nominal sd without bound."""
    generator, model = random.Random(2), tmp_path / "m.json"
    counts = [round(math.exp(generator.gauss(2, 0.7))) for _ in range(16)]
    rows = [(k % 4, k // 4, count) for k, count in enumerate(counts)] * 3
    data = write(tmp_path / "d.csv", "u,v,y", rows)
    zicount("fit", data, "y ~ matern(u, v, largest_edge = 1.6)", *POISSON, "--save", model)
    run = zicount("field", model, write(tmp_path / "new.csv", "u,v", [(1.3, 1.4)]))
    assert 0.1 < read(run, "field_sd")[0] < 1.5 and 1 < read(run, "mean")[0] < 50


def test_a_grid_in_other_units_is_refused(zicount, tmp_path):
    model = tmp_path / "m.json"
    zicount("fit", survey(tmp_path / "d.csv", 30), "y ~ matern(u, v)", *POISSON, "--save", model)
    grid = write(tmp_path / "grid.csv", "u,v", [(100 + k, 500) for k in range(20)])
    assert "other units" in zicount.error("predict", model, grid)


def test_cod_on_a_given_mesh_match_sdmtmb(zicount):
    """The value is that of sdmTMB 0.7.4.9024, on this mesh from fmesher."""
    fields = "matern(X, Y) + matern(X, Y):iid(year)"
    report = zicount.json(
        "fit",
        COD,
        f"density ~ 0 + factor(year) + log(depth) + I(log(depth)^2) + {fields}",
        "--family=tweedie",
        "--vertices=tests/data/pcod-vertices.csv",
        "--triangles=tests/data/pcod-triangles.csv",
    )
    assert report["loglik"] == pytest.approx(-6255.99489122, abs=1e-4)
