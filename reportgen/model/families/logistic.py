"""A target of two outcomes, whose log-odds are linear in the predictors."""

import numpy as np
from scipy import special

from reportgen.model.families.base import Family, Fitted, Penalty
from reportgen.model.families.links import LOGIT
from reportgen.model.response import Response
from reportgen.results.measurements.fit import Goodness


def auc(y: np.ndarray, predicted: np.ndarray) -> float:
    """The chance that an event outranks a non-event, ties counting half."""
    events, others = np.sort(predicted[y == 1]), np.sort(predicted[y == 0])
    if not (events.size and others.size):
        return np.nan
    beaten = np.searchsorted(others, events, "left").sum() + np.searchsorted(others, events, "right").sum()
    return float(beaten / (2 * events.size * others.size))


class Logistic(Family):
    """Its loss is squared error, so its skill is the Brier skill score."""

    name = "logistic"
    link = LOGIT
    effects = "odds_ratio"
    score_name = "auc"
    chance_score = 0.5
    statsmodels_name = "Binomial"
    dispersion = "exact"
    two_outcomes = True

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean * (1 - mean)

    def weights(self, predictor: np.ndarray) -> np.ndarray:
        """μ (1 - μ), in a form that keeps its digits where μ is near 1."""
        odds = np.exp(-np.abs(predictor))
        return odds / (1 + odds) ** 2

    def unit_deviance(self, y: np.ndarray, predictor: np.ndarray) -> np.ndarray:
        """2 log(1 + exp(a)), where a is the log-odds against the outcome that occurred."""
        against = predictor * (1 - 2 * y)
        return 2 * (np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against))))

    def chance_of_residual(self, predictor: np.ndarray, size: np.ndarray, df: int) -> np.ndarray:
        """Only the less likely outcome counts. With chance q, its residual is √((1 - q) / q)."""
        rarer = special.expit(-np.abs(predictor))
        return np.where(1 - rarer >= size**2 * rarer, rarer, 0)

    def range_end(self, y: np.ndarray) -> np.ndarray:
        return 2 * y - 1

    def events(self, y: np.ndarray) -> int:
        return int(min(y.sum(), len(y) - y.sum()))

    def goodness(self, fit: Fitted) -> Goodness:
        y = fit.response.y
        return Goodness(
            deviance=fit.deviance,
            null_deviance=fit.null_deviance,
            log_likelihood=-fit.deviance / 2,
            pseudo_r2=1 - fit.deviance / fit.null_deviance,
            nagelkerke_r2=np.expm1(-fit.explained / len(y)) / np.expm1(-fit.null_deviance / len(y)),
            auc=auc(y, fit.fitted),
            events=int(y.sum()),
        )

    def score(self, response: Response, mean: np.ndarray) -> float:
        return auc(response.y, mean)

    def leaf_rates(self, rates: np.ndarray, exposures: np.ndarray, overall: float) -> np.ndarray:
        return np.clip(rates, 0, 1)

    def scikit_learn_model(self, penalty: Penalty | None) -> str:
        if penalty is None:
            return 'LogisticRegression(C=float("inf"))'
        sparse = f', l1_ratio={penalty.l1_ratio:g}, solver="saga"' if penalty.l1_ratio else ""
        return f"LogisticRegression(C={1 / (penalty.alpha * penalty.rows):.4g}{sparse}, max_iter=5000)"
