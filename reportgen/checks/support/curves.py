"""The curves that a predictor is offered, and their test when some rows are set aside."""

import numpy as np

from reportgen.checks.support.layers import fixed_rows
from reportgen.model.solvers.fit import Fit
from reportgen.model.solvers.significance import chi_squared_test, f_test
from reportgen.study import Study
from reportgen.thresholds import Thresholds

# Under this, a larger error variance where a curve bends is as likely to be chance.
_CLEARLY_NOISIER = 1.5
NO_ROWS = np.empty(0, dtype=int)


def lead_columns(study: Study) -> dict[str, int]:
    """Each numeric predictor's first column in the design."""
    own = study.spec.own_columns
    return {name: own[name][0] for name in study.spec.numeric_predictors if name in own}


def standardised_fit(study: Study) -> np.ndarray:
    fitted = study.fit.fitted
    return (fitted - fitted.mean()) / max(fitted.std(), 1e-6 * study.design.y.std())


def quartile_knots(sample: np.ndarray) -> np.ndarray:
    """Of shape (2, k), for a sample of shape (rows, k)."""
    return np.quantile(sample, [0.25, 0.75], axis=0)


def curve_basis(z: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """z², min(z - lower knot, 0) and max(z - upper knot, 0): of shape (k, 3, rows), for z of shape (k, rows)."""
    basis = np.empty((len(z), 3, z.shape[1]))
    np.multiply(z, z, out=basis[:, 0])
    np.minimum(z - knots[0, :, None], 0, out=basis[:, 1])
    np.maximum(z - knots[1, :, None], 0, out=basis[:, 2])
    return basis


def curve_columns(study: Study, z: np.ndarray) -> np.ndarray:
    """`curve_basis` of one predictor, of shape (n, 3), with knots from a sample."""
    return curve_basis(z[None], quartile_knots(z[fixed_rows(len(z)), None]))[0].T


def share_taken(fit: Fit, gain: float, df: int, set_aside: float = 0) -> float:
    """(gain - df noise) / deviance: what the added columns take of the unexplained, beyond their chance share.

    `set_aside` is the deviance of any rows that were left out of the reckoning.
    """
    noise = fit.noise_after(gain + set_aside, df)
    return max(gain - df * (1 if noise is None else noise), 0) / max(fit.deviance - set_aside, 1e-12 * fit.deviance)


def share_that_matters(fixed_dispersion: bool, explained: float, limits: Thresholds) -> float:
    """Where the dispersion is fixed, most of the deviance is luck, so a weak model sets a lower bar."""
    if not fixed_dispersion:
        return limits.curve_share
    share = explained * limits.curve_share_of_explained
    return float(np.clip(share, limits.least_curve_share_logistic, limits.curve_share_logistic))


def confirmed(
    study: Study, columns: np.ndarray, p: float, share: float, beside: np.ndarray | None = None
) -> tuple[float, float]:
    """The evidence must hold without a swaying row. That row may be the far end of the curve, or may drown it."""
    fit = study.fit
    worst = np.atleast_1d(fit.cooks_distance.argmax())
    sways = fit.cooks_distance[worst] * fit.rank / fit.excess_variance >= study.settings.thresholds.swaying_dffits**2
    again, share_again = retest(fit, columns, worst[sways], beside)
    return max(p, again), share_again if beside is not None else max(share, share_again)


def curve_through(study: Study, z: np.ndarray, without: np.ndarray, residuals: np.ndarray) -> np.ndarray | None:
    """A least-squares model's missing curve in `z`, drawn without some rows; None unless it is clear and large."""
    fit, limits = study.fit, study.settings.thresholds
    columns = curve_columns(study, z)
    p, share = retest(fit, columns, without)
    if p * 2 * max(len(study.spec.numeric_predictors), 1) >= limits.search_evidence or share < limits.curve_share:
        return None
    others = np.ones(len(z), dtype=bool)
    others[without] = False
    columns = fit.weighted(np.column_stack([columns, z**2 * z]))  # a closer drawing than the test needs
    # Taking out what the model fits of each column on the other rows leaves what their residuals can show.
    q, effects = fit.orthonormal(without), fit.project(columns * others[:, None])
    effects += q.T @ np.linalg.lstsq(np.eye(len(q)) - q @ q.T, q @ effects, rcond=1e-8)[0]
    columns -= fit.expand(effects)
    return columns @ np.linalg.lstsq(columns[others], residuals[others], rcond=1e-8)[0]


def missed_curve(study: Study, without: np.ndarray, residuals: np.ndarray) -> np.ndarray | None:
    """`curve_through` for the predictor that bends most in a sample, or else for the fitted values."""
    matrix, rows = study.design.matrix, np.setdiff1d(fixed_rows(len(study.design)), without)
    candidates = [standardised_fit(study)]
    if at := list(lead_columns(study).values()):
        sample = matrix.take(rows)[:, at]
        straight = np.stack([np.ones_like(sample.T), sample.T], axis=1)
        offered = np.concatenate([straight, curve_basis(sample.T, quartile_knots(sample))], axis=1)
        offered *= study.fit.weighted(np.ones(len(rows)), rows)
        score, gram = offered @ residuals[rows], offered @ offered.swapaxes(1, 2)
        gains = np.einsum("ki,kij,kj->k", score, np.linalg.pinv(gram, 1e-10, hermitian=True), score)
        candidates.insert(0, matrix.column(at[gains.argmax()]))
    curves = (curve_through(study, z, without, residuals) for z in candidates)
    return next((curve for curve in curves if curve is not None), None)


def _local_variance_ratio(fit: Fit, columns: np.ndarray, own: np.ndarray, rows: np.ndarray) -> float:
    """The error variance of the rows that carry a curve against that of all rows, as a sandwich estimate weighs it."""
    added = fit.weighted(np.column_stack([columns, own]))
    added -= fit.expand(fit.project(added))
    slopes = np.linalg.lstsq(added.T @ added, fit.residuals @ added, rcond=1e-12)[0]
    squares, width = (fit.residuals - added @ slopes) ** 2, columns.shape[1]
    weights = (added[:, :width] @ slopes[:width]) ** 2
    weights[rows] = 0
    ratio = float(weights @ squares / max(weights.sum() * squares.mean(), 1e-300))
    return ratio if ratio >= _CLEARLY_NOISIER else 1


def retest(fit: Fit, columns: np.ndarray, rows: np.ndarray, beside: np.ndarray | None = None) -> tuple[float, float]:
    """The p-value and share of added columns, of shape (n, k), by an exact refit with a few rows set aside.

    A row is set aside by giving it a column of its own. The columns `beside` are in both models too.
    """
    own = np.zeros((len(columns), len(rows)))
    own[rows, np.arange(len(rows))] = 1
    own = own if beside is None else np.column_stack([own, beside])

    def gains_from(added: np.ndarray) -> tuple[float, float, int]:
        if not added.size:
            return 0.0, 0.0, 0
        estimate, df = fit.gain_from_columns(fit.weighted(added))
        return fit.refitted_gain(added, estimate), estimate, df

    (with_both, estimate, df), (with_rows, _, df_rows) = gains_from(np.column_stack([columns, own])), gains_from(own)
    gain, added, df_left = with_both - with_rows, df - df_rows, fit.df_residual - df
    if (noise := fit.noise_after(estimate, df)) is None:
        test = chi_squared_test(gain, added)
    else:
        test = f_test(gain, added, noise * _local_variance_ratio(fit, columns, own, rows) * df_left, df_left)
    return float(np.nan_to_num(test.p, nan=1)), share_taken(fit, gain, added, with_rows)
