"""The segments of one table side by side: what their overview keeps as checks["segments"]."""

import math

import numpy as np
from scipy import special

from reportgen.errors import OutputError, ReportgenError
from reportgen.jobs.coefficients import comparable, disagreement, least_df
from reportgen.jobs.contrasts import Estimate, contrasts
from reportgen.jobs.levels import levels, outcome_lines
from reportgen.jobs.names import slugs
from reportgen.model.families import FAMILIES
from reportgen.model.families.links import LOG
from reportgen.results import AuditRecord, CheckResult
from reportgen.results.headline import prediction_score
from reportgen.results.measurements.fit import Coefficient
from reportgen.results.measurements.scoring import OutcomeLine, Scoring
from reportgen.results.measurements.segments import (
    EffectApart,
    EffectDifference,
    Segment,
    SegmentCoefficient,
    SegmentFinding,
    SegmentLevel,
    Segments,
)
from reportgen.results.standing import concerns, faults, is_unreliable
from reportgen.settings import Settings


def compare_segments(
    whole: AuditRecord, column: str, sizes: dict[str, int], results: dict[str, AuditRecord | ReportgenError]
) -> CheckResult:
    audits = {name: result for name, result in results.items() if isinstance(result, AuditRecord)}
    files, alpha = slugs(sizes), whole.options.get("alpha", Settings.alpha)
    if whole.model.predictions:
        estimates = _slopes(whole, audits, alpha)
    else:
        estimates = {name: comparable(audit, whole) for name, audit in audits.items()}
    df = {name: _df(audit) for name, audit in audits.items()}
    differences = _differences(whole, df, estimates, alpha)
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
        differences=differences,
        contrasted=whole.model.estimator is None,  # an estimator is fitted afresh to each segment
        apart=[row for test in differences if test.differs for row in _apart(test.name, df, estimates, alpha)],
        levels=_levels(whole, audits, alpha),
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


def _slopes(whole: AuditRecord, audits: dict[str, AuditRecord], alpha: float) -> dict[str, dict[str, Coefficient]]:
    """A column of predictions has one effect: how steeply the outcomes rise with it."""

    def as_coefficient(line: OutcomeLine) -> Coefficient:
        margin = float(special.stdtrit(line.df, 1 - alpha / 2)) * line.slope_se
        return Coefficient(
            name=str(whole.model.predictions),
            estimate=line.slope,
            se=line.slope_se,
            ci_low=line.slope - margin,
            ci_high=line.slope + margin,
            aliased=False,
            **dict.fromkeys(("statistic", "p", "beta", "robust_se"), math.nan),
        )

    return {
        name: {str(whole.model.predictions): as_coefficient(line)}
        for name, line in outcome_lines(whole, audits).items()
    }


def _df(audit: AuditRecord) -> float:
    """Of its standard errors, which with clusters is far fewer than its rows."""
    scoring, stored = audit.measured(Scoring), audit.model.estimates
    if scoring and scoring.line:
        return scoring.line.df
    return max(1, min(least_df([audit]), stored.df if stored else math.inf))


def _differences(
    whole: AuditRecord, df: dict[str, float], estimates: dict[str, dict[str, Coefficient]], alpha: float
) -> list[EffectDifference]:
    """Whether each effect differs between segments, the clearest first. `p` allows for the number of effects."""
    effects = [name for term in whole.model.terms for name in term.coefficients]
    effects = [whole.model.predictions] if whole.model.predictions else effects
    holders = {effect: [name for name in estimates if effect in estimates[name]] for effect in effects}
    testable, rows = {effect: names for effect, names in holders.items() if len(names) > 1}, []
    for effect, names in testable.items():
        least = min(df[name] for name in names)
        p = min(1.0, len(testable) * disagreement([estimates[name][effect] for name in names], least))
        rows.append(EffectDifference(name=effect, segments=len(names), p=p, differs=p < alpha))
    return sorted(rows, key=lambda row: row.p)


def _apart(
    effect: str, df: dict[str, float], estimates: dict[str, dict[str, Coefficient]], alpha: float
) -> list[EffectApart]:
    own = {name: Estimate(c.estimate, c.se, df[name]) for name, rows in estimates.items() if (c := rows.get(effect))}
    rows = [
        EffectApart(name=effect, segment=name, estimate=own[name].value, others=contrast.others, p=contrast.p)
        for name, contrast in contrasts(own, alpha).items()
        if contrast.apart
    ]
    return sorted(rows, key=lambda row: row.p)


def _levels(whole: AuditRecord, audits: dict[str, AuditRecord], alpha: float) -> list[SegmentLevel]:
    """Those that differ come first, the furthest leading."""
    family, own, rows = FAMILIES[whole.model.family], levels(whole, audits), []
    if len(own) < 2:
        return []
    found = contrasts(own, alpha)
    for name in sorted(own, key=lambda name: -abs(own[name].value - found[name].others) if found[name].apart else 0):
        level, contrast = own[name], found[name]
        expected, others = family.link.mean(np.array([level.value, contrast.others])).tolist()
        gap = level.value - contrast.others
        rows.append(
            SegmentLevel(
                name=name,
                estimate=level.value,
                se=level.se,
                expected=expected,
                others=others,
                gap=gap if family.effects == "difference" else float(LOG.mean(np.array(gap))),
                p=contrast.p,
                differs=contrast.apart,
            )
        )
    return rows
