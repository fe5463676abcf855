"""One training set as the learners see it: standardised, and screened, on its own rows alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from reportgen.explore.sample import Sample
from reportgen.model.blocks import BlockMatrix
from reportgen.model.response import ALL_ROWS, Rows
from reportgen.model.solvers import newton

# Keeps a dependent column from breaking a factorisation, and a separated fit finite.
JITTER = 1e-10
_LIKELIHOOD_JITTER = 1e-4
# The fall in deviance that is not worth another step: small for the fit that is printed, and larger for the hundreds
# that only rank candidates. Those are scored on held-out rows as they stand, so one that stops short only scores worse.
_FINE, _ROUGH = 1e-7, 0.05


@dataclass(frozen=True)
class ModelPath:
    """Models of growing complexity from one training set."""

    predictions: np.ndarray  # (every row of the sample, models)
    coefficients: np.ndarray | None = None  # (1 + columns, models), of the standardised columns, the intercept first
    order: Sequence[int] = ()  # for a selection: the terms, as they enter


class Training:
    """`x` holds the training rows of the columns kept, centred and scaled. `unscaled` holds every row of them.

    With weights, centres and scales are weighted, and each row of `x` and `centred_y` is times √(weight / their mean).
    """

    def __init__(self, sample: Sample, rows: np.ndarray, most_columns: int | None) -> None:
        self.sample, self.rows, self.family = sample, rows, sample.spec.family
        self.response = sample.response.take(rows)
        self.final = len(rows) == len(sample)
        self.tolerance = _FINE if self.final else _ROUGH
        self.centred_y = self.response.evened(self.response.y - self.response.at_rate(self.response.rate))
        self.columns = np.arange(sample.spec.first_slope, sample.spec.width)
        self.unscaled = sample.x[:, sample.spec.first_slope :]
        x = self.unscaled.T.take(rows, axis=1).T
        self.mean = self.centre_of(x)
        x -= self.mean
        x = self.response.evened(x)
        spread = np.sqrt(np.einsum("ij,ij->j", x, x) / len(rows))
        self.sd = np.where(spread > 1e-9, spread, np.inf)
        x /= self.sd
        self.x, self.xy = x, self.centred_y @ x
        if most_columns is not None and x.shape[1] > most_columns:
            best = np.sort(np.argsort(-np.abs(self.xy), kind="stable")[:most_columns])
            self.x, self.unscaled = np.asfortranarray(x[:, best]), self.unscaled[:, best]
            self.columns, self.mean, self.sd, self.xy = (a[best] for a in (self.columns, self.mean, self.sd, self.xy))

    def __len__(self) -> int:
        return len(self.rows)

    def centre_of(self, columns: np.ndarray) -> np.ndarray:
        return np.average(columns, axis=0, weights=self.response.weights)

    @cached_property
    def gram(self) -> np.ndarray:
        return self.x.T @ self.x

    @cached_property
    def x_with_ones(self) -> np.ndarray:
        return with_ones(self.x)

    def likelihood(self, x: np.ndarray) -> newton.Likelihood:
        return newton.Likelihood(BlockMatrix(x), self.response, self.family)

    @cached_property
    def _promise(self) -> np.ndarray:
        """How strongly each column goes with the target, in a line or in a curve."""
        squares = self.x**2 - 1
        spread = np.sqrt(np.einsum("ij,ij->j", squares, squares) / len(squares))
        curved = self.centred_y @ squares / np.where(spread > 1e-9, spread, np.inf)
        return np.maximum(np.abs(self.xy), np.abs(curved))

    def most_promising(self, count: int | None, among: np.ndarray | None = None) -> np.ndarray:
        among = np.arange(self.x.shape[1]) if among is None else among
        if count is None or len(among) <= count:
            return among
        return np.sort(among[np.argsort(-self._promise[among], kind="stable")[:count]])

    def null_coefficients(self, width: int) -> np.ndarray:
        return np.r_[self.family.link.predictor(np.array(self.response.rate)), np.zeros(width)]

    def linear_predictor(self, coefficients: np.ndarray, rows: Rows = ALL_ROWS) -> np.ndarray:
        """Of shape (rows of the sample, models), offset included, for coefficients of shape (1 + columns, models)."""
        slopes = coefficients[1:] / self.sd[:, None]
        predictor = self.unscaled[rows] @ slopes + (coefficients[0] - self.mean @ slopes)
        return self.sample.response.with_offset(predictor, rows)

    def predict(self, coefficients: np.ndarray, rows: Rows = ALL_ROWS) -> np.ndarray:
        return self.family.link.mean(self.linear_predictor(coefficients, rows))

    def path(self, coefficients: np.ndarray, order: Sequence[int] = ()) -> ModelPath:
        return ModelPath(self.predict(coefficients), coefficients, order)

    def nested_fits(
        self, x: np.ndarray, sizes: Sequence[int], gram: Callable[[], np.ndarray] | None = None
    ) -> np.ndarray:
        """Of shape (1 + columns, sizes): the fit of the first `size` of the centred columns `x`, for each size.

        `gram` is a quicker way to xᵀx. By least squares, every fit is read off its one Cholesky factor.
        """
        coefficients = np.tile(self.null_coefficients(x.shape[1])[:, None], len(sizes))
        if not x.shape[1]:
            return coefficients
        if not self.family.least_squares:
            x, position = with_ones(x), coefficients[:, 0].copy()
            for candidate, size in enumerate(sizes):
                position[: size + 1] = self.likelihood_fit(x[:, : size + 1], position[: size + 1])
                coefficients[:, candidate] = position
            return coefficients
        steadied = x.T @ x if gram is None else gram().copy()
        steadied.flat[:: len(steadied) + 1] += JITTER * (np.diagonal(steadied) + len(x))
        lower = np.linalg.cholesky(steadied)
        effects = linalg.solve_triangular(lower, self.centred_y @ x, lower=True, check_finite=False)
        leading = effects[:, None] * (np.arange(len(lower))[:, None] < np.asarray(sizes))
        coefficients[1:] = linalg.solve_triangular(lower, leading, lower=True, trans="T", check_finite=False)
        return coefficients

    def full_fit(self) -> np.ndarray:
        return self.nested_fits(self.x, [self.x.shape[1]], lambda: self.gram)

    def likelihood_fit(self, x: np.ndarray, start: np.ndarray) -> np.ndarray:
        penalty = _LIKELIHOOD_JITTER * np.eye(x.shape[1])
        return newton.maximise(self.likelihood(x), start, penalty=penalty, tolerance=self.tolerance).polished


Learner = Callable[[Training], ModelPath]


def with_ones(x: np.ndarray) -> np.ndarray:
    wider = np.ones((len(x), x.shape[1] + 1), order="F")
    wider[:, 1:] = x
    return wider
