"""What is measured of the residuals."""

from dataclasses import field
from typing import Literal

from reportgen.results.measurements.fit import TestRow
from reportgen.results.record import Measurement, Number, OptionalNumber, Record, Row, RowName, is_known


class Curvature(TestRow):
    shape: Literal["square", "hinges", "levels"]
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


class CrossedTerms(TestRow):
    terms: list[str]
    columns: list[str]
    share: Number
    adjusted_p: Number


class Interaction(Measurement):
    check = "interaction"

    pairs_tried: int
    explained_to_unexplained: Number
    fixed_dispersion: bool
    alpha: float
    pairs: list[CrossedTerms]  # the clearest first

    @property
    def largest_share(self) -> float:
        return max(row.share for row in self.pairs)


class BestPower(Record):
    """Box and Cox's, for a target that is above zero."""

    box_cox_power: OptionalNumber = None
    box_cox_own_power: OptionalNumber = None  # 1 for the target as it is, and 0 for its log
    box_cox_p: OptionalNumber = None


class Variance(BestPower, Measurement):
    check = "variance"

    breusch_pagan: Number
    breusch_pagan_p: Number
    white: Number
    white_p: Number
    white_form: Literal["full", "fitted"]
    spread_ratio: Number  # NaN where there are too few rows to measure it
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


class Normality(BestPower, Measurement):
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

    @property
    def least_p(self) -> float:
        return min((row.p for row in self.tests if is_known(row.p)), default=1)


class Independence(Measurement):
    check = "independence"

    durbin_watson: Number  # in the order of --time, or else of the file
    alpha: float
    time: str | None = None
    time_given: bool | None = None
    finer_time: str | None = None  # orders the rows of one time
    durbin_watson_by_time: OptionalNumber = None  # in an order that the table shows
    autocorrelation: OptionalNumber = None
    breusch_godfrey: OptionalNumber = None
    breusch_godfrey_p: OptionalNumber = None
    series: str | None = None  # the column within whose values the rows follow one another
    series_count: int | None = None
    serial_p: OptionalNumber = None  # where each series has its own mean, which Breusch-Godfrey does not allow for
    group: str | None = None
    group_given: bool | None = None
    groups: int | None = None
    intraclass_correlation: OptionalNumber = None
    design_effect: OptionalNumber = None  # how many times that likeness understates a slope's variance
    group_p: OptionalNumber = None  # after allowing for the columns tried
    rows: int | None = None
    tests: list[TestRow]

    @property
    def judged_durbin_watson(self) -> float:
        return self.durbin_watson if self.durbin_watson_by_time is None else self.durbin_watson_by_time

    @property
    def leads_with_groups(self) -> bool:
        """Whether the groups, and not the time, give the clearer evidence."""
        return self.group_p is not None and (self.breusch_godfrey_p is None or self.group_p <= self.breusch_godfrey_p)


class TrendedLink(Row):
    """One coefficient as fitted, from one period's change to the next, and beside a straight line in time."""

    columns: list[str]
    persistence: Number
    estimate: Number
    classic_p: Number
    p: Number
    change_estimate: Number
    change_p: Number
    detrended_p: Number


class Trend(Measurement):
    check = "trend"

    time: str
    autocorrelation: Number
    unit_root_p: Number  # small where the errors are seen to return to the fit
    time_p: Number
    alpha: float
    links: list[TrendedLink]


class Adjustment(Row):
    """What one unused column does to the coefficient that it moves most."""

    coefficient: str
    before: Number  # as the model's effects are read: a difference, or a ratio
    after: Number
    kept_share: Number  # of the coefficient; below zero where its sign changes
    averaged: bool | None = None  # whether it is the average slope of a curve
    p_before: OptionalNumber = None
    p_after: Number
    adjusted_p: Number  # of the change, allowing for the search


class Confounding(Measurement):
    check = "confounding"

    alpha: float
    tried: int
    untried: int  # further unused columns, beyond the most that are tried
    columns: list[Adjustment]


Excuse = Literal["spread", "curve"]


class InfluentialRow(Row):
    row: RowName
    leverage: Number
    studentized: Number
    cooks_distance: Number
    dfbetas: Number
    coefficient: str  # the one that it moves most
    columns: list[str]
    p: Number
    adjusted_p: Number
    explained_by: Excuse | None


class StrayRow(Row):
    row: RowName
    observed: Number
    expected: Number  # by the fit without any of the stray rows
    distance: Number  # in standard deviations


class PivotalRow(Row):
    """A row that holds most of what is known of a slope."""

    row: RowName
    coefficient: str
    columns: list[str]
    error_ratio: Number  # the slope's standard error without the row, against that with it
    confirmed: bool  # whether the other rows show the same slope by themselves


class Strays(Record):
    """The rows that disagree with a fit to the rest, and what they do together."""

    stray_rows: list[RowName] = field(default_factory=list)
    stray_share: OptionalNumber = None  # of the unexplained variation
    stray_dfbetas: OptionalNumber = None
    stray_coefficient: str | None = None
    stray_columns: list[str] | None = None
    strays: list[StrayRow] = field(default_factory=list)  # the furthest of them


class Influence(Strays, Measurement):
    check = "influence"
    unprinted = ("pivotal",)

    max_cooks_distance: Number
    max_leverage: Number
    max_abs_studentized: Number
    max_abs_dfbetas: Number
    pinned: int
    pinned_rows: list[str]
    outlier_level: float
    outlier_p: OptionalNumber = None  # Bonferroni's, of the largest studentised residual
    outlier_share: OptionalNumber = None  # that row's, of the unexplained variation
    outlier_row: str | None = None
    alpha: float | None = None
    widened: bool = False  # whether DFBETAS is in standard errors that allow for overdispersion
    rows: list[InfluentialRow]
    pivotal: list[PivotalRow] = field(default_factory=list)
