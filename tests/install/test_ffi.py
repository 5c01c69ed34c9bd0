"""The bindings of examples/ffi. Expected values are those of pscl's zeroinfl(dist = "negbin")."""
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import zicount

FIRST_LINE = "converged, log-likelihood -1559.7818\n"
ESTIMATES = [0.37965263, -0.08866526, -0.00494733, 0.02552343, -0.77467370, -0.62828927]


@pytest.fixture
def arrays(articles):
    data = np.genfromtxt(articles, delimiter=",", names=True)
    x = np.column_stack([np.ones(len(data)), data["kid5"], data["phd"], data["ment"]])
    return data["art"], x


def run(*command, cwd):
    return subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)


def output(*command, cwd):
    finished = run(*command, cwd=cwd)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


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


def test_python_example(root, articles, tmp_path):
    example = root / "examples/ffi/python/example.py"
    assert output(sys.executable, example, articles, cwd=tmp_path).startswith(FIRST_LINE)


@pytest.mark.parametrize(
    "arrange",
    [np.ascontiguousarray, np.asfortranarray, lambda a: a[::-1], lambda a: a.astype(">f8")],
)
def test_python_takes_any_layout(arrays, arrange):
    y, x = map(arrange, arrays)
    fit = zicount.fit_arrays(y, x, x[:, ::3])
    assert fit.estimate[:6] == pytest.approx(ESTIMATES, abs=1e-5)


def test_python_copies_no_array(arrays):
    y, x = np.tile(arrays[0], 100), np.tile(arrays[1], (100, 1))
    tracemalloc.start()
    fit = zicount.fit_arrays(y, x, x[:, ::3])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.loglik == pytest.approx(-155978.184365, abs=1e-4)
    assert peak < y.nbytes / 10


def test_python_saves_loads_and_predicts(arrays, articles, tmp_path):
    """A Poisson fit with an intercept reproduces the total, with that total as its variance."""
    zicount.fit_frame(articles, "art ~ 1", "poisson", "none").save(tmp_path / "model.json")
    fit = zicount.load(tmp_path / "model.json")
    mean, se = fit.predict(articles)
    total = arrays[0].sum()
    assert (mean.sum(), se.sum()) == pytest.approx((total, np.sqrt(total)))
    assert fit.predict(articles, zicount.QUANTITY_P_ZERO)[0] == pytest.approx(np.exp(-mean))
    assert "Observations: 915" in str(fit)
    with pytest.raises(TypeError, match="Arrow"):
        fit.predict({"art": [1]})


def test_python_errors_are_exceptions(arrays):
    y, x = arrays
    with pytest.raises(zicount.Error, match="poisson"):
        zicount.fit_arrays(y, x, x, family="poison")
    with pytest.raises(ValueError, match="same number of rows"):
        zicount.fit_arrays(y, x[1:], x)
    y[6] = -2
    with pytest.raises(zicount.Error, match="row 7.*negative"):
        zicount.fit_arrays(y, x, x)


def test_python_threads_fit_at_once(arrays):
    y, x = arrays
    with ThreadPoolExecutor(4) as pool:
        logliks = set(pool.map(lambda _: zicount.fit_arrays(y, x, x[:, ::3]).loglik, range(8)))
    assert list(logliks) == [pytest.approx(-1559.78184365, abs=1e-6)]


def test_python_ctrl_c_cancels(root):
    program = """
import numpy as np, zicount
random = np.random.default_rng(1)
x = random.normal(size=(4000, 1500))
print(flush=True)
try:
    zicount.fit_arrays(random.poisson(1, len(x)), x, x, threads=1)
except KeyboardInterrupt:
    print("interrupted")
"""
    folder = root / "examples/ffi/python"
    assert interrupt(sys.executable, "-c", program, cwd=folder) == "interrupted\n"


@pytest.fixture(scope="module")
def r_folder(root, tmp_path_factory):
    folder = shutil.copytree(root / "examples/ffi/r", tmp_path_factory.mktemp("r") / "r")
    output("R", "CMD", "SHLIB", "glue.c", cwd=folder)
    return folder


def test_r_example(r_folder, articles):
    assert output("Rscript", "example.R", articles, cwd=r_folder).startswith(FIRST_LINE)


def test_r_factors_missing_values_and_errors(r_folder, articles):
    program = f"""
source("zicount.R")
students <- rbind(read.csv("{articles}"), list(1L, NA, "Single", 0L, 1, 1L))
students$mar <- factor(students$mar, c("Single", "Married"))
fit <- zicount(art ~ fem + mar + kid5 + phd + ment | ment, students)
stopifnot(
  abs(fit$loglik + 1553.27119719) < 1e-6,
  fit$coefficients$name[2:3] == c("femWomen", "marMarried"),
  abs(fit$coefficients$estimate[2:3] - c(-0.2119065, 0.1394619)) < 1e-5
)
cat(tryCatch(zicount(art ~ mentt, students), error = conditionMessage))
"""
    assert "`ment`" in output("Rscript", "-e", program, cwd=r_folder)


def test_r_ctrl_c_cancels(r_folder):
    program = """
source("zicount.R")
wide <- data.frame(y = rpois(4000, 1), matrix(rnorm(4000 * 1500), 4000))
cat("\\n")
cat(tryCatch(zicount(y ~ ., wide, threads = 1), error = conditionMessage))
"""
    (r_folder / "long.R").write_text(program)
    assert interrupt("Rscript", "long.R", cwd=r_folder).strip() == "cancelled"


def test_fortran(root, articles, flags, tmp_path):
    sources = [root / "examples/ffi/fortran" / name for name in ("zicount.f90", "example.f90")]
    strict = ["-std=f2018", "-Wall", "-Werror", "-fcheck=bounds"]
    output("gfortran", *strict, *sources, *flags, "-o", "example", cwd=tmp_path)
    first, *rest = output("./example", articles, cwd=tmp_path).splitlines(keepends=True)
    assert first == FIRST_LINE
    assert [float(line.split()[0]) for line in rest[:6]] == pytest.approx(ESTIMATES, abs=1e-4)
    (tmp_path / "bad.csv").write_text(articles.read_text().replace("\n0,", "\n-1,", 1))
    assert "row 1: the count" in run("./example", "bad.csv", cwd=tmp_path).stderr
