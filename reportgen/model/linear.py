"""Ordinary least squares, read off the factorisation."""

from functools import cached_property

import numpy as np

from reportgen.model.cholesky import cholesky, solve_factored
from reportgen.model.factorisation import Factorisation, solve, triangle
from reportgen.model.fit import Fit, Test, f_test
from reportgen.model.folds import Split
from reportgen.model.parallel import thread_map

# Residuals this small beside the target's spread, or its size, are rounding error.
_NOISE_OF_SPREAD = 1e-9
_NOISE_OF_SIZE = 4 * np.finfo(float).eps
# Taking rows out squares the conditioning of what is left, so below this the rest are factorised afresh.
_SAFE_PIVOT = 0.02


class LinearFit(Fit):
    def __init__(self, factors: Factorisation) -> None:
        super().__init__(factors)
        design, r = self.design, factors.reduced
        self.whitener = factors.whitener
        self.effects = r[: self.rank, -1]
        self.coefficients = self._widened(solve(factors.whole if self.saturated else r, design.intercept))
        centred_fit = design.matrix @ self.coefficients
        self.residuals = (design.y - factors.y_centre) - centred_fit
        self.fitted = self.linear_predictor = centred_fit + factors.y_centre
        self.explained = float(np.sum(self.effects[design.intercept :] ** 2))
        self.deviance = float(np.sum(r[self.rank :, -1] ** 2))
        self.null_deviance = self.explained + self.deviance
        noise = max(_NOISE_OF_SPREAD**2 * self.null_deviance, _NOISE_OF_SIZE**2 * float(design.y @ design.y))
        self.perfect = self.deviance <= noise
        self.dispersion = self.deviance / self.df_residual if self.df_residual else np.nan

    def _widened(self, coefficients: np.ndarray) -> np.ndarray:
        full = np.zeros(len(self.design.names))
        full[self.columns] = coefficients
        return full

    def predict(self, matrix: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        return matrix @ coefficients + self.factors.y_centre

    def _without(self, x: np.ndarray, residuals: np.ndarray) -> np.ndarray | None:
        """The coefficients less some rows, with no pass over the others; None where the others lose rank."""
        if self.saturated:
            return None
        q = x @ self.whitener
        lower = cholesky(np.eye(self.rank) - q.T @ q, _SAFE_PIVOT)
        return None if lower is None else self.coefficients - self.whitener @ solve_factored(lower, residuals @ q)

    def refit(self, include: np.ndarray) -> np.ndarray:
        design = self.design
        if (quick := self._without(design.matrix[~include], self.residuals[~include])) is not None:
            return quick

        def factor(rows: slice) -> np.ndarray:
            both = np.column_stack([design.matrix[rows][:, self.columns], design.y[rows] - self.factors.y_centre])
            return triangle(both[include[rows]])

        return self._widened(solve(triangle(np.vstack(thread_map(factor, design.blocks()))), design.intercept))

    @cached_property
    def left_out_residuals(self) -> np.ndarray:
        """Each row's error when it is left out of the fit: Allen's (1974) PRESS residuals."""
        residuals, pinned = self.residuals / (1 - self.leverage), np.flatnonzero(self.pinned)
        # Without a pinned row one direction is free, and as in a fold the shortest slopes are taken along it.
        free = (self.orthonormal(pinned) @ self.whitener.T)[:, self.design.intercept :]
        residuals[pinned] = free @ self.coefficients[self.design.intercept :] / np.einsum("ij,ij->i", free, free)
        return residuals

    def fold_coefficients(self) -> np.ndarray:
        factors = self.factors

        def fold(split: Split) -> np.ndarray:
            # A block's factor stands in for its rows.
            left_out = np.vstack([factors.by_block[block] for block in sorted(factors.folds.blocks - split.train)])
            quick = self._without(left_out[:, :-1], left_out @ np.r_[-self.coefficients, 1])
            if quick is not None:
                return quick
            return self._widened(solve(factors.of(split.train, self.columns), self.design.intercept))

        return np.column_stack(thread_map(fold, factors.folds.outer, factors.whole.size))

    def in_data_units(self, coefficients: np.ndarray) -> np.ndarray:
        raw = self.design.unscale(coefficients)
        raw[: self.design.intercept] += self.factors.y_centre
        return raw

    def test(self, fall_in_deviance: float, df: int) -> Test:
        if self.perfect:
            return Test(np.nan, df, np.nan)
        return f_test(max(fall_in_deviance, 0), df, self.deviance, self.df_residual)
