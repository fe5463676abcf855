"""Any family by maximum likelihood where that exists, and with a weak penalty where the outcomes separate."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg

from reportgen.model.blocks import BlockMatrix
from reportgen.model.parallel import thread_map
from reportgen.model.solvers import newton
from reportgen.model.solvers.cholesky import cholesky
from reportgen.model.solvers.factorisation import Factorisation, triangle
from reportgen.model.solvers.fit import Fit, NotConverged
from reportgen.model.solvers.hypotheses import Hypothesis
from reportgen.model.solvers.separation import separable_rows
from reportgen.model.solvers.significance import Test, chi_squared_test

# The normal prior behind the penalty, on the link's scale, for one SD of a number or for a whole 0/1 step.
# Its scale is that of Gelman, Jakulin, Pittau and Su (2008).
PRIOR_SD = 2.5
# A training set may separate when the whole table does not; a prior this wide keeps its fit finite.
_VAGUE_PRIOR_SD = 1e3
# A deviance this small, for each row, is rounding error.
_EXACT_DEVIANCE = 1e-13
# A row is predicted with certainty when its linear predictor is this far towards its own end of the range, or when
# its share of the weight is too small for Newton's method to push it further.
_CERTAIN = 10
_LOST_TO_ROUNDING = 1e-14
_UNDETERMINED = 1e-11  # as a share of a direction's squared length over all the rows


class LikelihoodFit(Fit):
    """Works on B = X to_design, an orthogonal basis of the design, where Newton's method keeps its digits."""

    def __init__(self, factors: Factorisation) -> None:
        super().__init__(factors)
        family, response = self.family, self.response
        self.dispersion = 1.0
        self.to_design = self._row_space() if self.saturated else factors.whitener * np.sqrt(len(response))
        self.basis = BlockMatrix(self.design.matrix.times(self.to_design))
        self.likelihood = newton.Likelihood(self.basis, response, family)

        self.unpenalised = newton.maximise(self.likelihood, self._cold_start)
        self.deviance = self.unpenalised.deviance
        self.null_deviance = self._null_deviance()
        self.explained = self.null_deviance - self.deviance
        self._find_separation()
        exact = self.saturated or self.deviance <= _EXACT_DEVIANCE * len(response)
        self.perfect = bool(self.separated_rows.all()) or exact
        self.penalty = self._prior(self.diverging, PRIOR_SD)
        self.solution = self.unpenalised
        if self.diverging.any():
            self.solution = newton.maximise(self.likelihood, self._cold_start, penalty=self.penalty)
        self.converged = self.solution.converged and (self.unpenalised.converged or bool(self.diverging.any()))

        position = self.solution.polished
        self.coefficients = self.to_design @ position
        self.linear_predictor = response.with_offset(self.basis.times(position))
        # Identical rows can differ in the product's last bit, and must still tie when they are ranked.
        self.fitted = family.link.mean(self.linear_predictor.round(12))
        weights = np.maximum(family.weights(self.linear_predictor), 1e-300)
        self.root_weights = np.sqrt(weights)
        self.residuals = family.gradient(response.y, self.linear_predictor) / self.root_weights
        self.hessian = self.basis.gram(weights)
        spreads, axes = np.linalg.eigh(self.hessian + self.penalty)
        roots = np.sqrt(np.maximum(spreads, 1e-14 * spreads[-1]))
        self.whitener, self.effects = self.to_design @ (axes / roots), roots * (position @ axes)

    def _row_space(self) -> np.ndarray:
        """With no fewer columns than rows, the penalised fit lies in the span of the rows."""
        first = self.spec.first_slope
        rows = self.design.matrix.take(slice(first, None))[:, first:]
        return linalg.block_diag(np.eye(first), linalg.qr(rows.T, mode="economic", check_finite=False)[0])

    @cached_property
    def _cold_start(self) -> np.ndarray:
        """The weighted least-squares fit of the family's rough linear predictor."""
        if (mean := self.family.starting_mean(self.response.y)) is None:
            return np.zeros(self.basis.width)
        predictor = self.family.link.predictor(mean)
        weights, offset = self.family.weights(predictor), self.response.with_offset(np.zeros(len(mean)))
        return newton.solve_symmetric(self.basis.gram(weights), self.basis.cross(weights * (predictor - offset)))

    def _null_deviance(self) -> float:
        """With only the intercept, if there is one, and the offset."""
        level = self.family.link.predictor(np.array(self.response.rate)) if self.intercept else 0.0
        predictor = self.response.with_offset(np.full(len(self.response), level))
        return float(self.family.unit_deviance(self.response.y, predictor).sum())

    def _find_separation(self) -> None:
        """Marks the rows predicted with certainty, and the columns whose coefficients have no finite estimate.

        The candidates are the rows that the fit predicts with near certainty. A direction that leaves the other rows
        unmoved, and moves none of these away from its outcome, gains without end (Albert and Anderson, 1984).
        """
        position, end = self.unpenalised.coefficients, self.family.range_end(self.response.y)
        predictor = self.response.with_offset(self.basis.times(position))
        towards, slopes = end * predictor, np.arange(self.spec.width) >= self.spec.first_slope
        if (towards > 0).all():
            self.separated_rows, self.diverging = towards > 0, slopes
            return
        weights = self.family.weights(predictor)
        certain = (towards > _CERTAIN) | ((end != 0) & (weights < _LOST_TO_ROUNDING * weights.sum()))
        if not certain.any() or not (free := self._undetermined_by(~certain)).size:
            return
        self.separated_rows[certain] = separable_rows((self.basis.times(free) * end[:, None])[certain])
        if self.separated_rows.any():
            free = self._undetermined_by(~self.separated_rows)
            sizes = np.abs(self.to_design @ free @ (position @ free)) * slopes
            self.diverging = sizes > 1e-4 * sizes.max()

    def _prior(self, columns: np.ndarray, sd: float) -> np.ndarray:
        """The penalty, in B's coordinates, of a normal prior on the coefficients that `columns` marks."""
        spec, precision = self.spec, columns / sd**2
        if not self.saturated:
            share = spec.centre
            indicator = np.isclose(spec.scale**2, share * (1 - share), atol=0)
            precision = precision / np.where(indicator, spec.scale**2, 1)
        return self.to_design.T @ (precision[:, None] * self.to_design)

    @cached_property
    def _refit_penalty(self) -> np.ndarray:
        return self.penalty + self._prior(np.ones_like(self.diverging), _VAGUE_PRIOR_SD * np.sqrt(len(self.design)))

    @cached_property
    def _curvature(self) -> newton.Curvature:
        return newton.Curvature(self.hessian, self.penalty)

    def _solve(
        self, likelihood: newton.Likelihood, start: np.ndarray, curvature: newton.Curvature | None, **options: Any
    ) -> newton.Solution:
        """From a start that should be close, and if that fails, from nothing."""
        solution = newton.maximise(likelihood, start, curvature=curvature, **options)
        if not solution.converged:
            solution = newton.maximise(likelihood, np.zeros(len(start)), **options)
        if not solution.converged:
            raise NotConverged
        return solution

    def refit(self, include: np.ndarray) -> np.ndarray:
        curvature = newton.Curvature(self.hessian * include.mean(), self._refit_penalty)
        likelihood, start = replace(self.likelihood, include=include), self.solution.coefficients
        solution = self._solve(likelihood, start, curvature, penalty=self._refit_penalty, tolerance=1e-6)
        coefficients, first = self.to_design @ solution.polished, self.spec.first_slope
        # Along a direction that only the other rows determine, as for a level that is held out whole, the start would
        # pass on what it learnt from them. As for least squares, the shortest slopes are taken.
        if (free := self.to_design @ self._undetermined_by(include, self.penalty)).size:
            coefficients -= free @ np.linalg.lstsq(free[first:], coefficients[first:], rcond=None)[0]
        return coefficients

    @cached_property
    def _gram(self) -> np.ndarray:
        return self.basis.sum(lambda rows, x: x.T @ x)

    def _undetermined_by(self, include: np.ndarray, penalty: np.ndarray | float = 0.0) -> np.ndarray:
        """Of shape (r, k): orthonormal directions of B that change neither the marked rows' fit nor the penalty."""

        def others_gram(rows: slice, x: np.ndarray) -> np.ndarray:
            others = x[~include[rows]]
            return others.T @ others

        gram, least = self._gram - self.basis.sum(others_gram) + penalty, _UNDETERMINED * len(include)
        if cholesky(gram - least * np.eye(len(gram))) is not None:
            return np.empty((len(gram), 0))
        spreads, axes = np.linalg.eigh(gram)
        return axes[:, spreads < least]

    def fold_coefficients(self) -> np.ndarray:
        folds = self.factors.folds
        return np.column_stack(thread_map(lambda s: self.refit(folds.mask(s.train)), folds.outer, self.basis.size))

    def fall_in_deviance(self, hypothesis: Hypothesis) -> float:
        without = self._deviance_without(np.column_stack([hypothesis.containing, hypothesis.own]))
        return without - self._deviance_without(hypothesis.containing)

    def _deviance_without(self, directions: np.ndarray) -> float:
        """The least deviance when some orthonormal directions of B, of shape (r, k), are ruled out."""
        if not directions.shape[1]:
            return self.deviance
        if not self.diverging.any():
            # The full fit's quadratic approximation is a very good start.
            start = self._curvature.step(self.hessian @ self.solution.coefficients, directions)
            near = newton.maximise(
                self.likelihood, start, ruled_out=directions, curvature=self._curvature, tolerance=1e-7
            )
            if near.converged:
                return near.deviance
        # Under separation the Hessian is too nearly singular to steer a step by, so the directions are taken out.
        rest = np.linalg.qr(directions, mode="complete")[0][:, directions.shape[1] :]
        smaller, start = replace(self.likelihood, x=BlockMatrix(self.basis.times(rest))), np.zeros(rest.shape[1])
        if not start.size:
            return smaller.deviance_and_gradient(start)[0]
        return self._solve(smaller, start, None, tolerance=1e-7).deviance

    def refitted_gain(self, columns: np.ndarray, estimate: float) -> float:
        extra = columns - self.basis.times(self.basis.cross(columns)) / len(columns)
        spreads, axes = np.linalg.svd(triangle(extra), full_matrices=False)[1:]
        new = spreads > 1e-6 * np.linalg.norm(columns)
        wider = self.basis.beside(extra @ (axes[new].T / spreads[new] * np.sqrt(len(columns))))
        start = np.r_[self.solution.coefficients, np.zeros(new.sum())]
        return self.deviance - self._solve(replace(self.likelihood, x=wider), start, None, tolerance=1e-5).deviance

    @cached_property
    def pearson(self) -> float:
        """Pearson's χ²."""
        return float(self.residuals @ self.residuals)

    def noise_after(self, gain: float, df: int) -> float | None:
        if self.family.dispersion == "exact":
            return None
        noise = (self.pearson - gain) / max(self.df_residual - df, 1)
        return noise if noise > 1 else None

    @property
    def excess_variance(self) -> float:
        return self.noise_after(0, 0) or 1.0

    def test(self, fall_in_deviance: float, df: int) -> Test:
        untestable = self.saturated or not self.converged
        return Test(np.nan, df, np.nan) if untestable else chi_squared_test(fall_in_deviance, df)

    def lagrange_multiplier(self, gain: float) -> float:
        return gain / self.excess_variance

    def in_weighted_basis(self, directions: np.ndarray) -> np.ndarray:
        return (self.factors.coordinates[:, :-1] @ self.whitener).T @ directions
