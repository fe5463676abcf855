"""Standard errors, classic and robust. Each robust kind is a covariance of Q'y, the "meat" of the sandwich."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, special

from reportgen.model.fit import Fit, Test, chi_squared_test, f_test


@dataclass(frozen=True)
class Inference:
    """Tests and intervals for a fit's coefficients, in the data's units. NaN marks what can't be had."""

    fit: Fit
    meat: np.ndarray | None  # None for classic errors
    df: float

    @cached_property
    def se(self) -> np.ndarray:
        fit, rows = self.fit, self.fit.sensitivity
        if self.meat is None:
            variance = fit.dispersion * np.einsum("ij,ij->i", rows, rows)
        else:
            variance = np.einsum("ij,ij->i", rows @ self.meat, rows)
            # A coefficient that rests on a pinned row has no residual to be judged by.
            resting = np.abs(rows @ fit.orthonormal(np.flatnonzero(fit.pinned)).T).max(axis=1, initial=0)
            variance[resting > 1e-6 * np.linalg.norm(rows, axis=1)] = np.nan
        return np.where(np.isin(np.arange(len(rows)), fit.kept), np.sqrt(np.maximum(variance, 0)), np.nan)

    def p_values(self, statistics: np.ndarray) -> np.ndarray:
        return 2 * special.stdtr(self.df, -np.abs(statistics))

    def critical_value(self, alpha: float) -> float:
        return float(special.stdtrit(self.df, 1 - alpha / 2))

    def wald(self, directions: np.ndarray) -> Test:
        """The robust test that the coefficients have no part along some columns' directions in Q's coordinates."""
        assert self.meat is not None
        fit, directions = self.fit, np.linalg.qr(directions)[0]
        if fit.pinned.any() and directions.size:
            # What rests on a pinned row has no robust error, so only the rest of the hypothesis is tested.
            lengths, axes = np.linalg.svd(fit.orthonormal(np.flatnonzero(fit.pinned)) @ directions)[1:]
            directions = directions @ axes[np.count_nonzero(lengths > 1e-6) :].T
        count = directions.shape[1]
        effects = fit.effects @ directions
        spreads, axes = np.linalg.eigh(directions.T @ self.meat @ directions)
        if not count or count > self.df or spreads[0] <= 1e-10 * spreads[-1]:
            return Test(np.nan, count, np.nan)
        statistic = float(np.sum((effects @ axes) ** 2 / spreads))
        if fit.design.logistic:
            return chi_squared_test(statistic, count)
        return f_test(statistic, count, self.df, int(self.df))


def _residual_df(fit: Fit) -> float:
    return np.inf if fit.design.logistic else fit.df_residual


def classic(fit: Fit) -> Inference:
    return Inference(fit, None, _residual_df(fit))


def hc3(fit: Fit) -> Inference:
    return Inference(fit, fit.hc3_meat, _residual_df(fit))


def clustered(fit: Fit, group: np.ndarray) -> Inference:
    """Liang and Zeger (1986), with Stata's small-sample factor and one degree of freedom less than the groups."""
    rows, groups = len(group), int(group.max()) + 1
    totals = sparse.csr_array((fit.weighted(fit.residuals), (group, np.arange(rows))))
    sums = np.column_stack([totals @ column for column in fit.design.matrix.T]) @ fit.whitener
    correction = groups / (groups - 1) * (rows - 1) / max(fit.df_residual, 1)
    return Inference(fit, correction * sums.T @ sums, groups - 1)


def newey_west_lags(periods: int) -> int:
    return int(4 * (periods / 100) ** (2 / 9))


def hac(fit: Fit, period: np.ndarray) -> Inference:
    """Newey and West (1987), scaled by n / (n - k). Rows of one period are summed first (Driscoll and Kraay, 1998)."""
    from statsmodels.stats.sandwich_covariance import S_hac_simple

    scores = fit.weighted(fit.residuals)
    sums = np.column_stack([np.bincount(period, scores * column) for column in fit.design.matrix.T]) @ fit.whitener
    meat = S_hac_simple(sums, nlags=newey_west_lags(len(sums))) * len(period) / max(fit.df_residual, 1)
    return Inference(fit, meat, min(_residual_df(fit), len(sums) - 1))
