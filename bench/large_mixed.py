"""Times large mixed models on simulated data, with crossed intercepts beside GPBoost.
Usage: large_mixed.py LEVELS... GPBoost is timed up to 10,000 levels of each crossed factor."""
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import gpboost
import numpy as np
import pandas as pd

ROWS_PER_LEVEL = 20
MOST_PEER_LEVELS = 10_000
FORMULA = "y ~ x1 + x2 + x3 + (1 | a) + (1 | b) | 1"


def simulate(levels: int) -> pd.DataFrame:
    random = np.random.default_rng(levels)
    rows = ROWS_PER_LEVEL * levels
    a, b = random.integers(levels, size=(2, rows))
    x = random.normal(size=(rows, 3)).round(3)
    effects = random.normal(0, 0.5, levels)[a] + random.normal(0, 0.4, levels)[b]
    mean = np.exp(0.7 + x @ [0.3, -0.2, 0.1] + effects)
    y = random.negative_binomial(2, 2 / (2 + mean)) * (random.random(rows) > 0.25)
    return pd.DataFrame({"y": y, "x1": x[:, 0], "x2": x[:, 1], "x3": x[:, 2], "a": a, "b": b})


def write(folder: str, name: str, data: pd.DataFrame) -> str:
    path = f"{folder}/{name}.csv"
    data.to_csv(path, index=False)
    return path


def run_command(*arguments: str) -> tuple[float, float, bytes]:
    """The whole command's CPU seconds, its peak megabytes, and its output."""
    timer = ["/usr/bin/time", "-f", "%U %S %M", "build/examples/zicount"]
    run = subprocess.run([*timer, *arguments, "--threads", "1"], capture_output=True, check=True)
    user, system, kilobytes = map(float, run.stderr.split()[-3:])
    return user + system, kilobytes / 1024, run.stdout


def time_peer(data: pd.DataFrame) -> tuple[float, float]:
    """CPU seconds without standard errors, and the log-likelihood."""
    x = np.column_stack([np.ones(len(data)), data[["x1", "x2", "x3"]]])
    start = time.process_time()
    model = gpboost.GPModel(
        group_data=data[["a", "b"]].to_numpy(),
        # Its iterative determinant refuses the negative weights of the plain approximation.
        likelihood="zero_inflated_negative_binomial_fisher_laplace",
        num_parallel_threads=1,
    )
    model.fit(y=data["y"].to_numpy(), X=x)
    return time.process_time() - start, -model.get_current_neg_log_likelihood()


def time_crossed(folder: str) -> None:
    print(
        "| Levels of each | Rows | Default, s | Peak, MB | Laplace, s | GPBoost, s "
        "| Default's ratio | Laplace log-likelihood | GPBoost's |\n" + "|--:" * 9 + "|"
    )
    for levels in map(int, sys.argv[1:]):
        data = simulate(levels)
        fit = ["fit", write(folder, "data", data), FORMULA, "--json"]
        default, peak, _ = run_command(*fit)
        laplace, _, report = run_command(*fit, "--method", "laplace")
        loglik = json.loads(report)["loglik"]
        line = f"| {levels:,} | {len(data):,} | {default:.2f} | {peak:.0f} | {laplace:.2f} |"
        if levels > MOST_PEER_LEVELS:
            print(f"{line} | | {loglik:.1f} | |")
            continue
        peer, peer_loglik = time_peer(data)
        print(f"{line} {peer:.1f} | {peer / default:.1f}x | {loglik:.1f} | {peer_loglik:.1f} |")


def wide_models(folder: str) -> Iterator[tuple[str, list[str]]]:
    random = np.random.default_rng(1)
    x = random.normal(size=(20_000, 1000)).round(2)
    data = pd.DataFrame(x).add_prefix("x")
    covariates = " + ".join(data.columns)
    data["g"] = random.integers(500, size=len(x))
    data["f"] = random.integers(2000, size=len(x))
    mean = np.exp(1 + x @ random.normal(0, 0.015, 1000) + random.normal(0, 0.5, 500)[data["g"]])
    data["y"] = random.negative_binomial(2, 2 / (2 + mean))
    fit = ["fit", write(folder, "wide", data), "--family", "nb"]
    yield "NB, 20,000 rows, 1,000 covariates", [*fit, f"y ~ {covariates}"]
    yield "The same with 500 groups", [*fit, f"y ~ {covariates} + (1 | g)"]
    fit[1] = write(folder, "factor", data[["y", "x0", "f", "g"]])
    yield "NB, those groups and a factor of 2,000 levels", [*fit, "y ~ x0 + factor(f) + (1 | g)"]


def single_cells(folder: str) -> Iterator[tuple[str, list[str]]]:
    random = np.random.default_rng(2)
    genes, donor = 200, random.integers(30, size=10_000)
    x, size = random.normal(size=(2, len(donor))).round(3)
    cells = pd.DataFrame({"donor": donor, "treated": donor % 2, "x": x, "size": 0.4 * size})
    effects = random.normal(size=(30, genes)) * random.uniform(0.1, 0.6, genes)
    mean = np.exp(random.normal(-1, 1.3, genes) + effects[donor] + (0.1 * x + 0.4 * size)[:, None])
    theta = random.uniform(0.5, 4, genes)
    counts = pd.DataFrame(random.negative_binomial(theta, theta / (theta + mean))).add_prefix("g")
    files = [write(folder, "counts", counts), write(folder, "cells", cells)]
    formula = "~ treated + x + offset(size) + (1 | donor)"
    yield "`batch`, NB, 200 genes, 10,000 cells of 30 donors", [
        *("batch", *files, formula, "--family", "nb", "--samples-in", "rows")
    ]


def areas(folder: str) -> Iterator[tuple[str, list[str]]]:
    random, side = np.random.default_rng(3), 265
    area = np.arange(side * side).reshape(side, side)
    ends = [(area[:, :-1], area[:, 1:]), (area[:-1], area[1:]), (area[:-1, :-1], area[1:, 1:])]
    edges = pd.DataFrame(np.vstack([np.column_stack([a.ravel(), b.ravel()]) for a, b in ends]))
    frequency = np.fft.fftfreq(side)
    root = np.sqrt(frequency[:, None] ** 2 + frequency**2 + 1e-4)
    field = np.fft.ifft2(np.fft.fft2(random.normal(size=area.shape)) / root).real.ravel()
    x, noise = random.normal(size=(2, area.size)).round(3)
    y = random.poisson(np.exp(1 + 0.2 * x + 0.5 * field / field.std() + 0.2 * noise))
    data = write(folder, "areas", pd.DataFrame({"area": area.ravel(), "x": x, "y": y}))
    graph = write(folder, "graph", edges.add_prefix("end"))
    yield "INLA, Poisson, `bym2` on 70,225 areas", [
        *("fit", data, "y ~ x + bym2(area)", "--graph", graph),
        *("--family", "poisson", "--method", "inla"),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        time_crossed(folder)
        print("\n| Model | Seconds | Peak, MB |\n|---|--:|--:|")
        for models in (wide_models, single_cells, areas):
            for name, arguments in models(folder):
                seconds, peak, _ = run_command(*arguments)
                print(f"| {name} | {seconds:.2f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
