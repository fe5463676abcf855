"""Forward selection and backward elimination of whole terms, an interaction or a power never without its parts.

Both order the terms by least squares, on the triangular factor of the Gram matrix. For a yes/no target that is the
order of stepwise discriminant analysis; each model along it is then the family's own fit.
"""

import numpy as np

from reportgen.explore.training import JITTER, ModelPath, Training
from reportgen.model.solvers import newton

_DEPENDENT = 1e-9


class _Terms:
    """The design's terms as positions among a training set's columns."""

    def __init__(self, training: Training) -> None:
        spans = training.sample.spec.spans
        terms = list(spans)
        owner = np.searchsorted([span.stop for span in spans.values()], training.columns, side="right")
        self.sizes = np.bincount(owner, minlength=len(terms))
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.parts = {
            whole: [part for part, other in enumerate(terms) if term.rests_on(other) and self.sizes[part]]
            for whole, term in enumerate(terms)
            if len(term.factors) > 1 or term.factors[0].power > 1
        }

    def columns(self, term: int) -> np.ndarray:
        return np.arange(self.starts[term], self.starts[term] + self.sizes[term])

    def quadratic_forms(self, matrix: np.ndarray, vector: np.ndarray, floor: float) -> np.ndarray:
        """For each term t, v_t' inv(M_tt) v_t."""
        forms = np.zeros(len(self.sizes))
        for size in np.unique(self.sizes[self.sizes > 0]):
            terms = np.flatnonzero(self.sizes == size)
            at = self.starts[terms, None] + np.arange(size)
            blocks = matrix[at[:, :, None], at[:, None, :]] + floor * np.eye(size)
            solved = vector[at] / blocks[:, 0] if size == 1 else np.linalg.solve(blocks, vector[at, None])[..., 0]
            forms[terms] = (vector[at] * solved).sum(axis=1)
        return forms


def _sweep_out(matrix: np.ndarray, vector: np.ndarray, columns: np.ndarray, floor: float) -> None:
    """Leave in `matrix` and `vector` only what `columns` do not account for."""
    from scipy.linalg.blas import dger

    for j in columns:
        if matrix[j, j] > floor:
            row = matrix[j].copy()
            vector -= row * (vector[j] / row[j])
            dger(-1 / row[j], row, row, a=matrix.T, overwrite_a=True)


def forward(training: Training, steps: int) -> ModelPath:
    terms, rows = _Terms(training), len(training)
    gram, xy = training.gram.copy(), training.xy.copy()
    unexplained, floor = float(training.centred_y @ training.centred_y), _DEPENDENT * rows
    waiting, order = terms.sizes > 0, list[int]()
    while len(order) < steps and waiting.any():
        gains = terms.quadratic_forms(gram, xy, floor)
        # Mallows's price for each coefficient, so that a many-level category earns its place.
        merit = np.where(waiting, gains - 2 * terms.sizes * max(unexplained, 0) / rows, -np.inf)
        merit[[whole for whole, parts in terms.parts.items() if waiting[parts].any()]] = -np.inf
        best = int(merit.argmax())
        _sweep_out(gram, xy, terms.columns(best), floor)
        unexplained -= gains[best]
        waiting[best] = False
        order.append(best)
    return _along(training, terms, order, steps)


def backward(training: Training, steps: int) -> ModelPath:
    terms, rows = _Terms(training), len(training)
    inverse = np.ascontiguousarray(
        newton.solve_symmetric(training.gram + 100 * JITTER * rows * np.eye(len(training.xy)), np.eye(len(training.xy)))
    )
    slopes = inverse @ training.xy
    unexplained = max(float(training.centred_y @ training.centred_y - slopes @ training.xy), 0)
    present, order = terms.sizes > 0, list[int]()
    while present.any():
        losses = terms.quadratic_forms(inverse, slopes, JITTER / rows)
        merit = np.where(present, losses - 2 * terms.sizes * unexplained / rows, np.inf)
        merit[[part for whole, parts in terms.parts.items() if present[whole] for part in parts]] = np.inf
        worst = int(merit.argmin())
        _sweep_out(inverse, slopes, terms.columns(worst), 0)
        unexplained += losses[worst]
        present[worst] = False
        order.insert(0, worst)
    return _along(training, terms, order[:steps], steps)


def _along(training: Training, terms: _Terms, order: list[int], steps: int) -> ModelPath:
    """The models with the first 0, 1, ... `steps` terms of an order."""
    columns = np.concatenate([terms.columns(term) for term in order])
    sizes = np.r_[0, np.cumsum(terms.sizes[order])]
    fits = training.nested_fits(training.x[:, columns], sizes.tolist(), lambda: training.gram[np.ix_(columns, columns)])
    coefficients = np.zeros((training.x.shape[1] + 1, steps + 1))
    coefficients[np.r_[0, columns + 1]] = fits[:, np.minimum(np.arange(steps + 1), len(order))]
    return training.path(coefficients, order)
