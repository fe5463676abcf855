"""What a family must say of itself.

Throughout, y is the target, μ its mean and η the linear predictor, offset included. Arrays have one entry for each row.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol

import numpy as np

from reportgen.choices import FamilyName
from reportgen.data.table import Column
from reportgen.model.families.links import Link
from reportgen.model.response import Response
from reportgen.results.measurements.fit import EffectScale, Goodness
from reportgen.results.model import ScoreName


class Fitted(Protocol):
    """The parts of a fit that its goodness is measured from."""

    response: Response
    fitted: np.ndarray
    intercept: bool
    deviance: float
    null_deviance: float
    explained: float
    df_residual: int
    perfect: bool


@dataclass(frozen=True)
class Penalty:
    """Minimise deviance / 2n + alpha (l1_ratio |b|₁ + (1 - l1_ratio) |b|² / 2), on n rows."""

    alpha: float
    l1_ratio: float
    rows: int


class Family(ABC):
    name: ClassVar[FamilyName]
    link: ClassVar[Link]
    effects: ClassVar[EffectScale]
    score_name: ClassVar[ScoreName]
    chance_score: ClassVar[float] = 0.0  # what guessing scores
    statsmodels_name: ClassVar[str]

    # How the errors' size is known. "estimated" gives t and F tests, and the other two give z and χ². "assumed" can be
    # contradicted by the data, as Poisson's is by overdispersion; "exact" can't.
    dispersion: ClassVar[Literal["estimated", "assumed", "exact"]]
    least_squares: ClassVar[bool] = False  # the fit has a closed form, and needs no iteration
    normal_errors: ClassVar[bool] = False  # errors are meant to be bell-shaped and of one size
    two_outcomes: ClassVar[bool] = False  # y is 1 for an event and 0 otherwise
    takes_exposure: ClassVar[bool] = False
    takes_weights: ClassVar[bool] = False

    @property
    def fixed_dispersion(self) -> bool:
        return self.dispersion != "estimated"

    def require_valid(self, target: Column, row_numbers: np.ndarray) -> None:  # noqa: B027, most targets need no rule
        """Refuses a target with a value that the distribution can't take."""

    @abstractmethod
    def variance(self, mean: np.ndarray) -> np.ndarray:
        """V(μ): a row's variance when the dispersion is 1."""

    @abstractmethod
    def unit_deviance(self, y: np.ndarray, predictor: np.ndarray) -> np.ndarray:
        """d(y, η): twice the log-likelihood that a row loses against a perfect fit."""

    def weights(self, predictor: np.ndarray) -> np.ndarray:
        """(dμ/dη)² / V(μ), which is V(μ) for a canonical link."""
        return self.variance(self.link.mean(predictor))

    def gradient(self, y: np.ndarray, predictor: np.ndarray) -> np.ndarray:
        """The log-likelihood's slope in η, (y - μ) (dμ/dη) / V(μ), which is y - μ for a canonical link."""
        return y - self.link.mean(predictor)

    @abstractmethod
    def chance_of_residual(self, predictor: np.ndarray, size: np.ndarray, df: int) -> np.ndarray:
        """The chance, under the model, of a Pearson residual this large. `df` is that of an estimated dispersion."""

    def excess_squares(self, y: np.ndarray, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """T = (y - μ)² - V(μ) - V′(μ) (y - μ), whose mean is 0 under the model, with its second and third moments.

        A family whose dispersion is "assumed" must give them, for the test of that assumption.
        """
        raise NotImplementedError

    def range_end(self, y: np.ndarray) -> np.ndarray:
        """1 where y is at the top of μ's range, -1 at its bottom, and 0 inside. Only an infinite η fits an end."""
        return np.zeros(len(y))

    def starting_mean(self, y: np.ndarray) -> np.ndarray | None:
        """A rough μ for Newton's method to start from; None where coefficients of zero will do."""
        return None

    def events(self, y: np.ndarray) -> int | None:
        """The number of events, where they and not the rows limit what can be estimated."""
        return None

    def effect_unit(self, y: np.ndarray) -> float:
        """The change in η that a standardised coefficient of 1 stands for."""
        return 1.0

    @abstractmethod
    def goodness(self, fit: Fitted) -> Goodness: ...

    def loss(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """Each prediction's error, by which models are tuned and compared."""
        return (y - mean) ** 2

    def losses(self, response: Response, mean: np.ndarray) -> np.ndarray:
        """The same, each times its row's weight."""
        return response.weighted(self.loss(response.y, mean))

    def null_loss(self, response: Response) -> float:
        """The mean loss with no predictors, which for squared error is the variance."""
        return float(self.losses(response, response.at_rate(response.rate)).mean())

    def skill(self, response: Response, mean: np.ndarray) -> float:
        """1 - loss / null loss. NaN for a target that doesn't vary."""
        null = self.null_loss(response)
        return float(1 - self.losses(response, mean).mean() / null) if null > 0 else np.nan

    def score(self, response: Response, mean: np.ndarray) -> float:
        """The measure of prediction that reports show."""
        return self.skill(response, mean)

    def leaf_rates(self, rates: np.ndarray, exposures: np.ndarray, overall: float) -> np.ndarray:
        """What a tree's leaves predict, from the rate and the total exposure of the rows in each."""
        return rates

    def scikit_learn_model(self, penalty: Penalty | None) -> str | None:
        """The estimator in sklearn.linear_model that fits this family with some penalty, as code; None without one."""
        return None
