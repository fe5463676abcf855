"""Symmetric positive-definite systems."""

import numpy as np
from scipy.linalg import lapack


def cholesky(matrix: np.ndarray, least_pivot: float = 0.0) -> np.ndarray | None:
    """The lower factor, or None for a matrix that is singular or has a pivot under `least_pivot`."""
    try:
        lower = np.linalg.cholesky(matrix)  # NumPy's, unlike SciPy's, lets other threads run
    except np.linalg.LinAlgError:
        return None
    return None if least_pivot and np.diagonal(lower).min() < least_pivot else lower


def solve_factored(lower: np.ndarray, right: np.ndarray) -> np.ndarray:
    """x such that L Lᵀ x = `right`, which has shape (p,) or (p, k)."""
    return lapack.dpotrs(lower.T, right)[0]
