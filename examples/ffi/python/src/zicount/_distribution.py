"""The library's distributions, frozen in SciPy's manner."""
from __future__ import annotations

from ctypes import byref, c_int32
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._library import Handle, c, call, constants, encode, parse


class Distribution:
    """A family under a zero mechanism. Its parameters broadcast with every argument."""

    def __init__(
        self, family: str, zeros: str | None, threshold: int, parameters: dict[str, ArrayLike]
    ) -> None:
        code, mechanism = c_int32(), c_int32(parse("zeros", zeros or "none"))
        call(c.model_parse, encode(family), byref(code), byref(mechanism))
        if zeros and mechanism.value != parse("zeros", zeros):
            raise ValueError(f"the family {family} contradicts the zeros {zeros}")
        self._name = family if zeros is None else f"{family}, {zeros}"
        self._law, self._threshold = (code.value, mechanism.value), threshold
        self._parameters = {
            parse("parameter", name): np.array(values, np.float64)
            for name, values in parameters.items()
        }
        self._shape = np.broadcast_shapes(*(p.shape for p in self._parameters.values()))
        self._handle(self._shape)

    def __repr__(self) -> str:
        names = (c.constant_name(b"parameter", code).decode() for code in self._parameters)
        given = (f"{name}={values}" for name, values in zip(names, self._parameters.values()))
        return f"Distribution({self._name}: {', '.join(given)})"

    def _handle(self, shape: tuple[int, ...]) -> Handle:
        handle = Handle.new(c.distribution_free, c.distribution_new, *self._law)
        call(c.distribution_set_threshold, handle, self._threshold)
        for parameter, given in self._parameters.items():
            values = (given if given.size == 1 else np.broadcast_to(given, shape)).flatten()
            call(c.distribution_set, handle, parameter, values.ctypes.data, values.size)
        return handle

    def _apply(self, function: Any, x: ArrayLike, *choices: int) -> Any:
        shape = np.broadcast_shapes(np.shape(x), self._shape)
        values = np.array(np.broadcast_to(x, shape), np.float64, order="C")
        address = values.ctypes.data
        if values.size > 0:
            call(function, self._handle(shape), *choices, address, address, values.size)
        return values[()]

    def logpmf(self, k: ArrayLike) -> Any:
        """For a continuous family, the log density above 0."""
        return self._apply(c.distribution_log_pmf, k)

    def pmf(self, k: ArrayLike) -> Any:
        return np.exp(self.logpmf(k))

    pdf, logpdf = pmf, logpmf

    def cdf(self, k: ArrayLike) -> Any:
        return self._apply(c.distribution_cdf, k, constants.TAIL_LOWER)

    def sf(self, k: ArrayLike) -> Any:
        return self._apply(c.distribution_cdf, k, constants.TAIL_UPPER)

    def logcdf(self, k: ArrayLike) -> Any:
        return np.log(self.cdf(k))

    def logsf(self, k: ArrayLike) -> Any:
        return np.log(self.sf(k))

    def support(self) -> tuple[Any, Any]:
        return self.ppf(0), self.ppf(1)

    def ppf(self, q: ArrayLike) -> Any:
        return self._apply(c.distribution_quantile, q, constants.TAIL_LOWER)

    def isf(self, q: ArrayLike) -> Any:
        return self._apply(c.distribution_quantile, q, constants.TAIL_UPPER)

    def median(self) -> Any:
        return self.ppf(0.5)

    def interval(self, confidence: float) -> tuple[Any, Any]:
        return self.ppf((1 - confidence) / 2), self.ppf((1 + confidence) / 2)

    def stats(self, moments: str = "mv") -> Any:
        """The mean for "m", the variance for "v", or both."""
        if moments not in ("m", "v", "mv"):
            raise ValueError(f'`moments` is "m", "v" or "mv", not "{moments}"')
        mean, variance = np.empty(self._shape), np.empty(self._shape)
        outputs = mean.ctypes.data, variance.ctypes.data, mean.size
        call(c.distribution_moments, self._handle(self._shape), *outputs)
        return {"m": mean[()], "v": variance[()], "mv": (mean[()], variance[()])}[moments]

    def mean(self) -> Any:
        return self.stats("m")

    def var(self) -> Any:
        return self.stats("v")

    def std(self) -> Any:
        return np.sqrt(self.var())

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Any:
        """Random values; `random_state` is whatever NumPy's default_rng takes."""
        values = np.empty(self._shape if size is None else size)
        seed = int(np.random.default_rng(random_state).integers(2**63))
        call(c.distribution_draw, self._handle(values.shape), seed, values.ctypes.data, values.size)
        return values[()]


def distribution(
    family: str, zeros: str | None = None, *, threshold: int = 0, **parameters: ArrayLike
) -> Distribution:
    """Freezes a distribution, as in `distribution("zinb", mean=2, theta=1.5, pi=0.3)`.

    `mean` is the family's, before the zero mechanism, and `pi` the zero part's probability."""
    return Distribution(family, zeros, threshold, parameters)
