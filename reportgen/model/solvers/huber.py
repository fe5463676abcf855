"""Huber's (1973) robust regression, as statsmodels' RLM defines it, iterated on the factorisation already in hand."""

import numpy as np

from reportgen.model.solvers.fit import Fit
from reportgen.model.solvers.trimmed import normal_scale

_BEND = 1.345
_MAX_STEPS = 100
_SETTLED = 1e-3  # in standard errors


def huber(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """Estimates and standard errors in the data's units; NaN when over half the rows are fitted exactly.

    Solves Xᵀ clip(y - X b, ±1.345 s) = 0, where s is the residuals' median size on a normal scale.
    """
    matrix, coefficients, residuals = fit.design.matrix, fit.coefficients, fit.residuals
    rows, last = len(residuals), np.inf
    for _ in range(_MAX_STEPS):
        scale = normal_scale(residuals)
        if scale <= 1e-8 * np.sqrt(fit.dispersion):
            return np.full(len(coefficients), np.nan), np.full(len(coefficients), np.nan)
        pulls, inside = np.clip(residuals, -_BEND * scale, _BEND * scale), np.mean(np.abs(residuals) <= _BEND * scale)
        effects = matrix.cross(fit.weighted(pulls)) @ fit.whitener
        if (size := np.linalg.norm(effects) / scale) < _SETTLED:
            break
        # The longer step is Newton's on average; the plain one can't overshoot.
        step = fit.whitener @ effects / (max(inside, 0.6) if size < last else 1)
        coefficients, residuals, last = coefficients + step, residuals - fit.weighted(matrix.times(step)), size
    correction = 1 + fit.rank / rows * (1 - inside) / inside
    spread = correction * np.sqrt(pulls @ pulls / fit.df_residual) / inside
    return fit.in_data_units(coefficients), spread * np.linalg.norm(fit.raw_whitener, axis=1)
