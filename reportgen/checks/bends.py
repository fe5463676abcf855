"""The curves that a predictor is offered, and their test when some rows are set aside."""

import numpy as np

from reportgen.model.fit import Fit, chi_squared_test, f_test
from reportgen.model.logistic import LogisticFit
from reportgen.model.study import Study

# Under this, a larger error variance where a curve bends is as likely to be chance.
_CLEARLY_NOISIER = 1.5
NO_ROWS = np.empty(0, dtype=int)


def lead_columns(study: Study) -> dict[str, int]:
    """Each numeric predictor's first column in the design."""
    own = study.design.own_columns
    return {name: own[name][0] for name in study.design.numeric_predictors if name in own}


def standardised_fit(study: Study) -> np.ndarray:
    fitted = study.fit.fitted
    return (fitted - fitted.mean()) / max(fitted.std(), 1e-6 * study.design.y.std())


def knots_of(sample: np.ndarray) -> np.ndarray:
    return np.quantile(sample, [0.25, 0.75], axis=0)


def bends_of(z: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """For predictors along the first axis of `z`: the square, and a hinge at each of two knots."""
    bends = np.empty((len(z), 3, z.shape[1]))
    np.multiply(z, z, out=bends[:, 0])
    np.minimum(z - knots[0, :, None], 0, out=bends[:, 1])
    np.maximum(z - knots[1, :, None], 0, out=bends[:, 2])
    return bends


def bends_in(study: Study, z: np.ndarray) -> np.ndarray:
    """The same for one predictor, as three columns."""
    return bends_of(z[None], knots_of(z[study.shown, None]))[0].T


def share_taken(fit: Fit, gain: float, df: int, set_aside: float = 0) -> float:
    """The part of the unexplained variation that the added columns take, beyond their chance share."""
    unexplained = fit.deviance - set_aside
    noise = 1 if fit.design.logistic else max(unexplained - gain, 0) / max(fit.df_residual - df, 1)
    return max(gain - df * noise, 0) / max(unexplained, 1e-12 * fit.deviance)


def curve_through(study: Study, z: np.ndarray, without: np.ndarray, residuals: np.ndarray) -> np.ndarray | None:
    """A linear model's missing curve in `z`, drawn without some rows; None unless it is clear and large."""
    fit, matrix, limits = study.fit, study.design.matrix, study.settings.thresholds
    bends = bends_in(study, z)
    p, share = retest(fit, bends, without)
    if p * 2 * max(len(study.design.numeric_predictors), 1) >= limits.search_evidence or share < limits.curve_share:
        return None
    others = np.ones(len(z), dtype=bool)
    others[without] = False
    bends = np.column_stack([bends, z**2 * z])  # a closer drawing than the test needs
    # Taking out what the model fits of each bend on the other rows leaves what their residuals can show.
    q = fit.orthonormal(without)
    effects = fit.whitener.T @ (matrix.T @ (bends * others[:, None]))
    effects += q.T @ np.linalg.lstsq(np.eye(len(q)) - q @ q.T, q @ effects, rcond=1e-8)[0]
    bends -= matrix @ (fit.whitener @ effects)
    return bends @ np.linalg.lstsq(bends[others], residuals[others], rcond=1e-8)[0]


def missed_curve(study: Study, without: np.ndarray, residuals: np.ndarray) -> np.ndarray | None:
    """The same for the predictor that bends most in a sample, or failing that for the fitted values."""
    design, rows = study.design, np.setdiff1d(study.shown, without)
    candidates = [standardised_fit(study)]
    if at := list(lead_columns(study).values()):
        sample = design.matrix[np.ix_(rows, np.array(at))]
        straight = np.stack([np.ones_like(sample.T), sample.T], axis=1)
        offered = np.concatenate([straight, bends_of(sample.T, knots_of(sample))], axis=1)
        score, gram = offered @ residuals[rows], offered @ offered.swapaxes(1, 2)
        gains = np.einsum("ki,kij,kj->k", score, np.linalg.pinv(gram, 1e-10, hermitian=True), score)
        candidates.insert(0, design.matrix[:, at[gains.argmax()]])
    curves = (curve_through(study, z, without, residuals) for z in candidates)
    return next((curve for curve in curves if curve is not None), None)


def _noise_where_it_bends(fit: Fit, columns: np.ndarray, own: np.ndarray) -> float:
    """The error variance of the rows that carry a curve against that of all rows, as a sandwich estimate weighs it."""
    matrix, added = fit.design.matrix, np.column_stack([columns, own])
    added -= matrix @ (fit.whitener @ (fit.whitener.T @ (matrix.T @ added)))
    slopes = np.linalg.lstsq(added.T @ added, fit.residuals @ added, rcond=1e-12)[0]
    squares, width = (fit.residuals - added @ slopes) ** 2, columns.shape[1]
    weights = (added[:, :width] @ slopes[:width]) ** 2 * ~own.any(axis=1)
    ratio = float(weights @ squares / max(weights.sum() * squares.mean(), 1e-300))
    return ratio if ratio >= _CLEARLY_NOISIER else 1


def retest(fit: Fit, columns: np.ndarray, rows: np.ndarray) -> tuple[float, float]:
    """The p-value and share of some added columns, with a few rows set aside. A logistic model is refitted."""
    own = np.zeros((len(columns), len(rows)))
    own[rows, np.arange(len(rows))] = 1

    def gain_from(added: np.ndarray) -> tuple[float, int]:
        if not added.size:
            return 0.0, 0
        gain, df = fit.gain_from_columns(fit.weighted(added))
        return (fit.deviance - fit.deviance_with(added) if isinstance(fit, LogisticFit) else gain), df

    (with_both, df), (with_rows, df_rows) = gain_from(np.column_stack([columns, own])), gain_from(own)
    gain, added = with_both - with_rows, df - df_rows
    if fit.design.logistic:
        test = chi_squared_test(gain, added)
    else:
        noise = max(fit.deviance - with_both, 0) * _noise_where_it_bends(fit, columns, own)
        test = f_test(gain, added, noise, fit.df_residual - df)
    return float(np.nan_to_num(test.p, nan=1)), share_taken(fit, gain, added, with_rows)
