"""A measurement with normal errors of one size, fitted by least squares."""

import numpy as np
from scipy import special

from reportgen.model.families.base import Family, Fitted, Penalty
from reportgen.model.families.links import IDENTITY
from reportgen.results.measurements.fit import Goodness


class Linear(Family):
    name = "linear"
    link = IDENTITY
    effects = "difference"
    score_name = "r2"
    statsmodels_name = "Gaussian"
    dispersion = "estimated"
    least_squares = True
    normal_errors = True
    takes_weights = True

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return np.ones_like(mean)

    def unit_deviance(self, y: np.ndarray, predictor: np.ndarray) -> np.ndarray:
        return (y - predictor) ** 2

    def chance_of_residual(self, predictor: np.ndarray, size: np.ndarray, df: int) -> np.ndarray:
        return 2 * special.stdtr(df, -size)

    def effect_unit(self, y: np.ndarray) -> float:
        return float(y.std())

    def goodness(self, fit: Fitted) -> Goodness:
        rows, df = len(fit.response), fit.df_residual or np.nan
        log_likelihood = -rows / 2 * (np.log(2 * np.pi * fit.deviance / rows) + 1)
        log_likelihood += 0 if fit.response.weights is None else np.log(fit.response.weights).sum() / 2
        return Goodness(
            r2=fit.explained / fit.null_deviance,
            adj_r2=1 - fit.deviance / fit.null_deviance * (rows - fit.intercept) / df,
            residual_sd=np.sqrt(fit.deviance / df),
            log_likelihood=np.nan if fit.perfect else log_likelihood,
            centred=fit.intercept,
        )

    def scikit_learn_model(self, penalty: Penalty | None) -> str:
        if penalty is None:
            return "LinearRegression()"
        if not penalty.l1_ratio:
            return f"Ridge(alpha={penalty.alpha * penalty.rows:.4g})"
        return f"{'Lasso' if penalty.l1_ratio == 1 else 'ElasticNet'}(alpha={penalty.alpha:.4g}, max_iter=10_000)"
