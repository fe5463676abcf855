"""One training set as the exploratory learners see it: standardised, and screened, on its own rows alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from reportgen.model import newton
from reportgen.model.design import Design

# Keeps a dependent column from breaking a factorisation, and a separated logistic fit finite.
JITTER = 1e-10
_LOGISTIC_JITTER = 1e-4
# The fall in deviance that is not worth another step: small for the fit that is printed, and larger for the hundreds
# that only rank candidates.
_FINE, _ROUGH = 1e-7, 0.05


@dataclass(frozen=True)
class Family:
    """Models of growing complexity from one training set."""

    predictions: np.ndarray  # every row of the design, by candidate
    coefficients: np.ndarray | None = None  # of the training set's standardised columns, the intercept first
    order: Sequence[int] = ()  # for a selection: the terms, as they enter


class Training:
    def __init__(self, design: Design, rows: np.ndarray, most_columns: int | None) -> None:
        self.design, self.rows, self.logistic = design, rows, design.logistic
        self.y = design.y[rows]
        self.final = len(rows) == len(design)
        self.tolerance = _FINE if self.final else _ROUGH
        self.y_mean = float(self.y.mean())
        self.columns = np.arange(design.intercept, len(design.names))
        self.everyone = design.matrix[:, design.intercept :]
        x = self.everyone.T.take(rows, axis=1).T
        self.mean = x.mean(axis=0)
        x -= self.mean
        spread = np.sqrt(np.einsum("ij,ij->j", x, x) / len(rows))
        self.sd = np.where(spread > 1e-9, spread, np.inf)
        x /= self.sd
        self.x, self.xy = x, (self.y - self.y_mean) @ x
        if most_columns is not None and x.shape[1] > most_columns:
            best = np.sort(np.argsort(-np.abs(self.xy), kind="stable")[:most_columns])
            self.x, self.everyone = np.asfortranarray(x[:, best]), self.everyone[:, best]
            self.columns, self.mean, self.sd, self.xy = (
                self.columns[best],
                self.mean[best],
                self.sd[best],
                self.xy[best],
            )

    @cached_property
    def gram(self) -> np.ndarray:
        return self.x.T @ self.x

    @property
    def gram_with_ones(self) -> np.ndarray:
        return linalg.block_diag([[len(self.y)]], self.gram)

    @cached_property
    def x_with_ones(self) -> np.ndarray:
        return with_ones(self.x)

    @cached_property
    def promise(self) -> np.ndarray:
        """How strongly each column goes with the target, in a line or in a curve."""
        squares = self.x**2 - 1
        spread = np.sqrt(np.einsum("ij,ij->j", squares, squares) / len(squares))
        curved = (self.y - self.y_mean) @ squares / np.where(spread > 1e-9, spread, np.inf)
        return np.maximum(np.abs(self.xy), np.abs(curved))

    def most_promising(self, count: int | None, among: np.ndarray | None = None) -> np.ndarray:
        among = np.arange(self.x.shape[1]) if among is None else among
        if count is None or len(among) <= count:
            return among
        return np.sort(among[np.argsort(-self.promise[among], kind="stable")[:count]])

    def null_coefficients(self, width: int) -> np.ndarray:
        rate = np.clip(self.y_mean, 1e-6, 1 - 1e-6)
        return np.r_[np.log(rate / (1 - rate)) if self.logistic else self.y_mean, np.zeros(width)]

    def respond(self, linear_predictor: np.ndarray) -> np.ndarray:
        return newton.probability(linear_predictor) if self.logistic else linear_predictor

    def linear_predictor(self, coefficients: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        slopes = coefficients[1:] / self.sd[:, None]
        return self.everyone[rows] @ slopes + (coefficients[0] - self.mean @ slopes)

    def predict(self, coefficients: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.respond(self.linear_predictor(coefficients, rows))

    def family(self, coefficients: np.ndarray, order: Sequence[int] = ()) -> Family:
        return Family(self.predict(coefficients), coefficients, order)

    def nested_fits(self, x: np.ndarray, sizes: Sequence[int], gram: np.ndarray | None = None) -> np.ndarray:
        """Coefficients, the intercept first, for the first `size` of the centred columns `x`, for each size."""
        coefficients = np.tile(self.null_coefficients(x.shape[1])[:, None], len(sizes))
        if not x.shape[1]:
            return coefficients
        if self.logistic:
            x, position = with_ones(x), coefficients[:, 0].copy()
            for candidate, size in enumerate(sizes):
                position[: size + 1] = self.logistic_fit(x[:, : size + 1], position[: size + 1])
                coefficients[:, candidate] = position
            return coefficients
        gram = x.T @ x if gram is None else gram
        steadied = gram.copy()
        steadied.flat[:: len(gram) + 1] += JITTER * (np.diagonal(gram) + len(x))
        lower = np.linalg.cholesky(steadied)
        effects = linalg.solve_triangular(lower, (self.y - self.y_mean) @ x, lower=True, check_finite=False)
        leading = effects[:, None] * (np.arange(len(gram))[:, None] < np.asarray(sizes))
        coefficients[1:] = linalg.solve_triangular(lower, leading, lower=True, trans="T", check_finite=False)
        return coefficients

    def full_fit(self) -> np.ndarray:
        return self.nested_fits(self.x, [self.x.shape[1]], None if self.logistic else self.gram)

    def logistic_fit(self, x: np.ndarray, start: np.ndarray) -> np.ndarray:
        penalty = _LOGISTIC_JITTER * np.eye(x.shape[1])
        solution = newton.maximise(x, self.y, start, penalty=penalty, tolerance=self.tolerance)
        return solution.coefficients + solution.next_step


Learner = Callable[[Training], Family]


def with_ones(x: np.ndarray) -> np.ndarray:
    wider = np.ones((len(x), x.shape[1] + 1), order="F")
    wider[:, 1:] = x
    return wider
