"""Additive polynomials of growing degree."""

import numpy as np

from reportgen.model.training import Family, Training


def polynomial(training: Training, degrees: np.ndarray, numeric: np.ndarray, most_curved: int | None) -> Family:
    """Degree 1 has every column; each further degree adds that power of the `numeric` columns of the design."""
    base = training.standardised(np.arange(len(training.columns)))
    curved = base[:, training.most_promising(most_curved, np.flatnonzero(np.isin(training.columns, numeric)))]
    low, high = curved[training.rows].min(axis=0), curved[training.rows].max(axis=0)
    # Legendre polynomials span the same curves as plain powers, and stay well apart.
    unit = 2 * (curved - low) / np.where(high > low, high - low, 1) - 1
    powers = np.polynomial.legendre.legvander(unit, int(degrees[-1]))
    x = np.column_stack([base, *(powers[..., degree] for degree in degrees[1:])])
    x -= x[training.rows].mean(axis=0)
    fits = training.nested_fits(x[training.rows], (base.shape[1] + (degrees - 1) * curved.shape[1]).tolist())
    return Family(training.respond(x @ fits[1:] + fits[0]))
