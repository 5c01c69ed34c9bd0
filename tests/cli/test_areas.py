"""Areas in the formats that users have, their risks and their maps, in North Carolina."""
import collections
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
DEATHS, BIRTHS = collections.Counter(), collections.Counter()
for record in csv.DictReader((ROOT / SIDS).read_text().splitlines()):
    DEATHS[record["county"]] += int(record["deaths"])
    BIRTHS[record["county"]] += int(record["births"])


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
    """GeoDa lists the counties that share a side, and outlines add those that share a corner."""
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


def test_bricks_are_neighbours_without_a_shared_vertex(zicount, tmp_path):
    corners = {f"{i}-{j}": (2 * i + j % 2, j) for i in range(4) for j in range(4)}
    bricks = "".join(
        f'{name},"POLYGON (({x} {y}, {x + 2} {y}, {x + 2} {y + 1}, {x} {y + 1}, {x} {y}))"\n'
        for name, (x, y) in corners.items()
    )
    edges = "".join(
        f"{a},{b}\n"
        for a, (x, y) in corners.items()
        for b, (u, v) in corners.items()
        if abs(x - u) <= 2 and abs(y - v) <= 1
    )
    rows = "".join(f"{name},{1 + x * x + 3 * y},10\n" for name, (x, y) in corners.items())
    data = write(tmp_path / "d.csv", "county,deaths,births\n" + rows)
    found = fit(zicount, write(tmp_path / "bricks.csv", "name,wkt\n" + bricks), data=data)
    expected = fit(zicount, write(tmp_path / "edges.csv", "from,to\n" + edges), data=data)
    assert found["loglik"] == pytest.approx(expected["loglik"], abs=1e-6)


def test_a_file_that_is_no_graph_is_explained(zicount, tmp_path):
    point = {"type": "Feature", "geometry": {"type": "Point", "coordinates": [1, 2]}}
    assert "no GeoJSON polygon" in refusal(zicount, collection(tmp_path / "a.json", [point]))
    assert "b.json: line 1" in refusal(zicount, write(tmp_path / "b.json", '{"type": '))
    assert 'area "2"' in refusal(zicount, write(tmp_path / "c.gal", "2\n1 1\n2\n2 3\n1\n"))
    assert "says 3 areas" in refusal(zicount, write(tmp_path / "d.gal", "3\n1 1 2\n2 1 1\n"))
    assert '"7" is a' in refusal(zicount, write(tmp_path / "g.gal", "2\n1 1 2\n2 2 1 7\n"))
    assert "twice" in refusal(zicount, write(tmp_path / "h.gal", "3\n1 1 2\n2 1 1\n2 1 1\n"))
    assert "LICENSE is no file of outlines" in refusal(zicount, "LICENSE")
    assert "one.csv: an edge list" in refusal(zicount, write(tmp_path / "one.csv", "a\nb\nc\n"))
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


def risks(zicount, model, *options, data=SIDS):
    rows = list(csv.DictReader(io.StringIO(zicount("risk", model, data, *options).stdout)))
    return {
        row.pop("county"): {key: float(x.replace("NA", "nan")) for key, x in row.items()}
        for row in rows
    }


def test_a_saturated_models_risks_are_the_standardised_ratios(zicount, tmp_path):
    """With O of all T deaths, a log ratio's variance is 1 / O - 1 / T, or 1 / O at a known rate."""
    model, total = tmp_path / "m.json", sum(DEATHS.values())
    formula = "deaths ~ offset(log(births)) + county"
    zicount("fit", SIDS, formula, "--family=poisson", "--zeros=none", "--save", model)
    overall = total / sum(BIRTHS.values())
    for options, rate, shared in (((), overall, 1 / total), (("--rate=0.003",), 0.003, 0)):
        found = risks(zicount, model, "--by=county", "--threshold=1.2", *options)
        for county, deaths in (item for item in DEATHS.items() if item[1] > 0):
            expected = rate * BIRTHS[county]
            law = statistics.NormalDist(math.log(deaths / expected), math.sqrt(1 / deaths - shared))
            row = found[county]
            assert (row["observed"], row["expected"]) == pytest.approx((deaths, expected), rel=1e-5)
            assert row["estimate"] == pytest.approx(deaths / expected, rel=1e-4)
            assert row["lower"] == pytest.approx(math.exp(law.inv_cdf(0.025)), rel=1e-3)
            assert row["exceedance"] == pytest.approx(1 - law.cdf(math.log(1.2)), abs=1e-3)
    assert "--by" in zicount.error("risk", model, SIDS)


def require_close(row, mean, se, exceedance):
    assert row["estimate"] == pytest.approx(mean, abs=0.2 * se)
    assert row["se"] == pytest.approx(se, rel=0.15)
    assert row["exceedance"] == pytest.approx(exceedance, abs=0.06)


def test_inla_gives_the_risks_of_the_sampler(zicount, tmp_path):
    found = {}
    for method in ("nuts", "inla"):
        fit(zicount, OUTLINES, "--method", method, "--save", tmp_path / method)
        found[method] = risks(zicount, tmp_path / method, "--threshold=1.2")
    for county, sampled in found["nuts"].items():
        require_close(found["inla"][county], *map(sampled.get, ("estimate", "se", "exceedance")))


@pytest.mark.parametrize("method", ["laplace", "nuts"])
def test_risks_are_those_of_the_rows_joint_draws(zicount, tmp_path, method):
    model = tmp_path / "m.json"
    fit(zicount, OUTLINES, "--method", method, "--save", model)
    counties = [row["county"] for row in csv.DictReader((ROOT / SIDS).read_text().splitlines())]
    drawn = collections.defaultdict(list)
    for means in columns(zicount("draws", model, SIDS, "--replicates=2000")).values():
        rate, totals = sum(means) / sum(BIRTHS.values()), collections.Counter()
        for county, mean in zip(counties, means):
            totals[county] += mean
        for county, total in totals.items():
            drawn[county].append(total / BIRTHS[county] / rate)
    for county, row in risks(zicount, model, "--threshold=1.2").items():
        sample = drawn[county]
        above = statistics.fmean(risk > 1.2 for risk in sample)
        require_close(row, statistics.fmean(sample), statistics.stdev(sample), above)


def test_an_incomplete_row_adds_no_exposure(zicount, tmp_path):
    model = tmp_path / "m.json"
    fit(zicount, OUTLINES, "--save", model)
    rows = "county,births\nAshe,100\nAnson,200\n"
    whole = risks(zicount, model, data=write(tmp_path / "a.csv", rows))
    assert risks(zicount, model, data=write(tmp_path / "b.csv", rows + "Ashe,\n,50\n")) == whole
    assert whole["Ashe"]["estimate"] + 2 * whole["Anson"]["estimate"] == pytest.approx(3)


@pytest.mark.skipif(not shutil.which("gnuplot"), reason="gnuplot is not installed")
def test_a_choropleth_needs_every_areas_outline(zicount, tmp_path):
    model, figure = tmp_path / "m.json", tmp_path / "map.svg"
    fit(zicount, OUTLINES, "--save", model)
    zicount("risk", model, SIDS, "--outlines", OUTLINES, "--plot", figure)
    assert "risk above 1" in figure.read_text() and figure.read_text().count("<polygon") >= 200
    partial = collection(tmp_path / "partial.json", COUNTIES["features"][1:])
    assert '"Ashe"' in zicount.error("field", model, SIDS, "--outlines", partial, "--plot", figure)


@pytest.mark.skipif(not shutil.which("gnuplot"), reason="gnuplot is not installed")
def test_a_plot_leaves_the_grid_as_it_is(zicount, tmp_path):
    model, figure = tmp_path / "m.json", tmp_path / "map.svg"
    zicount("fit", SIDS, "deaths ~ matern(lon, lat)", "--family=poisson", "--save", model)
    plain = zicount("map", model, "--boundary", OUTLINES).stdout
    assert zicount("map", model, "--boundary", OUTLINES, "--plot", figure).stdout == plain
    assert "<image" in figure.read_text()


def test_a_map_is_clipped_to_a_boundary(zicount, tmp_path):
    model = tmp_path / "m.json"
    formula = "deaths ~ offset(log(births)) + matern(lon, lat)"
    zicount("fit", SIDS, formula, "--family=poisson", "--lonlat", "--save", model)
    assert f"{SIDS}: the outlines have no" in zicount.error("map", model, "--boundary", SIDS)
    for far in ("35 -81, 35 -78, 36 -81", "500000 4000000, 600000 4000000, 500000 4100000"):
        boundary = write(tmp_path / "far.csv", f'WKT\n"POLYGON (({far}))"\n')
        assert "other units" in zicount.error("map", model, "--boundary", boundary)
    # The second polygon lies within the first, and is no hole.
    triangle = (
        'WKT\n"POLYGON ((-81 35, -78 35, -81 36, -81 35))"\n'
        '"POLYGON ((-81 35, -80 35, -81 35.5, -81 35))"\n'
    )
    run = zicount("map", model, "--boundary", write(tmp_path / "b.csv", triangle), "--cells=30")
    for row in csv.DictReader(io.StringIO(run.stdout)):
        x, y = float(row["x"]) + 81, float(row["y"]) - 35
        assert (row["field"] != "NA") == (x > 0 and y > 0 and x / 3 + y < 1)


def test_a_graph_of_other_areas_is_named(zicount, tmp_path):
    graph = tmp_path / "edges.csv"
    graph.write_text("from,to\n37001,37003\n")
    message = zicount.error("fit", SIDS, FORMULA, "--graph", graph)
    assert "no area of `county`" in message and '"37001"' in message
