"""What is measured of the fit itself: its coefficients, and the tests of its terms."""

import math
import sys
from dataclasses import field, replace
from typing import Literal

from reportgen.choices import Errors
from reportgen.results.record import Measurement, Number, OptionalNumber, Record, Row

# How a coefficient is read: as it is, or through exp().
EffectScale = Literal["difference", "odds_ratio", "rate_ratio"]

_LARGEST_EXPONENT = math.log(sys.float_info.max)


class TestRow(Row):
    statistic: Number
    df: int | None
    p: Number


class Coefficient(Row):
    estimate: Number
    se: Number
    statistic: Number
    p: Number
    ci_low: Number
    ci_high: Number
    beta: Number
    robust_se: Number
    odds_ratio: OptionalNumber = None
    odds_ratio_low: OptionalNumber = None
    odds_ratio_high: OptionalNumber = None
    rate_ratio: OptionalNumber = None
    rate_ratio_low: OptionalNumber = None
    rate_ratio_high: OptionalNumber = None
    aliased: bool

    def with_ratio(self, scale: EffectScale) -> "Coefficient":
        ratio, low, high = self.ratios
        if scale == "odds_ratio":
            return replace(self, odds_ratio=ratio, odds_ratio_low=low, odds_ratio_high=high)
        if scale == "rate_ratio":
            return replace(self, rate_ratio=ratio, rate_ratio_low=low, rate_ratio_high=high)
        return self

    @property
    def ratios(self) -> tuple[float, float, float]:
        """exp() of the estimate and of its interval's ends."""
        return _exp(self.estimate), _exp(self.ci_low), _exp(self.ci_high)


def _exp(value: float) -> float:
    return math.inf if value > _LARGEST_EXPONENT else math.exp(value)


class Goodness(Record):
    """How well a model fits, by the measures that its family has."""

    log_likelihood: Number
    r2: OptionalNumber = None
    adj_r2: OptionalNumber = None
    residual_sd: OptionalNumber = None
    centred: bool | None = None  # whether R² is about the mean
    deviance: OptionalNumber = None
    null_deviance: OptionalNumber = None
    pseudo_r2: OptionalNumber = None
    nagelkerke_r2: OptionalNumber = None
    auc: OptionalNumber = None
    deviance_explained: OptionalNumber = None
    events: int | None = None


class FitSummary(Goodness, Measurement):
    check = "fit"

    aic: Number
    bic: Number
    rows: int
    columns: int
    rank: int
    df_residual: int
    perfect: bool
    saturated: bool
    converged: bool
    errors: Errors
    alpha: float
    separated_rows: int = 0
    separates: Literal["outcomes", "zeros"] | None = None
    separating: list[str] | None = None  # the predictors behind a separation
    separation_by_chance: OptionalNumber = None
    coefficients: list[Coefficient]


class VarianceSource(Row):
    sum_sq: Number
    df: int
    mean_sq: OptionalNumber = None
    statistic: OptionalNumber = None
    p: OptionalNumber = None


class TermTest(TestRow):
    sum_sq: OptionalNumber = None


class Anova(Measurement):
    check = "anova"

    df_model: int
    df_residual: int
    df_tested: int
    p: Number
    errors: Errors
    chi_squared: OptionalNumber = None
    f: OptionalNumber = None
    df_test: int | None = None  # the F-test's denominator
    ess: OptionalNumber = None
    rss: OptionalNumber = None
    tss: OptionalNumber = None
    summary: list[VarianceSource] = field(default_factory=list)
    terms: list[TermTest]


class ComparedModel(Row):
    df_residual: int
    deviance: Number
    cv_score: Number


class Comparison(Measurement):
    check = "comparison"

    statistic: Number
    df: int
    df_test: int | None = None  # for an F-test, its denominator
    p: Number
    alpha: float
    left_out: list[str]
    models: list[ComparedModel]
