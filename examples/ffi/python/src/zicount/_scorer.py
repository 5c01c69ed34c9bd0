"""Predictions for one row at a time."""
from __future__ import annotations

import math
import threading
from collections.abc import Mapping
from ctypes import c_char_p, c_double
from typing import Any, NamedTuple

import pandas as pd

from ._library import Handle, c, call, encode, parse


class Estimate(NamedTuple):
    value: float
    se: float
    lower: float
    upper: float


class Scorer:
    """A fit prepared for single rows, from `Fit.scorer`. Threads that share one take turns.

    A row maps the names in `variables` to numbers, labels or dates; None is a missing value."""

    def __init__(self, fit: Handle, groups: str | None, level: float) -> None:
        self._handle = Handle.new(c.scorer_free, c.scorer_new, fit)
        call(c.scorer_set_groups, self._handle, parse("groups", groups or "auto"))
        call(c.scorer_set_level, self._handle, level)
        count = c.scorer_variable_count(self._handle)
        self.variables = [c.scorer_variable_name(self._handle, k).decode() for k in range(count)]
        self._numbers, self._labels = (c_double * count)(), (c_char_p * count)()
        self._result = (c_double * len(Estimate._fields))()
        self._quantities: dict[str, int] = {}
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"Scorer({', '.join(self.variables)})"

    def _score(self, row: Mapping[str, Any], quantity: str, at: float, length: int) -> list[float]:
        if quantity not in self._quantities:
            self._quantities[quantity] = parse("quantity", quantity)
        numbers, labels = self._numbers, self._labels
        with self._lock:
            for k, name in enumerate(self.variables):
                value = row[name]
                if isinstance(value, (float, int)):
                    numbers[k], labels[k] = value, None
                elif isinstance(value, str) or not pd.isna(value):
                    labels[k] = encode(str(value))
                else:
                    labels[k] = b""
            asked = self._quantities[quantity], at, self._result, length
            call(c.scorer_score, self._handle, numbers, labels, len(numbers), *asked)
            return self._result[:length]

    def __call__(
        self, row: Mapping[str, Any], quantity: str = "mean", at: float = math.nan
    ) -> float:
        """A quantity of `predict`. `at` is a probability's count, or a quantile's level."""
        return self._score(row, quantity, at, 1)[0]

    def estimate(
        self, row: Mapping[str, Any], quantity: str = "mean", at: float = math.nan
    ) -> Estimate:
        """The same with its error and interval."""
        return Estimate(*self._score(row, quantity, at, len(Estimate._fields)))
