"""What a model explains, row by row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

Rows = np.ndarray | slice
ALL_ROWS = slice(None)


@dataclass(frozen=True)
class Response:
    """The target as numbers. A row's mean is proportional to its exposure, which is 1 where there is none.

    Its variance is inversely proportional to its weight.
    """

    y: np.ndarray
    exposure: np.ndarray | None = None
    weights: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Rows) -> "Response":
        return Response(self.y[rows], *(None if each is None else each[rows] for each in (self.exposure, self.weights)))

    @cached_property
    def root_weights(self) -> np.ndarray | None:
        return None if self.weights is None else np.sqrt(self.weights)

    @cached_property
    def mean_weight(self) -> float:
        return 1.0 if self.weights is None else float(self.weights.mean())

    @cached_property
    def relative_weights(self) -> np.ndarray:
        """With a mean of 1."""
        return np.ones(len(self)) if self.weights is None else self.weights / self.mean_weight

    def weighted(self, values: np.ndarray, rows: Rows = ALL_ROWS) -> np.ndarray:
        """Values of shape (rows,) or (rows, k), such as losses, each row times its weight."""
        return values if self.weights is None else (values.T * self.weights[rows]).T

    def evened(self, values: np.ndarray) -> np.ndarray:
        """Errors or columns, each row as it would be at the average weight."""
        roots = self.root_weights
        return values if roots is None else (values.T * (roots / np.sqrt(self.mean_weight))).T

    def mean(self, values: np.ndarray) -> float:
        return float(values.mean() if self.weights is None else values @ self.weights / self.weights.sum())

    @cached_property
    def offset(self) -> np.ndarray | None:
        """log(exposure): the part of the linear predictor that has no coefficient."""
        return None if self.exposure is None else np.log(self.exposure)

    @cached_property
    def rate(self) -> float:
        """Σy / Σexposure, which without an exposure is the mean."""
        return float(self.mean(self.y) if self.exposure is None else self.y.sum() / self.exposure.sum())

    @property
    def per_exposure(self) -> np.ndarray:
        return self.y if self.exposure is None else self.y / self.exposure

    def with_offset(self, predictor: np.ndarray, rows: Rows = ALL_ROWS) -> np.ndarray:
        """`predictor` has shape (rows,) or (rows, models)."""
        return predictor if self.offset is None else (predictor.T + self.offset[rows]).T

    def times_exposure(self, rates: np.ndarray) -> np.ndarray:
        """Means from rates of shape (n,) or (n, models)."""
        return rates if self.exposure is None else (rates.T * self.exposure).T

    def at_rate(self, rate: float) -> np.ndarray:
        """Each row's mean under a model with no predictors."""
        return self.times_exposure(np.full(len(self), rate))
