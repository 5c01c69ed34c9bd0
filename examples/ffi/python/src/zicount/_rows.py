"""Data frames, dictionaries and files as the library's tables."""
from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any, NamedTuple, Union

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._library import Error, Handle, c, call, encode

# A data frame of pandas or Polars, anything else that exports an Arrow stream, a dictionary of
# columns, or the path of a CSV file.
Data = Union[pd.DataFrame, Mapping[str, Any], str, "os.PathLike[str]", Any]

LARGEST_EXACT_INTEGER = 2**53
NUMERIC_CONTENTS = "floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty"
_LONE_DOT = re.compile(r"(?<![\w.])\.(?![\w.])")
_WORD = re.compile(r"\w+")
_open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Extended(NamedTuple):
    """A source that the library reads, and columns to add to it."""

    source: Data
    added: Mapping[str, Any]


def column_names(data: Any) -> list[Any]:
    """Nothing for a source that must be read whole."""
    if isinstance(data, Extended):
        return column_names(data.source)
    if isinstance(data, (pd.DataFrame, Mapping)):
        return list(data.keys())
    if hasattr(data, "select") and hasattr(data, "shape") and not hasattr(data, "fetchall"):
        return list(getattr(data, "column_names", None) or data.columns)
    return []


def mentioned(names: Iterable[Any], text: str) -> list[Any]:
    """Those of the names that are in the text, in any case, and not only inside a longer word."""
    text = text.lower()
    words = set(_WORD.findall(text))
    found = ((name, str(name).lower()) for name in names if str(name).lower() in text)
    return [name for name, lower in found if lower in words or not _WORD.fullmatch(lower)]


def select(data: Any, words: str | None) -> Data:
    """The columns whose names occur in `words`; all for None, or for a formula with a dot."""
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    names = column_names(data)
    if not names or isinstance(data, Extended):
        return data
    if words is not None and not _LONE_DOT.search(words):
        names = mentioned(names, words) or names[:1]
    if isinstance(data, (pd.DataFrame, Mapping)):
        return {str(name): data[name] for name in names}
    return data.select(names)


class Factor:
    """Codes with their labels."""

    def __init__(self, codes: Any, levels: Sequence[Any], are_dates: bool = False) -> None:
        self.are_dates = are_dates
        self.codes: NDArray[np.int32] = np.array(codes, np.int32)
        self.labels = [encode(str(level)) for level in levels]

    def __len__(self) -> int:
        return len(self.codes)


def _is_exact(numbers: NDArray[np.float64]) -> bool:
    """Whether no two whole numbers can have become one double."""
    largest = np.fmax.reduce(numbers, initial=0), -np.fmin.reduce(numbers, initial=0)
    return bool(max(largest) < LARGEST_EXACT_INTEGER)


def _convert_series(values: pd.Series[Any]) -> NDArray[np.float64] | Factor:
    kind = values.dtype.kind
    if isinstance(values.dtype, pd.CategoricalDtype):
        return Factor(values.array.codes, values.dtype.categories)
    if values.dtype.name == "geometry":
        return _convert_series(values.to_wkt(rounding_precision=-1))
    if kind == "m":
        return np.array(values.dt.total_seconds(), np.float64)
    if kind == "M":
        values = values.dt.tz_convert(None) if values.dt.tz else values
        codes, moments = pd.factorize(values, sort=True)
        return Factor(codes, moments.astype(str), are_dates=True)
    # Text is judged by its distinct values, which are few.
    is_text = len(values) > 0 and isinstance(values.iloc[0], str)
    if not is_text and (content := pd.api.types.infer_dtype(values)) in NUMERIC_CONTENTS:
        if kind not in "fiub":
            values = values.astype(object).where(values.notna(), np.nan)
        numbers: NDArray[np.float64] = values.to_numpy(np.float64, copy=True, na_value=np.nan)
        if content == "floating" or _is_exact(numbers):
            return numbers
    codes, levels = pd.factorize(values, sort=True)
    content = pd.api.types.infer_dtype(levels)
    if content not in ("string", "date", "datetime", *NUMERIC_CONTENTS):
        raise TypeError(f"it holds {content} values")
    return Factor(codes, levels, are_dates=content in ("date", "datetime"))


def _convert(values: Any) -> NDArray[np.float64] | Factor:
    """Doubles that lie side by side are not copied."""
    if isinstance(values, Factor):
        return values
    if (values.ndim if hasattr(values, "ndim") else np.ndim(values)) != 1:
        raise TypeError("it is not one-dimensional, or its name is repeated")
    if isinstance(values, np.ma.MaskedArray):
        values = pd.Series(values.data.astype(values.dtype.newbyteorder("="))).mask(values.mask)
    elif not hasattr(values, "dtype") or not hasattr(values.dtype, "kind"):
        values = pd.Series(list(values))
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "fbiu":
        array = values.to_numpy() if isinstance(values, pd.Series) else values
        numbers: NDArray[np.float64] = np.require(array, np.float64, ["C", "A", "E"])
        if array.dtype.kind in "fb" or _is_exact(numbers):
            return numbers
    return _convert_series(values if isinstance(values, pd.Series) else pd.Series(values))


def _snapshot_column(values: Any) -> Any:
    try:
        column = _convert(values)
    except TypeError:
        return values  # which is refused only if it is needed
    if isinstance(column, Factor) or getattr(values, "dtype", None) != column.dtype:
        return column
    if not np.may_share_memory(column, values):
        return column
    # pandas lends a read-only array if it will itself copy a shared column before changing it.
    return column.copy() if column.flags.writeable else values


def snapshot(rows: Data) -> Data:
    """The rows in a form that later changes to their source do not reach."""
    if isinstance(rows, Extended):
        return Extended(rows.source, snapshot(rows.added))  # type: ignore[arg-type]
    if isinstance(rows, Mapping):
        return {name: _snapshot_column(values) for name, values in rows.items()}
    return rows


def _add_factor(table: Handle, name: bytes, column: Factor) -> None:
    """Dates go as text, since the library keeps a factor a factor whatever it spells."""
    labels = (ctypes.c_char_p * (len(column.labels) + 1))(*column.labels)
    if column.are_dates:
        # The code -1 of a missing value takes the last pointer, which is NULL.
        cells = np.frombuffer(labels, np.uintp)[column.codes]
        call(c.table_add_text, table, name, cells.ctypes.data, len(column))
    else:
        codes = column.codes.ctypes.data
        call(c.table_add_factor, table, name, codes, len(column), labels, len(column.labels))


def _add_columns(table: Handle, columns: Mapping[str, Any], needed: str) -> Handle:
    rows = c.table_row_count(table)
    for name, values in columns.items():
        try:
            column = _convert(values)
        except TypeError as cause:
            if re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.(])", needed):
                raise Error(f"the column `{name}` cannot be used: {cause}") from None
            continue
        if len(column) != rows:
            raise Error(f"the column `{name}` has {len(column)} rows, but the first has {rows}")
        if isinstance(column, Factor):
            _add_factor(table, encode(name), column)
        else:
            call(c.table_borrow_numeric, table, encode(name), column.ctypes.data, rows)
            table.keep(column, values)
    return table


def _is_single(values: Any) -> bool:
    return isinstance(values, (str, int, float, np.generic))


def _from_columns(columns: Mapping[str, Any], needed: str) -> Handle:
    """A single value stands for a column of it."""
    lengths = (len(v) for v in columns.values() if isinstance(v, Sized) and not _is_single(v))
    rows = next(lengths, min(len(columns), 1))
    columns = {name: [v] * rows if _is_single(v) else v for name, v in columns.items()}
    return _add_columns(Handle.new(c.table_free, c.table_new, rows), columns, needed)


def to_table(data: Data, needed: str = "") -> Handle:
    """A column of no usable type is left out, unless `needed` names it.

    The table borrows numbers, so whatever is made from it must keep it."""
    if isinstance(data, Extended):
        return _add_columns(to_table(data.source), data.added, needed)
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
    if isinstance(data, Extended):
        return Extended(data.source, {**data.added, **added})
    return {**data, **added} if isinstance(data, Mapping) else Extended(data, added)


def given_columns(rows: Data) -> dict[str, Any]:
    """The columns that options gave by their values, whose names are in brackets."""
    columns = rows.added if isinstance(rows, Extended) else rows
    names = columns if isinstance(columns, Mapping) else ()
    return {name: columns[name] for name in names if name.startswith("(")}  # type: ignore[index]
