"""Whether there are enough rows, or events, for the coefficients (Harrell, 2015; Vittinghoff and McCulloch, 2007)."""

from dataclasses import replace

from reportgen.checks.base import Check, Judgement, remark
from reportgen.results import Finding
from reportgen.results.facts import RareOutcome, RowCounts
from reportgen.results.measurements.data import SampleSize
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds


def measure(study: Study) -> SampleSize:
    rows, coefficients = len(study.design), len(study.fit.columns)
    size = SampleSize(
        rows=rows,
        coefficients=coefficients,
        df_residual=study.fit.df_residual,
        rows_per_coefficient=rows / coefficients,
    )
    if (events := study.family.events(study.design.y)) is None:
        return size
    slopes, share = max(coefficients - study.spec.first_slope, 1), events / rows if study.family.two_outcomes else None
    return replace(size, events=events, slopes=slopes, events_per_coefficient=events / slopes, rarer_share=share)


def judge(m: SampleSize, limits: Thresholds) -> Judgement:
    events = m.events_per_coefficient
    counts = RowCounts(
        rows=m.rows,
        coefficients=m.coefficients,
        rows_per_coefficient=m.rows_per_coefficient,
        events=m.events,
        slopes=m.slopes,
        events_per_coefficient=events,
    )
    if m.df_residual == 0:
        yield Finding("too-few-rows", "critical", [], counts, "saturated")
    elif m.df_residual < limits.residual_df or m.rows_per_coefficient < limits.rows_per_coefficient:
        yield Finding(
            "too-few-rows", "critical" if m.df_residual < limits.critical_residual_df else "warning", [], counts
        )
    elif events is not None and events < limits.events_per_coefficient:
        yield Finding("too-few-rows", "warning", [], counts, "events")
    elif (events or m.rows_per_coefficient) < limits.ample_rows_per_coefficient:
        yield Finding("too-few-rows", "info", [], counts, "modest" if events is None else "modest-events")
    else:
        yield remark("ample" if events is None else "ample-events")
    if m.rarer_share is not None and m.rarer_share < limits.uneven_share:
        is_rare = m.rarer_share < limits.rare_share
        yield Finding("imbalance", "warning" if is_rare else "info", [], RareOutcome(rarer_share=m.rarer_share))


CHECK = Check(record=SampleSize, access=Access.COEFFICIENTS, measure=measure, judge=judge)
