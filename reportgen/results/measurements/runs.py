"""What is measured between the runs of one job."""

from typing import Literal

from reportgen.results.record import Measurement, Number, OptionalNumber, Row
from reportgen.results.registry import Severity

FindingChangeKind = Literal["new", "worse", "eased", "resolved"]
ColumnChangeKind = Literal["added", "gone", "entered", "left", "retyped"]
DriftKind = Literal["mean", "shape", "shares"]


class FindingChange(Row):
    change: FindingChangeKind
    severity: Severity
    columns: list[str]
    muted: bool
    held: bool = False  # not told yet: it awaits a second night, or the end of a fault that may have caused it


class CoefficientChange(Row):
    before: float
    after: float
    errors: Number  # the change, in its standard errors
    p: Number
    change: Literal["moved", "flipped"] | None


class ColumnChange(Row):
    change: ColumnChangeKind


class LevelChange(Row):
    added: list[str]
    gone: list[str]


class ColumnDrift(Row):
    role: str
    kind: DriftKind
    size: Number
    p: Number
    drifted: bool
    level: str | None = None  # the one whose share moved most
    before: Number
    after: Number


class Changes(Measurement):
    check = "changes"
    unprinted = ("findings", "columns", "levels")

    previous: str  # when the earlier audit was made
    baseline: str | None = None  # when the run that it is measured against was made; in 0.1.0, that was `previous`
    new_rows: int | None = None  # where the table kept earlier rows too
    score_expected: OptionalNumber = None  # this and the next are of the baseline's model
    score_on_new_rows: OptionalNumber = None
    same_question: bool
    rows_before: int
    rows_after: int
    score_before: OptionalNumber = None
    score_after: OptionalNumber = None
    score_moved: bool | None = None
    findings: list[FindingChange]
    coefficients: list[CoefficientChange]
    columns: list[ColumnChange]
    levels: list[LevelChange]
    drift: list[ColumnDrift]
