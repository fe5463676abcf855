"""Least trimmed squares (Rousseeuw, 1984), by the concentration steps of Rousseeuw and Van Driessen (2006).

It is found from the least-squares fit's own orthonormal basis, on a sample, and from the same starts on every run.
"""

import numpy as np

from reportgen.model.solvers.fit import Fit

KEPT_SHARE = 0.65
_NORMAL_MAD = 0.6744897501960817
_SAMPLE_ROWS = 300
_ROWS_A_COLUMN = 8
_MOST_WORK = 4e6  # starts times rows times columns squared, for one step
_COLUMNS_TRIMMED = 8
_RANDOM_STARTS = 60
_MOST_ROWS_FOR_RANDOM_STARTS = 100
_FIRST_STEPS, _FINALISTS, _LAST_STEPS = 2, 3, 4


def normal_scale(values: np.ndarray) -> float:
    """The standard deviation of normal values about zero that have the same median size."""
    return float(np.median(np.abs(values))) / _NORMAL_MAD


def trimmed_residuals(fit: Fit, sample: np.ndarray, numeric: list[int]) -> np.ndarray:
    """Every row's error under the fit that suits the best 65% of the sample. `numeric` are columns of the design."""
    sample = sample[: max(_SAMPLE_ROWS, _ROWS_A_COLUMN * fit.rank)]
    count = int(_MOST_WORK / (len(sample) * fit.rank**2))
    kept = max(int(np.ceil(KEPT_SHARE * len(sample))), (len(sample) + fit.rank + 1) // 2)
    if count < 1 or kept >= len(sample):
        return fit.residuals
    q, errors = fit.orthonormal(sample), fit.residuals[sample]
    # A level that a subset lacks keeps its least-squares coefficient.
    ridge = 1e-7 * len(sample) / len(fit.design) * np.eye(fit.rank)

    def concentrate(subsets: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From marks of shape (starts, rows): the next marks, each start's change of effects, and its trimmed sum."""
        for _ in range(steps):
            weighted = subsets[:, None, :] * q.T
            changes = np.linalg.solve(weighted @ q + ridge, (weighted @ errors)[..., None])[..., 0]
            squares = (errors - changes @ q.T) ** 2
            subsets = _lowest(squares, kept)
        return subsets, changes, np.sum(squares * subsets, axis=1)

    subsets, _, sums = concentrate(_starts(fit, sample, numeric, kept)[:count], _FIRST_STEPS)
    _, changes, sums = concentrate(subsets[np.argsort(sums, kind="stable")[:_FINALISTS]], _LAST_STEPS)
    return fit.residuals - fit.expand(changes[sums.argmin()])


def _lowest(values: np.ndarray, count: int) -> np.ndarray:
    """Marks, in each row of `values`, its `count` lowest."""
    marks = np.zeros(values.shape, dtype=bool)
    np.put_along_axis(marks, np.argpartition(values, count - 1, axis=1)[:, :count], True, axis=1)
    return marks


def _starts(fit: Fit, sample: np.ndarray, numeric: list[int], kept: int) -> np.ndarray:
    """Subsets that leave out each place where a cluster could hide, the likeliest first. Of shape (starts, rows)."""
    values = np.vstack([fit.design.y[sample], fit.design.matrix.take(sample)[:, numeric].T])
    offsets = values - np.median(values, axis=1, keepdims=True)
    distances = np.abs(offsets) / np.maximum(np.median(np.abs(offsets), axis=1, keepdims=True), 1e-300)
    farthest = np.argsort(-np.quantile(distances, 0.95, axis=1), kind="stable")[: _COLUMNS_TRIMMED + 1]
    ends = (sign * values[j] for j in farthest for sign in (1, -1))
    starts = _lowest(
        np.array([distances.max(axis=0), np.abs(fit.residuals[sample]), fit.leverage[sample], *ends]), kept
    )
    if len(sample) > _MOST_ROWS_FOR_RANDOM_STARTS:
        return starts
    draws = np.random.default_rng(0).random((_RANDOM_STARTS, len(sample)))
    return np.vstack([starts, _lowest(draws, fit.rank + 1)])
