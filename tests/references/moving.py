"""Writes moving-statsmodels.json: the Python recipes of docs/moving.md, as statsmodels runs them.

Run it from the repository's root.
"""
import json
from typing import Any

import numpy
import pandas
import statsmodels.api as sm

PATH = "tests/data/files/simulated-days.csv"
frame = pandas.read_csv(PATH)
y, x = frame["y"], sm.add_constant(frame[["x"]])


def recipe(name: str, formula: str, family: str, model: Any) -> dict[str, Any]:
    """The zero part comes first, and alpha last."""
    fit = model.fit(method="bfgs", maxiter=2000, gtol=1e-9, disp=False)
    arguments = f"--family {family} --penalty 0".split()
    found = {"name": name, "data": PATH, "formula": formula, "args": arguments, "loglik": fit.llf}
    if hasattr(model, "k_inflate"):
        found["zero"] = list(fit.params[: model.k_inflate])
    else:
        found["slope"] = fit.get_margeff().margeff[0]
    if "alpha" in fit.params:
        found["dispersion"] = [-numpy.log(fit.params["alpha"])]
    return found


both = "y ~ x | x"
recipes = [
    recipe("ZIP", both, "zip", sm.ZeroInflatedPoisson(y, x, x)),
    recipe("p=2", both, "zinb", sm.ZeroInflatedNegativeBinomialP(y, x, x, p=2)),
    recipe("p=1", both, "nb1 --zeros inflated", sm.ZeroInflatedNegativeBinomialP(y, x, x, p=1)),
    recipe(
        "exposure",
        "y ~ x + offset(log(t + 50)) | 1",
        "zip",
        sm.ZeroInflatedPoisson(y, x, exposure=frame["t"] + 50),
    ),
    recipe("get_margeff", "y ~ x", "poisson", sm.Poisson(y, x)),
]
with open("tests/references/moving-statsmodels.json", "w") as file:
    print(json.dumps(recipes, indent=1), file=file)
