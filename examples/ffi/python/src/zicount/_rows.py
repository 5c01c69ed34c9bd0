"""Data frames, dictionaries and files as the library's tables."""
from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, Union

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._library import Error, Handle, c, call, encode

# A data frame of pandas or Polars, anything else that exports an Arrow stream, a dictionary of
# columns, or the path of a CSV file.
Data = Union[pd.DataFrame, Mapping[str, Any], str, "os.PathLike[str]", Any]

LARGEST_EXACT_INTEGER = 2**53
_LONE_DOT = re.compile(r"(?<![\w.])\.(?![\w.])")
_open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def column_names(data: Any) -> list[Any]:
    """Nothing for a source that must be read whole."""
    if isinstance(data, (pd.DataFrame, Mapping)):
        return list(data.keys())
    if hasattr(data, "select") and hasattr(data, "shape") and not hasattr(data, "fetchall"):
        return list(getattr(data, "column_names", None) or data.columns)
    return []


def select(data: Any, words: str | None) -> Data:
    """The columns whose names occur in `words`; all for None, or for a formula with a dot."""
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    names = column_names(data)
    if not names:
        return data
    if words is not None and not _LONE_DOT.search(words):
        words = words.lower()
        names = [name for name in names if str(name).lower() in words] or names[:1]
    if isinstance(data, (pd.DataFrame, Mapping)):
        return {str(name): data[name] for name in names}
    return data.select(names)


def _factor(codes: Any, levels: Sequence[Any]) -> tuple[NDArray[np.int32], list[bytes]]:
    return np.ascontiguousarray(codes, np.int32), [encode(str(level)) for level in levels]


def _convert(values: Any) -> NDArray[np.float64] | tuple[NDArray[np.int32], list[bytes]]:
    """Numbers, or codes with their labels."""
    if np.ndim(values) != 1:
        raise TypeError("it is not one-dimensional, or its name is repeated")
    if isinstance(values, np.ma.MaskedArray):
        values = pd.Series(values.data.astype(values.dtype.newbyteorder("="))).mask(values.mask)
    elif not hasattr(values, "dtype") or not hasattr(values.dtype, "kind"):
        values = pd.Series(list(values))
    kind = values.dtype.kind
    if isinstance(values.dtype, np.dtype) and kind in "fbiu":
        numbers = np.ascontiguousarray(values, np.float64)
        if kind in "fb" or len(numbers) == 0 or np.abs(numbers).max() < LARGEST_EXACT_INTEGER:
            return numbers
    values = pd.Series(values)
    if isinstance(values.dtype, pd.CategoricalDtype):
        return _factor(values.cat.codes, values.cat.categories)
    content = pd.api.types.infer_dtype(values, skipna=True)
    if kind == "m":
        return _convert(values.dt.total_seconds())
    if content in ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty"):
        numbers = values.astype(object).where(values.notna(), np.nan).to_numpy(np.float64)
        if content == "floating" or not (np.abs(numbers) >= LARGEST_EXACT_INTEGER).any():
            return np.ascontiguousarray(numbers)
    elif kind == "M":
        values = values.dt.tz_convert(None) if values.dt.tz else values
        codes, moments = pd.factorize(values, sort=True)
        return _factor(codes, moments.astype(str))
    elif content not in ("string", "date", "datetime"):
        raise TypeError(f"it holds {content} values")
    codes, levels = pd.factorize(values, sort=True)
    return _factor(codes, levels)


def _from_columns(columns: Mapping[str, Any], needed: str) -> Handle:
    rows = len(next(iter(columns.values()), ()))
    table = Handle.new(c.table_free, c.table_new, rows)
    for name, values in columns.items():
        try:
            column = _convert(values)
        except TypeError as cause:
            if re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.(])", needed):
                raise Error(f"the column `{name}` cannot be used: {cause}") from None
            continue
        cells, labels = column if isinstance(column, tuple) else (column, None)
        if len(cells) != rows:
            raise Error(f"the column `{name}` has {len(cells)} rows, but the first has {rows}")
        arguments = table, encode(name), cells.ctypes.data, rows
        if labels is None:
            call(c.table_add_numeric, *arguments)
        else:
            pointers = (ctypes.c_char_p * len(labels))(*labels)
            call(c.table_add_factor, *arguments, pointers, len(labels))
    return table


def to_table(data: Data, needed: str = "") -> Handle:
    """A column of no usable type is left out, unless `needed` names it."""
    if isinstance(data, (str, os.PathLike)):
        return Handle.new(c.table_free, c.table_read_csv, os.fsencode(data), None)
    if isinstance(data, (pd.DataFrame, Mapping)):
        return _from_columns(select(data, None), needed)  # type: ignore[arg-type]
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(
            "expected a data frame of pandas, Polars or Arrow, a dictionary of columns or the path "
            f"of a CSV file, not {type(data).__name__}"
        )
    capsule = data.__arrow_c_stream__()
    stream = _open_capsule(capsule, b"arrow_array_stream")
    return Handle.new(c.table_free, c.table_from_arrow_stream, stream)


def with_columns(data: Data, added: Mapping[str, Any]) -> Data:
    """The data with more columns, which are matched to its rows by position."""
    if isinstance(data, Mapping):
        return {**data, **added}
    if not column_names(data):
        raise TypeError("with data of this type, name a column instead of giving its values")
    return {**{name: data[name].to_numpy() for name in column_names(data)}, **added}  # type: ignore
