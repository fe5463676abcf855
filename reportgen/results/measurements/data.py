"""What is measured of the table and of its predictors, whatever the residuals are like."""

from typing import Literal

from reportgen.results.record import Measurement, Number, OptionalNumber, Row, RowName


class SuspectCode(Row):
    text: str
    count: int
    rows: list[RowName]


class UnparsedCells(Row):
    count: int
    rows: list[RowName]
    values: list[str]


class DataQuality(Measurement):
    check = "data_quality"
    unprinted = ("unparsed",)

    rows_read: int
    rows_used: int
    series_starts: int | None = None  # rows that have no change to give diff(), and are not missing
    incomplete_columns: list[str]
    emptiest_columns: list[str]
    repeats: int
    repeats_by_chance: float
    repeated_rows: list[RowName]
    codes: list[SuspectCode]
    unparsed: list[UnparsedCells]
    unread_columns: list[str] | None = None  # set aside, though they look like measurements

    @property
    def share_used(self) -> float:
        return self.rows_used / self.rows_read


class Leakage(Measurement):
    check = "leakage"

    column: str  # the predictor, or interaction, that explains most by itself
    columns: list[str]  # the table's columns behind it
    r2: Number
    predictors: int
    auc: OptionalNumber = None  # for a target of two outcomes
    same_order: bool | None = None
    # The rest is measured only where the predictors together explain nearly everything.
    r2_of_others: OptionalNumber = None
    p_of_others: OptionalNumber = None
    left_to_others: OptionalNumber = None  # the share of what `column` leaves that they explain
    few: list[str]
    r2_of_few: OptionalNumber = None
    ranged: str | None = None  # a predictor each of whose values has a range of the target to itself
    ranged_overlap: OptionalNumber = None  # the rows that would have crossed between ranges, had it been a cause
    ranged_r2: OptionalNumber = None

    @property
    def share_explained(self) -> float:
        return max(self.r2, 0)


TargetKind = Literal["measurement", "counts", "proportion", "rating", "binary"]


class TargetRange(Measurement):
    check = "target_range"

    kind: TargetKind
    rows: int
    lowest: float
    highest: float
    # The end of the range whose ties stand out more, and the ties of the commonest value near it.
    pile_value: float
    pile_rows: int
    pile_neighbour_rows: int
    # For a target that is no measurement.
    impossible_share: OptionalNumber = None
    end_share: OptionalNumber = None
    spread_ratio: OptionalNumber = None
    spread_p: OptionalNumber = None
    unordered_share: OptionalNumber = None
    unordered_p: OptionalNumber = None


class SampleSize(Measurement):
    check = "sample_size"

    rows: int
    coefficients: int
    df_residual: int
    rows_per_coefficient: float
    # Where the information lies in events and not in rows.
    events: int | None = None
    slopes: int | None = None
    events_per_coefficient: float | None = None
    rarer_share: float | None = None


class TermInflation(Row):
    gvif: Number
    df: int
    vif: Number
    tolerance: Number


class PredictorInflation(Row):
    vif: Number


class CollinearGroup(Row):
    columns: list[str]
    size: int
    correlation: Number
    vif: Number


class AliasedColumn(Row):
    depends_on: list[str]
    columns: list[str]


class ConditionIndex(Row):
    condition_index: Number
    columns: list[str]


class Collinearity(Measurement):
    check = "collinearity"
    unprinted = ("predictors", "condition_indices")

    condition_number: Number
    condition_index: Number
    max_vif: Number
    max_predictor_vif: Number
    predictor_count: int
    saturated: bool
    vif: list[TermInflation]
    predictors: list[PredictorInflation]
    groups: list[CollinearGroup]
    aliased: list[AliasedColumn]
    condition_indices: list[ConditionIndex]

    @property
    def several_df(self) -> bool:
        return any(row.df != 1 for row in self.vif)
