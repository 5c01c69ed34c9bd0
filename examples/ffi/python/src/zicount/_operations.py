"""The operations that start from data."""
from __future__ import annotations

import ctypes
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ._fit import Fit
from ._library import Handle, c, call, constants, encode, parse
from ._report import FitWarning, Model, Report, Request, warn
from ._rows import Data, column_names, to_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _fit_by(operation: str, data: Data, options: dict[str, Any]) -> Fit:
    report, rows = Request(operation, options).run_on(data)
    return _reported_fit(report, data, rows, options)


def _reported_fit(report: Report, data: Data, rows: Data, options: dict[str, Any]) -> Fit:
    fitted = Fit._from_report(report, 0, data, rows, options)
    fitted._report = report
    fitted._warn()
    return fitted


def fit(formula: str, data: Data, family: str | None = None, **options: Any) -> Fit:
    """Fits `response ~ count | zero | dispersion`. The default family is "zinb".

    An option that names a column, such as `weights`, also takes its values."""
    return _fit_by("fit", data, {"formula": formula, "family": family, **options})


def step(formula: str, data: Data, family: str | None = None, **options: Any) -> Fit:
    """Selects a formula's terms stepwise. The fit's `report["trace"]` has the models tried."""
    return _fit_by("step", data, {"formula": formula, "family": family, **options})


def fit_frame(
    frame: Data, formula: str, family: str | None = None, zeros: str | None = None, threads: int = 0
) -> Fit:
    """`fit`, with the data first."""
    return fit(formula, frame, family, zeros=zeros, threads=threads)


def _lend(array: ArrayLike, shape: str) -> NDArray[np.float64]:
    """The array itself if it holds aligned doubles, whatever its strides."""
    if isinstance(array, np.ma.MaskedArray):
        array = array.astype(np.float64).filled(np.nan)
    lent: NDArray[np.float64] = np.require(array, np.float64, "A")
    if lent.ndim != len(shape.split(" by ")):
        raise ValueError(f"expected an array of {shape}, not of shape {lent.shape}")
    return lent


def _strides(array: NDArray[np.float64]) -> list[int]:
    return [step // array.itemsize for step in array.strides]


def fit_arrays(
    y: ArrayLike,
    x: ArrayLike,
    z: ArrayLike,
    family: str | None = None,
    zeros: str | None = None,
    threads: int = 0,
    **options: Any,
) -> Fit:
    """Fits `y` on the count part's columns `x` and the zero part's `z`, without copying them."""
    counts, matrices = _lend(y, "rows"), [_lend(m, "rows by columns") for m in (x, z)]
    if any(len(matrix) != len(counts) for matrix in matrices):
        raise ValueError("y, x and z must have the same number of rows")
    response = len(counts), counts.ctypes.data, *_strides(counts)
    design = Handle.new(c.design_free, c.design_new, *response)
    design.keep(counts, *matrices)
    for part, matrix in zip((constants.PART_COUNT, constants.PART_ZERO), matrices):
        layout = matrix.shape[1], *_strides(matrix)
        call(c.design_set_matrix, design, part, matrix.ctypes.data, *layout, None)
    request = Request("fit", {"family": family, "zeros": zeros, "threads": threads, **options})
    return _reported_fit(request.run(models=[Model(None, design)]), None, None, {})


class Comparison(Report):
    """The tables "models" and "pairs", each model's fit, and the model that is recommended."""

    fits: dict[str, Fit]

    @property
    def chosen(self) -> str | None:
        name = self.json["chosen"]
        return None if name is None else str(name)

    def plot(self) -> Figure:
        """A matplotlib figure with the rootogram of each model."""
        from ._plots import plot_rootograms

        checks = {name: fit.check(plot_data=True) for name, fit in self.fits.items()}
        return plot_rootograms({name: check["rootogram"] for name, check in checks.items()})


def compare(formula: str | Sequence[Fit], data: Data | None = None, **options: Any) -> Comparison:
    """Ranks the `models` of a formula, or a list of fits to the same rows, and tests each pair."""
    if isinstance(formula, str):
        options = {"formula": formula, **options}
        report, rows = Request("compare", options).run_on(data)
        sources = [(data, rows, options)] * len(report["models"])
    else:
        report = Request("compare", options).run(
            models=[Model(f._handle, f._design()) for f in formula]
        )
        sources = [(f._data, f._rows, f._design_options) for f in formula]
    comparison = Comparison(report._handle)
    fits = (Fit._from_report(report, m, *source) for m, source in enumerate(sources))
    comparison.fits = dict(zip(report["models"]["name"], fits))
    if c.report_outcome(report._handle) == constants.OUTCOME_NOT_CONVERGED:
        warn("some of the models did not converge", FitWarning)
    return comparison


def table(*fits: Fit, **options: Any) -> Report:
    """Sets fits side by side; the report's `format("latex")` or `"markdown"` suits a paper."""
    return Request("table", options).run(models=[Model(f._handle, None) for f in fits])


def generate(formula: str, data: Data, parameters: ArrayLike, **options: Any) -> pd.DataFrame:
    """Draws responses from given parameters, in the order of a fit's."""
    request = Request("generate", {"formula": formula, "parameters": parameters, **options})
    return request.run_on(data)[0]["simulations"]


def _read_responses(path: str | os.PathLike[str], samples: Data, side: str) -> Handle:
    source = os.fsencode(path), None, to_table(samples), parse("samples", side)
    return Handle.new(c.responses_free, c.responses_read, *source)


def _lend_responses(counts: Any) -> Handle:
    """Borrows doubles, dense or sparse by column; the library transposes a matrix sparse by row."""
    if not hasattr(counts, "tocsc"):
        dense = _lend(counts, "samples by responses")
        layout = *dense.shape, dense.ctypes.data, *_strides(dense)
        responses = Handle.new(c.responses_free, c.responses_from_dense, *layout)
        responses.keep(dense)
        return responses
    counts = counts if counts.format in ("csc", "csr") else counts.tocsc()
    by = constants.SPARSE_BY_ROW if counts.format == "csr" else constants.SPARSE_BY_RESPONSE
    kinds = (counts.indptr, np.int64), (counts.indices, np.int32), (counts.data, np.float64)
    arrays = [np.ascontiguousarray(array, kind) for array, kind in kinds]
    layout = *counts.shape, by, *(array.ctypes.data for array in arrays), int(counts.indptr[-1])
    responses = Handle.new(c.responses_free, c.responses_from_sparse, *layout)
    responses.keep(*arrays)
    return responses


def _with_labels(data: Data) -> Data:
    """A data frame's index of names, as its first column."""
    if isinstance(data, pd.DataFrame) and data.index.inferred_type == "string":
        return {"(label)": data.index.to_numpy(), **{str(name): data[name] for name in data}}
    return data


def batch(
    formula: str,
    counts: Any,
    samples: Data | None = None,
    family: str | None = None,
    *,
    names: Sequence[str] | None = None,
    layer: str | None = None,
    samples_in: str = "auto",
    **options: Any,
) -> pd.DataFrame:
    """Fits a formula such as "~ group" to each response, and gives a row for each.

    `counts` is an AnnData, which has its samples; an array or SciPy matrix with a row for each of
    the `samples`; or a data frame or file, which is matched to them as the command matches it."""
    if hasattr(counts, "obs"):
        samples = counts.obs if samples is None else samples
        names = counts.var_names if names is None else names
        counts = counts.X if layer is None else counts.layers[layer]
    if samples is None:
        raise TypeError("batch needs the `samples`, unless the counts are an AnnData")
    if isinstance(counts, (str, os.PathLike)):
        responses = _read_responses(counts, _with_labels(samples), samples_in)
    elif column_names(counts):
        tables = to_table(_with_labels(counts)), to_table(_with_labels(samples))
        side = parse("samples", samples_in)
        responses = Handle.new(c.responses_free, c.responses_from_table, *tables, side)
    else:
        responses = _lend_responses(counts)
    if names is not None:
        labels = (ctypes.c_char_p * len(names))(*(encode(str(name)) for name in names))
        call(c.responses_set_names, responses, labels, len(labels))
    request = Request("batch", {"formula": formula, "family": family, **options})
    report = request.run_on(samples, responses=responses)[0]
    results = report["responses"]
    if c.report_outcome(report._handle) == constants.OUTCOME_NOT_CONVERGED:
        warn(" ".join(results.attrs["notes"]), FitWarning)
    return results
