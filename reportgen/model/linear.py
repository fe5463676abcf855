"""Ordinary least squares, read off the factorisation."""

import numpy as np

from reportgen.model.factorisation import Factorisation, solve, triangle
from reportgen.model.fit import Fit, Test, f_test
from reportgen.model.parallel import thread_map

# Residuals this small beside the target's spread, or its size, are rounding error.
_NOISE_OF_SPREAD = 1e-9
_NOISE_OF_SIZE = 4 * np.finfo(float).eps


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

    def refit(self, include: np.ndarray) -> np.ndarray:
        design, left_out = self.design, np.flatnonzero(~include)
        if not self.saturated and len(left_out) <= 100:
            # Woodbury's identity takes a few rows out without another pass over the rest.
            q = self.orthonormal(left_out)
            remainder = np.eye(len(q)) - q @ q.T
            if np.linalg.eigvalsh(remainder)[0] > 1e-6:
                return self.coefficients - self.whitener @ (q.T @ np.linalg.solve(remainder, self.residuals[left_out]))

        def factor(rows: slice) -> np.ndarray:
            both = np.column_stack([design.matrix[rows][:, self.columns], design.y[rows] - self.factors.y_centre])
            return triangle(both[include[rows]])

        return self._widened(solve(triangle(np.vstack(thread_map(factor, design.blocks()))), design.intercept))

    def fold_coefficients(self) -> np.ndarray:
        solutions = thread_map(
            lambda split: solve(self.factors.of(split.train, self.columns), self.design.intercept),
            self.factors.folds.outer,
            self.factors.whole.size,
        )
        return np.column_stack([self._widened(solution) for solution in solutions])

    def in_data_units(self, coefficients: np.ndarray) -> np.ndarray:
        raw = self.design.unscale(coefficients)
        raw[: self.design.intercept] += self.factors.y_centre
        return raw

    def test(self, fall_in_deviance: float, df: int) -> Test:
        if self.perfect:
            return Test(np.nan, df, np.nan)
        return f_test(max(fall_in_deviance, 0), df, self.deviance, self.df_residual)
