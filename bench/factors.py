"""Times fits with many levels beside fixest and glum, where those are installed.

Usage: factors.py BUILD
RSCRIPT names the Rscript that has fixest.
"""
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from fixed import HERE, Timing, duration, run

X = "x0 + x1 + x2"
NUMBERS = ["car_age", "driver_age", "bonus", "log_density"]
FEW_LEVELS = ["region", "area", "power", "brand", "fuel", "car_band", "driver_band", "bonus_band"]
MANY_LEVELS = [*FEW_LEVELS[:5], "car_years", "driver_years", "bonus_points"]


def panel(rows: int, levels: list[int]) -> pd.DataFrame:
    """Crossed factors at random, covariates that lean on them, and counts with a mean near 2."""
    random = np.random.default_rng(rows)
    codes = [random.integers(count, size=rows) for count in levels]
    effect = sum(random.normal(0, 0.5, count)[code] for count, code in zip(levels, codes))
    x = (random.standard_normal((3, rows)) + 0.5 * effect).round(4)
    mean = np.exp(0.3 + effect + np.array([0.3, -0.2, 0.1]) @ x)
    columns = {f"x{k}": x[k] for k in range(3)} | dict(zip("ij", codes))
    counts = {
        "poisson": random.poisson(mean),
        "nb": random.poisson(mean * random.gamma(2, 0.5, rows)),
    }
    return pd.DataFrame(columns | counts)


def policies() -> pd.DataFrame:
    """Simulated, in the shape of freMTPL2: its rows and levels, and claims in about 5% of rows."""
    rows, random = 678013, np.random.default_rng(2)
    data = pd.DataFrame(
        {
            "car_age": random.gamma(1.6, 4.4, rows).astype(int),
            "driver_age": 18 + random.gamma(3.8, 7.2, rows).clip(0, 82).astype(int),
            "bonus": 50 + random.gamma(0.4, 24, rows).clip(0, 110).astype(int),
            "log_density": random.normal(6, 1.9, rows).round(3),
            "log_exposure": np.log(random.beta(0.8, 0.7, rows).clip(0.003)).round(4),
        }
    )
    eta = -2.5 + 0.02 * (data.bonus - 50) - 0.03 * (data.car_age - 7) + data.log_exposure
    for name, count in zip(FEW_LEVELS, (22, 6, 12, 11, 2)):
        shares = np.exp(-4 * np.arange(count) / count)
        codes = random.choice(count, rows, p=shares / shares.sum())
        data[name] = [f"{name}{code}" for code in codes]
        eta += random.normal(0, 0.15, count)[codes]
    bands = ([1, 3, 6, 10, 15], [21, 26, 31, 41, 51, 71], [51, 60, 70, 80, 100])
    for k, (cuts, most) in enumerate(zip(bands, (25, 90, 125))):
        values = data[NUMBERS[k]]
        data[FEW_LEVELS[5 + k]] = [f"b{band}" for band in np.digitize(values, cuts)]
        data[MANY_LEVELS[5 + k]] = [f"v{value}" for value in values.clip(0, most)]
    return data.assign(claims=random.poisson(np.exp(eta)))


def time_ours(build: Path, path: Path, formula: str, family: str) -> tuple[float, float, float]:
    words = run(build / "bench/bench_fit", path, formula, family, "none", 1).split()
    return float(words[0]), float(words[1]), float(words[2]) / 2**20


def time_fixest(path: Path, family: str, factors: str) -> Timing | None:
    function = "fepois" if family == "poisson" else "fenegbin"
    options = "nthreads = 1, fixef.rm = 'infinite_coef'"
    call = f"fixest::{function}({family} ~ {X} | {factors}, d, {options})"
    words = run(os.environ.get("RSCRIPT", "Rscript"), HERE / "corners.R", path, call).split()
    return (float(words[0]), float(words[1])) if words else None


def time_glum(data: pd.DataFrame, numbers: list[str], factors: list[str]) -> Timing | None:
    try:
        from glum import GeneralizedLinearRegressor
        from scipy.stats import poisson
    except ImportError:
        return None
    x, least = data[numbers + factors].astype({name: "category" for name in factors}), np.inf
    for _ in range(3):
        started = time.process_time()
        model = GeneralizedLinearRegressor(family="poisson", alpha=0, drop_first=True)
        model.fit(x, data.claims, offset=data.log_exposure)
        least = min(least, time.process_time() - started)
    return least, poisson.logpmf(data.claims, model.predict(x, offset=data.log_exposure)).sum()


def print_row(title: str, ours: tuple[float, float, float], peer: Timing | None) -> None:
    cells = [title, duration(ours[0]), f"{ours[2]:.0f} MB", "", "", ""]
    if peer:
        cells[3:] = duration(peer[0]), f"**{peer[0] / ours[0]:.3g}x**", f"{ours[1] - peer[1]:.3f}"
    print("| " + " | ".join(cells) + " |", flush=True)


def print_heading(peer: str) -> None:
    print(f"\n| Fit | libzicount | Its memory | {peer} | Ratio | Log-likelihood, ours less its |")
    print("|---" * 6 + "|")


def print_panels(build: Path, path: Path) -> None:
    print_heading("fixest")
    panel(200000, [5000]).to_csv(path, index=False)
    peer = time_fixest(path, "poisson", "i")
    for term in ("fe(i)", "factor(i)"):
        ours = time_ours(build, path, f"poisson ~ {X} + {term}", "poisson")
        print_row(f"Poisson, 200,000 rows, `{term}` of 5,000 levels", ours, peer)
    panel(1000000, [100000, 2000]).to_csv(path, index=False)
    for title, family in (("Poisson", "poisson"), ("NB", "nb")):
        formula = f"{family} ~ {X} + fe(i) + fe(j)"
        seconds, _, memory = time_ours(build, path, formula, family)
        # The default, which is timed, goes on from the maximum to correct its bias.
        plain = "--family", family, "--penalty", 0, "--json"
        report = json.loads(run(build / "examples/zicount", "fit", path, formula, *plain))
        ours = seconds, report["loglik"], memory
        title += ", a million rows, 100,000 and 2,000 levels"
        print_row(title, ours, time_fixest(path, family, "i + j"))


def print_policies(build: Path, path: Path) -> None:
    print_heading("glum")
    data = policies()
    for order, rows in (("random order", data), ("sorted", data.sort_values(FEW_LEVELS))):
        rows.to_csv(path, index=False)
        for title, numbers, factors in (
            ("One factor", NUMBERS, FEW_LEVELS[:1]),
            ("Eight factors, 72 levels", NUMBERS[3:], FEW_LEVELS),
            ("Eight factors, 228 levels", NUMBERS[3:], MANY_LEVELS),
        ):
            formula = "claims ~ " + " + ".join([*numbers, *factors, "offset(log_exposure)"])
            ours = time_ours(build, path, formula, "poisson")
            print_row(f"{title}, {order}", ours, time_glum(rows, numbers, factors))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_panels(Path(sys.argv[1]), Path(folder) / "data.csv")
        print_policies(Path(sys.argv[1]), Path(folder) / "data.csv")


if __name__ == "__main__":
    main()
