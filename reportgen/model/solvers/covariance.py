"""Standard errors, classic and robust. Each robust kind is a covariance of a fit's effects: the sandwich's meat."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, special

from reportgen.choices import Errors
from reportgen.model.estimates import Estimates
from reportgen.model.solvers.factorisation import triangle
from reportgen.model.solvers.fit import Fit
from reportgen.model.solvers.significance import Test, chi_squared_test, f_test
from reportgen.model.structure import RowStructure
from reportgen.thresholds import Thresholds

# Residuals cancel within a group that has a coefficient to itself, and leave a variance that is only rounding error.
_CANCELLED = 1e-12


@dataclass(frozen=True)
class Inference:
    """Tests and intervals for a fit's coefficients, in the data's units. NaN marks what can't be had."""

    fit: Fit
    errors: Errors
    meat: np.ndarray | None  # (r, r); None for classic errors
    df: float

    @cached_property
    def se(self) -> np.ndarray:
        """The roots of the diagonal of W meat Wᵀ, for the fit's whitener W."""
        fit, (rows, lengths) = self.fit, _unit_rows(self.fit.raw_whitener)
        variance = classic = np.full(len(rows), fit.dispersion)
        if self.meat is not None:
            variance = np.einsum("ij,ij->i", rows @ self.meat, rows)
            variance[variance < _CANCELLED * classic] = np.nan
            # A coefficient that rests on a pinned row has no residual to be judged by.
            resting = np.abs(rows @ fit.orthonormal(np.flatnonzero(fit.pinned)).T).max(axis=1, initial=0)
            variance[resting > 1e-6] = np.nan
        return np.where(np.isin(np.arange(len(rows)), fit.kept), lengths * np.sqrt(np.maximum(variance, 0)), np.nan)

    @cached_property
    def p(self) -> np.ndarray:
        """Of each coefficient against zero."""
        return self.p_values(self.fit.estimates / self.se)

    @cached_property
    def overall(self) -> Test:
        """Of all the slopes together."""
        return self.test(self.fit.explained, np.eye(self.fit.rank)[:, self.fit.spec.first_slope :])

    def se_of(self, weights: np.ndarray) -> np.ndarray:
        """Of weighted sums of the coefficients, for weights of shape (k, p)."""
        rows, lengths = _unit_rows(weights @ self.fit.raw_whitener)
        weighed = rows * self.fit.dispersion if self.meat is None else rows @ self.meat
        return lengths * np.sqrt(np.sum(weighed * rows, axis=1))

    def p_values(self, statistics: np.ndarray) -> np.ndarray:
        return 2 * special.stdtr(self.df, -np.abs(statistics))

    def critical_value(self, alpha: float) -> float:
        return float(special.stdtrit(self.df, 1 - alpha / 2))

    def test(self, fall_in_deviance: float, directions: np.ndarray) -> Test:
        """The test of some directions in the design's basis: by the deviance under classic errors, or else Wald's."""
        if self.meat is None or self.fit.perfect or not self.fit.converged:
            return self.fit.test(fall_in_deviance, directions.shape[1])
        return self._wald(self.fit.in_weighted_basis(directions), self.meat)

    def _wald(self, directions: np.ndarray, meat: np.ndarray) -> Test:
        """zᵀ (Dᵀ meat D)⁻¹ z, where z = Dᵀ effects, for directions D of shape (r, k)."""
        fit, directions = self.fit, np.linalg.qr(directions)[0]
        if fit.pinned.any() and directions.size:
            # What rests on a pinned row has no robust error, so only the rest of the hypothesis is tested.
            lengths, axes = np.linalg.svd(fit.orthonormal(np.flatnonzero(fit.pinned)) @ directions)[1:]
            directions = directions @ axes[np.count_nonzero(lengths > 1e-6) :].T
        count = directions.shape[1]
        effects = fit.effects @ directions
        spreads, axes = np.linalg.eigh(directions.T @ meat @ directions)
        if not count or count > self.df or spreads[0] <= max(1e-10 * spreads[-1], _CANCELLED * fit.dispersion):
            return Test(np.nan, count, np.nan)
        statistic = float(np.sum((effects @ axes) ** 2 / spreads))
        if fit.family.fixed_dispersion:
            return chi_squared_test(statistic, count)
        return f_test(statistic, count, self.df, int(self.df))

    def estimates(self, limits: Thresholds) -> Estimates:
        fit, untested = self.fit, withheld(self.fit, limits)
        factor = np.empty((fit.spec.width, 0))
        if not untested.all():
            untested = untested | np.isnan(self.se)
            factor = triangle(self._root_of_covariance().T).T
        return Estimates(fit.with_shift(fit.coefficients), factor, untested, self.errors, self.df, fit.dispersion)

    def _root_of_covariance(self) -> np.ndarray:
        """A, of shape (p, r), such that the standardised coefficients' covariance is A Aᵀ."""
        if self.meat is None:
            return self.fit.whitener * np.sqrt(self.fit.dispersion)
        spreads, axes = np.linalg.eigh(self.meat)
        return self.fit.whitener @ (axes * np.sqrt(np.maximum(spreads, 0)))


def _unit_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With their lengths, which are kept apart because a variance can overflow where its root would not."""
    lengths = np.linalg.norm(rows, axis=1)
    return rows / np.where(lengths > 0, lengths, 1)[:, None], lengths


def withheld(fit: Fit, limits: Thresholds) -> np.ndarray:
    """Marks the coefficients whose tests would mean nothing."""
    separated = fit.diverging.any() and fit.chance_of_separation <= limits.separation_by_chance
    if fit.saturated or fit.perfect or separated or not fit.converged:
        return np.ones(fit.spec.width, dtype=bool)
    return fit.diverging


def infer(fit: Fit, errors: Errors, structure: RowStructure) -> Inference:
    df = np.inf if fit.family.fixed_dispersion else fit.df_residual
    if errors == "cluster" and (group := structure.group) is not None:
        return Inference(fit, errors, _clustered_meat(fit, group), int(group.max()))
    if errors == "hac" and structure.time:
        return Inference(fit, errors, _serial_meat(fit, structure.step), min(df, int(structure.step.max())))
    return Inference(fit, "hc3", fit.hc3_meat, df) if errors == "hc3" else Inference(fit, "classic", None, df)


def _scores_by(fit: Fit, label: np.ndarray) -> np.ndarray:
    """Of shape (labels, r): the sum of e q over the rows of each label, for residuals e and rows q of Q."""
    scores = fit.weighted(fit.residuals)

    def totals(rows: slice, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        present, place = np.unique(label[rows], return_inverse=True)
        return present, sparse.csr_array((scores[rows], (place, np.arange(len(x))))) @ x

    sums = np.zeros((label.max() + 1, fit.spec.width))
    for present, part in fit.design.matrix.map(totals):
        sums[present] += part
    return sums @ fit.whitener


def _clustered_meat(fit: Fit, group: np.ndarray) -> np.ndarray:
    """Liang and Zeger (1986), with Stata's small-sample factor. Its tests have one df less than there are groups."""
    sums = _scores_by(fit, group)
    return len(sums) / (len(sums) - 1) * (len(group) - 1) / max(fit.df_residual, 1) * sums.T @ sums


def newey_west_lags(periods: int) -> int:
    return int(4 * (periods / 100) ** (2 / 9))


def _serial_meat(fit: Fit, period: np.ndarray) -> np.ndarray:
    """Newey and West (1987), scaled by n / (n - k). Rows of one period are summed first (Driscoll and Kraay, 1998)."""
    from statsmodels.stats.sandwich_covariance import S_hac_simple

    sums = _scores_by(fit, period)
    return S_hac_simple(sums, nlags=newey_west_lags(len(sums))) * len(period) / max(fit.df_residual, 1)
