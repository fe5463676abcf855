"""The segments of one table side by side: what their overview keeps as checks["segments"]."""

import math

from reportgen.errors import OutputError, ReportgenError
from reportgen.jobs.coefficients import comparable, disagreement, least_df
from reportgen.jobs.names import slugs
from reportgen.results import AuditRecord, CheckResult
from reportgen.results.headline import prediction_score
from reportgen.results.measurements.fit import Coefficient
from reportgen.results.measurements.scoring import Scoring
from reportgen.results.measurements.segments import (
    EffectDifference,
    Segment,
    SegmentCoefficient,
    SegmentFinding,
    Segments,
)
from reportgen.results.standing import concerns, faults, is_unreliable
from reportgen.settings import Settings


def compare_segments(
    whole: AuditRecord, column: str, sizes: dict[str, int], results: dict[str, AuditRecord | ReportgenError]
) -> CheckResult:
    audits = {name: result for name, result in results.items() if isinstance(result, AuditRecord)}
    files = slugs(sizes)
    estimates = {name: comparable(audit, whole) for name, audit in audits.items()}
    comparison = Segments(
        column=column,
        audited=len(audits),
        segments=[_segment(name, rows, results[name], files[name]) for name, rows in sizes.items()],
        findings=[
            SegmentFinding(name=c.code, segment=name, severity=c.severity, muted=c.muted, change=c.change)
            for name, audit in audits.items()
            for c in concerns(audit)
        ],
        coefficients=[
            SegmentCoefficient(
                name=c.name, estimate=c.estimate, se=c.se, ci_low=c.ci_low, ci_high=c.ci_high, segment=name
            )
            for name, rows in estimates.items()
            for c in rows.values()
        ],
        differences=_differences(whole, audits, estimates),
    )
    return CheckResult(measurement=comparison)


def _segment(name: str, rows: int, result: AuditRecord | ReportgenError, slug: str) -> Segment:
    if isinstance(result, ReportgenError):
        fault = str(result) if isinstance(result, OutputError) else None
        return Segment(name=name, rows=rows, slug=None, error=str(result), fault=fault)
    scores = prediction_score(result.checks, result.thresholds)
    scoring = None if result.model.has_coefficients else result.measured(Scoring)
    return Segment(
        name=name,
        rows=rows,
        slug=slug,
        error=None,
        fault=" ".join(faults(result)) or None,
        rows_used=result.data.rows_used,
        cv_score=scores.value if scores else math.nan,
        cv_se=scores.se if scores else math.nan,
        predicted=scoring.predicted_mean if scoring else None,
        observed=scoring.observed_mean if scoring else None,
        coefficients=result.verdicts.coefficients,
        predictions=result.verdicts.predictions,
        unreliable=is_unreliable(result),
    )


def _differences(
    whole: AuditRecord, audits: dict[str, AuditRecord], estimates: dict[str, dict[str, Coefficient]]
) -> list[EffectDifference]:
    """Whether each effect differs between segments, the clearest first. `p` allows for the number of effects."""
    effects = [name for term in whole.model.terms for name in term.coefficients]
    holders = {effect: [name for name in audits if effect in estimates[name]] for effect in effects}
    testable = {effect: names for effect, names in holders.items() if len(names) > 1}
    alpha, rows = whole.options.get("alpha", Settings.alpha), []
    for effect, names in testable.items():
        df = least_df([audits[name] for name in names])
        p = min(1.0, len(testable) * disagreement([estimates[name][effect] for name in names], df))
        rows.append(EffectDifference(name=effect, segments=len(names), p=p, differs=p < alpha))
    return sorted(rows, key=lambda row: row.p)
