"""The regression of outcomes on their predictions, by which segments are compared where no model was fitted."""

import numpy as np

from reportgen.results.measurements.scoring import OutcomeLine
from reportgen.scoring.predictions import Predictions

_NEAREST_END = 1e-6  # a predicted chance or count of 0 would otherwise decide the whole line
_MOST_STEPS = 40
_SETTLED = 1e-9
_FEWEST_ROWS = 5


def outcome_line(p: Predictions) -> OutcomeLine | None:
    """Its errors are HC3's, widened for related rows. None where there is no such line, or no error about it."""
    x = _on_link_scale(p)
    if len(p) < _FEWEST_ROWS or not np.ptp(x) or not np.ptp(p.y):
        return None
    centre, spread = p.response.mean(x), x.std()
    design = np.column_stack([np.ones(len(p)), (x - centre) / spread])
    try:
        coefficients, influence = _fit(p, design)
    except np.linalg.LinAlgError:
        return None
    influence *= np.sqrt([p.design_effect(column) for column in influence.T])
    covariance = influence.T @ influence
    se = np.sqrt(np.diag(covariance))
    if not (np.isfinite(se).all() and se.min() > _SETTLED * np.abs(coefficients).max()):
        return None
    return OutcomeLine(
        centre=centre,
        level=coefficients[0],
        level_se=se[0],
        slope=coefficients[1] / spread,
        slope_se=se[1] / spread,
        correlation=covariance[0, 1] / se.prod(),
        df=min(p.df, len(p) - 2),
    )


def _on_link_scale(p: Predictions) -> np.ndarray:
    if p.form in ("ranks", "calls") or p.family.effects == "difference":
        return p.values
    return p.family.link.predictor(np.clip(p.values, _NEAREST_END, 1 - _NEAREST_END if p.family.two_outcomes else None))


def _fit(p: Predictions, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By Newton's method. Returns the coefficients, and how far leaving out each row would move them."""
    family, weighted = p.family, p.response.weighted

    def deviance(coefficients: np.ndarray) -> float:
        return float(weighted(family.unit_deviance(p.y, design @ coefficients)).sum())

    coefficients = np.array([family.link.predictor(np.array([p.response.mean(p.y)]))[0], 0])
    for _ in range(_MOST_STEPS):
        predictor = design @ coefficients
        weights, gradient = weighted(family.weights(predictor)), weighted(family.gradient(p.y, predictor))
        pull = design @ np.linalg.inv((design.T * weights) @ design)
        step = gradient @ pull
        if np.abs(step).max() <= _SETTLED * (np.abs(coefficients).max() + np.abs(gradient) @ np.abs(pull[:, 0])):
            leverage = weights * np.einsum("ij,ij->i", pull, design)
            return coefficients + step, (pull.T * (gradient / (1 - leverage))).T
        allowed = deviance(coefficients) * (1 + _SETTLED)
        share = next((0.5**k for k in range(_MOST_STEPS) if deviance(coefficients + 0.5**k * step) <= allowed), 0)
        coefficients = coefficients + share * step
    raise np.linalg.LinAlgError  # the predictions separate the outcomes
