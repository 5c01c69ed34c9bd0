"""zicount batch, against pscl (tests/references/batch.R), from each form of matrix."""
import csv
import io
import json
import math
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXPECTED = json.loads((ROOT / "tests/references/batch.json").read_text())
RESPONSES = ["visits", "hospital", "chronic", "school"]
with open(ROOT / "examples/data/nmes.csv") as source:
    PEOPLE = [{"id": f"p{i}", **row} for i, row in enumerate(csv.DictReader(source))]


@pytest.fixture
def write(tmp_path):
    def write_rows(name, rows, delimiter=","):
        with open(tmp_path / name, "w") as file:
            csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)
        return tmp_path / name

    return write_rows


def table(columns, people=PEOPLE):
    return [columns] + [[person[column] for column in columns] for person in people]


@pytest.fixture
def samples(write):
    return write("samples.csv", table(["id", "gender", "health"]))


@pytest.fixture
def batch(zicount, samples):
    def run(counts, *options, formula="~ gender + health", status=0, samples=samples):
        arguments = "batch", counts, samples, formula, "--family", "zap", *options
        finished = zicount(*arguments, status=status)
        rows = list(csv.DictReader(io.StringIO(finished.stdout)))
        return finished.stderr if status == 2 else rows

    return run


def column(rows, name):
    return [float(row[name]) for row in rows]


def check(rows, names=RESPONSES):
    assert [row["response"] for row in rows] == names
    assert column(rows, "loglik") == pytest.approx(EXPECTED["loglik"], abs=1e-4)
    assert column(rows, "count_gendermale") == pytest.approx(EXPECTED["gender"], abs=1e-5)


@pytest.mark.parametrize(
    "key, df, options",
    [("count", 2, []), ("all", 4, ["--part", "all"]), ("wald", 2, ["--wald"])],
)
def test_tests_of_a_factor(batch, write, key, df, options):
    rows = batch(write("counts.csv", table(["id", *RESPONSES])), "--test", "health", *options)
    check(rows)
    assert column(rows, "chisq") == pytest.approx(EXPECTED[key], rel=1e-4)
    assert column(rows, "df") == [df] * 4


def test_adjusted_p_values(batch, write):
    counts = write("counts.csv", table(["id", *RESPONSES]))
    rows = batch(counts, "--test", "gender", "--part", "zero")
    for key in "p", "adjusted_p":
        assert column(rows, key) == pytest.approx(EXPECTED[key], rel=1e-4, abs=0)


def test_samples_are_matched_by_name_on_either_side(batch, write):
    backwards = table(["id", *RESPONSES], PEOPLE[::-1])
    check(batch(write("rows.csv", backwards)))
    check(batch(write("columns.tsv", zip(*backwards), "\t")))


def test_unmatched_names_are_an_error_unless_order_is_asked_for(batch, write):
    rows = table(["id", *RESPONSES])
    rows[3][0] = "someone"
    assert '"p2"' in batch(write("counts.csv", rows), status=2)
    counts = write("counts.csv", [["X" + row[0], *row[1:]] for row in rows])
    assert "--samples-in" in batch(counts, status=2)
    check(batch(counts, "--samples-in", "rows"))


def test_unnamed_samples_are_taken_in_order(batch, write):
    unnamed = write("unnamed.csv", table(["gender", "health"]))
    check(batch(write("counts.csv", table(RESPONSES)), samples=unnamed))
    short = write("short.csv", table(RESPONSES, PEOPLE[1:]))
    assert "4406 samples" in batch(short, samples=unnamed, status=2)


def test_matrix_market(batch, write):
    entries = [
        [j + 1, i + 1, person[name]]
        for i, person in enumerate(PEOPLE)
        for j, name in enumerate(RESPONSES)
        if person[name] != "0"
    ]
    banner = "%%MatrixMarket matrix coordinate integer general".split()
    head = [banner, ["%", "comment"], [4, len(PEOPLE), len(entries)]]
    counts = write("matrix.mtx", head + entries, " ")
    check(batch(counts), ["1", "2", "3", "4"])
    names = write("features.tsv", [[name, "Gene Expression"] for name in RESPONSES], "\t")
    check(batch(counts, "--names", names))
    assert "one line for each" in batch(counts, "--names", write("few", [["a"]]), status=2)
    assert "announces" in batch(write("cut.mtx", head + entries[1:], " "), status=2)
    assert "line 4" in batch(write("wide.mtx", head + [[5, 1, 1]], " "), status=2)


def test_a_file_with_only_its_header_is_named(batch, write):
    header = ["gene"] + [person["id"] for person in PEOPLE]
    assert "empty.csv has names, but no counts" in batch(write("empty.csv", [header]), status=2)


def test_a_bad_response_has_its_own_row(batch, write):
    rows = table(["id", *RESPONSES])
    rows[0][2], rows[7][2] = "=cmd()", "1.5"
    first, bad, *_ = batch(write("counts.csv", rows), "--test", "health", status=1)
    assert (first["status"], first["error"]) == ("converged", "")
    assert (bad["response"], bad["status"], bad["p"]) == ("'=cmd()", "failed", "NA")
    assert "row 7" in bad["error"]


def test_totals_make_an_offset(zicount, write):
    counts = write("counts.csv", [["a", "b"], [1, 3], [2, 8], [0, 6]])
    samples = write("samples.csv", [["group"], ["u"], ["u"], ["v"]])
    options = "~ offset(log(depth))", "--total", "depth", "--family", "poisson"
    rows = list(csv.DictReader(io.StringIO(zicount("batch", counts, samples, *options).stdout)))
    assert column(rows, "count_(Intercept)") == pytest.approx([math.log(0.15), math.log(0.85)])


def test_bad_terms_and_formulas(batch, write):
    counts = write("counts.csv", table(["id", *RESPONSES]))
    assert "it has `gender`, `health`" in batch(counts, "--test", "helth", status=2)
    assert "interaction" in batch(counts, "--test", "health", formula="~ gender*health", status=2)
    assert "begin with ~" in batch(counts, formula="visits ~ gender", status=2)
