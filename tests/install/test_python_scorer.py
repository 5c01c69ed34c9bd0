"""The Python package's scorer, against its predictions for a data frame."""
import math

import numpy as np
import pandas as pd
import pytest
import zicount
from pytest import approx


@pytest.fixture
def rows(articles):
    students = pd.read_csv(articles)
    return students.assign(
        day=pd.Timestamp("2020-03-01") + pd.to_timedelta(students.index % 30, "D"),
        senior=students["phd"] > 3,
        kid5=students["kid5"].astype(np.int16),
    )


@pytest.fixture
def fit(rows):
    return zicount.fit("art ~ fem * log1p(ment) + day + senior + factor(kid5) | 1", rows)


def test_a_row_is_scored_as_it_is_predicted(fit, rows):
    scorer = fit.scorer(level=0.9)
    expected = fit.predict(rows, add="quantile=0.8", level=0.9)
    assert scorer.variables == ["fem", "ment", "day", "senior", "kid5"]
    for k in (0, 400, 914):
        for row in (rows.iloc[k], rows.to_dict("records")[k]):
            assert scorer.estimate(row) == approx(tuple(expected.iloc[k, :4]))
            assert scorer(row, "quantile", 0.8) == expected["quantile_0.8"][k]


def test_bad_rows(fit, rows):
    scorer, row = fit.scorer(), rows.iloc[0].to_dict()
    assert math.isnan(scorer(row | {"ment": None}))
    with pytest.raises(zicount.Error, match="not fitted to"):
        scorer(row | {"fem": "Other"})
    marked = fit.predict(pd.DataFrame([row, row | {"fem": "Other"}]), mark_bad_rows=True)
    assert marked["mean"][0] == approx(scorer(row)) and "Other" in marked["problem"][1]
