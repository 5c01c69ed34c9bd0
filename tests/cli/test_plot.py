"""The figure of a fit."""
import random
import shutil
from xml.etree import ElementTree

import pytest

STUDENTS = "examples/data/biochemists.csv"
needs_gnuplot = pytest.mark.skipif(not shutil.which("gnuplot"), reason="gnuplot is not installed")


def texts(path):
    elements = ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")
    return ["".join(element.itertext()).strip() for element in elements]


@needs_gnuplot
def test_a_fit_has_four_panels(zicount, tmp_path):
    run = zicount("fit", STUDENTS, "art ~ fem + ment | kid5", "--plot", tmp_path / "fit.svg")
    drawn = "\n".join(texts(tmp_path / "fit.svg"))
    for words in "rootogram", "Quantile residuals", "Count part", "Zero part", "femWomen", "kid5":
        assert words in drawn
    assert run.stderr == ""


@needs_gnuplot
@pytest.mark.parametrize("name, start", [("fit.png", b"\x89PNG"), ("fit.pdf", b"%PDF")])
def test_the_name_chooses_the_format(zicount, tmp_path, name, start):
    zicount("fit", STUDENTS, "art ~ 1", "--family", "poisson", "--plot", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


@needs_gnuplot
def test_large_counts_are_pooled(zicount, tmp_path):
    draw = random.Random(1)
    rows = "y\n" + "".join(f"{int(draw.gammavariate(3, 5000)) * (i % 4)}\n" for i in range(400))
    zicount("fit", "-", "y ~ 1", "--plot", tmp_path / "fit.svg", stdin=rows)
    assert any("Pooled counts" in text for text in texts(tmp_path / "fit.svg"))


@needs_gnuplot
def test_labels_stay_text(zicount, tmp_path):
    labels = ["a", "`echo run`", "<b>&amp;", "50%d_x^2", 'say "é"', "back\\n@x"]
    quoted = ['"' + label.replace('"', '""') + '"' for label in labels]
    rows = "g,y\n" + "".join(f"{label},{y}\n" for label in quoted for y in (1, 2, 4))
    options = "--family", "poisson", "--reference", "g=a", "--plot", tmp_path / "fit.svg"
    zicount("fit", "-", "y ~ g", *options, stdin=rows)
    assert {"g" + label for label in labels[1:]} <= set(texts(tmp_path / "fit.svg"))


def test_without_gnuplot_the_model_is_still_saved(zicount, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    options = "--plot", tmp_path / "fit.svg", "--save", tmp_path / "model.json"
    assert "gnuplot is not installed" in zicount.error("fit", STUDENTS, "art ~ 1", *options)
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]
