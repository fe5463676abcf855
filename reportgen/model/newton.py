"""Logistic maximum likelihood by Newton's method.

An audit needs hundreds of nearby fits (folds, dropped terms, penalties), so this solver starts from a known fit and
keeps a Hessian for as long as it still works. The tests hold it to statsmodels.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from reportgen.model.cholesky import cholesky, solve_factored

_MAX_STEPS = 80
_MAX_HALVINGS = 30
_BLOCK_CELLS = 150_000


@dataclass(frozen=True)
class Solution:
    coefficients: np.ndarray
    deviance: float  # without the penalty
    hessian: np.ndarray  # without the penalty; from the last time it was needed
    next_step: np.ndarray


class Curvature:
    """A Hessian, with its penalty, factorised once for many steps."""

    def __init__(self, hessian: np.ndarray, penalty: np.ndarray | None) -> None:
        self.hessian = hessian
        self.total = hessian if penalty is None else hessian + penalty
        self.factor = cholesky(self.total)

    def solve(self, right: np.ndarray) -> np.ndarray:
        if self.factor is None:
            return linalg.lstsq(self.total, right, cond=1e-14, check_finite=False)[0]
        return solve_factored(self.factor, right)

    def step(self, gradient: np.ndarray, ruled_out: np.ndarray | None) -> np.ndarray:
        free = self.solve(gradient)
        if ruled_out is None:
            return free
        pulls = self.solve(ruled_out)
        step = free - pulls @ solve_symmetric(ruled_out.T @ pulls, ruled_out.T @ free)
        return step - ruled_out @ (ruled_out.T @ step)


def probability(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -700, 700)))


def row_deviances(log_odds: np.ndarray, y: np.ndarray) -> np.ndarray:
    against = log_odds * (1 - 2 * y)
    return 2 * (np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against))))


def weighted_gram(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    gram, root, step = np.zeros((x.shape[1],) * 2), np.sqrt(weights), max(_BLOCK_CELLS // max(x.shape[1], 1), 1000)
    for start in range(0, len(x), step):
        scaled = x[start : start + step] * root[start : start + step, None]
        gram += scaled.T @ scaled
    return gram


def maximise(
    x: np.ndarray,
    y: np.ndarray,
    start: np.ndarray | None = None,
    *,
    penalty: np.ndarray | None = None,
    include: np.ndarray | None = None,
    ruled_out: np.ndarray | None = None,
    curvature: Curvature | None = None,
    tolerance: float = 1e-12,
) -> Solution:
    """Minimise deviance + b'(penalty)b over the rows that `include` marks, never moving along `ruled_out`.

    `curvature` may be a rough one. `tolerance` is the fall in deviance that is not worth another step.
    """
    width = x.shape[1]
    weights = np.ones(len(y)) if include is None else include.astype(float)
    # A new Hessian costs about as much as width / 10 steps with the old one.
    slow_progress = 0.0 if curvature is None else min(0.02 + width / 1000, 0.4)

    def assess(b: np.ndarray) -> tuple[np.ndarray, float, float]:
        log_odds = x @ b
        deviance = float(weights @ row_deviances(log_odds, y))
        return log_odds, deviance, deviance + (0 if penalty is None else float(b @ penalty @ b))

    b = np.zeros(width) if start is None else start
    log_odds, deviance, objective = assess(b)
    last_fall, stale = np.inf, curvature is None
    for _ in range(_MAX_STEPS):
        fitted = probability(log_odds)
        gradient = (weights * (y - fitted)) @ x - (0 if penalty is None else penalty @ b)
        if curvature is not None and not stale:
            step = curvature.step(gradient, ruled_out)
            stale = gradient @ step > max(slow_progress * last_fall, tolerance if slow_progress else -1)
        if curvature is None or stale:
            curvature = Curvature(weighted_gram(x, weights * fitted * (1 - fitted)), penalty)
            step = curvature.step(gradient, ruled_out)
        last_fall, stale = float(gradient @ step), not slow_progress
        if last_fall <= tolerance:
            break
        for _ in range(_MAX_HALVINGS):
            trial = assess(b + step)
            if trial[2] <= objective * (1 + 1e-14):
                break
            step, stale = step / 2, True
        else:
            break
        b, (log_odds, deviance, objective) = b + step, trial
    assert curvature is not None
    return Solution(b, deviance, curvature.hessian, step)


def solve_symmetric(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    return Curvature(matrix, None).solve(right)
