"""Least squares, ordinary or weighted, read off the factorisation."""

from functools import cached_property

import numpy as np

from reportgen.model.parallel import thread_map
from reportgen.model.solvers.cholesky import cholesky, solve_factored
from reportgen.model.solvers.factorisation import Factorisation, solve, triangle
from reportgen.model.solvers.fit import Fit
from reportgen.model.solvers.hypotheses import Hypothesis
from reportgen.model.solvers.significance import Test, f_test
from reportgen.model.validation.folds import Split

# Residuals this small beside the target's spread, or its size, are rounding error.
_NOISE_OF_SPREAD = 1e-9
_NOISE_OF_SIZE = 4 * np.finfo(float).eps
# Taking rows out squares the conditioning of what is left, so below this the rest are factorised afresh.
_SAFE_PIVOT = 0.02


class LeastSquaresFit(Fit):
    def __init__(self, factors: Factorisation) -> None:
        super().__init__(factors)
        y, r = self.response.y, factors.reduced
        self.whitener, self.shift = factors.whitener, factors.y_centre
        self.effects = r[: self.rank, -1]
        self.coefficients = self._widened(solve(factors.whole if self.saturated else r, self.intercept))
        centred_fit = self.design.matrix.times(self.coefficients)
        self.root_weights = self.response.root_weights
        self.residuals = self.weighted((y - self.shift) - centred_fit)
        self.fitted = self.linear_predictor = centred_fit + self.shift
        self.explained = float(np.sum(self.effects[self.spec.first_slope :] ** 2))
        self.deviance = float(np.sum(r[self.rank :, -1] ** 2))
        self.null_deviance = self.explained + self.deviance
        noise = max(_NOISE_OF_SPREAD**2 * self.null_deviance, _NOISE_OF_SIZE**2 * float(y @ self.response.weighted(y)))
        self.perfect = self.deviance <= noise
        self.dispersion = self.deviance / self.df_residual if self.df_residual else np.nan

    def _widened(self, coefficients: np.ndarray) -> np.ndarray:
        full = np.zeros(self.spec.width)
        full[self.columns] = coefficients
        return full

    def _downdated(self, x: np.ndarray, residuals: np.ndarray) -> np.ndarray | None:
        """b - W (I - qᵀq)⁻¹ qᵀe, with q = x W: the coefficients less the rows x. None where the others lose rank."""
        if self.saturated:
            return None
        q = x @ self.whitener
        lower = cholesky(np.eye(self.rank) - q.T @ q, _SAFE_PIVOT)
        return None if lower is None else self.coefficients - self.whitener @ solve_factored(lower, residuals @ q)

    def refit(self, include: np.ndarray) -> np.ndarray:
        matrix = self.design.matrix

        def left_out(rows: slice, x: np.ndarray) -> np.ndarray:
            gone = ~include[rows]
            both = np.column_stack([self.weighted(x, rows)[gone], self.residuals[rows][gone]])
            return triangle(both) if len(both) > both.shape[1] else both

        def factor(rows: slice, x: np.ndarray) -> np.ndarray:
            both = np.column_stack([x[:, self.columns], self.response.y[rows] - self.shift])
            return triangle(self.weighted(both, rows)[include[rows]])

        stand_ins = np.vstack(matrix.map(left_out))
        if (quick := self._downdated(stand_ins[:, :-1], stand_ins[:, -1])) is not None:
            return quick
        return self._widened(solve(triangle(np.vstack(matrix.map(factor))), self.intercept))

    @cached_property
    def left_out_means(self) -> np.ndarray:
        """y - e / (1 - h), which is exact: that error is Allen's (1974) PRESS residual."""
        residuals, pinned, first = (
            self.working_residuals / (1 - self.leverage),
            np.flatnonzero(self.pinned),
            self.spec.first_slope,
        )
        # Without a pinned row one direction is free, and as in a fold the shortest slopes are taken along it.
        free = (self.orthonormal(pinned) @ self.whitener.T)[:, first:]
        free = self.weighted(free, pinned)
        residuals[pinned] = free @ self.coefficients[first:] / np.einsum("ij,ij->i", free, free)
        return self.response.y - residuals

    def fold_coefficients(self) -> np.ndarray:
        factors = self.factors

        def fold(split: Split) -> np.ndarray:
            # A block's factor stands in for its rows.
            left_out = np.vstack([factors.by_block[block] for block in sorted(factors.folds.blocks - split.train)])
            quick = self._downdated(left_out[:, :-1], left_out @ np.r_[-self.coefficients, 1])
            if quick is not None:
                return quick
            return self._widened(solve(factors.of(split.train, self.columns), self.intercept))

        return np.column_stack(thread_map(fold, factors.folds.outer, factors.whole.size))

    def fall_in_deviance(self, hypothesis: Hypothesis) -> float:
        return float(np.sum((self.effects @ hypothesis.own) ** 2))

    def refitted_gain(self, columns: np.ndarray, estimate: float) -> float:
        return estimate

    def noise_after(self, gain: float, df: int) -> float:
        return max(self.deviance - gain, 0) / max(self.df_residual - df, 1)

    def test(self, fall_in_deviance: float, df: int) -> Test:
        if self.perfect:
            return Test(np.nan, df, np.nan)
        return f_test(max(fall_in_deviance, 0), df, self.deviance, self.df_residual)

    def lagrange_multiplier(self, gain: float) -> float:
        """n R², from the regression of the residuals on the added columns."""
        return len(self.design) * gain / self.deviance

    def in_weighted_basis(self, directions: np.ndarray) -> np.ndarray:
        return directions
