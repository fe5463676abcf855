"""What is measured between the audits of one table's segments."""

from reportgen.results.record import Measurement, Number, OptionalNumber, Row
from reportgen.results.registry import Severity, Verdict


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
