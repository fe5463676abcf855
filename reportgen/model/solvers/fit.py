"""What every fit has in common: at its solution it is weighted least squares.

With n rows, p columns and rank r, Q = diag(root_weights) X whitener is an orthonormal basis of shape (n, r).
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np

from reportgen.model.response import ALL_ROWS, Rows
from reportgen.model.solvers.factorisation import Factorisation
from reportgen.model.solvers.hypotheses import Hypothesis
from reportgen.model.solvers.significance import Test, chi_squared_test, f_test

# A row with this much leverage is fitted exactly, so its residual says nothing.
_FULL_LEVERAGE = 1 - 1e-8


class NotConverged(ArithmeticError):
    """A refit of the model stopped short of its solution."""


class Fit(ABC):
    """Coefficients are those of the spec's standardised columns, with zero for an aliased one."""

    coefficients: np.ndarray  # (p,)
    shift: float = 0.0  # added to X b, and kept apart from the intercept so that it costs no digits
    linear_predictor: np.ndarray  # (n,), with any offset
    fitted: np.ndarray  # (n,): the means
    residuals: np.ndarray  # (n,): Pearson's, √weight (y - μ) / √V(μ)
    root_weights: np.ndarray | None = None  # (n,); None where all are 1
    whitener: np.ndarray  # (p, r): the coefficients' covariance is dispersion * whitener whitenerᵀ
    effects: np.ndarray  # (r,): coefficients = whitener @ effects
    dispersion: float
    deviance: float  # for least squares, the residual sum of squares
    null_deviance: float
    explained: float  # null_deviance - deviance
    perfect: bool
    converged = True

    def __init__(self, factors: Factorisation) -> None:
        self.factors, self.design, self.spec = factors, factors.design, factors.spec
        self.family, self.response, self.intercept = self.spec.family, self.design.response, self.spec.intercept
        self.kept = factors.kept
        self.rank = len(self.kept)
        self.df_residual = len(self.design) - self.rank
        self.saturated = self.df_residual == 0
        self.columns = np.arange(self.spec.width) if self.saturated else self.kept
        self.separated_rows = np.zeros(len(self.design), dtype=bool)  # those predicted with certainty
        self.diverging = np.zeros(self.spec.width, dtype=bool)  # the coefficients with no finite estimate

    @abstractmethod
    def refit(self, include: np.ndarray) -> np.ndarray:
        """The coefficients from only the rows that `include` marks."""

    @abstractmethod
    def fold_coefficients(self) -> np.ndarray:
        """Of shape (p, folds): the coefficients from each outer split's training rows."""

    @abstractmethod
    def fall_in_deviance(self, hypothesis: Hypothesis) -> float:
        """What the hypothesis's own directions take off the deviance of a model without them or those containing."""

    @abstractmethod
    def refitted_gain(self, columns: np.ndarray, estimate: float) -> float:
        """The exact fall in deviance from some added columns, given `gain_from`'s estimate of it."""

    @abstractmethod
    def noise_after(self, gain: float, df: int) -> float | None:
        """The residuals' variance once added columns have taken `gain`; None where it is known to be 1."""

    @abstractmethod
    def test(self, fall_in_deviance: float, df: int) -> Test:
        """The textbook's test of a smaller model against this one."""

    @abstractmethod
    def lagrange_multiplier(self, gain: float) -> float:
        """The χ² statistic of added columns that would take `gain`, judged by this model's own residuals."""

    @abstractmethod
    def in_weighted_basis(self, directions: np.ndarray) -> np.ndarray:
        """Directions in the factorisation's orthonormal basis, of shape (r, k), as directions in Q."""

    @property
    def excess_variance(self) -> float:
        """How many times `dispersion` the residuals' variance is. The diagnostics allow for it; the tests don't."""
        return 1.0

    @cached_property
    def chance_of_separation(self) -> float:
        """The chance of the separated rows' outcomes if no predictor mattered: exp(-their null deviance / 2)."""
        rows = self.response.take(self.separated_rows)
        predictor = self.family.link.predictor(rows.at_rate(self.response.rate))
        return float(np.exp(-self.family.unit_deviance(rows.y, predictor).sum() / 2))

    def means(self, coefficients: np.ndarray) -> np.ndarray:
        """Every row's mean, of shape (n,) or (n, k), under coefficients of shape (p,) or (p, k)."""
        predictor = self.design.matrix.times(coefficients)
        predictor += self.shift
        return self.family.link.mean(self.response.with_offset(predictor))

    def with_shift(self, coefficients: np.ndarray) -> np.ndarray:
        shifted = coefficients.copy()
        shifted[: self.spec.first_slope] += self.shift
        return shifted

    def in_data_units(self, coefficients: np.ndarray) -> np.ndarray:
        return self.with_shift(self.spec.unscale(coefficients))

    @cached_property
    def estimates(self) -> np.ndarray:
        return self.in_data_units(self.coefficients)

    @cached_property
    def raw_whitener(self) -> np.ndarray:
        """The whitener, for coefficients in the data's units."""
        return self.spec.unscale(self.whitener)

    def weighted(self, values: np.ndarray, rows: Rows = ALL_ROWS) -> np.ndarray:
        """Values of shape (rows,) or (rows, k), each row times the root of its weight."""
        return values if self.root_weights is None else (values.T * self.root_weights[rows]).T

    @property
    def working_residuals(self) -> np.ndarray:
        """The residuals on the scale of the linear predictor."""
        return self.residuals if self.root_weights is None else self.residuals / self.root_weights

    def orthonormal(self, rows: np.ndarray) -> np.ndarray:
        """A few rows of Q."""
        return self.weighted(self.design.matrix.take(rows) @ self.whitener, rows)

    def project(self, columns: np.ndarray) -> np.ndarray:
        """Qᵀ A, of shape (r, k), for weighted columns A of shape (n, k)."""
        return self.whitener.T @ self.design.matrix.cross(self.weighted(columns))

    def expand(self, effects: np.ndarray) -> np.ndarray:
        """Q E, of shape (n, k), for E of shape (r, k)."""
        return self.weighted(self.design.matrix.times(self.whitener @ effects))

    @cached_property
    def _leverage_and_meat(self) -> tuple[np.ndarray, np.ndarray]:
        leverage = np.empty(len(self.design))

        def visit(rows: slice, x: np.ndarray) -> np.ndarray:
            q = self.weighted(x @ self.whitener, rows)
            own = leverage[rows] = np.minimum(np.einsum("ij,ij->i", q, q), 1)
            q *= np.where(own < _FULL_LEVERAGE, self.residuals[rows] / (1 - own), 0)[:, None]
            return q.T @ q

        return leverage, self.design.matrix.sum(visit)

    @property
    def leverage(self) -> np.ndarray:
        """h, the squared length of each row of Q."""
        return self._leverage_and_meat[0]

    @property
    def hc3_meat(self) -> np.ndarray:
        """Qᵀ diag(e² / (1 - h)²) Q: the covariance of the effects by MacKinnon and White's (1985) HC3."""
        return self._leverage_and_meat[1]

    @cached_property
    def pinned(self) -> np.ndarray:
        """Marks the rows that have a coefficient to themselves, such as the only row of a category."""
        return self.leverage >= _FULL_LEVERAGE

    @cached_property
    def standardised(self) -> np.ndarray:
        """e / √(dispersion (1 - h)): internally studentised residuals, with zero for a pinned row."""
        return np.where(self.pinned, 0, self.residuals / np.sqrt(self.dispersion * (1 - self.leverage)))

    @cached_property
    def cooks_distance(self) -> np.ndarray:
        """standardised² h / ((1 - h) r)."""
        return np.where(self.pinned, 0, self.standardised**2 * self.leverage / (1 - self.leverage) / self.rank)

    @cached_property
    def left_out_means(self) -> np.ndarray:
        """Each row's mean under the fit without it, by one step of Newton's method (Pregibon, 1981)."""
        pull = np.where(self.pinned, 0, self.leverage / (1 - self.leverage))
        return self.family.link.mean(self.linear_predictor - pull * self.working_residuals)

    def gain_from(self, gram: np.ndarray, cross: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far the deviance falls, and on how many degrees of freedom, when k weighted columns A are added.

        The gain is sᵀ (G - CᵀC)⁺ s, for G = AᵀA of shape (..., k, k), C = QᵀA of shape (..., r, k) and s = Aᵀe of
        shape (..., k). That is exact for least squares, and Rao's score statistic otherwise.
        """
        lengths = np.sqrt(np.einsum("...ii->...i", gram))
        lengths = np.where(lengths > 0, lengths, 1)
        left_over = (gram - cross.swapaxes(-1, -2) @ cross) / (lengths[..., :, None] * lengths[..., None, :])
        spreads, axes = np.linalg.eigh(left_over)
        new = spreads > self._gram_noise
        along = np.einsum("...ij,...i->...j", axes, score / lengths)
        return np.where(new, along**2 / np.where(new, spreads, 1), 0).sum(axis=-1), new.sum(axis=-1)

    def gain_from_columns(self, columns: np.ndarray) -> tuple[float, int]:
        """`gain_from`, for weighted columns of shape (n, k)."""
        gain, df = self.gain_from(columns.T @ columns, self.project(columns), self.residuals @ columns)
        return float(gain), int(df)

    @cached_property
    def _gram_noise(self) -> float:
        condition = np.abs(self.factors.whitener).max(initial=0) * np.sqrt(self.factors.total_weight)
        return max(1e-10, 1e-13 * float(condition))

    def test_added(self, gain: float, df: int) -> Test | None:
        """The test of a larger model against this one; None where there is none."""
        if df == 0 or df >= self.df_residual:
            return None
        noise, df_left = self.noise_after(gain, df), self.df_residual - df
        if noise is None:
            return chi_squared_test(gain, df)
        test = f_test(gain, df, noise * df_left, df_left)
        # Where other such tests are χ², this one is put on the same scale.
        return replace(test, statistic=gain / noise) if self.family.fixed_dispersion else test
