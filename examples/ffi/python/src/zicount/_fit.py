"""A fitted model."""
from __future__ import annotations

import dis
import os
import sys
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._library import Error, Handle, c, call, constants, encode, text_of
from ._report import (
    DroppedRowsWarning,
    FitWarning,
    Model,
    Report,
    Request,
    as_html,
    option_types,
    to_frame,
    warn,
)
from ._rows import Data, column_names, given_columns, mentioned, with_columns
from ._scorer import Scorer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

USUAL_LEVEL = 0.95


class Predictions(pd.DataFrame):  # type: ignore[misc]
    """A data frame of predictions, which also unpacks: `mean, se = fit.predict(rows)`."""

    def __iter__(self) -> Iterator[Any]:
        """pandas and its users loop over the columns' names, so only unpacking gives arrays."""
        caller = sys._getframe(1)
        if dis.opname[caller.f_code.co_code[caller.f_lasti]] != "UNPACK_SEQUENCE":
            return iter(self.columns)
        return iter((self["mean"].to_numpy(), self["mean_se"].to_numpy()))


class Fit:
    """A fitted model. It is immutable, and can be copied, pickled and shared by threads.

    Methods take the options of the command of their name. Without `data` they use the fitted rows,
    which a model from `load` does not have."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self._report: Report | None = None
        self._given_design: Handle | None = None
        self._data: Data | None = None  # for columns that the model does not use
        self._rows: Data | None = None
        self._design_options: dict[str, Any] = {}

    @classmethod
    def _from_report(
        cls, report: Report, index: int, data: Data, rows: Data, options: dict[str, Any]
    ) -> Fit:
        self = cls(Handle(c.report_fit(report._handle, index), report._handle))
        self._given_design = Handle(c.report_design(report._handle, index), report._handle)
        self._data, self._rows = data, rows
        known = option_types("design")
        self._design_options = {name: value for name, value in options.items() if name in known}
        return self

    def _warn(self) -> None:
        dropped = c.fit_statistic(self._handle, constants.STATISTIC_DROPPED_ROWS)
        if dropped > 0:
            warn(f"{dropped:.0f} rows with a missing value were dropped", DroppedRowsWarning)
        if self.outcome != "converged":
            what = "lies on a boundary" if self.outcome == "boundary" else "did not converge"
            warn(" ".join([f"the fit {what}.", *self.notes]), FitWarning)

    def __getstate__(self) -> dict[str, Any]:
        is_reusable = isinstance(self._rows, (str, os.PathLike)) or column_names(self._rows)
        rows = self._rows if is_reusable else None
        options = self._design_options
        return {"model": self.to_json(), "rows": rows, "options": options, "report": self._report}

    def __setstate__(self, state: dict[str, Any]) -> None:
        text = state["model"].encode()
        Fit.__init__(self, Handle.new(c.fit_free, c.fit_from_json, text, len(text)))
        self._data = self._rows = state["rows"]
        self._design_options, self._report = state["options"], state["report"]

    def __copy__(self) -> Fit:
        return self

    def __deepcopy__(self, memo: object) -> Fit:
        return self

    def _design(self) -> Handle:
        if self._given_design is None:
            if self._rows is None:
                raise Error("this model does not hold its rows; give them as `data`")
            request = Request("design", {**self._design_options, "formula": self.formula})
            report = request.run(self._rows)._handle
            self._given_design = Handle(c.report_design(report, 0), report)
        return self._given_design

    @property
    def report(self) -> Report:
        """All that the call which made the fit reported, such as its tests."""
        if self._report is None:
            self._report = self.summary()
        return self._report

    def summary(self, level: float | None = None) -> Report:
        """The report of the model alone, with intervals at any level."""
        return Request("show", {"level": level}).run(models=[Model(self._handle, None)])

    show = summary

    def __repr__(self) -> str:
        return repr(self.report)

    def _repr_html_(self) -> str:
        return as_html(repr(self))

    def table(self, name: str, level: float = USUAL_LEVEL) -> pd.DataFrame:
        """A table of the fit: coefficients, parameters, natural, statistics, notes, inputs, levels,
        terms, priors, covariance, effects, draws or effect_draws."""
        return to_frame(
            Handle.new(c.result_free, c.fit_describe, self._handle, encode(name), level)
        )

    @property
    def coefficients(self) -> pd.DataFrame:
        return self.report["coefficients"]

    @property
    def effects(self) -> pd.DataFrame:
        """The latent effects, such as each group's intercept."""
        return self.table("effects")

    @property
    def covariance(self) -> pd.DataFrame:
        matrix = self.table("covariance")
        return matrix.set_axis(matrix.columns)

    @cached_property
    def statistics(self) -> pd.Series[Any]:
        """The family, method, status, log-likelihood, criteria and so on, by name."""
        return self.table("statistics").iloc[0].rename(None)

    @property
    def formula(self) -> str | None:
        formula = self.statistics["formula"]
        return formula if isinstance(formula, str) else None

    @property
    def outcome(self) -> str:
        """converged, boundary or not_converged."""
        return str(c.constant_name(b"outcome", c.fit_outcome(self._handle)).decode())

    @property
    def loglik(self) -> float:
        return float(c.fit_statistic(self._handle, constants.STATISTIC_LOGLIK))

    @property
    def aic(self) -> float:
        return float(c.fit_statistic(self._handle, constants.STATISTIC_AIC))

    @property
    def bic(self) -> float:
        return float(c.fit_statistic(self._handle, constants.STATISTIC_BIC))

    @property
    def nobs(self) -> float:
        return float(c.fit_statistic(self._handle, constants.STATISTIC_NOBS))

    @property
    def notes(self) -> list[str]:
        return [c.fit_note(self._handle, k).decode() for k in range(c.fit_note_count(self._handle))]

    @property
    def names(self) -> list[str]:
        """The parameters, each after its part, such as zero_(Intercept)."""
        return [f"{row.part}_{row.name}" for row in self.table("terms").itertuples()]

    def _values(self, kind: int) -> NDArray[np.float64]:
        values = np.empty(c.fit_parameter_count(self._handle))
        call(c.fit_values, self._handle, kind, values.ctypes.data, len(values))
        return values

    @property
    def estimate(self) -> NDArray[np.float64]:
        return self._values(constants.VALUES_ESTIMATE)

    @property
    def se(self) -> NDArray[np.float64]:
        return self._values(constants.VALUES_SE)

    def to_json(self) -> str:
        """The text of a saved model."""
        return text_of(c.fit_to_json, self._handle)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a file that `load`, the command and the R package read."""
        call(c.fit_save, self._handle, os.fsencode(path))

    @cached_property
    def _inputs(self) -> str:
        return " ".join(self.table("inputs")["name"])

    def _names_other_columns(self, request: Request) -> bool:
        words, held = request.words(), set(map(str, column_names(self._rows)))
        others = [name for name in column_names(self._data) if str(name) not in held]
        return bool(request.columns or (others if words is None else mentioned(others, words)))

    def run(self, operation: str, data: Data | None = None, **options: Any) -> Report:
        """Applies any of the library's operations to the model and to rows."""
        request = Request(operation, options)
        if self.outcome == "not_converged":
            warn("the fit did not converge, so these results are not to be trusted", FitWarning)
        if "data" not in option_types(operation):
            if data is not None:
                raise TypeError(f"{operation} takes no data")
            return request.run(models=[Model(self._handle, None)])
        if data is not None:
            return request.run_on(data, self._inputs, models=[Model(self._handle, None)])[0]
        rows = None
        if self._names_other_columns(request):
            given = given_columns(self._rows) | request.columns
            rows = with_columns(request.rows(self._data, self._inputs), given)
        return request.run(rows, [Model(self._handle, self._design())])

    def _frame(self, operation: str, data: Data | None, options: dict[str, Any]) -> pd.DataFrame:
        return next(iter(self.run(operation, data, **options).values()))

    def _by_row(self, operation: str, data: Data | None, options: dict[str, Any]) -> pd.DataFrame:
        frame, source = self._frame(operation, data, options), self._data if data is None else data
        if isinstance(source, pd.DataFrame) and len(source) == len(frame):
            frame.index = source.index
        return frame

    def predict(self, data: Data | None = None, **options: Any) -> Predictions:
        """Each row's mean, with its error and interval, and its probability of a zero."""
        return Predictions(self._by_row("predict", data, options))

    def scorer(self, groups: str | None = None, level: float = USUAL_LEVEL) -> Scorer:
        """Prepares the fit to predict one row at a time, as a service does."""
        return Scorer(self._handle, groups, level)

    def residuals(self, data: Data | None = None, **options: Any) -> pd.DataFrame:
        """Each row's response, Pearson and quantile residuals, and its log-likelihood."""
        return self._by_row("residuals", data, options)

    def simulate(self, data: Data | None = None, **options: Any) -> pd.DataFrame:
        """New responses, with a column for each of the `replicates`."""
        return self._by_row("simulate", data, options)

    def draws(self, data: Data | None = None, **options: Any) -> pd.DataFrame:
        """Joint draws of the rows' predictions. A posterior's own are in `table("draws")`."""
        return self._by_row("draws", data, options)

    def field(self, data: Data | None = None, **options: Any) -> pd.DataFrame:
        """A time, area or point term in each row."""
        return self._by_row("field", data, options)

    def risk(self, data: Data | None = None, **options: Any) -> pd.DataFrame:
        """Each area's relative risk, and the probability that it is raised."""
        return self._frame("risk", data, options)

    def map(self, **options: Any) -> pd.DataFrame:
        """A point field on a grid."""
        return self._frame("map", None, options)

    def margins(self, data: Data | None = None, **options: Any) -> pd.DataFrame:
        """Average marginal effects."""
        return self._frame("margins", data, options)

    def total(self, data: Data | None = None, **options: Any) -> pd.DataFrame:
        """Sums of predictions, with intervals."""
        return self._frame("total", data, options)

    def means(self, data: Data | None = None, **options: Any) -> Report:
        """Estimated marginal means, and their comparisons."""
        return self.run("means", data, **options)

    def curves(self, data: Data | None = None, **options: Any) -> pd.DataFrame:
        """Each variable's effect curve with its band, for each part and for the mean."""
        return self._frame("curves", data, options)

    def check(self, data: Data | None = None, **options: Any) -> Report:
        """The goodness of fit, and a predictive check."""
        return self.run("check", data, **options)

    def analyse(self, **options: Any) -> Fit:
        """The fit with what `fit` can add afterwards: other errors, intervals and tests."""
        rows, stated = self._rows, self._design_options
        if options.keys() & option_types("design").keys():
            stated = stated | options | {"formula": self.formula}
            models = [Model(self._handle, None)]
            report, rows = Request("analyse", stated).run_on(self._data, models=models)
        else:
            report = self.run("analyse", **options)
        fit = Fit._from_report(report, 0, self._data, rows, stated)
        fit._report = report
        return fit

    def plot(self, data: Data | None = None, **options: Any) -> Figure:
        """A matplotlib figure: a rootogram, quantile residuals and the coefficients."""
        from ._plots import plot_fit

        has_rows = data is not None or self._rows is not None or self._given_design is not None
        checks = self.check(data, plot_data=True, **options) if has_rows else None
        return plot_fit(self.coefficients, checks)

    def plot_curves(self, data: Data | None = None, **options: Any) -> Figure:
        """A matplotlib figure of `curves`."""
        from ._plots import plot_curves

        return plot_curves(self.curves(data, **options))

    def plot_field(self, outlines: Data, data: Data | None = None, **options: Any) -> Figure:
        """Maps of `field` on the areas' outlines."""
        from ._maps import plot_field

        return plot_field(self.run("field", data, outlines=outlines, **options))

    def plot_risk(self, outlines: Data, data: Data | None = None, **options: Any) -> Figure:
        """Maps of `risk` on the areas' outlines."""
        from ._maps import plot_risk

        return plot_risk(self.run("risk", data, outlines=outlines, **options))

    def plot_map(self, **options: Any) -> Figure:
        """Maps of a point field's mean and standard deviation."""
        from ._maps import plot_grid

        return plot_grid(self.run("map", **options))

    def to_arviz(self) -> Any:
        """The draws of a fit by NUTS, as ArviZ's InferenceData or, from its 1.0, a DataTree."""
        import arviz

        draws, chains = self.table("draws"), c.fit_chain_count(self._handle)
        columns = {name: draws[name].to_numpy().reshape(chains, -1) for name in draws.columns[3:]}
        sampler = {new: columns.pop(old) for old, new in _ARVIZ_NAMES.items()}
        sampler["diverging"] = sampler["diverging"].astype(bool)
        groups = {"posterior": columns, "sample_stats": sampler}
        is_old = arviz.__version__.startswith("0.")
        return arviz.from_dict(**groups) if is_old else arviz.from_dict(groups)


_ARVIZ_NAMES = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}


def load(path: str | os.PathLike[str]) -> Fit:
    """Reads a model that any binding, or the command, saved."""
    return Fit(Handle.new(c.fit_free, c.fit_load, os.fsencode(path)))
