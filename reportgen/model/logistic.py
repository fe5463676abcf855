"""Logistic regression: maximum likelihood where it exists, and a weak penalty where the outcomes separate."""

from functools import cached_property

import numpy as np
from scipy import linalg

from reportgen.model import newton
from reportgen.model.factorisation import Factorisation, triangle
from reportgen.model.fit import Fit, Test, chi_squared_test
from reportgen.model.parallel import thread_map

# The normal prior behind the penalty, in log-odds for one SD of a number or for a whole 0/1 step.
# Its scale is that of Gelman, Jakulin, Pittau and Su (2008).
PRIOR_SD = 2.5
# A training set may separate when the whole table does not; a prior this wide keeps its fit finite.
_VAGUE_PRIOR_SD = 1e3


class LogisticFit(Fit):
    """Works on an orthogonal basis of the design, where Newton's method keeps its digits."""

    def __init__(self, factors: Factorisation) -> None:
        super().__init__(factors)
        design, y = self.design, self.design.y
        self.dispersion = 1.0
        rate = y.mean() if design.intercept else 0.5
        self.null_deviance = float(newton.row_deviances(np.full(len(y), np.log(rate / (1 - rate))), y).sum())
        self.to_design = self._row_space() if self.saturated else factors.whitener * np.sqrt(len(y))
        self.basis = np.asfortranarray((self.to_design.T @ design.matrix.T).T)

        self.unpenalised = newton.maximise(self.basis, y)
        self.deviance = self.unpenalised.deviance
        self.separated_rows, self.diverging = self._separation()
        self.perfect = bool(self.separated_rows.all())
        self.penalty = self._prior(self.diverging, PRIOR_SD)
        self.solution = self.unpenalised
        if self.diverging.any():
            self.solution = newton.maximise(self.basis, y, penalty=self.penalty)

        position = self.solution.coefficients + self.solution.next_step
        self.coefficients = self.to_design @ position
        self.linear_predictor = self.basis @ position
        self.fitted = newton.probability(self.linear_predictor)
        self.weights = np.maximum(self.fitted * newton.probability(-self.linear_predictor), 1e-300)
        self.root_weights = np.sqrt(self.weights)
        self.residuals = (y - self.fitted) / self.root_weights
        self.hessian = newton.weighted_gram(self.basis, self.weights)
        spreads, axes = np.linalg.eigh(self.hessian + self.penalty)
        roots = np.sqrt(np.maximum(spreads, 1e-14 * spreads[-1]))
        self.whitener, self.effects = self.to_design @ (axes / roots), roots * (position @ axes)

    def _row_space(self) -> np.ndarray:
        """With more columns than rows, the penalised fit lies in the span of the rows."""
        intercept = self.design.intercept
        slopes = linalg.qr(self.design.matrix[intercept:, intercept:].T, mode="economic", check_finite=False)[0]
        return linalg.block_diag(*[[1.0]] * intercept, slopes)

    def _separation(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows predicted with certainty, and the columns whose coefficients have no finite estimate.

        When the deviance has stopped falling and Newton's step still pushes some rows towards their own outcome, and
        none away from it, that step is a separating direction (Albert and Anderson, 1984).
        """
        design, solution = self.design, self.unpenalised
        towards = (2 * design.y - 1) * (self.basis @ solution.coefficients)
        slopes = np.arange(len(design.names)) >= design.intercept
        if (towards > 0).all():
            return towards > 0, slopes
        push = (2 * design.y - 1) * (self.basis @ solution.next_step)
        if push.max() < 0.05:
            return np.zeros(len(design), dtype=bool), np.zeros_like(slopes)
        direction = np.abs(self.to_design @ solution.next_step) * slopes
        return (push > 1e-3 * push.max()) & (towards > 10), direction > 1e-4 * direction.max()

    def _prior(self, columns: np.ndarray, sd: float) -> np.ndarray:
        design, precision = self.design, columns / sd**2
        if not self.saturated:
            share = design.centre
            indicator = np.isclose(design.scale**2, share * (1 - share), atol=0)
            precision = precision / np.where(indicator, design.scale**2, 1)
        return self.to_design.T @ (precision[:, None] * self.to_design)

    @cached_property
    def _refit_penalty(self) -> np.ndarray:
        return self.penalty + self._prior(np.ones_like(self.diverging), _VAGUE_PRIOR_SD * np.sqrt(len(self.design)))

    def predict(self, matrix: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        return newton.probability(matrix @ coefficients)

    def refit(self, include: np.ndarray) -> np.ndarray:
        curvature = newton.Curvature(self.hessian * include.mean(), self._refit_penalty)
        solution = newton.maximise(
            self.basis, self.design.y, self.solution.coefficients,
            penalty=self._refit_penalty, include=include, curvature=curvature, tolerance=1e-6,
        )  # fmt: skip
        return self.to_design @ (solution.coefficients + solution.next_step)

    def fold_coefficients(self) -> np.ndarray:
        folds = self.factors.folds
        return np.column_stack(thread_map(lambda s: self.refit(folds.mask(s.train)), folds.outer, self.basis.size))

    def deviance_without(self, directions: np.ndarray) -> float:
        """The least deviance when some orthonormal directions of the basis are ruled out."""
        if not directions.shape[1]:
            return self.deviance
        # Under separation the full fit is a poor start; otherwise its quadratic approximation is a very good one.
        start, curvature = np.zeros(self.rank), None
        if not self.diverging.any():
            curvature = self._curvature
            start = curvature.step(self.hessian @ self.solution.coefficients, directions)
        return newton.maximise(
            self.basis, self.design.y, start, ruled_out=directions, curvature=curvature, tolerance=1e-7
        ).deviance

    @cached_property
    def _curvature(self) -> newton.Curvature:
        return newton.Curvature(self.hessian, self.penalty)

    def deviance_with(self, columns: np.ndarray) -> float:
        """The least deviance when some columns are added."""
        extra = columns - self.basis @ (self.basis.T @ columns) / len(columns)
        spreads, axes = np.linalg.svd(triangle(extra), full_matrices=False)[1:]
        new = spreads > 1e-6 * np.linalg.norm(columns)
        wider = np.column_stack([self.basis, extra @ (axes[new].T / spreads[new] * np.sqrt(len(columns)))])
        start = np.r_[self.solution.coefficients, np.zeros(new.sum())]
        return newton.maximise(wider, self.design.y, start, tolerance=1e-5).deviance

    def in_data_units(self, coefficients: np.ndarray) -> np.ndarray:
        return self.design.unscale(coefficients)

    def test(self, fall_in_deviance: float, df: int) -> Test:
        return Test(np.nan, df, np.nan) if self.saturated else chi_squared_test(fall_in_deviance, df)
