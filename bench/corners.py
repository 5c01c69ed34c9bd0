"""Times the less usual fixed-effect fits beside a peer, and measures threads and memory.

Usage: corners.py BUILD
RSCRIPTS lists the Rscript programs to look for peers in, separated by colons.
"""
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from fixed import HERE, duration, run, simulate, time_ours

X = "x0 + x1 + x2 + x3 + x4"
Case = tuple[str, str, list[str], str]  # title, formula, options and the peer's call


def corner_data() -> pd.DataFrame:
    """30,000 rows: ZINB counts y, Poisson counts p, weights w, and counts v by 2,000 levels g."""
    rows, random = 30000, np.random.default_rng(7)
    data = simulate(rows, 5, "nb", "inflated")
    level = random.integers(2000, size=rows)
    mean = np.exp(1 + 0.3 * data.x0 + random.normal(0, 0.5, 2000)[level])
    return data.assign(
        p=simulate(rows, 5, "poisson", "none").y,
        w=random.integers(1, 5, rows),
        g=[f"g{code}" for code in level],
        v=random.poisson(mean * random.gamma(2, 0.5, rows)),
        u=lambda d: d.v * (random.random(rows) > 0.3),
    )


def cases() -> Iterator[Case]:
    zinb = f'pscl::zeroinfl(y ~ {X}, d, dist = "negbin"'
    for link in ("probit", "cloglog", "cauchit"):
        yield f"ZINB, {link} link", f"y ~ {X}", ["--link", link], f'{zinb}, link = "{link}")'
    yield "ZINB by EM", f"y ~ {X}", ["--method", "em"], f"{zinb})"
    yield "ZINB, weights", f"y ~ {X}", ["--weights", "w"], f"{zinb}, weights = w)"
    call = f"glmmTMB::glmmTMB(y ~ {X}, d, glmmTMB::nbinom2, ~ {X}, ~ {X})"
    yield "ZINB, dispersion regression", f"y ~ {X} | {X} | {X}", [], call
    call = f'pscl::zeroinfl(p ~ {X} | 1, d, dist = "negbin")'
    yield "ZINB on Poisson counts (two boundaries)", f"p ~ {X} | 1", [], call
    call = f"fixest::fepois(v ~ {X} | g, d, nthreads = 1, fixef.rm = 'none')"
    yield "Poisson, 2,000 levels", f"v ~ {X} + g", ["--family", "poisson"], call
    call = f"fixest::fenegbin(v ~ {X} | g, d, nthreads = 1, fixef.rm = 'none')"
    yield "NB, 2,000 levels", f"v ~ {X} + g", ["--family", "nb"], call
    yield "ZINB, 2,000 levels", f"u ~ {X} + g | {X}", [], ""
    yield "ZINB, 2,000 levels in both parts", f"u ~ {X} + g", [], ""


def time_command(build: Path, path: Path, formula: str, options: list[str]) -> tuple[float, float]:
    command = [build / "examples/zicount", "fit", path, formula, *options, "--threads", "1"]
    reports = [json.loads(run(*command, "--json")) for _ in range(3)]
    return min(r["seconds"]["design"] + r["seconds"]["fit"] for r in reports), reports[0]["loglik"]


def print_corners(build: Path, path: Path) -> None:
    corner_data().to_csv(path, index=False)
    print("| Fit | libzicount | Peer | Its time | Ratio | Log-likelihood, ours less its |")
    print("|---" * 6 + "|")
    for title, formula, options, call in cases():
        seconds, loglik = time_command(build, path, formula, options)
        cells = [""] * 4
        for rscript in os.environ.get("RSCRIPTS", "Rscript").split(":") if call else []:
            if found := [float(x) for x in run(rscript, HERE / "corners.R", path, call).split()]:
                ratio, lead = f"**{found[0] / seconds:.3g}x**", f"{loglik - found[1]:.4f}"
                cells = [call.split("::")[0], duration(found[0]), ratio, lead]
                break
        print("| " + " | ".join([title, duration(seconds), *cells]) + " |", flush=True)


def print_scaling(build: Path, path: Path) -> None:
    print("\n| ZINB rows | One thread | Two threads | Gain | Peak memory beyond the table, a row |")
    print("|---" * 5 + "|")
    for rows in (100000, 1000000):
        simulate(rows, 10, "nb", "inflated").to_csv(path, index=False)
        one, two = (time_ours(build, path, "nb", "inflated", threads)[0] for threads in (1, 2))
        command = [str(build / "bench/bench_fit"), str(path), "y ~ .", "nb", "inflated", "1"]
        added = float(subprocess.check_output(command).split()[2]) / rows / 8
        print(f"| {rows:,} | {duration(one)} | {duration(two)} | {one / two:.2f}x |", end="")
        print(f" {added:.1f} doubles |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_corners(Path(sys.argv[1]), Path(folder) / "data.csv")
        print_scaling(Path(sys.argv[1]), Path(folder) / "data.csv")


if __name__ == "__main__":
    main()
