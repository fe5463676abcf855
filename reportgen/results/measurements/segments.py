"""What is measured between the audits of one table's segments."""

from dataclasses import field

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


class EffectApart(Row):
    """A segment that stands apart in an effect that differs."""

    segment: str
    estimate: float
    others: float  # in the segments that don't
    p: Number


class SegmentLevel(Row):
    """A segment's outcome at the predictor values that all are compared at."""

    estimate: float  # on the scale of the link
    se: float
    expected: float  # this and the next are means, chances or rates
    others: Number  # in the other segments that don't stand apart
    gap: Number  # a difference, or a ratio of odds or rates
    p: Number
    differs: bool

    @property
    def is_higher(self) -> bool:
        return self.expected > self.others


class Segments(Measurement):
    check = "segments"
    unprinted = ("findings", "coefficients", "apart")

    column: str
    audited: int
    segments: list[Segment]
    findings: list[SegmentFinding]
    coefficients: list[SegmentCoefficient]
    differences: list[EffectDifference]
    contrasted: bool = False  # whether the next two were looked for
    apart: list[EffectApart] = field(default_factory=list)
    levels: list[SegmentLevel] = field(default_factory=list)
