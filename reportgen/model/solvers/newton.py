"""Maximum likelihood by Newton's method, for any family.

An audit needs hundreds of nearby fits (folds, dropped terms, penalties), so this solver starts from a known fit and
keeps a Hessian for as long as it still works. The tests hold it to statsmodels.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from reportgen.model.blocks import BlockMatrix, weighted_gram
from reportgen.model.families import Family
from reportgen.model.response import Response
from reportgen.model.solvers.cholesky import cholesky, solve_factored

MAX_STEPS = 80
MAX_HALVINGS = 30
# A step that promises less deviance than this moves no coefficient by a hundredth of its standard error. Rounding may
# defeat such a step, and that is no failure.
_NEGLIGIBLE_FALL = 1e-4


@dataclass(frozen=True)
class Likelihood:
    """That of coefficients b, of shape (p,), when η = X b + offset."""

    x: BlockMatrix
    response: Response
    family: Family
    include: np.ndarray | None = None  # marks the rows that count; None for all

    def _counted(self, values: np.ndarray, rows: slice) -> np.ndarray:
        return values if self.include is None else values * self.include[rows]

    def deviance_and_gradient(self, b: np.ndarray) -> tuple[float, np.ndarray]:
        """Σ d(y, η), and the log-likelihood's gradient Xᵀu, of shape (p,)."""

        def sums(rows: slice, x: np.ndarray) -> tuple[float, np.ndarray]:
            y, predictor = self.response.y[rows], self.response.with_offset(x @ b, rows)
            deviance = float(self._counted(self.family.unit_deviance(y, predictor), rows).sum())
            return deviance, self._counted(self.family.gradient(y, predictor), rows) @ x

        return self.x.sum(sums, relative_size=2)

    def hessian(self, b: np.ndarray) -> np.ndarray:
        """Xᵀ diag(w) X, of shape (p, p): the expected information."""

        def gram(rows: slice, x: np.ndarray) -> np.ndarray:
            return weighted_gram(x, self._counted(self.family.weights(self.response.with_offset(x @ b, rows)), rows))

        return self.x.sum(gram)


@dataclass(frozen=True)
class Solution:
    coefficients: np.ndarray
    deviance: float  # without the penalty
    hessian: np.ndarray  # without the penalty; from the last time it was needed
    next_step: np.ndarray
    converged: bool

    @property
    def polished(self) -> np.ndarray:
        """The coefficients after the last step, which was too small to be worth checking."""
        return self.coefficients + self.next_step if self.converged else self.coefficients


class Curvature:
    """H = hessian + penalty, factorised once for many steps."""

    def __init__(self, hessian: np.ndarray, penalty: np.ndarray | None) -> None:
        self.hessian = hessian
        self.total = hessian if penalty is None else hessian + penalty
        self.factor = cholesky(self.total)

    def solve(self, right: np.ndarray) -> np.ndarray:
        """H⁺ `right`."""
        if self.factor is None:
            return linalg.lstsq(self.total, right, cond=1e-14, check_finite=False)[0]
        return solve_factored(self.factor, right)

    def step(self, gradient: np.ndarray, ruled_out: np.ndarray | None) -> np.ndarray:
        """The s that maximises gᵀs - sᵀHs / 2 subject to Dᵀs = 0, for orthonormal D of shape (p, k)."""
        free = self.solve(gradient)
        if ruled_out is None:
            return free
        pulls = self.solve(ruled_out)
        step = free - pulls @ solve_symmetric(ruled_out.T @ pulls, ruled_out.T @ free)
        return step - ruled_out @ (ruled_out.T @ step)


def maximise(
    likelihood: Likelihood,
    start: np.ndarray,
    *,
    penalty: np.ndarray | None = None,
    ruled_out: np.ndarray | None = None,
    curvature: Curvature | None = None,
    tolerance: float = 1e-12,
) -> Solution:
    """Minimise deviance + bᵀ penalty b, never moving along the columns of `ruled_out`.

    `curvature` may be a rough one. `tolerance` is the fall in deviance that is not worth another step. The solution
    has not converged if the steps ran out, or if no part of a step that promised much lowered the deviance.
    """
    # A new Hessian costs about as much as p / 10 steps with the old one.
    slow_progress = 0.0 if curvature is None else min(0.02 + len(start) / 1000, 0.4)

    def assess(b: np.ndarray) -> tuple[float, float, np.ndarray]:
        deviance, gradient = likelihood.deviance_and_gradient(b)
        if penalty is None:
            return deviance, deviance, gradient
        pull = penalty @ b
        return deviance + float(b @ pull), deviance, gradient - pull

    b = start
    objective, deviance, gradient = assess(b)
    promised_fall, stale = np.inf, curvature is None
    for _ in range(MAX_STEPS):
        if curvature is not None and not stale:
            step = curvature.step(gradient, ruled_out)
            stale = gradient @ step > max(slow_progress * promised_fall, tolerance if slow_progress else -1)
        if curvature is None or stale:
            curvature = Curvature(likelihood.hessian(b), penalty)
            step = curvature.step(gradient, ruled_out)
        promised_fall, stale = float(gradient @ step), not slow_progress
        if promised_fall <= tolerance:
            break
        for _ in range(MAX_HALVINGS):
            trial = assess(b + step)
            if trial[0] <= objective * (1 + 1e-14):
                break
            step, stale = step / 2, True
        else:
            break
        b, (objective, deviance, gradient) = b + step, trial
    assert curvature is not None
    return Solution(b, deviance, curvature.hessian, step, abs(promised_fall) <= max(tolerance, _NEGLIGIBLE_FALL))


def solve_symmetric(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    return Curvature(matrix, None).solve(right)
