"""Additive polynomials of growing degree."""

import numpy as np

from reportgen.explore.training import ModelPath, Training


def polynomial(training: Training, degrees: np.ndarray, numeric: np.ndarray, most_curved: int | None) -> ModelPath:
    """Degree 1 has every column; each further degree adds that power of the `numeric` columns of the design."""
    rows, width = training.rows, len(training.columns)
    curved = training.unscaled[
        :, training.most_promising(most_curved, np.flatnonzero(np.isin(training.columns, numeric)))
    ]
    low, high = curved[rows].min(axis=0), curved[rows].max(axis=0)
    # Legendre polynomials span the same curves as plain powers, and stay well apart.
    unit = 2 * (curved - low) / np.where(high > low, high - low, 1) - 1
    powers = np.polynomial.legendre.legvander(unit, int(degrees[-1]))[..., 2:].swapaxes(1, 2).reshape(len(unit), -1)
    powers = powers - training.centre_of(powers[rows])
    x = np.hstack([training.x, training.response.evened(powers[rows])])

    def gram() -> np.ndarray:
        border = x.T @ x[:, width:]
        return np.block([[training.gram, border[:width]], [border.T]])

    fits = training.nested_fits(x, (width + (degrees - 1) * curved.shape[1]).tolist(), gram)
    predictor = training.linear_predictor(fits[: width + 1]) + powers @ fits[width + 1 :]
    return ModelPath(training.family.link.mean(predictor))
