"""Zero-inflated and hurdle models for counts: fixed, mixed, Bayesian and spatial.

Every function takes the options of the `zicount` command of its name as keywords, with the same
defaults; `options("fit")` lists them. The scikit-learn regressor is in `zicount.sklearn`."""
from ._distribution import Distribution, distribution
from ._fit import Fit, Predictions, load
from ._library import Error, c
from ._operations import (
    Comparison,
    batch,
    compare,
    fit,
    fit_arrays,
    fit_frame,
    generate,
    step,
    table,
)
from ._report import DroppedRowsWarning, FitWarning, Report, options
from ._scorer import Estimate, Scorer

__version__: str = c.version().decode()

__all__ = [
    "Comparison",
    "Distribution",
    "DroppedRowsWarning",
    "Error",
    "Estimate",
    "Fit",
    "FitWarning",
    "Predictions",
    "Report",
    "Scorer",
    "batch",
    "compare",
    "distribution",
    "fit",
    "fit_arrays",
    "fit_frame",
    "generate",
    "load",
    "options",
    "step",
    "table",
]
