"""What is measured of predictions against outcomes, whoever made them."""

import math
from dataclasses import field
from typing import Literal

from reportgen.results.measurements.prediction import CalibrationGroup, ConfusionRow
from reportgen.results.record import Measurement, Number, OptionalNumber, Record, Row, RowName
from reportgen.thresholds import Thresholds

ScoredRows = Literal["folds", "holdout", "test", "given"]
# Predictions of two outcomes may only rank the rows, or only call each one.
PredictionForm = Literal["numbers", "chances", "ranks", "calls"]
ShiftCause = Literal["predictors", "level", "relationship"]


class Metrics(Record):
    form: PredictionForm
    rows: int
    score: Number  # the family's own: R², AUC or D²
    score_se: Number
    chance_score: float
    skill: Number  # the share of the error of always predicting these rows' mean that is removed
    link_z: Number  # of the outcomes rising with the predictions
    predicted_mean: Number
    observed_mean: Number
    # For numbers.
    r2: OptionalNumber = None
    rmse: OptionalNumber = None
    mae: OptionalNumber = None
    bias: OptionalNumber = None  # predicted less observed
    calibration_slope: OptionalNumber = None
    calibration_share: OptionalNumber = None  # of the squared error, which a correction for each tenth would remove
    calibration_p: OptionalNumber = None
    coverage: OptionalNumber = None  # of the prediction intervals
    error_skew: OptionalNumber = None
    error_kurtosis: OptionalNumber = None
    # For two outcomes.
    events: int | None = None
    auc: OptionalNumber = None
    auc_low: OptionalNumber = None
    auc_high: OptionalNumber = None
    gini: OptionalNumber = None
    ks: OptionalNumber = None
    brier: OptionalNumber = None
    log_loss: OptionalNumber = None


class Level(Record):
    """How far outcomes lie from their predictions on average, beyond what some other rows show."""

    predicted: Number
    observed: Number
    size: Number  # in typical errors, or as a ratio of odds or rates that is at least 1
    is_ratio: bool
    p: Number

    def matters(self, limits: Thresholds) -> bool:
        return self.size >= (limits.level_ratio if self.is_ratio else limits.level_shift)


class Shift(Record):
    """Some new rows against the rows that set the expectation."""

    since: str | None = None  # where the new rows are the later ones, their first time
    until: str | None = None  # where they are one period, set against all the others
    expected_score: Number
    score: Number
    chance_score: float
    rows: int
    skill: Number
    expected_skill: OptionalNumber = None
    had_signal: bool
    error_ratio: Number  # of the mean losses
    error_p: Number
    better_p: Number = 1  # of a fall in the mean loss
    level: Level
    link_kept: Number  # the share of the calibration slope, or of the AUC's lead over a half
    link_p: Number
    usual_predicted: OptionalNumber = None  # this and the next are means of the rows that set the expectation
    usual_observed: OptionalNumber = None
    # These are looked for only where the predictions do worse.
    is_displaced: bool = False  # whether most rows lie elsewhere in a predictor that matters
    recovered: str | None = None  # the last period, where that is clearly better than those before it
    cause: ShiftCause | None = None
    moved: list[str] = field(default_factory=list)  # predictors whose distribution moved, the most telling first
    moved_before: OptionalNumber = None  # the first one's mean
    moved_after: OptionalNumber = None


class ErrorSegment(Row):
    """The rows at one level of a column, or in one range of it."""

    column: str
    like_row: RowName | None = None  # in place of the next three, for a column that the model doesn't use
    label: str | None = None
    low: float | None = None
    high: float | None = None
    rows: int
    error: Number  # RMSE, or for two outcomes the Brier score
    error_ratio: Number  # the mean absolute error against that of the other rows
    excess_ratio: Number  # the same against other rows with similar predictions
    error_p: Number  # this and the next two allow for the search
    excess_p: Number
    level: Level
    link_kept: Number = 1  # the slope of the outcomes on the predictions, as a share of that in the other segments
    link_p: Number = 1

    @property
    def predicted(self) -> float:
        return self.level.predicted

    @property
    def observed(self) -> float:
        return self.level.observed

    @property
    def adjusted_p(self) -> float:
        return min(self.error_p, self.level.p, self.link_p)


class Gap(Record):
    """One level or range of a column, whose rows mostly have an outcome and no prediction."""

    column: str
    label: str
    rows: int
    blank_share: float


class Period(Row):
    last: str
    rows: int
    score: Number
    score_se: Number
    predicted: Number
    observed: Number


class LiftGroup(Row):
    rows: int
    events: int
    rate: Number
    lift: Number
    captured: Number  # the share of all events in this group and those above it


class OutcomeLine(Record):
    """Outcomes regressed on predictions, both on the scale of the link. Ranks and calls are taken as they are."""

    centre: float  # the mean prediction
    level: float  # the outcome there
    level_se: float
    slope: float
    slope_se: float
    correlation: float  # of the two errors
    df: int


class Scoring(Metrics, Measurement):
    check = "scoring"
    unprinted = ("calibration",)

    scored: ScoredRows
    own_fit: bool  # whether other checks examine the model that made the predictions
    alpha: float
    rows_incomplete: int = 0
    usual_incomplete_share: float = 0  # of the table that was fitted
    rows_unseen: int = 0  # left out for a level that the model has not seen
    unseen_columns: list[str] = field(default_factory=list)
    copied_share: float = 0  # of a test table's rows, which equal a fitted row
    usual_copied_share: float = 0  # of the fitted rows, which equal another
    repeated_share: float = 0  # of a test table's rows, which repeat another of them; 0 unless far beyond chance
    known_group_share: Number = 0  # of them, which belong to a fitted group, where the folds keep groups apart
    constant_columns: list[str] = field(default_factory=list)  # predictors with one value in the whole test table
    rows_out_of_range: int = 0  # chances under 0 or over 1
    gap: Gap | None = None
    shift: Shift | None = None
    held_earlier: bool = False  # whether the early rows alone show a link
    time: str | None = None
    segments_tried: int = 0
    line: OutcomeLine | None = None  # for a column of predictions whose segments are compared
    calibration: list[CalibrationGroup] = field(default_factory=list)
    confusion: list[ConfusionRow] = field(default_factory=list)
    lift: list[LiftGroup] = field(default_factory=list)
    segments: list[ErrorSegment] = field(default_factory=list)
    periods: list[Period] = field(default_factory=list)

    @property
    def is_new(self) -> bool:
        return self.scored in ("holdout", "test")

    @property
    def clear_segments(self) -> list[ErrorSegment]:
        return [row for row in self.segments if row.adjusted_p < self.alpha]

    def has_enough_rows(self, limits: Thresholds) -> bool:
        rarer = self.rows if self.events is None else min(self.events, self.rows - self.events)
        return self.rows >= limits.test_rows and rarer >= limits.test_events

    def has_copies(self, limits: Thresholds) -> bool:
        """Beyond chance, which makes many rows equal where the columns have few values."""
        excess, usual = self.copied_share - self.usual_copied_share, self.usual_copied_share
        noise = math.sqrt(2 * max(usual * (1 - usual), 1 / self.rows) / self.rows)
        return excess >= max(limits.duplicate_share, limits.duplicate_errors * noise)

    def has_known_groups(self, limits: Thresholds) -> bool:
        return not self.known_group_share < limits.missing_share

    def is_far_easier(self, limits: Thresholds) -> bool:
        """New rows that are far easier than held-out ones are probably not new."""
        if (shift := self.shift) is None:
            return False
        return shift.error_ratio * limits.new_error_ratio <= 1 and shift.better_p < limits.new_data_evidence

    def decides(self, limits: Thresholds) -> bool:
        """Whether the verdict on predictions rests on this score, and not on cross-validation's."""
        is_unfair = self.has_copies(limits) or self.has_known_groups(limits) or self.repeated_share > 0
        is_fair_test = self.is_new and self.has_enough_rows(limits) and not (is_unfair or self.is_far_easier(limits))
        return self.scored == "given" or is_fair_test

    @property
    def beats_baseline(self) -> bool:
        return self.score > self.chance_score and not self.skill <= 0

    def clearly_predicts(self, limits: Thresholds) -> bool:
        is_clear = self.score - limits.lucky_lift_errors * self.score_se > self.chance_score
        return self.decides(limits) and self.beats_baseline and is_clear

    def is_weak(self, limits: Thresholds) -> bool:
        return not self.score >= (limits.weak_auc if self.chance_score else limits.weak_r2)
