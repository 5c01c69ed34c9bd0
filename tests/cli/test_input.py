"""The options that read a table. A Poisson fit to one factor gives the logs of its means."""
import gzip
import math
import zipfile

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


def test_a_row_that_looks_like_a_total_has_a_way_past(zicount):
    text = "y,joint\n1,Partial\n2,Partial\n3,Total hip\n"
    assert "--keep-totals" in zicount.error("fit", "-", "y ~ 1", stdin=text)
    assert estimates(zicount, "-", "y ~ 1", "--keep-totals", stdin=text) == pytest.approx(
        {"(Intercept)": 2}
    )
    assert estimates(zicount, "-", "y ~ 1", "--text", "joint", stdin=text) == pytest.approx(
        {"(Intercept)": 2}
    )
    as_level = text.replace("1,Partial", "1,Total hip")
    assert estimates(zicount, "-", "y ~ 1", stdin=as_level) == pytest.approx({"(Intercept)": 2})


def test_the_remedy_for_a_stray_word_can_be_pasted(zicount):
    text = "y,no. of cylinders\n1,4\n2,4\n6,rotary\n"
    remedy = "factor(`no. of cylinders`)"
    assert remedy in zicount.error("fit", "-", "y ~ .", stdin=text)
    assert estimates(zicount, "-", f"y ~ {remedy}", stdin=text)[remedy + "rotary"] == pytest.approx(
        4
    )


def test_a_reference_may_hold_equals_signs(zicount):
    text = "y,a=b\n2,<=5\n6,>=6\n"
    found = estimates(zicount, "-", "y ~ .", "--reference", "a=b=>=6", stdin=text)
    assert found == pytest.approx({"(Intercept)": 6, "`a=b`<=5": 1 / 3})


def test_a_packed_file_is_not_called_an_encoding(zicount, tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"y\n1\n")[:-4])
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("sheet1.xml", "<worksheet/>")
    assert "gzip, but ends early" in zicount.error("fit", tmp_path / "a.csv.gz", "y ~ 1")
    assert "spreadsheet" in zicount.error("fit", tmp_path / "a.xlsx", "y ~ 1")
