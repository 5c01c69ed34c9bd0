"""Sets INLA beside long runs of NUTS on the Illinois models, as a Markdown table.

Usage: agreement.py ZICOUNT COUNTIES.csv DIRECTORY. Runs found in the directory are not repeated.
"""
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

TERMS = "elev_max4km_ft + pop_per_sqmi"
# A hurdle's parts are independent, so one with a constant zero part would add nothing new.
# The field of a negative binomial model mixes slowly, so those chains are longer.
MODELS = [
    ("zip", "1", 1000),
    ("zap", TERMS, 1000),
    ("zinb", "1", 3000),
    ("zanb", TERMS, 3000),
]


def fit(family: str, zeros: str, *options: str) -> str:
    formula = f"cases ~ {TERMS} + matern(lon, lat) | {zeros}"
    command = [sys.argv[1], "fit", sys.argv[2], formula, "--family", family, "--lonlat", "--json"]
    return subprocess.run([*command, *options], stdout=subprocess.PIPE, text=True).stdout


def sample(family: str, zeros: str, draws: int) -> Any:
    path = Path(sys.argv[3]) / f"{family}-{len(zeros)}.json"
    if not path.exists():
        options = ["--method=nuts", f"--draws={draws}", "--threads=1"]
        path.write_text(fit(family, zeros, *options))
    return json.loads(path.read_text())


def gaps(inla: Any, nuts: Any, *parts: str) -> str:
    pairs = [(a, b) for a, b in zip(inla["parameters"], nuts["parameters"]) if a["part"] in parts]
    if not pairs:
        return " | "
    shift = max(abs(a["estimate"] - b["estimate"]) / b["se"] for a, b in pairs)
    spread = max(abs(a["se"] / b["se"] - 1) for a, b in pairs)
    return f"{shift:.2f} | {spread:.0%}"


print("| Family | Zero part | Least ESS | Coefficients: mean | SD | Log theta: mean | SD | DIC |")
print("|---|---|--:|--:|--:|--:|--:|--:|")
for family, zeros, draws in MODELS:
    nuts = sample(family, zeros, draws)
    inla = json.loads(fit(family, zeros, "--method=inla"))
    ess = min(p["ess_bulk"] for p in nuts["parameters"] if p["part"] != "latent")
    print(
        f"| {family} | {'constant' if zeros == '1' else 'regression'} | {ess:.0f}",
        gaps(inla, nuts, "count", "zero"),
        gaps(inla, nuts, "dispersion"),
        f"{inla['dic']:.1f}, {nuts['dic']:.1f} |",
        sep=" | ",
        flush=True,
    )
