"""Intervals beside short simulated series."""
import csv
import io
import math
import random

import pytest

STEPS = [0.21, -0.13, 0.35, 0.02, -0.61, -0.27, 0.18, 0.09, -0.31]
BREAK = 4  # the step at which `after` becomes 1
T_8, T_9 = 2.306004, 2.262157  # the 97.5% points of Student's t


@pytest.fixture(name="walk")
def simulated_walk(tmp_path):
    """Counts so large that their logs are the walk itself, so the exact t intervals are known."""
    counts = [round(1e6 * math.exp(sum(STEPS[:t]))) for t in range(len(STEPS) + 1)]
    lines = [f"{t},{int(t > BREAK)},{y}\n" for t, y in enumerate(counts)]
    (tmp_path / "walk.csv").write_text("t,after,y\n" + "".join(lines))
    return tmp_path / "walk.csv"


def test_a_step_in_a_walk_is_judged_by_the_other_steps(zicount, walk):
    report = zicount.json("fit", walk, "y ~ after + rw1(t)", "--family", "poisson")
    others = STEPS[:BREAK] + STEPS[BREAK + 1 :]
    half = T_8 * math.sqrt(sum(step**2 for step in others) / 8)
    after = report["parameters"][1]
    assert after["df"] == pytest.approx(8, abs=0.01)
    assert [after["lower"], after["upper"]] == pytest.approx(
        [STEPS[BREAK] - half, STEPS[BREAK] + half], abs=1e-3
    )


@pytest.mark.parametrize("command, column", [("predict", "mean"), ("total", "total")])
def test_a_saved_walks_forecast_has_a_t_interval(zicount, walk, tmp_path, command, column):
    model, ahead = tmp_path / "model.json", tmp_path / "ahead.csv"
    zicount("fit", walk, "y ~ rw1(t)", "--family", "poisson", "--save", model)
    ahead.write_text("t\n13\n")
    row = next(csv.DictReader(io.StringIO(zicount(command, model, ahead).stdout)))
    half = math.log(float(row[column + "_upper"]) / float(row[column + "_lower"])) / 2
    # The normal interval is 13% narrower.
    assert half == pytest.approx(T_9 * math.sqrt(4 * sum(s**2 for s in STEPS) / 9), rel=0.02)


def test_a_series_that_vanishes_keeps_intervals_of_a_sensible_width(zicount, tmp_path):
    data, model, ahead = (tmp_path / name for name in ("d.csv", "model.json", "ahead.csv"))
    ahead.write_text("t\n24\n25\n26\n")
    generator = random.Random(1)
    for _ in range(40):
        counts = (sum(generator.random() < 0.1 for _ in range(45)) for _ in range(96))
        data.write_text("t,y\n" + "".join(f"{i // 4},{y}\n" for i, y in enumerate(counts)))
        zicount("fit", data, "y ~ ar1(t)", "--family", "poisson", "--save", model)
        row = next(csv.DictReader(io.StringIO(zicount("total", model, ahead).stdout)))
        assert 13.5 / 3 < float(row["total_lower"]) < float(row["total_upper"]) < 13.5 * 3
