"""Ridge, lasso, elastic net and principal components, with penalties on scikit-learn's scales."""

import numpy as np
from scipy import linalg

from reportgen.model import newton
from reportgen.model.training import Family, Training

# A lasso path stops once its generalised cross-validation error is this far above its best: the rest is slow and poor.
_PAST_THE_TURN = 1.25
# Predictions settle long before the duality gap closes, so only the path that is printed waits for that.
_MOST_SWEEPS, _MOST_SWEEPS_PRINTED = 120, 2000
_MAX_REWEIGHTINGS = 25
# The solver draws a seed that cyclic descent never uses, and would take it from the caller's global generator.
_UNUSED_DRAWS = np.random.RandomState(0)


def ridge_penalties(rows: int, logistic: bool) -> np.ndarray:
    """`alpha` of Ridge, or 1 / C of LogisticRegression."""
    return rows * (np.logspace(1, -4, 11) if logistic else np.logspace(2, -5, 15))


def lasso_penalties(y: np.ndarray, logistic: bool) -> np.ndarray:
    """`alpha` of Lasso, or 1 / (C n) of LogisticRegression. No coefficient survives the first."""
    return y.std() * (np.logspace(0, -2.75, 12) if logistic else np.logspace(0, -3.6, 19))


def ridge(training: Training, penalties: np.ndarray) -> Family:
    width = training.x.shape[1]
    position, path = training.null_coefficients(width), []
    hessian: np.ndarray | None = None
    for penalty in penalties:
        if training.logistic:
            prior = np.diag(np.r_[1e-8, np.full(width, penalty)])
            known = None if hessian is None else newton.Curvature(hessian, prior)
            solution = newton.maximise(
                training.x_with_ones, training.y, position, penalty=prior, curvature=known, tolerance=training.tolerance
            )
            position, hessian = solution.coefficients + solution.next_step, solution.hessian
        else:
            stiffened = training.gram.copy()
            stiffened.flat[:: width + 1] += penalty
            position = np.r_[training.y_mean, newton.solve_symmetric(stiffened, training.xy)]
        path.append(position)
    return training.family(np.column_stack(path))


def lasso(training: Training, penalties: np.ndarray, l1_ratio: float = 1.0) -> Family:
    rows = len(training.y)
    step = _logistic_step if training.logistic else _linear_step
    position, best = training.null_coefficients(training.x.shape[1]), np.inf
    path: list[np.ndarray] = []
    for penalty in penalties:
        if len(path) > 1:
            # The path is straight between the points where a column enters or leaves.
            ahead = position + (position - path[-2]) * (penalties[1] / penalties[0])
            position = np.where(ahead * position > 0, ahead, 0)
        position, deviance = step(training, position, penalty / l1_ratio, l1_ratio)
        path.append(position)
        spare = 1 - np.count_nonzero(position) / rows
        error = deviance / spare**2 if spare > 0 else np.inf
        best = min(best, error)
        if error > _PAST_THE_TURN * best:
            break
    return training.family(np.column_stack(path + [position] * (len(penalties) - len(path))))


def _descend(
    training: Training, gram: np.ndarray, xy: np.ndarray, y: np.ndarray, start: np.ndarray, alpha: float, l1: float
) -> np.ndarray:
    from sklearn.linear_model import enet_path

    # Given the Gram matrix, scikit-learn reads only the shape and type of X.
    x = np.broadcast_to(0.0, (len(y), len(xy)))
    solver = enet_path.__wrapped__  # without the check of its arguments, which would take most of each call
    return solver(
        x, y, l1_ratio=l1, alphas=[alpha], precompute=gram, Xy=xy, coef_init=start.copy(),
        check_input=False, random_state=_UNUSED_DRAWS,
        max_iter=_MOST_SWEEPS_PRINTED if training.final else _MOST_SWEEPS,
    )[1][:, 0]  # fmt: skip


def _linear_step(training: Training, start: np.ndarray, alpha: float, l1: float) -> tuple[np.ndarray, float]:
    y = training.y - training.y_mean
    slopes = _descend(training, training.gram, training.xy, y, start[1:], alpha, l1)
    return np.r_[start[0], slopes], float(y @ y - slopes @ (2 * training.xy - training.gram @ slopes))


def _logistic_step(training: Training, position: np.ndarray, alpha: float, l1: float) -> tuple[np.ndarray, float]:
    """Coordinate descent inside reweighted least squares (Friedman, Hastie and Tibshirani, 2010)."""
    x, y = training.x_with_ones, training.y
    log_odds, hessian = x @ position, None
    for _ in range(_MAX_REWEIGHTINGS):
        fitted = newton.probability(log_odds)
        weights = np.maximum(fitted * (1 - fitted), 1e-5)
        hessian = newton.weighted_gram(x, weights) if hessian is None else hessian
        target = hessian @ position + (y - fitted) @ x
        # The intercept has no penalty, so it is solved out.
        means = hessian[0, 1:] / hessian[0, 0]
        gram, xy = hessian[1:, 1:] - np.outer(means, hessian[0, 1:]), target[1:] - means * target[0]
        working = np.sqrt(weights) * log_odds + (y - fitted) / np.sqrt(weights)
        slopes = _descend(training, gram, xy, working, position[1:], alpha, l1)
        moved = np.r_[target[0] / hessian[0, 0] - means @ slopes, slopes]
        distance = float((moved - position) @ hessian @ (moved - position))
        position, log_odds = moved, x @ moved
        if distance < 10 * training.tolerance:
            break
        if distance > 1e-2 * len(y):
            hessian = None
    return position, float(newton.row_deviances(log_odds, y).sum())


def principal_components(training: Training, counts: np.ndarray) -> Family:
    axes = linalg.eigh(training.gram)[1][:, ::-1][:, : counts[-1]]
    fits = training.nested_fits(training.x @ axes, np.minimum(counts, axes.shape[1]).tolist())
    return training.family(np.vstack([fits[:1], axes @ fits[1:]]))
