"""Data frames of real Arrow producers. Expected values are those of pscl's zeroinfl."""
import csv

import pytest
import zicount

FORMULA = "art ~ fem + mar + kid5 + phd + ment | ment"
LOGLIK = -1553.27119719
TYPES = {"art": int, "fem": str, "mar": str, "kid5": int, "phd": float, "ment": int}


@pytest.fixture
def columns(articles):
    with open(articles) as file:
        rows = list(csv.DictReader(file))
    return {name: [kind(row[name]) for row in rows] for name, kind in TYPES.items()}


def check(frame, marriage=("count_marSingle", -0.1394619)):
    fit = zicount.fit_frame(frame, FORMULA)
    assert fit.loglik == pytest.approx(LOGLIK, abs=1e-6)
    assert fit.names[1:3] == ["count_femWomen", marriage[0]]
    assert fit.estimate[1:3] == pytest.approx([-0.2119065, marriage[1]], abs=1e-5)


def with_incomplete_rows(columns):
    """One more row for each column, in which that column alone is missing."""
    return {
        name: [None if name == other else values[0] for other in columns] + values
        for name, values in columns.items()
    }


def test_pandas_with_categories_and_missing_values(columns):
    pandas = pytest.importorskip("pandas", "2.2")
    frame = pandas.DataFrame(with_incomplete_rows(columns))
    check(frame)
    frame["mar"] = pandas.Categorical(frame["mar"], ["Single", "Divorced", "Married"])
    check(frame, ("count_marMarried", 0.1394619))


def test_polars_with_string_views_and_enumerations(columns):
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame(with_incomplete_rows(columns))
    check(frame)
    typed = frame.cast({"art": polars.UInt8, "mar": polars.Enum(["Single", "Married"])})
    check(typed, ("count_marMarried", 0.1394619))


def test_duckdb_with_decimals(articles):
    duckdb = pytest.importorskip("duckdb")
    relation = duckdb.read_csv(str(articles))
    check(relation)
    check(relation.select("art, fem, mar, kid5::hugeint kid5, phd::decimal(18, 14) phd, ment"))


def test_pyarrow_with_slices_and_a_dictionary_for_each_batch(columns):
    arrow = pytest.importorskip("pyarrow")
    padded = {name: values[:3] + values for name, values in with_incomplete_rows(columns).items()}
    table = arrow.table(padded)
    check(table.slice(3))
    batches = []
    for first in range(3, len(table), 250):
        part = {name: values[first:][:250] for name, values in padded.items()}
        part["mar"] = arrow.array(part["mar"], arrow.large_string())
        levels = ["Men", "Women"] if first == 3 else ["Women", "Men"]
        codes = [None if value is None else levels.index(value) for value in part["fem"]]
        part["fem"] = arrow.DictionaryArray.from_arrays(arrow.array(codes, arrow.int8()), levels)
        batches.append(arrow.record_batch(part))
    check(arrow.Table.from_batches(batches))


def test_a_column_of_another_type_is_an_error_only_when_used(columns):
    arrow = pytest.importorskip("pyarrow")
    table = arrow.table({**columns, "tags": [[1, 2]] * len(columns["art"])})
    check(table)
    with pytest.raises(zicount.Error, match="tags"):
        zicount.fit_frame(table, "art ~ tags")


def test_a_failing_producer_is_an_error(columns):
    arrow = pytest.importorskip("pyarrow")
    batch = arrow.record_batch(columns)

    def batches():
        yield batch
        raise OSError("the disk is gone")

    with pytest.raises(zicount.Error, match="the disk is gone"):
        zicount.fit_frame(arrow.RecordBatchReader.from_batches(batch.schema, batches()), FORMULA)


def test_pandas_with_bands_and_two_levels_of_index(columns):
    pandas = pytest.importorskip("pandas", "2.2")
    frame = pandas.DataFrame({"art": columns["art"], "ment": columns["ment"]})
    frame.index = pandas.MultiIndex.from_arrays([columns["kid5"], columns["phd"]])
    for right, name in ((True, "count_ment(10, 100]"), (False, "count_ment[10, 100)")):
        bands = frame.assign(ment=pandas.cut(frame["ment"], [-1, 10, 100], right=right))
        assert zicount.fit_frame(bands, "art ~ . | 1").names[1:3] == [name, "zero_(Intercept)"]
