"""The Python package, as pip installed it; tests/install/packages.sh sees to that.

Expected values are pscl's, SciPy's or closed forms."""
import copy
import pickle
import re
import runpy
import signal
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import anndata
import arviz
import geopandas
import matplotlib
import numpy as np
import pandas as pd
import polars
import pytest
import zicount
from conftest import ESTIMATES, FIRST_LINE, output
from pytest import approx
from scipy import sparse, stats
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator
from zicount.sklearn import ZeroInflatedRegressor

FORMULA = "art ~ fem + mar + kid5 + phd + ment | ment"
LOGLIK = -1553.27119719
matplotlib.use("Agg")


@pytest.fixture
def students(articles):
    return pd.read_csv(articles)


@pytest.fixture
def fit(students):
    return zicount.fit(FORMULA, students)


@pytest.fixture
def arrays(articles):
    data = np.genfromtxt(articles, delimiter=",", names=True)
    x = np.column_stack([np.ones(len(data)), data["kid5"], data["phd"], data["ment"]])
    return data["art"], x


def interrupt(*command, cwd):
    """Sends Ctrl-C to a program soon after it prints a line, and returns what it prints next."""
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            return process.communicate(timeout=10)[0]
        finally:
            process.kill()


def test_example(root, articles, tmp_path):
    example = root / "examples/ffi/python/example.py"
    assert output(sys.executable, example, articles, cwd=tmp_path).startswith(FIRST_LINE)


def test_the_manuals_code_runs(root, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(root / "examples")
    monkeypatch.chdir(tmp_path)
    code = re.search(r"```python\n(.*?)```", (root / "docs/ffi.md").read_text(), re.DOTALL)[1]
    exec(code, variables := {})
    assert variables["mean"][1] / variables["mean"][0] == approx(np.exp(-0.227608))


def run_example(root, monkeypatch, name, data):
    """The variables of a worked example, once it has run."""
    monkeypatch.setattr(sys, "argv", [name, str(root / "examples/data" / data)])
    return runpy.run_path(str(root / "examples/ffi/python" / name))


def test_the_tariff_is_that_of_glmmtmb_and_statsmodels(root, monkeypatch):
    found = run_example(root, monkeypatch, "tariff.py", "auto_claims.csv")
    assert found["frequency"].fits["ZIP"].loglik == approx(-2934.868571, abs=1e-5)
    assert found["premium"].loglik == approx(-12849.6902, abs=1e-3)
    ratios = [177.694906, 0.924649, 2.379972, 0.942391, 4.166009, 1.219802]
    assert found["tariff"]["ratio"].tolist() == approx(ratios, rel=1e-5)


def test_the_genes_are_tested_as_by_statsmodels(root, monkeypatch):
    first = run_example(root, monkeypatch, "single_cell.py", "blood_cells.csv")["found"][:3]
    assert first["response"].tolist() == ["HLA-DQB1", "FCGR3A", "HES4"]
    assert first["count_typemonocyte"].tolist() == approx([-1.411813, 1.727704, 1.768543], abs=1e-5)
    assert first["chisq"].tolist() == approx([142.75580, 70.16551, 64.59001], abs=1e-4)


@pytest.mark.parametrize(
    "arrange",
    [np.ascontiguousarray, np.asfortranarray, lambda a: a[::-1], lambda a: a.astype(">f8")],
)
def test_takes_any_layout(arrays, arrange):
    y, x = map(arrange, arrays)
    fit = zicount.fit_arrays(y, x, x[:, ::3])
    assert fit.estimate[:6] == pytest.approx(ESTIMATES, abs=1e-5)


def test_copies_no_array(arrays):
    y, x = np.tile(arrays[0], 100), np.tile(arrays[1], (100, 1))
    zicount.options("fit"), zicount.fit_arrays(*arrays, arrays[1])
    tracemalloc.start()
    fit = zicount.fit_arrays(y, x, x[:, ::3])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.loglik == pytest.approx(-155978.184365, abs=1e-4)
    assert peak < y.nbytes / 10


def test_saves_loads_and_predicts(students, articles, tmp_path):
    """A Poisson fit with an intercept reproduces the total, with that total as its variance."""
    zicount.fit_frame(articles, "art ~ 1", "poisson").save(tmp_path / "model.json")
    fit = zicount.load(tmp_path / "model.json")
    mean, se = fit.predict(articles)
    total = students["art"].sum()
    assert (mean.sum(), se.sum()) == approx((total, np.sqrt(total)))
    assert fit.predict(students)["p_zero"].to_numpy() == approx(np.exp(-mean))
    assert "Observations: 915" in str(fit)
    with pytest.raises(zicount.Error, match="does not hold its rows"):
        fit.predict()


def test_errors_are_exceptions(arrays):
    y, x = arrays
    with pytest.raises(zicount.Error, match="poisson"):
        zicount.fit_arrays(y, x, x, family="poison")
    with pytest.raises(ValueError, match="same number of rows"):
        zicount.fit_arrays(y, x[1:], x)
    y[6] = -2
    with pytest.raises(zicount.Error, match="row 7.*negative"):
        zicount.fit_arrays(y, x, x)


def test_threads_fit_at_once(arrays):
    y, x = arrays
    with ThreadPoolExecutor(4) as pool:
        logliks = set(pool.map(lambda _: zicount.fit_arrays(y, x, x[:, ::3]).loglik, range(8)))
    assert list(logliks) == [pytest.approx(-1559.78184365, abs=1e-6)]


@pytest.mark.parametrize("raised", ["KeyboardInterrupt", "SystemExit"])
def test_signal_handlers_run_and_may_cancel(tmp_path, raised):
    program = f"""
import signal, sys, numpy as np, zicount
if {raised} is SystemExit:
    signal.signal(signal.SIGINT, lambda *_: sys.exit())
random = np.random.default_rng(1)
x = random.normal(size=(4000, 1500))
print(flush=True)
try:
    zicount.fit_arrays(random.poisson(1, len(x)), x, x, threads=1)
except {raised}:
    print("interrupted")
"""
    assert interrupt(sys.executable, "-c", program, cwd=tmp_path) == "interrupted\n"


def test_every_source_of_rows(students, articles):
    odd = students.assign(tags=[[1]] * 915, fe=[{}] * 915, z=1j)
    typed = students.convert_dtypes().astype({"fem": "category", "phd": object})
    lists = students.to_dict("list")
    for data in odd, typed, lists, students.to_records(), polars.DataFrame(lists), articles:
        assert zicount.fit(FORMULA, data).loglik == approx(LOGLIK, abs=1e-6)
    with pytest.raises(zicount.Error, match="`tags` cannot be used"):
        zicount.fit("art ~ tags", odd)
    with pytest.raises(zicount.Error, match="`ment`"):
        zicount.fit("art ~ mnt", students)


def test_dates_and_long_identifiers_keep_their_meaning():
    days = pd.date_range("2020-01-01", periods=4)
    rows = {"y": [1, 2, 4, 8], "day": days, "id": 10**18 + np.array([0, 0, 1, 1])}
    for day in (days, [*days.date]):
        trend = zicount.fit("y ~ day", rows | {"day": day}, "poisson")
        assert trend.estimate[1:] == approx([np.log(2)])
    later = trend.predict({"day": pd.to_datetime(["2020-01-06", None])})["mean"]
    assert list(later) == approx([32, np.nan], nan_ok=True)
    assert zicount.fit("y ~ id", rows, "poisson").estimate[1] == approx(np.log(4))


def test_masks_are_missing_values_and_flags_are_warnings(students):
    hidden = np.arange(915) < 15
    rows = {"art": np.ma.masked_array(students["art"], hidden)}
    with pytest.warns(zicount.DroppedRowsWarning, match="15 rows") as caught:
        fit = zicount.fit("art ~ 1", rows, "poisson")
    assert caught[0].filename == __file__
    assert fit.estimate == approx(np.log([students["art"][15:].mean()]))
    with pytest.warns(zicount.FitWarning, match="boundary"):
        zicount.fit("y ~ 1", {"y": [1, 2, 1, 2, 1, 2]}, "nb")


def test_options_are_the_commands(students):
    tally = students.groupby(["art", "fem"]).size().reset_index(name="n")
    options = {"family": "poisson", "reference": {"fem": "Women"}}
    whole = zicount.fit("art ~ fem", students, **options, test_terms=True, robust=False)
    for weights in "n", tally["n"]:
        weighted = zicount.fit("art ~ fem", tally, weights=weights, **options)
        assert weighted.names[1] == "count_femMen" and weighted.se == approx(whole.se)
    means = students.groupby("fem")["art"].mean()
    assert whole.coefficients["ratio"][1] == approx(means["Men"] / means["Women"])
    assert whole.report["term_tests"]["name"].tolist() == ["fem"]
    assert whole.report.json["nobs"] == 915
    with pytest.raises(TypeError, match="no option `famly`"):
        zicount.fit("art ~ 1", students, famly="nb")
    with pytest.raises(ValueError, match="option `chains` needs the option `method`"):
        zicount.fit("art ~ 1", students, chains=2)


def test_what_follows_a_fit(students):
    students.index = students.index + 100
    fit = zicount.fit("art ~ fem", students, "poisson")
    sums, means = (students.groupby("fem")["art"].agg(how).to_numpy() for how in ("sum", "mean"))
    assert fit.total(by="fem")["total"].to_numpy() == approx(sums)
    assert fit.total(by=["mar", "fem"])["total"].sum() == approx(sums.sum())
    assert fit.means(by="fem")["means"]["estimate"].to_numpy() == approx(means)
    assert fit.margins()["estimate"][1] == approx(means[1] - means[0])
    assert fit.residuals()["loglik"].sum() == approx(fit.loglik)
    assert fit.predict(students[5:9], add=["variance"], keep="mar").index[0] == 105
    assert fit.simulate(replicates=3, seed=2).mean().to_numpy() == approx(1.69, abs=0.2)
    assert fit.check()["goodness"]["p"][0] < 0.01
    clustered = zicount.fit("art ~ fem", students, "poisson", cluster="ment")
    assert fit.analyse(cluster="ment").se == approx(clustered.se) != fit.se


def test_comparisons_steps_and_tables(students, fit):
    comparison = zicount.compare("art ~ ment", students, models=["poisson", "nb"])
    assert comparison.chosen == "NB" and comparison.fits["NB"].aic == comparison["models"]["aic"][1]
    smaller = zicount.fit("art ~ fem + mar + kid5 + ment | ment", students)
    pair = zicount.compare([smaller, fit])["pairs"].iloc[0]
    assert pair["lr"] == approx(2 * (LOGLIK - smaller.loglik), abs=1e-5)
    assert [axes.get_title() for axes in comparison.plot().axes] == ["Poisson", "NB"]
    assert "phd" not in zicount.step("art ~ phd + ment", students, "nb").formula
    assert "$-1553.3$" in zicount.table(smaller, fit, name=["A", "B"]).format("latex")
    drawn = zicount.generate("~ 1", {"x": np.zeros(9999)}, [np.log(3)], family="poisson")
    assert drawn["sim_1"].mean() == approx(3, abs=0.1)


def test_fits_copy_and_pickle_with_their_rows(students):
    fit = zicount.fit(FORMULA, students, weights=np.full(915, 2))
    expected = fit.residuals()
    for twin in copy.copy(fit), copy.deepcopy(fit), pickle.loads(pickle.dumps(fit)):
        assert twin.loglik == approx(2 * LOGLIK) and twin.residuals().equals(expected)
        assert twin.analyse(test_terms=True).report["term_tests"]["statistic"].min() > 0


def test_reports_pickle(students):
    fit = zicount.fit(FORMULA, students, test_terms=True)
    comparison = zicount.compare("art ~ ment", students)
    twin, compared = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps((fit, comparison)))))
    assert str(twin) == str(fit) and twin.report.format("latex") == fit.report.format("latex")
    assert twin.report["term_tests"].equals(fit.report["term_tests"])
    assert compared.fits[compared.chosen].aic == comparison["models"]["aic"].min()


@pytest.mark.parametrize("source", [pd.DataFrame, dict])
def test_a_fit_keeps_its_rows_when_the_data_change(students, source):
    data = source({name: students[name].to_numpy(float, copy=True) for name in ("art", "ment")})
    fit = zicount.fit("art ~ ment", data, "nb")
    (data.loc if source is pd.DataFrame else data["ment"])[:500] = 0
    del data
    assert fit.residuals()["loglik"].sum() == approx(fit.loglik)


def test_columns_by_their_values(students):
    ordered = polars.from_pandas(students).cast({"fem": polars.Enum(["Women", "Men"])})
    fit = zicount.fit("art ~ fem", ordered, "poisson", weights=np.full(915, 2))
    assert fit.names[1] == "count_femMen"
    assert fit.total(by="mar")["total"].sum() == approx(2 * students["art"].sum())
    with pytest.raises(zicount.Error, match="index of `weights`"):
        zicount.fit("art ~ 1", students, weights=students["kid5"].sort_values())


def test_predictions_are_a_plain_frame(fit, students):
    predicted = fit.predict(students[:1])
    assert list(predicted)[:2] == ["mean", "mean_se"] and "p_zero" in predicted.to_string()
    assert fit.predict(students.iloc[0].to_dict()).equals(predicted)


def test_each_operation_has_a_function():
    names = set(zicount.options()["name"]) - {"design"}
    assert len(names) > 19 and names <= {*dir(zicount), *dir(zicount.Fit)}


@pytest.mark.filterwarnings("ignore::zicount.FitWarning")
def test_risks_and_maps_are_the_same_from_a_file_and_from_geopandas(root):
    deaths = pd.read_csv(root / "examples/data/nc_sids.csv").query("year == 1974")
    path = root / "examples/data/nc_counties.geojson"
    counties, model = geopandas.read_file(path), "deaths ~ offset(log(births)) + "
    fit = zicount.fit(model + "icar(county)", deaths, "poisson", graph=counties)
    assert fit.loglik == approx(zicount.fit(fit.formula, deaths, "poisson", graph=path).loglik)
    risks = fit.risk()
    assert risks["observed"].sum() == deaths["deaths"].sum()
    drawn = fit.plot_risk(counties).axes[0].collections[0].get_array()
    assert sorted(drawn) == approx(sorted(risks["estimate"]))
    assert fit.plot_field(path).axes[0].get_title() == "Mean of the field"
    points = zicount.fit(model + "matern(lon, lat)", deaths, "poisson", lonlat=True)
    grid = points.map(cells=20, boundary=counties)
    drawn = points.plot_map(cells=20, boundary=counties).axes[0].collections[0].get_array()
    assert grid["x"].nunique() == 20 and drawn.max() == approx(grid["field"].max())


def test_a_notebook_shows_text_as_text():
    fit = zicount.fit("y ~ g", {"y": [1, 2, 3, 4], "g": ["!", "!", "<b>", "<b>"]}, "poisson")
    assert "g&lt;b&gt;" in fit._repr_html_() and "<b>" not in fit._repr_html_()


def test_plots(fit):
    titles = [axes.get_title() for axes in fit.plot().axes]
    assert titles == ["Hanging rootogram", "Quantile residuals", "Count part", "Zero part"]
    curve = fit.curves(variable="ment").query("quantity == 'mean'")
    drawn = fit.plot_curves(variable="ment").axes[-1].lines[0]
    assert drawn.get_ydata() == approx(curve["estimate"].to_numpy())


def test_arviz_opens_the_draws(students):
    fit = zicount.fit("art ~ ment", students, "nb", method="nuts")
    summary = arviz.summary(fit.to_arviz(), round_to="none")
    assert summary["mean"].to_numpy() == approx(fit.estimate)
    assert summary["r_hat"].to_numpy() == approx(fit.table("parameters")["rhat"], abs=1e-3)


def test_batch_takes_each_kind_of_matrix(tmp_path):
    counts = np.random.default_rng(1).poisson(3.0, (40, 3)).astype(float)
    samples = pd.DataFrame({"arm": ["a", "b"] * 20}, index=[f"s{k}" for k in range(40)])
    frame = pd.DataFrame(counts, samples.index, ["g1", "g2", "g3"])
    frame.T.to_csv(tmp_path / "counts.csv")
    cells = anndata.AnnData(
        sparse.csr_matrix(counts, dtype="f4"), samples, pd.DataFrame(index=[*"xyz"])
    )
    expected = np.log(counts[1::2].sum(0) / counts[::2].sum(0))
    for source in counts, sparse.csc_array(counts), frame[::-1], tmp_path / "counts.csv":
        found = zicount.batch("~ arm", source, samples, "poisson", test="arm")
        assert found["count_armb"].to_numpy() == approx(expected)
    found = zicount.batch("~ arm", cells, family="poisson")
    assert found["response"].tolist() == [*"xyz"] and found["count_armb"].tolist() == approx(
        expected
    )


def test_frozen_distributions():
    mean, k = np.array([[2.0], [5.0]]), np.arange(6)
    ours, theirs = zicount.distribution("nb", mean=mean, theta=1.5), stats.nbinom(
        1.5, 1.5 / (1.5 + mean)
    )
    for method, x in ("pmf", k), ("logpmf", k), ("cdf", k), ("sf", k), ("ppf", 0.9), ("isf", 0.3):
        assert getattr(ours, method)(x) == approx(getattr(theirs, method)(x))
    assert ours.logsf(k) == approx(theirs.logsf(k)) and (ours.support()[0] == 0).all()
    assert ours.var() == approx(theirs.var())
    inflated = zicount.distribution("zip", mean=2, pi=0.25)
    assert inflated.pmf(0) == approx(0.25 + 0.75 * np.exp(-2))
    assert inflated.rvs(9999, random_state=1).mean() == approx(1.5, abs=0.06)
    with pytest.raises(zicount.Error, match="pi"):
        zicount.distribution("zip", mean=2, pi=2)


@pytest.mark.filterwarnings("ignore")
def test_the_regressor_passes_scikit_learns_checks():
    check_estimator(ZeroInflatedRegressor())


def test_the_regressor_takes_exposure_in_a_parallel_search(students):
    x, y = students[["kid5", "phd", "ment"]], students["art"]
    model = ZeroInflatedRegressor(zero_features=[2]).fit(x, y, exposure=np.full(915, 2))
    assert model.coef_ == approx(ESTIMATES[1:4], abs=1e-5)
    assert model.intercept_ == approx(ESTIMATES[0] - np.log(2), abs=1e-5)
    assert model.predict(x, exposure=np.full(915, 3)) == approx(3 * model.predict(x))
    shuffled = students.sample(frac=1, random_state=1)
    grid = {"family": ["poisson", "nb"]}
    search = GridSearchCV(ZeroInflatedRegressor(), grid, n_jobs=2, error_score="raise")
    assert search.fit(shuffled[x.columns], shuffled["art"]).best_score_ > 0
