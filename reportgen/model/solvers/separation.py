"""Which rows a direction can separate, by linear programming (Konis, 2007)."""

import numpy as np

_MOVED = 1e-6  # as a share of the largest entry


def separable_rows(pushes: np.ndarray) -> np.ndarray:
    """Marks the rows i of A, of shape (m, k), for which some z has (A z)[i] > 0 while A z ≥ 0 throughout.

    Each round maximises Σ A z over -1 ≤ z ≤ 1. The rows that it moves can then be set aside, since enough of its z
    outweighs whatever a later round does to them.
    """
    from scipy.optimize import linprog

    # The rows of one level are all alike, so a million may leave a handful.
    distinct, place = np.unique(np.round(pushes / np.abs(pushes).max(), 9), axis=0, return_inverse=True)
    separated = np.zeros(len(distinct), dtype=bool)
    while not separated.all():
        left = distinct[~separated]
        z = linprog(-left.sum(axis=0), A_ub=-left, b_ub=np.zeros(len(left)), bounds=(-1, 1)).x
        if z is None or not (moved := left @ z > _MOVED).any():
            break
        separated[~separated] = moved
    return separated[place.ravel()]
