"""Time terms at any resolution, by group and in products, on simulated counts."""
import csv
import io
import math
import random
import statistics

import pytest

POISSON = ("--family", "poisson")
EPILEPSY = "tests/data/epilepsy-visits.csv"


def draw(generator, log_mean):
    count, elapsed = 0, generator.expovariate(1)
    while elapsed < math.exp(log_mean):
        count, elapsed = count + 1, elapsed + generator.expovariate(1)
    return count


def write(path, **columns):
    rows = zip(*columns.values())
    path.write_text("\n".join(",".join(map(str, row)) for row in [columns, *rows]) + "\n")
    return path


def read(run, name):
    return [float(row[name]) for row in csv.DictReader(io.StringIO(run.stdout))]


def find(report, start):
    return next(p for p in report["parameters"] if p["name"].startswith(start))


def curve(tmp_path, times):
    """Counts about a smooth curve, with the times also in 100 bins."""
    generator = random.Random(1)
    shares = [(t - times[0]) / (times[-1] - times[0]) for t in times]
    counts = [draw(generator, 0.5 + math.sin(9 * s) + s / 2) for s in shares]
    return write(tmp_path / "curve.csv", t=times, bin=[round(99 * s) for s in shares], y=counts)


@pytest.mark.parametrize(
    "term,count,irregular",
    [("rw2", 10000, False), ("rw2", 1000, True), ("rw1", 20000, True), ("ar1", 100000, False)],
)
def test_many_times_give_the_answer_of_bins(zicount, tmp_path, term, count, irregular):
    generator = random.Random(2)
    times = [1.6e9 + generator.uniform(0, 3e7) if irregular else k for k in range(count)]
    data = curve(tmp_path, sorted(times))
    fine, binned = (zicount.json("fit", data, f"y ~ {term}({t})", *POISSON) for t in ("t", "bin"))
    assert fine["status"] == "converged"
    assert find(fine, "sd")["estimate"] == pytest.approx(find(binned, "sd")["estimate"], rel=0.12)
    assert fine["parameters"][0]["se"] == pytest.approx(binned["parameters"][0]["se"], rel=0.1)


@pytest.mark.parametrize("term", ["ar1", "rw1", "rw2"])
@pytest.mark.parametrize("noise", [1e-9, 1e-6, 1e-4, 1e-3])
def test_nearly_coincident_times_give_the_answer_of_duplicates(zicount, tmp_path, term, noise):
    generator, levels = random.Random(3), [0.0]
    for _ in range(59):
        levels.append(0.7 * levels[-1] + generator.gauss(0, 0.5))
    times = [t for t in range(60) for _ in range(4)]
    data = write(
        tmp_path / "near.csv",
        t=times,
        near=[t + generator.gauss(0, noise) for t in times],
        y=[draw(generator, 1 + levels[t]) for t in times],
    )
    near, same = (zicount.json("fit", data, f"y ~ {term}({t})", *POISSON) for t in ("near", "t"))
    assert near["status"] == "converged"
    assert near["loglik"] == pytest.approx(same["loglik"], abs=0.15)
    assert find(near, "sd")["estimate"] == pytest.approx(find(same, "sd")["estimate"], rel=0.03)


def test_rw2_follows_a_curve_that_needs_more_knots(zicount, tmp_path):
    generator, truth = random.Random(4), [1 + math.sin(t / 12) for t in range(20000)]
    data = write(tmp_path / "d.csv", t=range(20000), y=[draw(generator, f) for f in truth])
    zicount("fit", data, "y ~ rw2(t)", *POISSON, "--save", tmp_path / "m.json")
    fitted = read(zicount("predict", tmp_path / "m.json", data), "mean")
    assert math.dist(map(math.log, fitted), truth) / math.sqrt(20000) < 0.2


def test_rw2_without_wiggles_is_the_line(zicount, tmp_path):
    data = write(tmp_path / "line.csv", t=range(40), y=[round(math.exp(t / 12)) for t in range(40)])
    line = zicount.json("fit", data, "y ~ t", *POISSON)
    for formula, slope in (("y ~ rw2(t)", "linear(t)"), ("y ~ t + rw2(t)", "t")):
        walk = zicount.json("fit", data, formula, *POISSON)
        assert (walk["status"], find(walk, "sd")["flag"]) == ("boundary", "boundary")
        assert walk["loglik"] == pytest.approx(line["loglik"], abs=1e-5)
        assert walk["aic"] == pytest.approx(line["aic"] + 2, abs=1e-4)
        assert find(walk, slope)["se"] == pytest.approx(find(line, "t")["se"], rel=1e-3)


@pytest.mark.parametrize("method", ["laplace", "inla", "nuts"])
def test_the_field_of_rw2_has_its_line_and_goes_on_straight(zicount, tmp_path, method):
    data, model = curve(tmp_path, range(60)), tmp_path / "m.json"
    report = zicount.json("fit", data, "y ~ rw2(t)", *POISSON, "--method", method, "--save", model)
    run = zicount("field", model, write(tmp_path / "new.csv", t=[30, 59, 69, 79]))
    field, sd = read(run, "field"), read(run, "field_sd")
    assert field[3] - field[2] == pytest.approx(field[2] - field[1], abs=1e-6)
    assert 4 * sd[1] < 2 * sd[2] < sd[3]
    level = report["parameters"][0]["estimate"] + field[0]
    assert level == pytest.approx(math.log(read(run, "mean")[0]), abs=0.1)


def test_months_as_rounded_years_are_a_lattice(zicount):
    data = "tests/data/ar1-rounded.csv"
    whole = zicount.json("fit", data, "y ~ ar1(t)", *POISSON)
    for months in ("m4", "round(m4, 2)", "round(t * 30.44)"):
        report = zicount.json("fit", data, f"y ~ ar1({months})", *POISSON)
        assert report["loglik"] == pytest.approx(whole["loglik"], abs=1e-8)
        assert find(report, "phi")["estimate"] == pytest.approx(-0.6664, abs=1e-4)


def test_the_effects_of_dates_are_labelled_as_dates(zicount, tmp_path):
    effects = tmp_path / "effects.csv"
    zicount("fit", "tests/data/ar1-dates.csv", "y ~ ar1(date)", *POISSON, "--effects", effects)
    assert "2020-02-18" in effects.read_text()


@pytest.mark.parametrize("term", ["ar1(period | subject)", "ar1(period):iid(subject)"])
def test_ar1_by_group_matches_glmmtmb(zicount, term):
    """The values are those of glmmTMB 1.1.14, with ar1(factor(period) + 0 | subject)."""
    report = zicount.json("fit", EPILEPSY, f"y ~ lbase + trt + {term}", *POISSON)
    assert report["loglik"] == pytest.approx(-628.67116683, abs=1e-5)
    assert find(report, "trt")["se"] == pytest.approx(0.14276317, rel=1e-3)


def test_groups_may_have_their_own_times(zicount, tmp_path):
    """Groups that lie far apart in time are as independent as groups after a bar."""
    generator = random.Random(5)
    rows = [(g, t) for g in range(40) for t in generator.sample(range(8), 1 + g % 6)]
    effects = [generator.gauss(0, 0.6) for _ in range(40)]
    data = write(
        tmp_path / "own.csv",
        g=[g for g, _ in rows],
        t=[t for _, t in rows],
        y=[draw(generator, 2 + effects[g] + generator.gauss(0, 0.3)) for g, _ in rows],
    )
    model = tmp_path / "m.json"
    grouped = zicount.json("fit", data, "y ~ ar1(t | g)", *POISSON, "--save", model)
    apart = zicount.json("fit", data, "y ~ ar1(t + 1000 * g)", *POISSON)
    assert grouped["loglik"] == pytest.approx(apart["loglik"], abs=1e-6)
    run = zicount("field", model, write(tmp_path / "new.csv", g=[99, 3], t=[2, 500]))
    assert read(run, "field") == pytest.approx([0, 0], abs=1e-6)
    assert read(run, "field_sd") == pytest.approx([find(grouped, "sd")["estimate"]] * 2, rel=1e-4)


@pytest.mark.parametrize("walk", ["rw1", "rw2"])
def test_identical_groups_double_a_walks_likelihood(zicount, tmp_path, walk):
    generator = random.Random(6)
    counts = [draw(generator, 2 + math.sin(t / 4)) for t in range(30)]
    one = write(tmp_path / "one.csv", t=range(30), y=counts)
    two = write(tmp_path / "two.csv", t=[*range(30)] * 2, g="a" * 30 + "b" * 30, y=counts * 2)
    single = zicount.json("fit", one, f"y ~ {walk}(t)", *POISSON)
    double = zicount.json("fit", two, f"y ~ {walk}(t | g)", *POISSON)
    assert double["loglik"] == pytest.approx(2 * single["loglik"], abs=1e-5)


def test_a_slope_follows_its_covariates_units(zicount, tmp_path):
    generator, model = random.Random(7), tmp_path / "m.json"
    times, z = [t for t in range(30) for _ in range(20)], [
        generator.gauss(0, 1) for _ in range(600)
    ]
    counts = [draw(generator, 1 + x * math.sin(t / 5) / 2) for t, x in zip(times, z)]
    data = write(tmp_path / "slope.csv", t=times, z=z, y=counts)
    plain = zicount.json("fit", data, "y ~ z + rw2(t):z", *POISSON, "--save", model)
    scaled = zicount.json("fit", data, "y ~ z + I(1000 * z):rw2(t)", *POISSON)
    assert scaled["loglik"] == pytest.approx(plain["loglik"], abs=1e-5)
    assert 1000 * find(scaled, "sd")["estimate"] == pytest.approx(
        find(plain, "sd")["estimate"], rel=1e-3
    )
    slopes = [
        find(plain, "z")["estimate"] + f for f in read(zicount("field", model, data), "field")
    ]
    assert slopes == pytest.approx([math.sin(t / 5) / 2 for t in times], abs=0.2)


@pytest.mark.parametrize(
    "term,words",
    [
        ("iid(subject)", "(1 | subject)"),
        ("ar1(period):trt", ":iid(trt)"),
        ("ar1(period | subject):iid(trt)", "cannot have groups"),
        ("matern(lbase, period):rw2(period)", "ar1(), rw1() or iid()"),
        ("ar1(lbase | subject)", "two distinct times"),
    ],
)
def test_a_term_without_meaning_is_refused(zicount, term, words):
    assert words in zicount.error("fit", EPILEPSY, f"y ~ {term}", *POISSON)


@pytest.mark.parametrize("term,horizon", [("ar1", 12), ("ar1", 100), ("rw1", 12)])
def test_a_total_of_forecasts_allows_for_their_correlation(zicount, tmp_path, term, horizon):
    """With counts this large the fitted effects are known, and only the innovations are not."""
    generator, level, levels = random.Random(6), 0, []
    for _ in range(4000):
        level = (0.7 if term == "ar1" else 1) * level + generator.gauss(0, 0.02)
        levels.append(level)
    data = write(tmp_path / "d.csv", t=range(4000), y=[round(1e7 * math.exp(u)) for u in levels])
    model = tmp_path / "m.json"
    zicount("fit", data, f"y ~ {term}(t)", *POISSON, "--save", model)
    future = write(tmp_path / "new.csv", t=range(4000, 4000 + horizon))
    options = ["--quantity", "count_predictor"]
    (se,) = read(zicount("total", model, future, *options), "total_se")
    carried = [
        sum((0.7 if term == "ar1" else 1) ** j for j in range(k + 1)) for k in range(horizon)
    ]
    assert se == pytest.approx(0.02 * math.hypot(*carried), rel=0.08)


def test_frequency_weights_are_copies_in_a_series_by_group(zicount, tmp_path):
    generator = random.Random(3)
    t, g = [k % 6 for k in range(48)], [f"g{k // 6}" for k in range(48)]
    y = [draw(generator, generator.gauss(0.5, 0.8)) * (generator.random() < 0.8) for _ in t]

    def pair_test(data, *options):
        models = ["--models", "poisson,zip", "--replicates", "19"]
        report = zicount.json("compare", data, "y ~ ar1(t | g)", *models, *options)
        return [report["pairs"][0][key] for key in ("lr", "p")]

    def twice(values):
        return [value for value in values for _ in range(2)]

    weighted = write(tmp_path / "w.csv", t=t, g=g, y=y, w=[2] * 48)
    copied = write(tmp_path / "c.csv", t=twice(t), g=twice(g), y=twice(y))
    assert pair_test(weighted, "--weights", "w") == pytest.approx(pair_test(copied), abs=1e-3)


@pytest.mark.parametrize("method", ["laplace", "inla", "nuts"])
def test_rw2_predicts_a_straight_continuation(zicount, tmp_path, method):
    model = tmp_path / "m.json"
    data = curve(tmp_path, [k // 10 for k in range(300)])
    zicount("fit", data, "y ~ rw2(t)", *POISSON, "--method", method, "--save", model)
    run = zicount("predict", model, write(tmp_path / "new.csv", t=[60, 120, 180]), "--intervals")
    logs, upper = [math.log(mean) for mean in read(run, "mean")], read(run, "mean_upper")
    assert logs[1] == pytest.approx((logs[0] + logs[2]) / 2, abs=0.1)
    assert all(math.log(limit) > log + 3 for log, limit in zip(logs, upper))


@pytest.mark.parametrize("method", ["laplace", "inla", "nuts"])
@pytest.mark.parametrize("term", ["rw2(t)", "rw2(t | g)"])
def test_sums_beyond_rw2_follow_its_straight_continuation(zicount, tmp_path, method, term):
    generator, model = random.Random(8), tmp_path / "m.json"
    t, g = [k % 30 for k in range(240)], [f"g{k % 60 // 30}" for k in range(240)]
    y = [draw(generator, 2 + math.sin(time / 3)) for time in t]
    data = write(tmp_path / "d.csv", t=t, g=g, y=y)
    zicount("fit", data, f"y ~ {term}", *POISSON, "--method", method, "--save", model)
    future = write(tmp_path / "new.csv", t=range(30, 60), g=["g0"] * 30)
    line = read(zicount("predict", model, future, "--add", "count_predictor"), "count_predictor")
    continuation = sum(math.exp(eta) for eta in line)
    total = zicount("total", model, future)
    assert read(total, "total")[0] == pytest.approx(continuation, rel=0.25)
    assert read(total, "total_lower")[0] < continuation / 3
    assert read(total, "total_upper")[0] > continuation * 3
    average = zicount.json("margins", model, future)["margins"][0]["estimate"]
    assert average == pytest.approx(continuation / 30, rel=0.25)


def test_a_forecast_of_rw2_still_averages_over_a_new_group(zicount, tmp_path):
    generator, model = random.Random(9), tmp_path / "m.json"
    effects = [generator.gauss(0, 1) for _ in range(40)]
    t, g = [k % 20 for k in range(800)], [k // 20 for k in range(800)]
    y = [draw(generator, 1 + math.sin(time / 3) + effects[j]) for time, j in zip(t, g)]
    data = write(tmp_path / "d.csv", t=t, g=g, y=y)
    report = zicount.json("fit", data, "y ~ rw2(t) + (1 | g)", *POISSON, "--save", model)
    future = write(tmp_path / "new.csv", t=[40], g=[99])
    (new,), (typical,) = (
        read(zicount("predict", model, future, "--groups", groups), "mean")
        for groups in ("known", "typical")
    )
    assert new / typical == pytest.approx(math.exp(find(report, "sd(g")["estimate"] ** 2 / 2), 1e-4)


def test_a_space_time_forecast_is_correlated_over_places_and_times(zicount, tmp_path):
    """With counts this large, all that is unknown of a total is sum_st C_ss' innovation_t."""
    generator, model, places, horizon = random.Random(10), tmp_path / "m.json", 12, 5
    field, rows = [0.0] * places, []
    for year in range(60):
        wave = generator.gauss(0, 1)
        for s in range(places):
            wave = 0.8 * wave + 0.6 * generator.gauss(0, 1)
            field[s] = 0.7 * field[s] + 0.02 * wave
            rows.append((s, s % 2 / 100, year, round(1e8 * math.exp(field[s]))))
    data = write(tmp_path / "d.csv", **dict(zip(("x", "z", "t", "y"), zip(*rows))))
    formula = "y ~ exponential(x, z):ar1(t)"
    report = zicount.json("fit", data, formula, *POISSON, "--save", model)
    sd, reach, phi = (find(report, name)["estimate"] for name in ("sd", "range", "phi"))
    x = list(range(places)) * horizon
    years = [60 + k // places for k in range(len(x))]
    future = write(tmp_path / "new.csv", x=x, z=[s % 2 / 100 for s in x], t=years)
    in_space = sum(math.exp(-2 * abs(a - b) / reach) for a in range(places) for b in range(places))
    in_time = sum(sum(phi**j for j in range(k + 1)) ** 2 for k in range(horizon)) * (1 - phi**2)
    expected = sd * math.sqrt(in_space * in_time)
    options = ["--quantity", "count_predictor"]
    (se,) = read(zicount("total", model, future, *options), "total_se")
    assert se == pytest.approx(expected, rel=0.05)
    draws = zicount("draws", model, future, *options, "--replicates", "2000").stdout
    totals = [sum(map(float, column[1:])) for column in zip(*csv.reader(io.StringIO(draws)))]
    assert statistics.stdev(totals) == pytest.approx(expected, rel=0.08)


def test_a_posteriors_forecast_is_that_of_its_joint_draws(zicount, tmp_path):
    """Few times leave sd and phi free to trade. `draws` takes each draw's own innovation."""
    generator, model = random.Random(11), tmp_path / "m.json"
    t = [k % 15 for k in range(600)]
    y = [draw(generator, 1 + math.sin(time / 2) / 3) for time in t]
    data = write(tmp_path / "d.csv", t=t, y=y)
    zicount("fit", data, "y ~ ar1(t)", *POISSON, "--method=nuts", "--save", model)
    future = write(tmp_path / "new.csv", t=[16])
    row = zicount("draws", model, future, "--replicates=2000").stdout.splitlines()[1]
    cuts = statistics.quantiles(map(float, row.split(",")), n=40)
    for command, name in ("predict", "mean"), ("total", "total"):
        run = zicount(command, model, future)
        (lower,), (upper,) = read(run, f"{name}_lower"), read(run, f"{name}_upper")
        assert math.log(upper / lower) == pytest.approx(math.log(cuts[-1] / cuts[0]), rel=0.2)


def test_a_populations_forecast_has_its_interval_around_the_median(zicount, tmp_path):
    generator, model = random.Random(12), tmp_path / "m.json"
    years, sites = ([generator.gauss(0, sd) for _ in range(60)] for sd in (1, 0.4))
    t, g = [k % 60 for k in range(1800)], [k // 30 for k in range(1800)]
    y = [draw(generator, 1 + years[a] + sites[b]) for a, b in zip(t, g)]
    data = write(tmp_path / "d.csv", t=t, g=g, y=y)
    report = zicount.json("fit", data, "y ~ ar1(t) + (1 | g)", *POISSON, "--save", model)
    run = zicount("predict", model, write(tmp_path / "new.csv", t=[200]), "--groups=population")
    median = find(report, "(Intercept)")["estimate"] + find(report, "sd(g")["estimate"] ** 2 / 2
    centre = math.log(read(run, "mean_lower")[0] * read(run, "mean_upper")[0]) / 2
    assert centre == pytest.approx(median, abs=0.01)
