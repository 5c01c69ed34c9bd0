"""Dates, names, side files and the formats of other programs give what a clean CSV gives."""
import csv
import gzip
import io
import math
import os
import resource
import signal
import subprocess
import xml.dom.minidom

import pytest
from conftest import ROOT

FILES = ROOT / "tests/data/files"
POISSON = ("--family", "poisson")


def means(zicount, *arguments, **options):
    report = zicount.json("fit", *arguments, *POISSON, **options)
    return {p["name"]: math.exp(p["estimate"]) for p in report["parameters"]}


def predicted(zicount, model, text, *arguments):
    output = zicount("predict", model, "-", *arguments, stdin=text).stdout
    return [float(row["mean"]) for row in csv.DictReader(io.StringIO(output))]


def write(path, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def test_dates_are_the_times_of_their_day_numbers(zicount):
    fits = [
        zicount.json(
            "fit", FILES / "simulated-days.csv", f"y ~ x + ar1({time}) | 1", "--family=zip"
        )
        for time in ("date", "t")
    ]
    assert fits[0]["loglik"] == pytest.approx(fits[1]["loglik"], abs=1e-6)


def test_a_saved_model_remembers_its_dates(zicount, tmp_path):
    model = tmp_path / "model.json"
    zicount(
        "fit", "-", "y ~ d", *POISSON, "--save", model, stdin="y,d\n2,2020-03-01\n8,2020-03-03\n"
    )
    assert predicted(zicount, model, "d\n2 Mar 2020\n2020-03-03 12:00\n") == pytest.approx(
        [4, 8 * math.sqrt(2)]
    )
    assert predicted(zicount, model, "d\n20200302\n") == pytest.approx([4])
    assert "--date-order" in zicount.error("predict", model, "-", stdin="d\n02/03/2020\n")
    assert predicted(zicount, model, "d\n02/03/2020\n", "--date-order=dmy") == pytest.approx([4])


def test_a_model_of_format_1_keeps_dates_as_labels(zicount):
    found = predicted(zicount, FILES / "days-format-1.json", "day\n20/02/2020\n18/02/2020\n")
    assert found == pytest.approx([6, 2])


def test_names_match_in_either_case_unless_two_do(zicount, tmp_path):
    text = "Y,ARM,Z,PI\n1,a,1,0\n3,a,2,0\n5,b,4,1\n7,b,3,1\n"
    found = means(zicount, "-", "y ~ . + arm - z - PI", "--reference=ARM=b", stdin=text)
    assert found == pytest.approx({"(Intercept)": 6, "arma": 1 / 3})
    assert means(zicount, "-", "y ~ offset(log(pi))", stdin=text) == pytest.approx(
        {"(Intercept)": 4 / math.pi}
    )
    assert "no column `ab`" in zicount.error("fit", "-", "y ~ ab", stdin="y,Ab,AB\n1,2,3\n")
    model = tmp_path / "model.json"
    zicount("fit", "-", "y ~ x + X", *POISSON, "--save", model, stdin=text.replace("ARM,Z", "x,X"))
    assert "no column `X`" in zicount.error("predict", model, "-", stdin="x\na\n")


def test_gzip_is_read_from_a_file_and_a_pipe(zicount, tmp_path):
    packed = gzip.compress(b"y\n" + b"1\n3\n" * 100000)
    (tmp_path / "y.csv.gz").write_bytes(packed)
    assert means(zicount, tmp_path / "y.csv.gz", "y ~ 1") == pytest.approx({"(Intercept)": 2})
    command = [zicount.path, "fit", "-", "y ~ 1", *POISSON]
    assert b"0.6931" in subprocess.run(command, input=packed, capture_output=True).stdout


@pytest.mark.parametrize(
    "name", ["visits-114.dta", "visits-118.dta", "visits.sav", "visits.xpt", "visits.sas7bdat"]
)
def test_data_sets_of_other_programs(zicount, name):
    """tests/references/data_sets.{py,R} wrote them."""
    path = FILES / name
    assert means(zicount, path, "y ~ 0 + drink") == pytest.approx({"drinkcafé": 2, "drinktea": 6})
    by_day = {"factor(day)2020-02-18": 2, "factor(day)2020-02-20": 16 / 3}
    assert means(zicount, path, "y ~ 0 + factor(day)") == pytest.approx(by_day)
    assert means(zicount, path, "y ~ age", "--missing=98")["age"] == pytest.approx(3**0.1)
    if name.endswith((".xpt", ".sas7bdat")):
        return
    assert means(zicount, path, "y ~ place") == pytest.approx(
        {"(Intercept)": 2, "placerural": 8 / 3}
    )
    assert means(zicount, path, "y ~ place", "--numeric=place")["place"] == pytest.approx(8 / 3)
    assert "don't know" in zicount.error("fit", path, "y ~ age")


def test_a_cut_data_set_is_refused(zicount, tmp_path):
    (tmp_path / "cut.dta").write_bytes((FILES / "visits-114.dta").read_bytes()[:900])
    assert "cannot read" in zicount.error("fit", tmp_path / "cut.dta", "y ~ 1")


AREAS = range(1, 37)


def adjacent(a, b):
    """On a lattice of six by six."""
    return int(abs((a - 1) // 6 - (b - 1) // 6) + abs((a - 1) % 6 - (b - 1) % 6) == 1)


EDGES = [(a, b) for a in AREAS for b in AREAS if a < b and adjacent(a, b)]
PAIRS = [(a, b, adjacent(a, b)) for a in AREAS for b in AREAS]
MATRIX = [[adjacent(a, b) for b in AREAS] for a in AREAS]
GRAPHS = {
    "row names": [("", "a", "b")] + [(k + 1, *e) for k, e in enumerate(EDGES)],
    "pandas": [("", 0, 1)] + [(k, *e) for k, e in enumerate(EDGES)],
    "an id": [("id", "a", "b")] + [(k + 1, *e) for k, e in enumerate(EDGES)],
    "named ends": [("km", "To", "From")] + [(k + 0.5, *e) for k, e in enumerate(EDGES)],
    "all pairs": [("from", "to", "adjacent")] + PAIRS,
    "matrix": [AREAS] + MATRIX,
    "matrix from R": [["", *(f"V{a}" for a in AREAS)]] + [[a, *MATRIX[a - 1]] for a in AREAS],
    "matrix reordered": [["", *AREAS]] + [[a, *MATRIX[a - 1]] for a in reversed(AREAS)],
    "matrix standardised": [AREAS] + [[x / sum(row) for x in row] for row in MATRIX],
}
REFUSED_GRAPHS = {
    "no header": EDGES,
    "has no header": MATRIX,
    "zeros of unknown meaning": [("a", "b", "rook")] + PAIRS,
    "every pair": [("a", "b", "km")] + [(a, b, abs(a - b) + 0.5) for a, b, _ in PAIRS if a != b],
    "count alike": [AREAS] + [[abs(a - b) for b in AREAS] for a in AREAS],
    "#REF!": [("from", "to"), ("#REF!", 2)] + EDGES,
    "areas too": [("area", "n1", "n2")] + [(a, a % 36 + 1, (a + 1) % 36 + 1) for a in AREAS],
}


def fit_areas(run, path, rows):
    model = ("y ~ icar(area)", *POISSON, "--method=laplace", "--graph", write(path, rows))
    return run("fit", FILES / "simulated-areas.csv", *model)


@pytest.mark.parametrize("form", GRAPHS)
def test_forms_of_one_graph(zicount, tmp_path, form):
    plain = fit_areas(zicount.json, tmp_path / "g.csv", [("from", "to")] + EDGES)
    other = fit_areas(zicount.json, tmp_path / "g.csv", GRAPHS[form])
    assert other["loglik"] == pytest.approx(plain["loglik"], abs=1e-6)


@pytest.mark.parametrize("cause", REFUSED_GRAPHS)
def test_a_doubtful_graph_is_refused_by_cause(zicount, tmp_path, cause):
    assert cause in fit_areas(zicount.error, tmp_path / "g.csv", REFUSED_GRAPHS[cause])


def test_knots_and_meshes_are_found_by_name(zicount, tmp_path):
    with open(FILES / "simulated-areas.csv") as file:
        rows = [(int(row["area"]) - 1, row["y"]) for row in csv.DictReader(file)]
    data = write(tmp_path / "d.csv", [("u", "v", "n")] + [(a // 6, a % 6 * 2, y) for a, y in rows])
    points = [(x, y) for x in (-1, 2.5, 6) for y in (-1, 4, 11)]
    corners = [(k, k + j, k + 4) for k in (1, 2, 4, 5) for j in (1, 3)]
    named = [("", "a", "b", "c")] + [(k + 1, *c) for k, c in enumerate(corners)]
    mesh = ("--triangles", write(tmp_path / "t.csv", named), "--vertices")
    forms = [
        [("x", "y")] + points,
        [("", "V1", "V2")] + [(k + 1, *p) for k, p in enumerate(points)],
        [("v", "height", "u")] + [(y, 7, x) for x, y in points],
        [("lat", "lon")] + [(y, x) for x, y in points],
    ]
    for options in (["--knots"], mesh):
        model = ("fit", data, "n ~ matern(u, v)", *POISSON, "--method=laplace", *options)
        logliks = [zicount.json(*model, write(tmp_path / "p.csv", f))["loglik"] for f in forms]
        assert len(set(logliks)) == 1
        assert "no header" in zicount.error(*model, write(tmp_path / "p.csv", points))


def test_count_matrices_compressed_piped_and_in_a_folder(zicount, tmp_path):
    counts = [[1, 3, 2, 5, 7, 6], [9, 4, 5, 2, 0, 1]]
    entries = [f"{g + 1} {c + 1} {counts[g][c]}\n" for g in range(2) for c in range(6)]
    matrix = "%%MatrixMarket matrix coordinate integer general\n2 6 12\n" + "".join(entries)
    files = {
        "matrix.mtx": matrix,
        "features.tsv": "g1\tA\tGene Expression\ng2\tB\tGene Expression\n",
        "barcodes.tsv": "".join(f"c{c}\n" for c in range(6)),
    }
    for name, text in files.items():
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress(text.encode()))
    cells = [(f"c{c}", "ab"[c // 3]) for c in range(6)]
    samples = write(tmp_path / "s.csv", [("cell", "arm")] + cells)
    shuffled = write(tmp_path / "r.csv", [("cell", "arm")] + cells[4:] + cells[:4])

    def estimates(*arguments, **options):
        output = zicount("batch", *arguments[:2], "~ arm", *POISSON, *arguments[2:], **options)
        rows = list(csv.DictReader(io.StringIO(output.stdout)))
        assert [row["response"] for row in rows] == ["g1", "g2"]
        return [math.exp(float(row["count_armb"])) for row in rows]

    names, expected = ("--names", tmp_path / "features.tsv.gz"), pytest.approx([3, 1 / 6])
    assert estimates(tmp_path / "matrix.mtx.gz", samples, *names) == expected
    assert estimates("-", samples, *names, stdin=matrix) == expected
    assert estimates(tmp_path, shuffled) == expected


GROUPED = "y,arm,g\n" + "".join(f"{k % 7},{'ab'[k % 2]},{k % 5}\n" for k in range(60))
SAMPLER = ("--method=nuts", "--chains=2", "--draws=50", "--warmup=50")


def test_chains_do_not_overwrite_an_input(zicount, tmp_path):
    (tmp_path / "c-2.csv").write_text(GROUPED)
    arguments = ("y ~ arm", *SAMPLER, "--chains-csv", tmp_path / "c")
    assert "overwrite" in zicount.error("fit", tmp_path / "c-2.csv", *arguments)
    assert (tmp_path / "c-2.csv").read_text() == GROUPED


@pytest.mark.parametrize("option", ["--save", "--effects", "--draws-csv", "--effect-draws"])
def test_a_write_that_fails_leaves_the_old_file(zicount, tmp_path, option):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    old = write(tmp_path / "old.csv", [["old"]])
    command = [zicount.path, "fit", "-", "y ~ (1 | g)", *POISSON, *SAMPLER, option, old]
    run = subprocess.run(
        command, input=GROUPED.encode(), capture_output=True, preexec_fn=limit_files
    )
    assert run.returncode == 2 and b"cannot write" in run.stderr
    assert old.read_text() == "old\n" and os.listdir(tmp_path) == ["old.csv"]


def test_labels_stay_text_in_every_report(zicount, tmp_path):
    text = GROUPED.replace("arm", "arm\x1b[2J").replace(",b,", ",b\x1b[31m\x9b&#x,")
    data, model, figure = tmp_path / "d.csv", tmp_path / "m.json", tmp_path / "f.svg"
    data.write_text(text)
    reports = [
        zicount("fit", data, "y ~ .", *POISSON, "--margins", "--save", model, "--plot", figure),
        zicount("step", data, "y ~ .", *POISSON),
        zicount("compare", data, "y ~ .", "--models=poisson,nb"),
        zicount("show", model),
        zicount("margins", model, data),
        zicount("fit", data, "y ~ absent", status=2),
        zicount("fit", data, "y ~ .", "--family=\x1b", status=2),
    ]
    for run in reports:
        assert not {"\x1b", "\x9b"} & set(run.stdout + run.stderr), run.args
    xml.dom.minidom.parse(str(figure))


def test_predict_reads_its_own_output(zicount, tmp_path):
    text, model = "y,test\n2,+ve\n6,-ve\n", tmp_path / "model.json"
    zicount("fit", "-", "y ~ test", *POISSON, "--save", model, stdin=text)
    output = zicount("predict", model, "-", "--keep=test", stdin=text).stdout
    assert "'+ve" in output
    assert predicted(zicount, model, output) == pytest.approx([2, 6])
