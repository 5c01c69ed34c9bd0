"""Times the six fixed-effect models beside their peers, on simulated data.

Usage: fixed.py BUILD [PEER...]
RSCRIPTS lists the Rscript programs to look for peers in, separated by colons.
"""
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
PEERS = ["fastglm", "fasthurdle", "fixest", "pscl", "glmmTMB", "statsmodels"]
SIZES = [(1000, 5), (100000, 10), (20000, 100)]
MODELS = [
    ("ZINB", "nb", "inflated"),
    ("ZIP", "poisson", "inflated"),
    ("NB hurdle", "nb", "hurdle"),
    ("Poisson hurdle", "poisson", "hurdle"),
    ("NB", "nb", "none"),
    ("Poisson", "poisson", "none"),
]
Timing = tuple[float, float]  # seconds and log-likelihood


def simulate(rows: int, columns: int, family: str, zeros: str) -> pd.DataFrame:
    """Standard normal covariates, a mean near 3, theta 2, and about 35% of zeros added."""
    random = np.random.default_rng(rows + columns)
    x = random.standard_normal((rows, columns)).round(4)
    count, zero = random.standard_normal((2, columns))
    mu = np.exp(1 + 0.5 * x @ count / np.linalg.norm(count))
    y = random.poisson(mu * (random.gamma(2, 0.5, rows) if family == "nb" else 1))
    if zeros != "none":
        y *= random.logistic(size=rows) > -0.7 + 0.8 * x @ zero / np.linalg.norm(zero)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def run(*command: object) -> str:
    return subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, check=True
    ).stdout


def time_ours(build: Path, path: Path, family: str, zeros: str, threads: int = 1) -> Timing:
    words = run(build / "bench/bench_fit", path, "y ~ .", family, zeros, threads).split()
    return float(words[0]), float(words[1])


def time_statsmodels(data: pd.DataFrame, family: str, zeros: str) -> dict[str, Timing]:
    try:
        import statsmodels.api as sm
    except ImportError:
        return {}
    x, y = sm.add_constant(data.drop(columns="y").to_numpy()), data.y.to_numpy()
    if zeros == "hurdle":
        return {}
    least, spent = np.inf, 0.0
    while spent < 0.5:
        started = time.process_time()
        if zeros == "none":
            model = (sm.NegativeBinomial if family == "nb" else sm.Poisson)(y, x)
        else:
            kind = sm.ZeroInflatedNegativeBinomialP if family == "nb" else sm.ZeroInflatedPoisson
            model = kind(y, x, exog_infl=x)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            fit = model.fit(disp=False, maxiter=500)
        seconds = time.process_time() - started
        least, spent = min(least, seconds), spent + seconds
    return {"statsmodels": (least, fit.llf)}


def time_peers(path: Path, family: str, zeros: str, names: list[str]) -> dict[str, Timing]:
    found: dict[str, Timing] = {}
    for rscript in os.environ.get("RSCRIPTS", "Rscript").split(":"):
        left = [name for name in names if name not in found]
        for line in run(rscript, HERE / "fixed_peers.R", path, family, zeros, *left).splitlines():
            name, seconds, loglik = line.split()
            found[name] = float(seconds), float(loglik)
    if "statsmodels" in names:
        found |= time_statsmodels(pd.read_csv(path), family, zeros)
    return found


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def row(model: str, ours: Timing, peers: dict[str, Timing], names: list[str]) -> str:
    """A peer's time is starred where its log-likelihood is more than 0.01 below ours."""
    cells = [model, duration(ours[0])]
    for name in names:
        seconds, loglik = peers.get(name, (0, 0))
        if seconds and loglik > ours[1] + 1e-3:
            sys.exit(f"{name} reached {loglik} on {model}, above our {ours[1]}")
        cells.append(duration(seconds) + "\\*" * (not loglik > ours[1] - 0.01) if seconds else "")
    ratio = f"**{min(peers.values())[0] / ours[0]:.3g}x**" if peers else ""
    return "| " + " | ".join([*cells, ratio]) + " |"


def main() -> None:
    build, names = Path(sys.argv[1]), sys.argv[2:] or PEERS
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        for rows, columns in SIZES:
            print(f"\n### {rows:,} rows, {columns} covariates\n")
            print("| Model | libzicount |", " | ".join(names), "| Ratio to fastest |")
            print("|---" * (len(names) + 3) + "|")
            for model, family, zeros in MODELS:
                simulate(rows, columns, family, zeros).to_csv(path, index=False)
                peers = time_peers(path, family, zeros, names)
                ours = time_ours(build, path, family, zeros)
                print(row(model, ours, peers, names), flush=True)


if __name__ == "__main__":
    main()
