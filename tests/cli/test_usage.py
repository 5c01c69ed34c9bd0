"""Command lines as people type them: files that clash, closed pipes, options that combine."""
import csv
import math
import os
import shutil
import subprocess
from collections import Counter

import pytest
from conftest import ROOT

STUDENTS = ROOT / "examples/data/biochemists.csv"
SITES = ROOT / "examples/data/salamanders.csv"


def test_no_output_replaces_an_input_or_another_output(zicount, tmp_path):
    data, link, model = tmp_path / "data.csv", tmp_path / "link.svg", tmp_path / "model.json"
    shutil.copy(SITES, data)
    link.symlink_to(data)
    fit = "fit", data, "count ~ (1 | site) | 1"
    for option, path in ("--save", data), ("--effects", data), ("--plot", link):
        assert "which is an input" in zicount.error(*fit, option, path)
    with data.open() as piped:
        command = [zicount.path, "fit", "-", "count ~ 1", "--save", data]
        assert subprocess.run(command, stdin=piped, capture_output=True).returncode == 2
    assert "both name" in zicount.error(
        *fit, "--save", model, "--effects", f"{tmp_path}/./model.json"
    )
    assert data.read_bytes() == SITES.read_bytes() and not model.exists()
    for _ in range(2):
        zicount(*fit, "--save", model)


@pytest.mark.parametrize("command, option", [("fit", "--effects"), ("compare", "--plot")])
def test_an_unwritable_path_is_found_before_the_fit(zicount, tmp_path, command, option):
    run = zicount(command, SITES, "count ~ (1 | site)", option, tmp_path / "no/a.svg", status=2)
    assert "no/a.svg" in run.stderr and run.stdout == ""


def test_a_figure_is_never_in_another_format_than_its_name(zicount, tmp_path):
    assert ".jpg" in zicount.error("fit", STUDENTS, "art ~ 1", "--plot", tmp_path / "a.jpg")


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_closed_pipe_is_quiet_and_the_model_is_saved(zicount, tmp_path, options):
    reader, writer = os.pipe()
    os.close(reader)
    model = tmp_path / "model.json"
    command = [zicount.path, "fit", STUDENTS, "art ~ factor(phd)", "--save", model, *options]
    run = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert run.stderr == b"" and run.returncode != 0
    assert zicount.json("show", model)["nobs"] == 915


def test_the_level_reaches_every_interval(zicount):
    fit = "fit", STUDENTS, "art ~ kid5", "--family", "nb", "--level", 0.9
    report = zicount.json(*fit, "--margins")
    for line in report["parameters"][1], report["margins"][1]:
        assert line["upper"] - line["estimate"] == pytest.approx(1.6448536 * line["se"])
    text = zicount(*fit, "--margins", "--check", "--profile").stdout
    assert f"{math.exp(report['parameters'][1]['upper']):.4f}" in text
    assert text.count(" 5% ") == 6 and "2.5%" not in text and "97.5%" not in text


def test_trials_are_never_ignored(zicount):
    rows = "s,f,n\n1,3,4\n2,2,4\n3,1,4\n"
    for stated in ["cbind(s, f) ~ 1"], ["s ~ 1", "--trials", "n"]:
        report = zicount.json("fit", "-", *stated, stdin=rows)
        assert report["family"] == "binomial"
        assert report["loglik"] == pytest.approx(math.log(4 * 6 * 4 / 2**12))
        assert "no trials" in zicount.error("fit", "-", *stated, "--family", "zip", stdin=rows)


def test_help_is_a_command_too(zicount):
    assert zicount("help", "fit").stdout == zicount("fit", "--help").stdout
    assert zicount("help").stdout == zicount("--help").stdout


@pytest.mark.parametrize(
    "term, labels",
    [
        ("(1 | site/spp)", ["(1 | site): 23", "(1 | site:spp): 161"]),
        ("(DOY || site)", ["(1 | site): 23", "(0 + DOY | site): 23"]),
        ("(1 | site) | (1 | site)", ["(1 | site): 23"]),
    ],
)
def test_each_grouped_term_has_a_label_of_its_own(zicount, term, labels):
    text = zicount("fit", SITES, f"count ~ {term}", "--family", "zap", "--method", "laplace").stdout
    assert [line[:-7] for line in text.splitlines() if line.endswith(" groups")] == labels


@pytest.mark.parametrize("method", ["laplace", "inla"])
def test_new_rows_need_groups_only_where_they_are_used(zicount, tmp_path, method):
    model = tmp_path / "model.json"
    formula = "count ~ mined + (1 | site/spp) | 1"
    zicount("fit", SITES, formula, "--family", "zip", "--method", method, "--save", model)
    bare, full = "mined\nno\nyes\n", "mined,site,spp\nno,VF-1,GP\nyes,VF-2,PR\n"
    uses = [("predict", model, "-", "--groups", g) for g in ("population", "new", "typical")]
    for use in uses + [("margins", model, "-"), ("simulate", model, "-", "--groups", "typical")]:
        assert zicount(*use, stdin=bare).stdout == zicount(*use, stdin=full).stdout
    for use in ["predict"], ["simulate"], ["simulate", "--groups", "new"]:
        message = zicount.error(*use, model, "-", stdin=bare)
        assert "no column `s" in message and "--groups" in message


@pytest.mark.skipif(shutil.which("gnuplot") is None, reason="needs gnuplot")
def test_a_frequency_table_has_the_rootogram_of_its_rows(zicount, tmp_path):
    with STUDENTS.open() as file:
        tally = Counter(row["art"] for row in csv.DictReader(file))
    table = "art,n\n900,0\n" + "".join(f"{y},{n}\n" for y, n in tally.items())
    zicount("fit", STUDENTS, "art ~ 1", "--plot", tmp_path / "rows.svg")
    zicount("fit", "-", "art ~ 1", "--weights", "n", "--plot", tmp_path / "table.svg", stdin=table)
    rows, weighted = ((tmp_path / n).read_text() for n in ("rows.svg", "table.svg"))
    assert rows.split("Hanging")[0] == weighted.split("Hanging")[0] != rows
