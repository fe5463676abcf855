"""The facts of each kind of finding, which its sentences quote. They are stored as the finding's `params`."""

import math
from typing import Any

from reportgen.results.record import Number, OptionalNumber, Record, RowName


class Facts(Record):
    """As it stands, those of a finding that has none."""

    def __getitem__(self, name: str) -> Any:
        """As in the JSON, and as a check's metrics are read."""
        return self.as_dict()[name]

    @property
    def inflates_score(self) -> bool:
        """Whether the cross-validated score is too high because of it."""
        return False


class Leak(Facts):
    r2: Number


class RowCounts(Facts):
    rows: int
    coefficients: int
    rows_per_coefficient: float
    events: int | None = None
    slopes: int | None = None
    events_per_coefficient: float | None = None


class SeparatedRows(Facts):
    count: int


class BestScore(Facts):
    best: Number


class ScoreGap(Facts):
    train: Number
    cv: Number
    score: OptionalNumber = None  # on folds that keep related rows together; in 0.1.0, on the test table
    label: str | None = None  # the one row that accounts for the gap


class NewRows(Facts):
    scored: str  # which rows: see ScoredRows
    since: str | None = None  # where they are the later ones, their first time
    until: str | None = None  # where they are one period, set against all the others
    expected: Number
    score: Number
    error_factor: OptionalNumber = None
    predicted: OptionalNumber = None
    observed: OptionalNumber = None
    is_off_level: bool = False
    is_chance: bool = False  # whether those two are chances
    before: OptionalNumber = None  # the mean of the first column that moved
    after: OptionalNumber = None
    usual_predicted: OptionalNumber = None
    usual_observed: OptionalNumber = None
    recovered: str | None = None  # the last period's first time
    unscored_share: OptionalNumber = None  # of the rows, which are no test of the model

    @property
    def is_of_the_score(self) -> bool:
        """On a test table or a holdout, where another model can be scored too."""
        return self.since is None and self.unscored_share is None


class WeakSegment(Facts):
    label: str | None = None
    low: float | None = None
    high: float | None = None
    rows: int
    predicted: Number
    observed: Number
    is_chance: bool
    ratio: Number  # by variant: of the errors' size, of the link that is left, or of the rows with no prediction


class SuspectCells(Facts):
    values: list[str]
    count: int
    rows: list[RowName]  # this and the next are of the first column
    row_count: int


class Aliases(Facts):
    names: list[str]
    depends_on: list[str]  # of the first


class CurveShare(Facts):
    share: Number


class Product(Facts):
    terms: list[str]
    share: Number


class NamedRows(Facts):
    labels: list[str]  # of the leading rows
    rows: list[RowName]


class InfluentialRows(NamedRows):
    coefficient: str
    dfbetas: Number


class Outliers(NamedRows):
    distance: Number  # of the first from the other rows' fit, in standard deviations
    observed: Number
    expected: Number


class Confounder(Facts):
    column: str
    coefficient: str
    before: Number  # as the model's effects are read: a difference, or a ratio
    after: Number
    p_after: Number
    averaged: bool | None = None  # whether they are of the average slope of a curve


class SharedTrend(Facts):
    time: str
    p: Number  # of the first column's link, once the trend is taken out
    reversed: bool | None = None  # whether the changes clearly go the other way


class Pile(Facts):
    value: float
    count: int
    share: float


class Misfit(Facts):
    """Of a target that is no measurement. The sentences tell each harm that is not None."""

    lowest: float
    highest: float
    impossible_share: float | None = None
    end_share: float | None = None
    spread_ratio: float | None = None


class Inflation(Facts):
    members: list[str]
    groups: int
    correlation: Number
    vif: Number

    @property
    def error_factor(self) -> float:
        return math.sqrt(self.vif)


class ErrorCorrelation(Facts):
    correlation: Number
    time_given: bool | None = None
    group_given: bool | None = None
    groups: int | None = None
    series: str | None = None  # where there are enough of them to cluster by

    @property
    def inflates_score(self) -> bool:
        """Random folds put related rows on both sides."""
        return self.time_given is False or self.group_given is False


class UnevenSpread(Facts):
    ratio: Number
    driver: str | None


class ExcessVariance(Facts):
    ratio: Number

    @property
    def error_factor(self) -> float:
        return math.sqrt(self.ratio)


class ResidualShape(Facts):
    skew: Number
    kurtosis: Number
    many_rows: bool

    @property
    def leans_high(self) -> bool:
        return self.skew > 0


class WorstGroup(Facts):
    error: Number
    predicted: float
    observed: float


class RareOutcome(Facts):
    rarer_share: float

    @property
    def commoner_share(self) -> float:
        return 1 - self.rarer_share


class MissingRows(Facts):
    count: int | None = None
    share: float | None = None
    set_aside: list[str] | None = None


class RepeatedRows(Facts):
    count: int
    share: float
    rows: list[RowName]


class Departure(Facts):
    """Of a job's new rows from its baseline. Which of the optional facts it has depends on the finding."""

    column: str  # empty where it is of the table or of the model
    before: Number
    after: Number
    level: str | None = None
    since: str | None = None  # the first run that had it; in 0.1.0, where it was a change since the last run, None
    size: OptionalNumber = None  # in standard deviations of the column, or for the model's level in the target's unit
    factor: OptionalNumber = None
    units: list[str] | None = None  # this and the next are from and to
    kinds: list[str] | None = None
    added: list[str] | None = None  # this and the next are levels
    gone: list[str] | None = None
    rows: int | None = None
    value: float | None = None  # that fills a column
    term: str | None = None
    expected: OptionalNumber = None  # this and the next are scores of the baseline's model
    score: OptionalNumber = None

    @property
    def is_rise(self) -> bool:
        return (self.size or 0) > 0

    @property
    def distance(self) -> float:
        return abs(self.size or 0)

    @property
    def inverse_factor(self) -> float | None:
        """For one under 1, which is easier to read as a division."""
        return 1 / self.factor if self.factor and self.factor < 1 else None


class Since(Facts):
    since: str
