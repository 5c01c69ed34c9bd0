"""Time, area and point terms through the command, on the North Carolina counts."""
import csv
import io
import json
import math
import os
import shutil
import statistics

import pytest
from conftest import ROOT

SIDS = "examples/data/nc_sids.csv"
GRAPH = ("--graph", "examples/data/nc_sids_adjacency.csv")
FIXED = "deaths ~ I(nonwhite_births/births) + offset(log(births))"
CASES = json.loads((ROOT / "tests/references/spatial.json").read_text())


def fit(zicount, term, *options):
    return zicount.json("fit", SIDS, f"{FIXED} + {term} | 1", "--family=zap", *options)


def refusal(zicount, term, *options):
    return zicount.error("fit", SIDS, f"{FIXED} + {term} | 1", *options)


def columns(run):
    rows = list(csv.DictReader(io.StringIO(run.stdout)))
    return {name: [float(row[name].replace("NA", "nan")) for row in rows] for name in rows[0]}


def hypers(report):
    return [p["estimate"] for p in report["parameters"] if p["part"] == "latent"]


def write(path, text):
    path.write_text(text)
    return path


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_laplace_matches_r(zicount, case):
    zicount.check_case(case)


@pytest.mark.parametrize("term", ["bym2(county)", "car(county):ar1(year)"])
def test_inla_agrees_with_nuts(zicount, tmp_path, term):
    found = {}
    for method, options in (
        ("inla", ()),
        (
            "nuts",
            (
                "--draws=1500",
                "--chains=2",
            ),
        ),
    ):
        model = tmp_path / method
        report = fit(zicount, term, *GRAPH, "--method", method, "--save", model, *options)
        found[method] = report, columns(zicount("field", model, SIDS))
    (inla, inla_field), (nuts, nuts_field) = found.values()
    for ours, sampled in zip(inla["parameters"], nuts["parameters"]):
        if ours["part"] != "latent":
            assert ours["estimate"] == pytest.approx(sampled["estimate"], abs=0.1 * sampled["se"])
            assert ours["se"] == pytest.approx(sampled["se"], rel=0.1)
    assert inla["dic"] == pytest.approx(nuts["dic"], abs=1.5)
    assert inla["waic"] == pytest.approx(nuts["waic"], abs=2.5)
    assert inla_field["field"] == pytest.approx(nuts_field["field"], abs=0.03)
    ratios = [a / b for a, b in zip(inla_field["field_sd"], nuts_field["field_sd"])]
    assert statistics.median(ratios) == pytest.approx(1, abs=0.08)


def test_a_forecast_decays_to_the_prior(zicount, tmp_path):
    report = fit(zicount, "icar(county):ar1(year)", *GRAPH, "--save", tmp_path / "model")
    sd, phi = hypers(report)
    rows = "".join(f"Ashe,{year},1000,100\n" for year in (1979, 1984, 1989))
    far = "".join(f"{name},2979,1000,100\n" for name in counties())
    later = write(tmp_path / "later.csv", "county,year,births,nonwhite_births\n" + rows + far)
    found = columns(zicount("field", tmp_path / "model", later))
    assert found["field"][:4] == pytest.approx(
        [found["field"][0] * phi**k for k in (0, 1, 2, 200)]
    )
    assert statistics.geometric_mean(found["field_sd"][3:]) == pytest.approx(sd, rel=1e-3)
    assert all(mean > 0 for mean in found["mean"])


def counties():
    with open(ROOT / SIDS) as file:
        return sorted({row["county"] for row in csv.DictReader(file)})


def test_a_fine_mesh_and_many_knots_approach_the_exact_field(zicount):
    exact = fit(zicount, "matern(lon, lat)", "--lonlat", "--exact")
    for options in (("--largest-edge=12",), ("--knots=90",)):
        near = fit(zicount, "matern(lon, lat)", "--lonlat", *options)
        assert near["loglik"] == pytest.approx(exact["loglik"], abs=0.25)
        assert hypers(near) == pytest.approx(hypers(exact), rel=0.1)


def test_kriging_near_a_fitted_place_gives_its_field(zicount, tmp_path):
    fit(zicount, "exponential(lon, lat)", "--save", tmp_path / "model")
    with open(ROOT / SIDS) as file:
        rows = [f"{float(r['lon']) + 1e-9!r},{r['lat']},9,1\n" for r in csv.DictReader(file)]
    moved = write(tmp_path / "moved.csv", "lon,lat,births,nonwhite_births\n" + "".join(rows))
    fitted, kriged = (columns(zicount("field", tmp_path / "model", data)) for data in (SIDS, moved))
    for name in ("field", "field_sd"):
        assert kriged[name] == pytest.approx(fitted[name], abs=1e-5)


def test_a_users_mesh_carries_the_field(zicount, tmp_path):
    points = "".join(f"{-86 + i},{32 + j}\n" for j in range(7) for i in range(13))
    cells = [13 * j + i + 1 for j in range(6) for i in range(12)]
    triangles = "".join(f"{v},{v + 1},{v + 14}\n{v},{v + 14},{v + 13}\n" for v in cells)
    mesh = ("--vertices", write(tmp_path / "v.csv", "x,y\n" + points), "--triangles")
    own = write(tmp_path / "t.csv", "a,b,c\n" + triangles)
    fit(zicount, "matern(lon, lat)", *mesh, own, "--save", tmp_path / "model")
    header = "lon,lat,births,nonwhite_births\n"
    line = write(
        tmp_path / "new.csv",
        header + "-80,35,9,1\n-79,35,9,1\n-79.75,35,9,1\n,35,9,1\n",
    )
    left, right, between, missing = columns(zicount("field", tmp_path / "model", line))["field"]
    assert between == pytest.approx(0.75 * left + 0.25 * right)
    assert math.isnan(missing)
    outside = write(tmp_path / "far.csv", header + "0,0,9,1\n")
    assert "outside the mesh" in zicount.error("predict", tmp_path / "model", outside)
    bad = write(tmp_path / "bad.csv", "a,b,c\n0,1,2\n")
    assert "numbered from 1 to 91" in refusal(zicount, "matern(lon, lat)", *mesh, bad)


@pytest.mark.parametrize("term", ["matern(lon, lat)", "exponential(lon, lat):ar1(year)"])
def test_a_map_is_the_field_on_a_grid(zicount, tmp_path, term):
    fit(zicount, term, "--lonlat", "--save", tmp_path / "model")
    grid = columns(zicount("map", tmp_path / "model", "--cells=8"))
    cells = [cell for cell in zip(*grid.values()) if not math.isnan(cell[2])]
    rows = "".join(f"{x!r},{y!r},1979,9,1\n" for x, y, _, _ in cells)
    places = write(tmp_path / "places.csv", "lon,lat,year,births,nonwhite_births\n" + rows)
    found = columns(zicount("field", tmp_path / "model", places))
    assert len(cells) > 15
    assert found["field"] == pytest.approx([cell[2] for cell in cells])
    assert found["field_sd"] == pytest.approx([cell[3] for cell in cells])


@pytest.mark.skipif(not shutil.which("gnuplot"), reason="gnuplot is not installed")
def test_maps_are_drawn(zicount, tmp_path):
    model, figure = tmp_path / "model", tmp_path / "map.svg"
    fit(zicount, "matern(lon, lat, mesh = TRUE)", "--lonlat", "--save", model)
    zicount("map", model, "--plot", figure, "--cells=20")
    assert "Mesh" in figure.read_text() and "Standard deviation" in figure.read_text()
    zicount("field", model, SIDS, "--plot", figure, "--x=lon", "--y=lat")
    assert "Predicted count" in figure.read_text()


def test_a_coarse_mesh_is_noted(zicount):
    report = fit(zicount, "matern(lon, lat)", "--lonlat", "--largest-edge=150", "--cutoff=60")
    assert any("short for its mesh" in note for note in report["notes"])


def test_bad_geometry_is_explained(zicount, tmp_path):
    assert "--graph" in refusal(zicount, "car(county)")
    partial = write(tmp_path / "edges.csv", "a,b\nAshe,Surry\n")
    assert '"Alleghany"' in refusal(zicount, "car(county)", "--graph", partial)
    assert "not a longitude" in refusal(zicount, "matern(lon, births)", "--lonlat")
    assert "choose one of" in refusal(zicount, "matern(lon, lat)", "--exact", "--knots=9")
    assert "smoothness 1" in refusal(zicount, "matern(lon, lat, mesh = 1)", "--smoothness=1.5")
    assert "distinct times" in refusal(zicount, "rw2(year)")
    assert "needs --method inla" in refusal(zicount, "ar1(year)", "--integration=ccd")


def test_the_sids_example_lists_raised_counties(zicount):
    assert "Scotland" in zicount.example("sids")


def test_the_lyme_study_prefers_the_papers_models(zicount):
    path = ROOT / os.environ.get("ZICOUNT_SHARED", "../shared") / "data/illinois_lyme.csv"
    if not path.exists():
        pytest.skip("the Illinois counts are not bundled; ZICOUNT_SHARED names their folder")
    rows = zicount.example("lyme_illinois", path).splitlines()[1:7]
    ours, papers = ([float(row[32:].split()[k]) for row in rows] for k in (0, 1))
    # The paper's two best models are the ZIP and the Poisson hurdle with modelled zeros.
    assert set(sorted(ours)[:2]) == {ours[papers.index(dic)] for dic in sorted(papers)[:2]}
    # A hurdle's zero part is a logistic regression, whose covariates lower R's AIC by 61.1.
    assert [ours[0] - ours[2], ours[3] - ours[5]] == pytest.approx([61.1, 61.1], abs=2)
    assert ours.index(max(ours)) == papers.index(max(papers))


@pytest.mark.parametrize(
    "term, limit",
    [("bym2(county)", 0.5), ("car(county)", 0.9), ("bym2(county):ar1(year)", 0.5)],
)
def test_a_proportion_has_a_complexity_prior(zicount, term, limit):
    options = (*GRAPH, "--method=inla")
    summary = zicount("fit", SIDS, f"{FIXED} + {term} | 1", "--family=zap", *options).stdout
    assert f"pc({limit}, 0.6667): P(proportion < {limit}) = 0.6667" in summary
    tight = hypers(fit(zicount, term, *options, "--prior=rho ~ pc(0.05, 0.999)"))
    assert tight[1] < 0.05 < hypers(fit(zicount, term, *options))[1]
    assert "cannot apply" in refusal(zicount, term, *options, "--prior=rho ~ pc(1, 0.5)")
