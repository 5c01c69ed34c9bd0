"""Runs the library's operations, and reads their reports."""
from __future__ import annotations

import ctypes
import html
import json
import os
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ._library import (
    Error,
    Handle,
    Interruptible,
    c,
    call,
    constants,
    encode,
    exception,
    parse,
    text_of,
)
from ._rows import Data, select, snapshot, to_table, with_columns

FORMATS = "text", "csv", "json", "markdown", "latex"
# These give fits, which go on using their rows.
KEEPS_ROWS = "fit", "step", "compare", "analyse"


class FitWarning(UserWarning):
    """A fit lies on a boundary, or did not converge."""


class DroppedRowsWarning(UserWarning):
    """Rows with a missing value were left out of a fit."""


def warn(message: str, category: type[Warning]) -> None:
    """Points at the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def _column(result: Handle, column: int, rows: int) -> Any:
    kind = c.result_column_type(result, column)
    if kind == constants.CELL_TEXT:
        cells = (c.result_text(result, column, row) for row in range(rows))
        return np.array([cell if cell is None else cell.decode() for cell in cells], object)
    numbers = np.empty(rows)
    ctypes.memmove(numbers.ctypes.data, c.result_numbers(result, column), numbers.nbytes)
    if kind == constants.CELL_NUMBER or not np.isfinite(numbers).all():
        return numbers
    return numbers.astype(bool if kind == constants.CELL_BOOLEAN else np.int64)


def to_frame(result: Handle) -> pd.DataFrame:
    """A result table, with its title and notes in `attrs`."""
    rows, width = c.result_row_count(result), range(c.result_column_count(result))
    frame = pd.DataFrame({k: _column(result, k, rows) for k in width}, copy=False)
    frame.columns = pd.Index([c.result_column_name(result, k).decode() for k in width])
    notes = [c.result_note(result, k).decode() for k in range(c.result_note_count(result))]
    frame.attrs = {"title": c.result_title(result).decode(), "notes": notes}
    return frame


def as_html(text: str) -> str:
    return f"<pre>{html.escape(text)}</pre>"


class _Table:
    """One of a report's results."""

    def __init__(self, result: Handle) -> None:
        self._result = result
        self.has_title = bool(c.result_title(result))

    def frame(self) -> pd.DataFrame:
        return to_frame(self._result)

    def format(self, code: int) -> str:
        return text_of(c.result_format, self._result, code)

    def __reduce__(self) -> tuple[Any, ...]:
        codes = [parse("format", name) for name in FORMATS if self.has_title]
        return _PickledTable, (self.frame(), {code: self.format(code) for code in codes})


class _PickledTable(_Table):
    """A table without a title may be long, so it keeps only its data frame."""

    def __init__(self, frame: pd.DataFrame, texts: dict[int, str]) -> None:
        self._frame, self._texts, self.has_title = frame, texts, bool(texts)

    def frame(self) -> pd.DataFrame:
        return self._frame.copy()

    def format(self, code: int) -> str:
        if not self.has_title:
            raise Error("after pickling, a table of rows is only a data frame")
        return self._texts[code]

    def __reduce__(self) -> tuple[Any, ...]:
        return _PickledTable, (self._frame, self._texts)


class Report(Mapping[str, pd.DataFrame]):
    """What an operation gives: text for people, data frames by name, and the command's JSON."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    @cached_property
    def _tables(self) -> dict[str, _Table]:
        found: dict[str, _Table] = {}
        while name := c.report_table_name(self._handle, len(found)):
            result = Handle(c.report_table(self._handle, len(found)), self._handle)
            found[name.decode()] = _Table(result)
        return found

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            raise KeyError(f"the report has no table `{name}`, only: {', '.join(self._tables)}")
        return self._tables[name].frame()

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    @cached_property
    def json(self) -> dict[str, Any]:
        """What the command prints with --json."""
        return dict(json.loads(c.report_json(self._handle) or "{}"))

    def format(self, format: str = "markdown", table: str | None = None) -> str:
        """One table, or else all that have a title, as text, csv, json, markdown or latex."""
        code = parse("format", format)
        tables = [self._tables[table]] if table else list(self._tables.values())
        titled = [one for one in tables if one.has_title]
        for_programs = code in (constants.FORMAT_CSV, constants.FORMAT_JSON)
        chosen = tables[:1] if for_programs or not titled else titled
        return "\n".join(one.format(code) for one in chosen)

    @cached_property
    def _text(self) -> str:
        return str(c.report_text(self._handle).decode())

    def __repr__(self) -> str:
        return self._text or repr(next(iter(self.values())))

    def _repr_html_(self) -> str:
        return as_html(repr(self))

    def __deepcopy__(self, memo: object) -> Report:
        return self

    def __getstate__(self) -> dict[str, Any]:
        read = {"_tables": self._tables, "json": self.json, "_text": self._text}
        return {**vars(self), **read, "_handle": None}


def options(operation: str | None = None) -> pd.DataFrame:
    """The options of an operation such as "fit", with their help; or else the operations."""
    if operation is None:
        return to_frame(Handle.new(c.result_free, c.request_operations))
    listed = to_frame(Handle.new(c.result_free, c.request_options, encode(operation)))
    return listed.assign(name=listed["name"].str.replace("-", "_"))


class Option(NamedTuple):
    group: str
    type: str
    value: str
    repeats: bool


@cache
def option_types(operation: str) -> dict[str, Option]:
    listed = options(operation)
    return {
        row.name: Option(row.group, row.type, row.value, row.repeats) for row in listed.itertuples()
    }


def _spell(value: Any) -> str:
    if isinstance(value, (bool, np.bool_)):
        raise TypeError("expected a value, not True or False")
    if isinstance(value, (float, np.floating)):
        return str(int(value)) if float(value).is_integer() else repr(float(value))
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def _spellings(option: Option, value: Any) -> list[str]:
    if option.type == "switch":
        if value not in (True, False):
            raise TypeError(f"expected True or False, not {value!r}")
        return [""] if value else []
    if isinstance(value, Mapping):
        value = [f"{key}={','.join(map(_spell, np.ravel(cells)))}" for key, cells in value.items()]
    items = [_spell(item) for item in (value if np.ndim(value) > 0 else [value])]
    return items if option.repeats else [",".join(items)]


class Model(NamedTuple):
    fit: Handle | None
    design: Handle | None


class Request:
    """An operation with its options, which may run on several inputs."""

    def __init__(self, operation: str, given: Mapping[str, Any]) -> None:
        self.operation = operation
        self.texts: list[tuple[str, str]] = []
        self.tables: dict[str, Any] = {}
        self.columns: dict[str, Any] = {}  # given by their values, not by their names
        known = option_types(operation)
        for name, value in given.items():
            if name not in known:
                raise TypeError(f"{operation} has no option `{name}`; see zicount.options()")
            if value is not None:
                self._add(name, known[name], value)

    def _add(self, name: str, option: Option, value: Any) -> None:
        is_scalar = isinstance(value, (str, os.PathLike, int, float, np.number))
        if option.type == "table" and not is_scalar:
            self.tables[name] = value
        elif option.value == "COLUMN" and not option.repeats and not is_scalar:
            self.columns[f"({name})"] = value
            self.texts.append((name, f"({name})"))
        else:
            try:
                self.texts += [(name, text) for text in _spellings(option, value)]
            except TypeError as cause:
                raise TypeError(f"the option `{name}`: {cause}") from None

    def words(self) -> str | None:
        """All text in which a column may be named; None if every column is wanted."""
        texts = [text for _, text in self.texts]
        return None if ("keep_all", "") in self.texts else " ".join(texts)

    def rows(self, data: Data, inputs: str = "") -> Data:
        """Those columns of the data that the options or `inputs` name."""
        words = self.words()
        chosen = select(data, None if words is None else f"{words} {inputs}")
        for name, values in self.columns.items():
            is_labelled = isinstance(data, pd.DataFrame) and isinstance(values, pd.Series)
            if is_labelled and not values.index.equals(data.index):  # type: ignore[union-attr]
                raise Error(
                    f"the index of `{name[1:-1]}` is not that of the data; align them, or match "
                    "them by position with to_numpy()"
                )
        rows = with_columns(chosen, self.columns) if self.columns else chosen
        return snapshot(rows) if self.operation in KEEPS_ROWS else rows

    def run(
        self,
        rows: Data | None = None,
        models: Sequence[Model] = (),
        responses: Handle | None = None,
    ) -> Report:
        request = Handle.new(c.request_free, c.request_new, encode(self.operation))
        for name, text in self.texts:
            call(c.request_set, request, name.encode(), encode(text))
        sources = self.tables if rows is None else {**self.tables, "data": rows}
        tables = {name: to_table(source, self.words() or "") for name, source in sources.items()}
        for name, table in tables.items():
            call(c.request_set_table, request, name.encode(), table)
        for model in models:
            call(c.request_add_model, request, *model)
        if responses:
            call(c.request_set_responses, request, responses)
        watch = Interruptible()
        call(c.request_set_progress, request, watch.callback, None)
        try:
            report = Handle.new(c.report_free, c.request_run, request)
        finally:
            if watch.raised:
                raise watch.raised[0] from None
        report.keep(*models, *tables.values())
        if c.report_error(report):
            raise exception(c.report_error(report))
        return Report(report)

    def run_on(self, data: Data, inputs: str = "", **more: Any) -> tuple[Report, Data]:
        """The report, and the columns that it was made from."""
        rows = self.rows(data, inputs)
        try:
            return self.run(rows, **more), rows
        except Error as refusal:
            if "no column" not in str(refusal) or rows is data:
                raise
        # With every column at hand, the message can suggest the one that was meant.
        rows = self.rows(data, ".")
        return self.run(rows, **more), rows
