"""The sizes of number that a model can be computed from."""

import numpy as np

from reportgen.errors import ReportgenError

# Squares and ratios of such numbers, summed over any table, stay well inside a float's 1e±308.
SMALLEST, LARGEST = 1e-100, 1e100


def require_computable(name: str, values: np.ndarray) -> None:
    """A few tiny values among ordinary ones do no harm, so only the largest counts."""
    size = max(np.nanmax(values, initial=0), -np.nanmin(values, initial=0))
    if size > LARGEST:
        raise ReportgenError("values-too-large", name=name)
    if 0 < size < SMALLEST:
        raise ReportgenError("values-too-small", name=name)
