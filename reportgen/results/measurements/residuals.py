"""What is measured of the residuals."""

from typing import Literal

from reportgen.results.measurements.fit import TestRow
from reportgen.results.record import Measurement, Number, OptionalNumber, Row, is_known


class Curvature(TestRow):
    shape: Literal["square", "hinges"]
    share: Number
    adjusted_p: Number


class Linearity(Measurement):
    check = "linearity"
    unprinted = ("tests",)

    reset_f: Number
    reset_p: Number
    reset_share: Number
    reset_confirmed_p: Number
    explained_to_unexplained: Number
    fixed_dispersion: bool
    alpha: float
    curvature: list[Curvature]
    tests: list[TestRow]

    @property
    def largest_share(self) -> float:
        return max(filter(is_known, [0, self.reset_share, *(row.share for row in self.curvature)]))


class Variance(Measurement):
    check = "variance"

    breusch_pagan: Number
    breusch_pagan_p: Number
    white: Number
    white_p: Number
    white_form: Literal["full", "fitted"]
    spread_ratio: Number
    spread_p: Number
    straightened: bool  # whether a missed curve was taken out first
    driver: str | None  # None for the fitted values
    driver_columns: list[str]
    alpha: float
    tests: list[TestRow]


class Dispersion(Measurement):
    check = "dispersion"

    ratio: Number  # Pearson's χ² over its degrees of freedom
    weighted_ratio: Number  # the same with each row weighted by its mean, as the standard errors weigh it
    pearson: Number
    df: int
    p: Number  # of a ratio above 1, allowing for the two tests
    p_under: Number  # of a ratio below 1
    alpha: float
    tests: list[TestRow]


class Normality(Measurement):
    check = "normality"

    shapiro_w: Number
    shapiro_p: Number
    jarque_bera: Number
    jarque_bera_p: Number
    omnibus: Number
    omnibus_p: Number
    skew: Number
    kurtosis: Number
    core_skew: Number  # without the outermost rows
    core_kurtosis: Number
    explained_by: Literal["curve", "uneven"] | None
    rows: int
    alpha: float
    tests: list[TestRow]


class Independence(Measurement):
    check = "independence"

    durbin_watson: Number  # in the order of --time, or else of the file
    alpha: float
    time: str | None = None
    time_given: bool | None = None
    durbin_watson_by_time: OptionalNumber = None  # in the order of an evident date column
    autocorrelation: OptionalNumber = None
    breusch_godfrey: OptionalNumber = None
    breusch_godfrey_p: OptionalNumber = None
    group: str | None = None
    intraclass_correlation: OptionalNumber = None
    group_p: OptionalNumber = None
    tests: list[TestRow]


Excuse = Literal["spread", "curve"]


class InfluentialRow(Row):
    row: int
    leverage: Number
    studentized: Number
    cooks_distance: Number
    dfbetas: Number
    coefficient: str  # the one that it moves most
    columns: list[str]
    p: Number
    adjusted_p: Number
    explained_by: Excuse | None


class Influence(Measurement):
    check = "influence"

    max_cooks_distance: Number
    max_leverage: Number
    max_abs_studentized: Number
    max_abs_dfbetas: Number
    pinned: int
    pinned_rows: list[str]
    outlier_level: float
    widened: bool = False  # whether DFBETAS is in standard errors that allow for overdispersion
    rows: list[InfluentialRow]
