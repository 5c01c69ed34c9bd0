"""The options that read a table. A Poisson fit to one factor gives the logs of its means."""
import math

import pytest

ROWS = [(1, "café"), (3, "café"), (5, "tea"), (7, "tea")]


def estimates(zicount, *arguments, **options):
    report = zicount.json("fit", *arguments, "--family", "poisson", **options)
    return {p["name"]: math.exp(p["estimate"]) for p in report["parameters"]}


def test_standard_input_with_a_reference_level(zicount):
    text = "Orders\n\ny;drink\n" + "".join(f"{y},0;{drink}\r\n" for y, drink in ROWS)
    found = estimates(zicount, "-", "y ~ drink", "--reference", "drink=tea", stdin=text)
    assert found == pytest.approx({"(Intercept)": 6, "drinkcafé": 1 / 3})


@pytest.mark.parametrize("encoding", ["windows-1252", "UTF-16"])
def test_another_encoding_is_an_option_that_the_error_names(zicount, tmp_path, encoding):
    path = tmp_path / "orders.csv"
    path.write_text("y\tdrink\n" + "".join(f"{y}\t{drink}\n" for y, drink in ROWS), encoding)
    assert "--encoding" in zicount.error("fit", path, "y ~ drink")
    found = estimates(zicount, path, "y ~ 0 + drink", "--encoding", encoding)
    assert found == pytest.approx({"drinkcafé": 2, "drinktea": 6})


def test_a_stray_word_is_named_and_can_be_declared_missing(zicount):
    text = "y\n1\nunknown\n5\n"
    assert 'row 2: `y` is "unknown"' in zicount.error("fit", "-", "y ~ 1", stdin=text)
    found = estimates(zicount, "-", "y ~ 1", "--missing", "unknown", stdin=text)
    assert found == pytest.approx({"(Intercept)": 3})


def test_a_text_column_keeps_its_labels(zicount):
    text = "y,country\n2,NA\n6,ZA\n"
    found = estimates(zicount, "-", "y ~ 0 + country", "--text", "country", stdin=text)
    assert found == pytest.approx({"countryNA": 2, "countryZA": 6})
