"""What linear and logistic fits have in common. Both are weighted least squares at their solution."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from reportgen.model.design import Design
from reportgen.model.factorisation import Factorisation
from reportgen.model.parallel import thread_map

# A row with this much leverage is fitted exactly, so its residual says nothing.
_FULL_LEVERAGE = 1 - 1e-8


@dataclass(frozen=True)
class Test:
    statistic: float
    df: int
    p: float


class Fit(ABC):
    """Coefficients are those of the design's standardised columns, with zero for an aliased one."""

    coefficients: np.ndarray
    linear_predictor: np.ndarray
    fitted: np.ndarray
    residuals: np.ndarray  # Pearson residuals for a logistic fit
    root_weights: np.ndarray | None = None
    whitener: np.ndarray  # the coefficients' covariance is dispersion * whitener @ whitener.T
    effects: np.ndarray  # coefficients = whitener @ effects
    dispersion: float
    deviance: float  # the residual sum of squares for a linear fit
    null_deviance: float
    perfect: bool

    def __init__(self, factors: Factorisation) -> None:
        self.factors = factors
        self.design: Design = factors.design
        self.kept = factors.kept
        self.rank = len(self.kept)
        self.df_residual = len(self.design) - self.rank
        self.saturated = self.df_residual == 0
        self.columns = np.arange(len(self.design.names)) if self.saturated else self.kept

    @abstractmethod
    def predict(self, matrix: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Means, or probabilities, for rows in the design's coordinates."""

    @abstractmethod
    def refit(self, include: np.ndarray) -> np.ndarray:
        """The coefficients from only the rows that `include` marks."""

    @abstractmethod
    def fold_coefficients(self) -> np.ndarray:
        """One column of coefficients for each outer split."""

    @abstractmethod
    def in_data_units(self, coefficients: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def test(self, fall_in_deviance: float, df: int) -> Test:
        """The test of a smaller model against this one."""

    @cached_property
    def estimates(self) -> np.ndarray:
        return self.in_data_units(self.coefficients)

    @cached_property
    def sensitivity(self) -> np.ndarray:
        """The whitener, for coefficients in the data's units."""
        return self.design.unscale(self.whitener)

    def weighted(self, values: np.ndarray, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        return values if self.root_weights is None else (values.T * self.root_weights[rows]).T

    def orthonormal(self, rows: slice | np.ndarray) -> np.ndarray:
        """Some rows of Q, the orthonormal basis of the weighted design."""
        return self.weighted(self.design.matrix[rows] @ self.whitener, rows)

    @cached_property
    def _row_pass(self) -> tuple[np.ndarray, np.ndarray]:
        leverage = np.empty(len(self.design))

        def visit(rows: slice) -> np.ndarray:
            q = self.orthonormal(rows)
            own = leverage[rows] = np.minimum(np.einsum("ij,ij->i", q, q), 1)
            q *= np.where(own < _FULL_LEVERAGE, self.residuals[rows] / (1 - own), 0)[:, None]
            return q.T @ q

        return leverage, np.sum(thread_map(visit, self.design.blocks()), axis=0)

    @property
    def leverage(self) -> np.ndarray:
        return self._row_pass[0]

    @property
    def hc3_meat(self) -> np.ndarray:
        """The covariance of Q'y by MacKinnon and White's (1985) HC3."""
        return self._row_pass[1]

    @cached_property
    def pinned(self) -> np.ndarray:
        """Marks the rows that have a coefficient to themselves, such as the only row of a category."""
        return self.leverage >= _FULL_LEVERAGE

    @cached_property
    def standardised(self) -> np.ndarray:
        """Internally studentised residuals; zero for a pinned row."""
        return np.where(self.pinned, 0, self.residuals / np.sqrt(self.dispersion * (1 - self.leverage)))

    def gain_from(self, gram: np.ndarray, cross: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far the deviance falls, and on how many degrees of freedom, when weighted columns A are added.

        Takes A'A, Q'A and A'e, each stacked over several choices of A. For a logistic fit it is Rao's score statistic.
        """
        lengths = np.sqrt(np.einsum("...ii->...i", gram))
        lengths = np.where(lengths > 0, lengths, 1)
        left_over = (gram - cross.swapaxes(-1, -2) @ cross) / (lengths[..., :, None] * lengths[..., None, :])
        spreads, axes = np.linalg.eigh(left_over)
        new = spreads > self._gram_noise
        along = np.einsum("...ij,...i->...j", axes, score / lengths)
        return np.where(new, along**2 / np.where(new, spreads, 1), 0).sum(axis=-1), new.sum(axis=-1)

    def gain_from_columns(self, columns: np.ndarray) -> tuple[float, int]:
        """The same for some columns in hand, already weighted."""
        cross = self.whitener.T @ (self.design.matrix.T @ self.weighted(columns))
        gain, df = self.gain_from(columns.T @ columns, cross, self.residuals @ columns)
        return float(gain), int(df)

    @cached_property
    def cooks_distance(self) -> np.ndarray:
        return np.where(self.pinned, 0, self.standardised**2 * self.leverage / (1 - self.leverage) / self.rank)

    @cached_property
    def _gram_noise(self) -> float:
        condition = np.abs(self.factors.whitener).max(initial=0) * np.sqrt(len(self.design))
        return max(1e-10, 1e-13 * float(condition))

    def test_added(self, gain: float, df: int) -> Test | None:
        """The test of a larger model against this one; None where there is none."""
        if df == 0 or df >= self.df_residual:
            return None
        if self.design.logistic:
            return chi_squared_test(gain, df)
        return f_test(gain, df, max(self.deviance - gain, 0), self.df_residual - df)


def f_test(explained: float, df: int, unexplained: float, df_residual: int) -> Test:
    if df <= 0 or df_residual <= 0:
        return Test(np.nan, df, np.nan)
    statistic = float(np.divide(explained / df, unexplained / df_residual))
    return Test(statistic, df, float(special.fdtrc(df, df_residual, statistic)))


def chi_squared_test(statistic: float, df: int) -> Test:
    if df <= 0:
        return Test(np.nan, df, np.nan)
    return Test(max(statistic, 0), df, float(special.chdtrc(df, max(statistic, 0))))
