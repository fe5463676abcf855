"""A count whose variance equals its mean, and whose log-rate is linear in the predictors."""

import numpy as np
from scipy import special

from reportgen.data.table import Column
from reportgen.errors import ReportgenError
from reportgen.model.families.base import Family, Fitted
from reportgen.model.families.links import LOG
from reportgen.results.measurements.fit import Goodness

# Beyond this, a float no longer tells one whole number from the next.
_LARGEST_COUNT = 2.0**53
# A prediction of none at all would make one event's loss, and so the whole score, infinite.
_LEAST_SHARE_PREDICTED = 1e-10


class Poisson(Family):
    """Its loss is the deviance, so its skill is D², the share of the deviance explained."""

    name = "poisson"
    link = LOG
    effects = "rate_ratio"
    score_name = "d2"
    statsmodels_name = "Poisson"
    dispersion = "assumed"
    takes_exposure = True

    def require_valid(self, target: Column, row_numbers: np.ndarray) -> None:
        if target.kind != "numeric":
            raise ReportgenError("counts-are-labels", name=target.name, labels=target.levels[:3])
        y = target.values
        if (bad := np.flatnonzero((y < 0) | (y != np.round(y)) | (y > _LARGEST_COUNT))).size:
            value, row = target.label(bad[0]), row_numbers.item(bad[0])
            raise ReportgenError("not-a-count", name=target.name, value=value, row=row, count=bad.size)

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def unit_deviance(self, y: np.ndarray, predictor: np.ndarray) -> np.ndarray:
        """2 (y log(y / μ) - y + μ), as 2 y (exp(d) - 1 - d) with d = log(μ / y), which keeps a large count's digits."""
        counted = np.maximum(y, 1)
        gap = np.minimum(predictor, 300) - np.log(counted)
        return 2 * np.where(y > 0, counted * (np.expm1(gap) - gap), np.exp(gap))

    def chance_of_residual(self, predictor: np.ndarray, size: np.ndarray, df: int) -> np.ndarray:
        mean = self.link.mean(predictor)
        above, below = np.ceil(mean + size * np.sqrt(mean)), np.floor(mean - size * np.sqrt(mean))
        return special.pdtrc(above - 1, mean) + np.where(below >= 0, special.pdtr(np.maximum(below, 0), mean), 0)

    def excess_squares(self, y: np.ndarray, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return (y - mean) ** 2 - y, 2 * mean**2, 8 * mean**3 + 4 * mean**2

    def range_end(self, y: np.ndarray) -> np.ndarray:
        return np.where(y == 0, -1.0, 0.0)

    def starting_mean(self, y: np.ndarray) -> np.ndarray:
        return y + min(y.mean(), 1) / 2

    def events(self, y: np.ndarray) -> int | None:
        return int(y.sum()) if y.mean() < 1 else None

    def goodness(self, fit: Fitted) -> Goodness:
        y = fit.response.y
        best_possible = float(np.sum(special.xlogy(y, y) - y - special.gammaln(y + 1)))
        return Goodness(
            deviance=fit.deviance,
            null_deviance=fit.null_deviance,
            log_likelihood=best_possible - fit.deviance / 2,
            deviance_explained=fit.explained / fit.null_deviance,
            events=int(y.sum()),
        )

    def loss(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return 2 * special.kl_div(y, np.maximum(mean, _LEAST_SHARE_PREDICTED * y))

    def leaf_rates(self, rates: np.ndarray, exposures: np.ndarray, overall: float) -> np.ndarray:
        """Each leaf gets one more event, at the overall rate, so that none predicts zero (as R's rpart does)."""
        return (np.maximum(rates, 0) * exposures + 1) / (exposures + 1 / max(overall, 1e-100))
