"""Areas in the formats that users have, their risks and their maps, on North Carolina's counties."""
import csv
import io
import json
import math
import shutil
import statistics

import pytest
from conftest import ROOT

SIDS = "examples/data/nc_sids.csv"
OUTLINES = "examples/data/nc_counties.geojson"
FORMULA = "deaths ~ offset(log(births)) + bym2(county)"
COUNTIES = json.loads((ROOT / OUTLINES).read_text())


def fit(zicount, graph, *options, data=SIDS):
    return zicount.json("fit", data, FORMULA, "--family=poisson", "--graph", graph, *options)


def refusal(zicount, graph, *options):
    return zicount.error("fit", SIDS, FORMULA, "--graph", graph, *options)


def write(path, text):
    path.write_text(text)
    return path


def collection(path, features):
    return write(path, json.dumps({"type": "FeatureCollection", "features": features}))


def columns(run):
    rows = list(csv.DictReader(io.StringIO(run.stdout)))
    return {name: [float(row[name]) for row in rows] for name in rows[0]}


def vertices(coordinates):
    nested = isinstance(coordinates[0], list)
    return set().union(*map(vertices, coordinates)) if nested else {tuple(coordinates)}


def edge_list(path, shared):
    """The counties, by their codes, that share at least so many vertices."""
    features = COUNTIES["features"]
    points = {f["properties"]["fips"]: vertices(f["geometry"]["coordinates"]) for f in features}
    pairs = [
        f"{a},{b}" for a in points for b in points if a < b and len(points[a] & points[b]) >= shared
    ]
    return write(path, "\n".join(["from,to", *pairs]) + "\n")


def test_every_format_gives_the_graph_of_its_edges(zicount, tmp_path):
    """GeoDa's file has the counties that share a side, and outlines add those that share a corner."""
    codes = {f["properties"]["name"]: f["properties"]["fips"] for f in COUNTIES["features"]}
    header, *rows = (ROOT / SIDS).read_text().splitlines()
    lines = [codes[name] + "," + rest for name, rest in (row.split(",", 1) for row in rows)]
    by_code = write(tmp_path / "codes.csv", "\n".join([header, *lines]) + "\n")
    gal = (ROOT / "tests/data/areas/sids2.gal").read_text().splitlines()[1:]
    inla = ["100"] + [f"{area} {others}" for area, others in zip(gal[::2], gal[1::2])]
    for graph, data, shared in (
        ("tests/data/areas/sids2.gal", by_code, 2),
        (write(tmp_path / "nc.adj", "\n".join(inla)), by_code, 2),
        (OUTLINES, by_code, 1),
        (OUTLINES, SIDS, 1),
        ("tests/data/areas/sids2.shp", SIDS, 1),
    ):
        expected = fit(zicount, edge_list(tmp_path / "edges.csv", shared), data=by_code)["loglik"]
        assert fit(zicount, graph, data=data)["loglik"] == pytest.approx(expected, abs=1e-6)


def test_a_file_that_is_no_graph_is_explained(zicount, tmp_path):
    point = {"type": "Feature", "geometry": {"type": "Point", "coordinates": [1, 2]}}
    assert "no GeoJSON polygon" in refusal(zicount, collection(tmp_path / "a.json", [point]))
    assert "b.json: line 1" in refusal(zicount, write(tmp_path / "b.json", '{"type": '))
    assert 'area "2"' in refusal(zicount, write(tmp_path / "c.gal", "2\n1 1\n2\n2 3\n1\n"))
    assert "says 3 areas" in refusal(zicount, write(tmp_path / "d.gal", "3\n1 1 2\n2 1 1\n"))
    assert "as a shapefile" in refusal(zicount, write(tmp_path / "e.shp", "not a shapefile"))
    assert '"Ashe"' in refusal(zicount, collection(tmp_path / "f.json", COUNTIES["features"][1:]))
    assert '"Ashe"' in refusal(zicount, OUTLINES, "--area-id=fips")


def test_two_columns_that_could_name_the_areas_are_not_guessed(zicount, tmp_path):
    names = [feature["properties"]["name"] for feature in COUNTIES["features"]]
    features = [
        feature | {"properties": {"own": own, "other": other}}
        for feature, own, other in zip(COUNTIES["features"], names, reversed(names))
    ]
    path = collection(tmp_path / "two.json", features)
    assert "--area-id" in refusal(zicount, path)
    assert fit(zicount, path, "--area-id=own")["loglik"] == fit(zicount, OUTLINES)["loglik"]


def test_an_area_without_rows_is_named(zicount, tmp_path):
    lines = (ROOT / SIDS).read_text().splitlines()
    data = write(tmp_path / "d.csv", "\n".join(x for x in lines if not x.startswith("Dare")) + "\n")
    run = zicount("fit", data, FORMULA, "--family=poisson", "--graph", OUTLINES)
    assert '"Dare"' in run.stdout


def test_the_field_of_bym2_has_one_meaning(zicount, tmp_path):
    model, effects = tmp_path / "m.json", tmp_path / "effects.csv"
    fit(zicount, OUTLINES, "--save", model, "--effects", effects)
    listed = [
        row for row in csv.DictReader(io.StringIO(effects.read_text())) if "field" in row.values()
    ]
    areas = "".join(f"{row['level']},1\n" for row in listed)
    found = columns(zicount("field", model, write(tmp_path / "d.csv", "county,births\n" + areas)))
    assert len(listed) == 100
    assert found["field"] == pytest.approx([float(row["estimate"]) for row in listed], abs=1e-9)
    assert found["field_sd"] == pytest.approx([float(row["se"]) for row in listed], rel=1e-6)


def test_exceedance_agrees_with_the_posteriors_draws(zicount, tmp_path):
    model = tmp_path / "m.json"
    fit(zicount, OUTLINES, "--method=nuts", "--save", model)
    found = columns(zicount("field", model, SIDS, "--risk", "--threshold=1.2"))
    births = [
        float(row["births"]) for row in csv.DictReader((ROOT / SIDS).read_text().splitlines())
    ]
    assert statistics.fmean(found["risk"], births) == pytest.approx(1)
    expected = [mean / risk for mean, risk in zip(found["mean"], found["risk"])]
    for level in (0.4, 0.8):
        upper = columns(zicount("predict", model, SIDS, "--level", level))["mean_upper"]
        at_limit = [k for k in range(200) if abs(math.log(upper[k] / expected[k] / 1.2)) < 0.015]
        assert at_limit
        for k in at_limit:
            assert found["exceedance"][k] == pytest.approx((1 - level) / 2, abs=0.06)


@pytest.mark.skipif(not shutil.which("gnuplot"), reason="gnuplot is not installed")
def test_a_choropleth_needs_every_areas_outline(zicount, tmp_path):
    model, figure = tmp_path / "m.json", tmp_path / "map.svg"
    fit(zicount, OUTLINES, "--save", model)
    zicount("field", model, SIDS, "--risk", "--outlines", OUTLINES, "--plot", figure)
    assert "Exceedance" in figure.read_text() and figure.read_text().count("<polygon") >= 200
    partial = collection(tmp_path / "partial.json", COUNTIES["features"][1:])
    assert '"Ashe"' in zicount.error("field", model, SIDS, "--outlines", partial, "--plot", figure)


def test_a_map_is_clipped_to_a_boundary(zicount, tmp_path):
    model = tmp_path / "m.json"
    formula = "deaths ~ offset(log(births)) + matern(lon, lat)"
    zicount("fit", SIDS, formula, "--family=poisson", "--lonlat", "--save", model)
    triangle = 'WKT\n"POLYGON ((-81 35, -78 35, -81 36, -81 35))"\n'
    run = zicount("map", model, "--boundary", write(tmp_path / "b.csv", triangle), "--cells=30")
    for row in csv.DictReader(io.StringIO(run.stdout)):
        x, y = float(row["x"]) + 81, float(row["y"]) - 35
        assert (row["field"] != "NA") == (x > 0 and y > 0 and x / 3 + y < 1)
