"""What is measured between audits: of one job's runs, or of one table's segments."""

from typing import Literal

from reportgen.results.record import Measurement, Number, OptionalNumber, Row
from reportgen.results.registry import Severity, Verdict

FindingChangeKind = Literal["new", "worse", "eased", "resolved"]
ColumnChangeKind = Literal["added", "gone", "entered", "left", "retyped"]
DriftKind = Literal["mean", "shape", "shares"]


class FindingChange(Row):
    change: FindingChangeKind
    severity: Severity
    columns: list[str]
    muted: bool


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


class Segment(Row):
    rows: int
    slug: str | None  # what its reports' names end in
    error: str | None  # why it was not audited
    fault: str | None  # what crashed in it
    rows_used: int | None = None
    cv_score: OptionalNumber = None  # the score that its verdict rests on
    cv_se: OptionalNumber = None
    predicted: OptionalNumber = None  # this and the next are means, for a model with no coefficients to compare
    observed: OptionalNumber = None
    coefficients: Verdict | None = None
    predictions: Verdict | None = None
    unreliable: bool | None = None  # by either verdict, for a cause that was not muted


class SegmentFinding(Row):
    segment: str
    severity: Severity
    muted: bool
    change: str | None


class SegmentCoefficient(Row):
    estimate: float
    se: float
    ci_low: Number
    ci_high: Number
    segment: str


class EffectDifference(Row):
    segments: int
    p: Number
    differs: bool


class Segments(Measurement):
    check = "segments"
    unprinted = ("findings", "coefficients")

    column: str
    audited: int
    segments: list[Segment]
    findings: list[SegmentFinding]
    coefficients: list[SegmentCoefficient]
    differences: list[EffectDifference]
