"""Ridge, lasso, elastic net and principal components."""

import numpy as np
from scipy import linalg

from reportgen.explore.training import ModelPath, Training
from reportgen.model.blocks import weighted_gram
from reportgen.model.families import Family
from reportgen.model.response import Response
from reportgen.model.solvers import newton

ELASTIC_NET_L1_RATIO = 0.5
# A lasso path stops once its generalised cross-validation error is this far above its best: the rest is slow and poor.
_PAST_THE_TURN = 1.25
# Predictions settle long before the duality gap closes, so only the path that is printed waits for that.
_MOST_SWEEPS, _MOST_SWEEPS_PRINTED = 120, 2000
_MAX_REWEIGHTINGS = 25
_MAX_HALVINGS = 20
# The solver draws a seed that cyclic descent never uses, and would take it from the caller's global generator.
_UNUSED_DRAWS = np.random.RandomState(0)


def ridge_penalties(response: Response, family: Family) -> np.ndarray:
    """Values of λ in deviance + λ |b|², the largest first."""
    if family.least_squares:
        return len(response) * np.logspace(2, -5, 15)
    return len(response) * max(float(family.variance(np.array(response.y.mean()))), 1) * np.logspace(1, -4, 11)


def lasso_penalties(response: Response, family: Family) -> np.ndarray:
    """Values of α in deviance / 2n + α |b|₁. No coefficient survives the first."""
    spread = (response.y - response.at_rate(response.rate)).std()
    return spread * (np.logspace(0, -3.6, 19) if family.least_squares else np.logspace(0, -2.75, 12))


def ridge(training: Training, penalties: np.ndarray) -> ModelPath:
    solve = _least_squares_ridges if training.family.least_squares else _likelihood_ridges
    return training.path(np.column_stack(solve(training, penalties)))


def _least_squares_ridges(training: Training, penalties: np.ndarray) -> list[np.ndarray]:
    """(xᵀx + λ I)⁻¹ xᵀy, after the intercept."""
    path = []
    for penalty in penalties:
        stiffened = training.gram.copy()
        stiffened.flat[:: len(stiffened) + 1] += penalty
        path.append(np.r_[training.response.rate, newton.solve_symmetric(stiffened, training.xy)])
    return path


def _likelihood_ridges(training: Training, penalties: np.ndarray) -> list[np.ndarray]:
    """Each fit starts from the last, and with its Hessian."""
    width, likelihood = training.x.shape[1], training.likelihood(training.x_with_ones)
    path = [training.null_coefficients(width)]
    hessian: np.ndarray | None = None
    for penalty in penalties:
        prior = np.diag(np.r_[1e-8, np.full(width, penalty)])
        known = None if hessian is None else newton.Curvature(hessian, prior)
        solution = newton.maximise(likelihood, path[-1], penalty=prior, curvature=known, tolerance=training.tolerance)
        path.append(solution.polished)
        hessian = solution.hessian
    return path[1:]


def lasso(training: Training, penalties: np.ndarray, l1_ratio: float = 1.0) -> ModelPath:
    step = _least_squares_step if training.family.least_squares else _likelihood_step
    position, best = training.null_coefficients(training.x.shape[1]), np.inf
    path: list[np.ndarray] = []
    for penalty in penalties:
        if len(path) > 1:
            # The path is straight between the points where a column enters or leaves.
            ahead = position + (position - path[-2]) * (penalties[1] / penalties[0])
            position = np.where(ahead * position > 0, ahead, 0)
        position, deviance = step(training, position, penalty / l1_ratio, l1_ratio)
        path.append(position)
        spare = 1 - np.count_nonzero(position) / len(training)
        error = deviance / spare**2 if spare > 0 else np.inf
        best = min(best, error)
        if error > _PAST_THE_TURN * best:
            break
    return training.path(np.column_stack(path + [position] * (len(penalties) - len(path))))


def _descend(
    training: Training, gram: np.ndarray, xy: np.ndarray, y: np.ndarray, start: np.ndarray, alpha: float, l1: float
) -> np.ndarray:
    """The b that minimises (bᵀ gram b - 2 xyᵀb) / 2n + alpha (l1 |b|₁ + (1 - l1) |b|² / 2).

    `y` only scales the tolerance.
    """
    from sklearn import config_context
    from sklearn.linear_model import enet_path

    with config_context(skip_parameter_validation=True):
        return enet_path(
            training.x, y, l1_ratio=l1, alphas=[alpha], precompute=gram, Xy=xy, coef_init=start.copy(),
            check_input=False, random_state=_UNUSED_DRAWS,
            max_iter=_MOST_SWEEPS_PRINTED if training.final else _MOST_SWEEPS,
        )[1][:, 0]  # fmt: skip


def _least_squares_step(training: Training, start: np.ndarray, alpha: float, l1: float) -> tuple[np.ndarray, float]:
    """The coefficients at one penalty, and their deviance."""
    y = training.centred_y
    slopes = _descend(training, training.gram, training.xy, y, start[1:], alpha, l1)
    return np.r_[start[0], slopes], float(y @ y - slopes @ (2 * training.xy - training.gram @ slopes))


def _likelihood_step(training: Training, position: np.ndarray, alpha: float, l1: float) -> tuple[np.ndarray, float]:
    """The same, by coordinate descent inside reweighted least squares (Friedman, Hastie and Tibshirani, 2010)."""
    x, response, family = training.x_with_ones, training.response, training.family

    def deviance(b: np.ndarray) -> float:
        return float(family.unit_deviance(response.y, response.with_offset(x @ b)).sum())

    def objective(b: np.ndarray) -> float:
        return deviance(b) / (2 * len(x)) + alpha * (l1 * np.abs(b[1:]).sum() + (1 - l1) * (b[1:] @ b[1:]) / 2)

    hessian = None
    for _ in range(_MAX_REWEIGHTINGS):
        systematic = x @ position
        predictor = response.with_offset(systematic)
        weights, gradient = np.maximum(family.weights(predictor), 1e-5), family.gradient(response.y, predictor)
        hessian = weighted_gram(x, weights) if hessian is None else hessian
        target = hessian @ position + gradient @ x
        # The intercept has no penalty, so it is solved out.
        means = hessian[0, 1:] / hessian[0, 0]
        gram, xy = hessian[1:, 1:] - np.outer(means, hessian[0, 1:]), target[1:] - means * target[0]
        working = np.sqrt(weights) * systematic + gradient / np.sqrt(weights)
        slopes = _descend(training, gram, xy, working, position[1:], alpha, l1)
        step = np.r_[target[0] / hessian[0, 0] - means @ slopes, slopes] - position
        distance = float(step @ hessian @ step)
        if distance > 1e-2 * len(x):
            # So long a step changes the weights, and may overshoot.
            hessian, before = None, objective(position)
            step *= next((0.5**k for k in range(_MAX_HALVINGS) if objective(position + 0.5**k * step) <= before), 0)
        position = position + step
        if distance < 10 * training.tolerance:
            break
    return position, deviance(position)


def principal_components(training: Training, counts: np.ndarray) -> ModelPath:
    axes = linalg.eigh(training.gram)[1][:, ::-1][:, : counts[-1]]
    fits = training.nested_fits(training.x @ axes, np.minimum(counts, axes.shape[1]).tolist())
    return training.path(np.vstack([fits[:1], axes @ fits[1:]]))
