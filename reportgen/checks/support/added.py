"""What further columns would do to a model's coefficients, without a refit (Frisch, Waugh and Lovell).

That is exact for least squares, and one step of Newton's method otherwise.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.study import Study

_NOTHING_NEW = 1e-9


@dataclass(frozen=True)
class Added:
    """The arrays have an entry for each effect asked about, and the tests are classic ones."""

    estimates: np.ndarray
    p: np.ndarray
    inflation: np.ndarray  # the factor by which the added columns raise each coefficient's variance, noise aside
    own_p: float  # of the added columns together


def with_added(study: Study, columns: np.ndarray, weights: np.ndarray) -> Added | None:
    """For columns of shape (n, k), and effects that are sums of the coefficients with `weights` of shape (m, p).

    None where the columns hold nothing new, or leave nothing to test with.
    """
    fit, whitener = study.fit, weights @ study.fit.raw_whitener
    added = fit.weighted(columns - columns.mean(axis=0) * study.spec.first_slope)
    added = added / np.maximum(np.linalg.norm(added, axis=0), 1e-300)
    cross = fit.project(added)
    spreads, axes = np.linalg.eigh(added.T @ added - cross.T @ cross)
    basis = axes[:, spreads > _NOTHING_NEW] / np.sqrt(spreads[spreads > _NOTHING_NEW])
    effects, pulls = fit.residuals @ added @ basis, whitener @ cross @ basis
    gain, df = float(effects @ effects), len(effects)
    if (test := fit.test_added(gain, df)) is None:
        return None
    own = np.sum(whitener**2, axis=1)
    variance, estimates = own + np.sum(pulls**2, axis=1), weights @ fit.estimates - pulls @ effects
    se = np.sqrt(variance) * np.sqrt(fit.noise_after(gain, df) or 1)
    return Added(estimates, 2 * special.stdtr(fit.df_residual - df, -np.abs(estimates / se)), variance / own, test.p)
