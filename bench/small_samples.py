"""Fits the samples that small_samples.R wrote, and counts who reaches the better peer's maximum.

Usage: small_samples.py ZICOUNT FOLDER
"""
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd


def fit(zicount: str, path: Path, formula: str) -> tuple[float, str, int]:
    """The log-likelihood, the status, and the number of unflagged parameters with no error."""
    command = [zicount, "fit", str(path), formula, "--family", "zinb", "--penalty", "0", "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    unflagged = sum(p["se"] is None and p["flag"] is None for p in report["parameters"])
    return report["loglik"], report["status"], unflagged


def main() -> None:
    zicount, folder = sys.argv[1], Path(sys.argv[2])
    table = pd.read_csv(folder / "peers.csv")
    table[["libzicount", "status", "unflagged"]] = [
        fit(zicount, folder / f"{row.id}.csv", row.formula) for row in table.itertuples()
    ]
    best = table[["pscl", "glmmTMB"]].max(axis=1).fillna(-float("inf"))
    print(f"| Program | Reached the better peer, of {len(table)} | Exceeded it |\n|---|---|---|")
    for name in ("libzicount", "pscl", "glmmTMB"):
        lead = table[name] - best
        print(f"| {name} | {(lead > -1e-3).sum()} | {(lead > 1e-3).sum()} |")
    print(f"\nStatuses: {table.status.value_counts().to_dict()}.")
    print(f"Unflagged parameters without a standard error: {table.unflagged.sum()}.")


if __name__ == "__main__":
    main()
