"""A scikit-learn regressor."""
from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ._operations import fit


class ZeroInflatedRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts the mean of a response with excess zeros from numeric features.

    `family`, `zeros`, `link`, `penalty` and `threads` are the options of `zicount.fit`. Without a
    family, whole numbers are "zinb" and any others "za-gamma", with no zero part if none is 0.
    `zero_features` gives the indices of the features of the zero part, by default all. After
    `fit`, `model_` is the `zicount.Fit`."""

    def __init__(
        self,
        family: str | None = None,
        *,
        zeros: str | None = None,
        zero_features: Sequence[int] | None = None,
        link: str | None = None,
        penalty: float | None = None,
        threads: int | None = None,
    ) -> None:
        self.family = family
        self.zeros = zeros
        self.zero_features = zero_features
        self.link = link
        self.penalty = penalty
        self.threads = threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags

    def _usual_family(self, y: NDArray[Any]) -> str:
        is_plain = self.zeros is not None or y.all()
        if (y == np.round(y)).all():
            return "nb" if is_plain else "zinb"
        return "gamma" if is_plain else "za-gamma"

    @staticmethod
    def _columns(X: NDArray[Any], exposure: ArrayLike | None) -> dict[str, Any]:
        columns = {f"x{j}": X[:, j] for j in range(X.shape[1])}
        return columns if exposure is None else {**columns, "exposure": np.asarray(exposure)}

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> ZeroInflatedRegressor:
        """A weight is the number of times that its row occurred; exposure multiplies the mean."""
        features, response = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2)
        weights = None if sample_weight is None else np.asarray(sample_weight, np.float64)
        if weights is not None and not weights.any():
            raise ValueError("every weight is zero")
        names = np.array([f"x{j}" for j in range(features.shape[1])])
        formula = "y ~ " + " + ".join([*names, *["offset(log(exposure))"] * (exposure is not None)])
        if self.zero_features is not None:
            formula += " | " + " + ".join(["1", *names[list(self.zero_features)]])
        self.model_ = fit(
            formula,
            {"y": response, **self._columns(features, exposure)},
            self.family or self._usual_family(response),
            weights=weights,
            fractional_weights=weights is not None,
            **{name: getattr(self, name) for name in ("zeros", "link", "penalty", "threads")},
        )
        coefficients = self.model_.coefficients.set_index(["part", "name"])["estimate"]
        self.intercept_ = coefficients["count", "(Intercept)"]
        self.coef_ = coefficients["count"][names].to_numpy()
        return self

    def predict(self, X: ArrayLike, exposure: ArrayLike | None = None) -> NDArray[np.float64]:
        """The mean, zeros included. A model with exposure takes 1 where none is given."""
        check_is_fitted(self)
        features = validate_data(self, X, reset=False)
        if exposure is not None and "exposure" not in str(self.model_.formula):
            raise ValueError("the model was fitted without exposure")
        rows = self._columns(features, np.ones(len(features)) if exposure is None else exposure)
        return np.asarray(self.model_.predict(rows, threads=self.threads)["mean"], np.float64)
