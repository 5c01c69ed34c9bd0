"""libzicount from Python, through ctypes: NumPy arrays without a copy, and Arrow data frames."""
import ctypes
import os
import signal
import threading
import weakref
from contextlib import ExitStack
from ctypes import POINTER, byref, c_char_p, c_double, c_int32, c_int64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

CHOICE_FAMILY, CHOICE_ZEROS, CHOICE_PART, CHOICE_OUTCOME = 0, 1, 4, 5
PART_COUNT, PART_ZERO = 0, 1
STATISTIC_LOGLIK = 0
VALUES_ESTIMATE, VALUES_SE = 0, 1
QUANTITY_MEAN, QUANTITY_P_ZERO = 0, 3

Progress = ctypes.CFUNCTYPE(c_int32, c_void_p, c_char_p, c_double)
_pointer, _out = c_void_p, POINTER(c_void_p)
_library = ctypes.CDLL("libzicount.so.1")
for _name, (_result, *_arguments) in {
    "choice_name": (c_char_p, c_int32, c_int32),
    "choice_parse": (c_int32, c_int32, c_char_p, POINTER(c_int32), _out),
    "design_free": (None, _pointer),
    "design_from_fit": (c_int32, _pointer, _pointer, _out, _out),
    "design_from_formula": (c_int32, _pointer, c_char_p, _out, _out),
    "design_new": (c_int32, c_int64, _pointer, c_int64, _out, _out),
    "design_row_count": (c_int64, _pointer),
    "design_set_matrix": (c_int32, _pointer, c_int32, _pointer, *[c_int64] * 3, _pointer, _out),
    "error_free": (None, _pointer),
    "error_message": (c_char_p, _pointer),
    "fit_free": (None, _pointer),
    "fit_load": (c_int32, c_char_p, _out, _out),
    "fit_new": (c_int32, _pointer, _pointer, _out, _out),
    "fit_outcome": (c_int32, _pointer),
    "fit_parameter_count": (c_int64, _pointer),
    "fit_parameter_name": (c_char_p, _pointer, c_int64),
    "fit_parameter_part": (c_int32, _pointer, c_int64),
    "fit_predict": (c_int32, _pointer, _pointer, c_int32, _pointer, _pointer, c_int64, _out),
    "fit_save": (c_int32, _pointer, c_char_p, _out),
    "fit_statistic": (c_double, _pointer, c_int32),
    "fit_summary": (c_int32, _pointer, c_char_p, c_int64, POINTER(c_int64), _out),
    "fit_values": (c_int32, _pointer, c_int32, _pointer, c_int64, _out),
    "spec_free": (None, _pointer),
    "spec_new": (c_int32, c_int32, c_int32, _out, _out),
    "spec_set_progress": (c_int32, _pointer, Progress, _pointer, _out),
    "spec_set_threads": (c_int32, _pointer, c_int32, _out),
    "table_free": (None, _pointer),
    "table_from_arrow_stream": (c_int32, _pointer, _out, _out),
    "table_read_csv": (c_int32, c_char_p, _pointer, _out, _out),
}.items():
    _library_function = getattr(_library, "zic_" + _name)
    _library_function.restype, _library_function.argtypes = _result, _arguments

_open_capsule = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Error(Exception):
    """A failed call, with the library's message."""


def _call(function: Any, *arguments: Any) -> None:
    error = c_void_p()
    if function(*arguments, byref(error)) != 0:
        message = _library.zic_error_message(error).decode()
        _library.zic_error_free(error)
        raise Error(message)


def _create(stack: ExitStack, free: Any, function: Any, *arguments: Any) -> c_void_p:
    """A new handle, which `stack` frees."""
    handle = c_void_p()
    stack.callback(free, handle)
    _call(function, *arguments, byref(handle))
    return handle


def _table(stack: ExitStack, data: Any) -> c_void_p:
    free = _library.zic_table_free
    if isinstance(data, (str, os.PathLike)):
        return _create(stack, free, _library.zic_table_read_csv, os.fsencode(data), None)
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError("expected a CSV file's path, or an Arrow data frame (pandas 2.2 or later)")
    capsule = data.__arrow_c_stream__()
    stream = _open_capsule(capsule, b"arrow_array_stream")
    return _create(stack, free, _library.zic_table_from_arrow_stream, stream)


class Fit:
    """A fit's outcome and log-likelihood, and its parameters in the order of `names`."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self._handle = handle = c_void_p()
        weakref.finalize(self, _library.zic_fit_free, handle)
        _call(function, *arguments, byref(handle))
        self.outcome = _name_of(CHOICE_OUTCOME, _library.zic_fit_outcome(handle))
        self.loglik: float = _library.zic_fit_statistic(handle, STATISTIC_LOGLIK)
        count = _library.zic_fit_parameter_count(handle)
        self.estimate, self.se = np.empty(count), np.empty(count)
        _call(_library.zic_fit_values, handle, VALUES_ESTIMATE, self.estimate.ctypes.data, count)
        _call(_library.zic_fit_values, handle, VALUES_SE, self.se.ctypes.data, count)
        self.names: list[str] = []
        for j in range(count):
            part = _name_of(CHOICE_PART, _library.zic_fit_parameter_part(handle, j))
            self.names.append(f"{part}_{_library.zic_fit_parameter_name(handle, j).decode()}")

    def __str__(self) -> str:
        size = c_int64()
        _call(_library.zic_fit_summary, self._handle, None, 0, byref(size))
        text = ctypes.create_string_buffer(size.value)
        _call(_library.zic_fit_summary, self._handle, text, size, byref(size))
        return text.value.decode()

    def predict(self, data: Any, quantity: int = QUANTITY_MEAN) -> NDArray[np.float64]:
        """Two rows: the prediction for each row of a data frame or CSV file, and its error."""
        with ExitStack() as stack:
            source = _table(stack, data), self._handle
            design = _create(stack, _library.zic_design_free, _library.zic_design_from_fit, *source)
            result = np.empty((2, _library.zic_design_row_count(design)))
            buffers = result[0].ctypes.data, result[1].ctypes.data, result.shape[1]
            _call(_library.zic_fit_predict, self._handle, design, quantity, *buffers)
        return result

    def save(self, path: str | os.PathLike[str]) -> None:
        _call(_library.zic_fit_save, self._handle, os.fsencode(path))


def load(path: str | os.PathLike[str]) -> Fit:
    """Reads a fit that any binding, or the command, saved."""
    return Fit(_library.zic_fit_load, os.fsencode(path))


def _name_of(choice: int, value: int) -> str:
    return str(_library.zic_choice_name(choice, value).decode())


def _choose(choice: int, name: str) -> c_int32:
    value = c_int32()
    _call(_library.zic_choice_parse, choice, name.encode(), byref(value))
    return value


def _fit_unless_interrupted(stack: ExitStack, spec: c_void_p, design: c_void_p) -> Fit:
    # An exception cannot cross C, so Ctrl-C only leaves a mark, which cancels the fit.
    marks: list[int] = []
    progress = Progress(lambda payload, stage, fraction: len(marks))
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is threading.main_thread() and callable(usual):
        signal.signal(signal.SIGINT, lambda number, frame: marks.append(number))
        stack.callback(signal.signal, signal.SIGINT, usual)
        _call(_library.zic_spec_set_progress, spec, progress, None)
    try:
        return Fit(_library.zic_fit_new, spec, design)
    finally:
        if marks:
            raise KeyboardInterrupt from None


def _fit(stack: ExitStack, design: c_void_p, family: str, zeros: str, threads: int) -> Fit:
    law = _choose(CHOICE_FAMILY, family), _choose(CHOICE_ZEROS, zeros)
    spec = _create(stack, _library.zic_spec_free, _library.zic_spec_new, *law)
    _call(_library.zic_spec_set_threads, spec, threads)
    return _fit_unless_interrupted(stack, spec, design)


def _lend(array: ArrayLike, shape: str) -> NDArray[np.float64]:
    """The array itself if it holds aligned doubles, whatever its strides."""
    lent: NDArray[np.float64] = np.require(array, np.float64, "A")
    if lent.ndim != len(shape.split(" by ")):
        raise ValueError(f"expected an array of {shape}, not of shape {lent.shape}")
    return lent


def fit_arrays(
    y: ArrayLike,
    x: ArrayLike,
    z: ArrayLike,
    family: str = "nb",
    zeros: str = "inflated",
    threads: int = 0,
) -> Fit:
    """Fits counts `y` on the count part's columns `x` and the zero part's `z`."""
    counts, matrices = _lend(y, "rows"), [_lend(m, "rows by columns") for m in (x, z)]
    if any(len(matrix) != len(counts) for matrix in matrices):
        raise ValueError("y, x and z must have the same number of rows")
    with ExitStack() as stack:
        response = len(counts), counts.ctypes.data, counts.strides[0] // counts.itemsize
        design = _create(stack, _library.zic_design_free, _library.zic_design_new, *response)
        for part, matrix in zip((PART_COUNT, PART_ZERO), matrices):
            layout = matrix.shape[1], *(step // matrix.itemsize for step in matrix.strides)
            _call(_library.zic_design_set_matrix, design, part, matrix.ctypes.data, *layout, None)
        fit = _fit(stack, design, family, zeros, threads)
    return fit


def fit_frame(
    frame: Any, formula: str, family: str = "nb", zeros: str = "inflated", threads: int = 0
) -> Fit:
    """Fits a formula to a CSV file, or a data frame of pandas, Polars, DuckDB or pyarrow."""
    with ExitStack() as stack:
        source = _table(stack, frame), formula.encode()
        design = _create(stack, _library.zic_design_free, _library.zic_design_from_formula, *source)
        fit = _fit(stack, design, family, zeros, threads)
    return fit
