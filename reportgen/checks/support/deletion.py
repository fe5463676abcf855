"""What leaving out one row would do to a fit: exactly for least squares, and by Pregibon's (1981) step otherwise."""

from functools import cached_property

import numpy as np

from reportgen.model.solvers.fit import Fit

_MOST_REFITTED = 4
_WORTH_REFITTING = 0.35


class Deletion:
    """For least squares. Arrays have an entry for each of `rows`, and where they have columns, for each of `slopes`."""

    # How far `moves` understates a move, at worst.
    understatement = 1.0

    def __init__(self, fit: Fit) -> None:
        self.fit, first = fit, fit.spec.first_slope
        self.slopes = fit.kept[first:] if fit.rank > first else fit.kept
        self.slack = np.maximum(1 - fit.leverage, 1e-8)
        self.unit_errors = np.linalg.norm(fit.raw_whitener[self.slopes], axis=1)

    @cached_property
    def studentised(self) -> np.ndarray:
        """r √((df - 1) / (df - r²)): each standardised residual r against the error variance of the other rows."""
        r, df = self.fit.standardised, self.fit.df_residual
        return r * np.sqrt((df - 1) / np.maximum(df - r**2, 1e-12))

    @property
    def deleted_residuals(self) -> np.ndarray:
        """As R's rstudent gives them."""
        return self.studentised

    def reach(self, rows: np.ndarray) -> np.ndarray:
        """DFBETAS for each unit of a row's studentised residual."""
        moves = self.fit.orthonormal(rows) @ self.fit.raw_whitener[self.slopes].T
        return moves / self.unit_errors / np.sqrt(self.slack[rows])[:, None]

    def chance_of(self, rows: np.ndarray, studentised: np.ndarray) -> np.ndarray:
        """The chance, when the model is right, of studentised residuals so large."""
        fit = self.fit
        return fit.family.chance_of_residual(fit.linear_predictor[rows], np.abs(studentised), fit.df_residual - 1)

    def moves(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """DFBETAS, and how surprising each row is, as a p-value."""
        return self.reach(rows) * self.studentised[rows, None], self.chance_of(rows, self.studentised[rows])


class OneStepDeletion(Deletion):
    """For a likelihood fit. Sizes are in standard errors that allow for its excess variance."""

    understatement = 2.0

    @cached_property
    def _deviances(self) -> np.ndarray:
        return self.fit.family.unit_deviance(self.fit.response.y, self.fit.linear_predictor)

    @cached_property
    def _falls(self) -> np.ndarray:
        """d + h r²: the fall in deviance without each row (Williams, 1987)."""
        return self._deviances + self.fit.leverage * self.fit.standardised**2

    @cached_property
    def studentised(self) -> np.ndarray:
        return self.fit.standardised / np.sqrt(self.fit.excess_variance)

    @property
    def deleted_residuals(self) -> np.ndarray:
        return np.sign(self.studentised) * np.sqrt(self._falls)

    def chance_of(self, rows: np.ndarray, studentised: np.ndarray) -> np.ndarray:
        return super().chance_of(rows, studentised * np.sqrt(self.slack[rows]))

    def moves(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The largest moves are made exact by refitting. Surprise is the factor by which a row lowers the likelihood.

        The outcome's chance under the fit without it would not do: the one event of a small level has none.
        """
        fit, noise = self.fit, self.fit.excess_variance
        dfbetas, falls = self.reach(rows) * self.studentised[rows, None], self._falls[rows]
        for k in np.flatnonzero(np.abs(dfbetas).max(axis=1) > _WORTH_REFITTING)[:_MOST_REFITTED]:
            others = np.arange(len(fit.design)) != rows[k]
            without = fit.refit(others)
            dfbetas[k] = (fit.estimates - fit.in_data_units(without))[self.slopes] / self.unit_errors / np.sqrt(noise)
            predictor = fit.response.with_offset(fit.design.matrix.times(without))
            falls[k] = self._deviances.sum() - fit.family.unit_deviance(fit.response.y, predictor)[others].sum()
        return dfbetas, np.exp(-np.maximum(falls, 0) / (2 * noise))


def deletion_from(fit: Fit) -> Deletion:
    return (Deletion if fit.family.least_squares else OneStepDeletion)(fit)
