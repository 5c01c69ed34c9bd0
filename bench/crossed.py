"""Times a ZINB with two crossed intercepts beside GPBoost, on simulated data of growing size.
Usage: crossed.py LEVELS... GPBoost is timed up to 10,000 levels."""
import json
import subprocess
import sys
import tempfile
import time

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


def time_ours(path: str, *options: str) -> tuple[float, float, float]:
    """The whole command's CPU seconds, its peak megabytes, and the log-likelihood."""
    command = ["/usr/bin/time", "-f", "%U %S %M", "build/examples/zicount", "fit", path, FORMULA]
    run = subprocess.run(
        [*command, "--threads", "1", "--json", *options], capture_output=True, check=True
    )
    user, system, kilobytes = map(float, run.stderr.split()[-3:])
    return user + system, kilobytes / 1024, json.loads(run.stdout)["loglik"]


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


def main() -> None:
    print(
        "| Levels of each | Rows | Default, s | Peak, MB | Laplace, s | GPBoost, s "
        "| Default's ratio | Laplace log-likelihood | GPBoost's |\n" + "|--:" * 9 + "|"
    )
    for levels in map(int, sys.argv[1:]):
        data = simulate(levels)
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            data.to_csv(file.name, index=False)
            default, peak, _ = time_ours(file.name)
            laplace, _, loglik = time_ours(file.name, "--method", "laplace")
        line = f"| {levels:,} | {len(data):,} | {default:.2f} | {peak:.0f} | {laplace:.2f} |"
        if levels > MOST_PEER_LEVELS:
            print(f"{line} | | {loglik:.1f} | |")
            continue
        peer, peer_loglik = time_peer(data)
        print(f"{line} {peer:.1f} | {peer / default:.1f}x | {loglik:.1f} | {peer_loglik:.1f} |")


if __name__ == "__main__":
    main()
