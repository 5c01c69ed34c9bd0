"""fit --save, show, and the files that earlier versions wrote."""
import csv
import json
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]
STUDENTS = "examples/data/biochemists.csv"
FORMULA = "art ~ fem + ment | ment"


@pytest.fixture
def model(zicount, tmp_path):
    zicount("fit", STUDENTS, FORMULA, "--save", tmp_path / "model.json")
    return tmp_path / "model.json"


def test_show_repeats_the_report(zicount, model):
    report = zicount("fit", STUDENTS, FORMULA).stdout
    assert zicount("show", model).stdout == report
    assert zicount("show", "-", stdin=model.read_text()).stdout == report


def test_a_file_in_format_1_still_predicts_as_pscl_does(zicount):
    references = json.loads((TESTS / "references/predict.json").read_text())
    (case,) = (case for case in references["cases"] if case["name"] == "pscl nb inflated logit")
    run = zicount("predict", TESTS / "data/saved/format-1/biochemists.json", STUDENTS)
    rows = list(csv.DictReader(run.stdout.splitlines()))
    means = [float(rows[row - 1]["mean"]) for row in references["rows"]]
    assert means == pytest.approx(case["predict"]["mean"], rel=case["tolerance"])


def test_another_tool_may_lay_the_file_out_anew(zicount, model):
    compact = json.dumps(json.loads(model.read_text()), sort_keys=True, separators=(",", ":"))
    assert zicount("show", "-", stdin=compact).stdout == zicount("show", model).stdout


def test_a_file_cut_anywhere_ends_early(zicount, model):
    text = model.read_text()
    for length in range(len(text) // 2, len(text) // 2 + 60):
        model.write_text(text[:length])
        assert "ends early" in zicount.error("predict", model, STUDENTS)


@pytest.mark.parametrize(
    "change, words",
    [
        (lambda text: "", "not a saved model"),
        (lambda text: "art,fem\n1,Men\n", "not a saved model"),
        (lambda text: '{"loglik": -1}', "not a model that zicount saved"),
        (lambda text: text.replace("Women", "Woman"), "checksum"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "use a newer zicount"),
    ],
)
def test_a_bad_file_is_explained(zicount, model, change, words):
    model.write_text(change(model.read_text()))
    message = zicount.error("predict", model, STUDENTS)
    assert words in message and "model.json" in message


def test_a_failed_fit_leaves_the_earlier_model(zicount, model):
    before = model.read_bytes()
    zicount.error("fit", STUDENTS, "art ~ nothing", "--save", model)
    assert model.read_bytes() == before


@pytest.mark.parametrize("option", ["--save", "--plot"])
def test_an_unwritable_path_stops_the_fit_at_once(zicount, tmp_path, option):
    for path in tmp_path, tmp_path / "absent/file":
        run = zicount("fit", STUDENTS, FORMULA, option, path, status=2)
        assert run.stdout == "" and f"cannot write {path}" in run.stderr


def test_a_model_that_did_not_converge_says_so_when_used(zicount, model):
    document = json.loads(model.read_text())
    document["status"] = "not_converged"
    del document["checksum"]
    run = zicount("predict", "-", STUDENTS, stdin=json.dumps(document), status=1)
    assert "did not converge" in run.stderr and len(run.stdout.splitlines()) == 916


def test_a_wide_factor_saves_small_and_whole(zicount, tmp_path):
    rows = "g,x,y\n" + "".join(f"L{i % 300},{i % 7},{1 + i % 11}\n" for i in range(1500))
    options = "--family", "poisson", "--save", tmp_path / "wide.json"
    report = zicount.json("fit", "-", "y ~ x + g", *options, stdin=rows)
    assert zicount.json("show", tmp_path / "wide.json")["parameters"] == report["parameters"]
    assert (tmp_path / "wide.json").stat().st_size < 100_000
