"""Predictions against outcomes: those of the folds, of a holdout, of a test table, or of a column.

New rows are compared with the rows that the model was fitted to, and a column's later rows with its earlier ones.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark
from reportgen.checks.support import unseen
from reportgen.checks.support.score_charts import scoring_charts
from reportgen.data.table import Column, Table
from reportgen.model.rows import blank_as_level
from reportgen.model.solvers.fit import NotConverged
from reportgen.results import Finding
from reportgen.results.facts import BestScore, Leak, NewRows, WeakSegment, WorstGroup
from reportgen.results.measurements.scoring import ErrorSegment, Scoring, Shift
from reportgen.scoring.calibration import calibration_groups, confusion, lift_groups
from reportgen.scoring.gaps import widest_gap
from reportgen.scoring.line import outcome_line
from reportgen.scoring.metrics import measure_metrics
from reportgen.scoring.periods import Timeline, time_label
from reportgen.scoring.predictions import Predictions
from reportgen.scoring.segments import worst_segments
from reportgen.scoring.shift import compare, fails, is_in_doubt, lost_most
from reportgen.scoring.spells import over_time
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds


def measure(study: Study) -> Scoring:
    p, scored, own_fit = unseen.judged(study), unseen.scored_rows(study), study.access == Access.COEFFICIENTS
    distinct = unseen.judged_once_each(study)
    m = Scoring(
        **vars(measure_metrics(p, study.settings.alpha)), scored=scored, own_fit=own_fit, alpha=study.settings.alpha
    )
    if study.inputs and (test := study.inputs.test):
        incomplete = test.rows_skipped - test.rows_unseen
        m = replace(m, rows_incomplete=incomplete, rows_unseen=test.rows_unseen, unseen_columns=test.unseen_columns)
        m = replace(m, usual_incomplete_share=1 - len(study.design) / study.inputs.summary.rows_read)
        copied, usual = unseen.copied_shares(study)
        repeats = unseen.needless_repeats(study)
        m = replace(m, repeated_share=len(repeats) / len(p), known_group_share=unseen.known_group_share(study))
        constant = [n for n in predictors_of(study) if n in test.table.columns and _is_constant(test.table.columns[n])]
        m = replace(m, copied_share=copied, usual_copied_share=usual, constant_columns=constant)
    if study.inputs and scored == "given":
        # Where one of two levels has no predictions, the column is constant in the rows that are left.
        constant = [c.name for c in study.inputs.summary.columns if c.reason and c.reason.code == "constant"]
        columns = [*filter(None, [study.structure.time]), *_segment_columns(study), *constant]
        gap = widest_gap(study.inputs.whole, study.spec.formula, columns)
        m = replace(m, gap=gap, rows_out_of_range=int(np.sum(p.values != p.means)) if p.form == "chances" else 0)
    timeline = Timeline.of(p, study.structure.time) if study.is_reported else None
    shifts = list(_shifts(study, distinct, timeline))
    m = replace(m, shift=next((s for s in shifts if fails(s, study.settings.thresholds)), next(iter(shifts), None)))
    m = replace(m, held_earlier=any(shift.since and shift.had_signal for shift in shifts))
    if study.is_reported or m.is_new:
        names = [name for name in _segment_columns(study) if name in p.table.columns]
        segments, tried = worst_segments(distinct, names, [*study.roles.codes, *study.spec.categories, *_groups(study)])
        unused = set(study.roles.evident_groups) - set(predictors_of(study))
        segments = [_by_a_row(row, distinct.table) if row.column in unused else row for row in segments]
        m = replace(m, segments=segments, segments_tried=tried)
    if not study.is_reported:
        return m
    return replace(
        m,
        time=study.structure.time if timeline else None,
        line=outcome_line(p) if scored == "given" and study.settings.by else None,
        periods=timeline.periods if timeline else [],
        calibration=calibration_groups(p) if p.form in ("numbers", "chances") else [],
        confusion=confusion(p) if p.form in ("chances", "calls") else [],
        lift=lift_groups(p) if p.form in ("chances", "ranks") else [],
    )


def _by_a_row(segment: ErrorSegment, table: Table) -> ErrorSegment:
    """Named by its first row, since no cell of an unused column is quoted."""
    column = blank_as_level(table.columns[segment.column].as_categorical())
    if segment.label not in column.levels:
        return segment
    row = table.row_numbers.item(np.argmax(column.values == column.levels.index(segment.label)))
    return replace(segment, name=f"{segment.column}[row {row}]", label=None, like_row=row)


def _is_constant(column: Column) -> bool:
    return bool((column.values == column.values[0]).all())


def _groups(study: Study) -> list[str]:
    return [*filter(None, [study.roles.group]), *study.roles.evident_groups]


def predictors_of(study: Study) -> list[str]:
    """For a column of predictions, whatever else the table holds."""
    if study.access == Access.PREDICTIONS:
        return list(study.roles.segments)
    return list(study.estimator.labels) if study.estimator else study.spec.formula.predictors


def _segment_columns(study: Study) -> list[str]:
    """Not the unused measurements beside a model, which may be results of the target."""
    return list(dict.fromkeys([*predictors_of(study), *_groups(study)]))


def _shifts(study: Study, p: Predictions, timeline: Timeline | None) -> Iterator[Shift]:
    limits, names = study.settings.thresholds, predictors_of(study)
    if study.access == Access.PREDICTIONS:
        yield from over_time(timeline, names, limits) if timeline else ()
        return
    try:
        if reference := unseen.expected(study):
            yield compare(reference, p, names, limits)
        # Folds that follow time see only the later rows, so a pattern that has faded looks like no pattern at all.
        if study.folds.kind == "ordered" and not study.folded.beats_baseline:
            later, period = unseen.out_of_fold(study), study.structure.period
            earlier = unseen.among_themselves(study, np.setdiff1d(np.arange(len(study.design)), later.rows))
            if earlier and period is not None and len(later) > 2:
                time = study.design.table.columns[str(study.structure.time)]
                since = time_label(time, later.rows[period[later.rows].argmin()])
                yield replace(compare(earlier, later, names, limits), since=since)
    except NotConverged:
        return


def judge(m: Scoring, limits: Thresholds) -> Judgement:
    failure = _failure(m, limits)
    findings = [failure, _unscored(m, limits), _unpredicted(m) or _weak_segment(m, limits)]
    findings += [] if m.own_fit else [_too_good(m, limits), _no_link(m, limits), _miscalibrated(m, limits)]
    yield from filter(None, findings)
    if (m.is_new or not m.own_fit) and not m.has_enough_rows(limits):
        yield remark("few-rows")
    if m.shift and not failure and m.is_new and not (m.has_copies(limits) or m.repeated_share):
        if is_in_doubt(m.shift, limits):
            yield remark("inconclusive")
        elif m.has_known_groups(limits):
            yield remark("known-groups")
        else:
            yield remark("easier" if m.is_far_easier(limits) else "holds")
    yield remark("numbers" if m.form == "numbers" else "ranking")
    if m.form in ("ranks", "calls"):
        yield remark("ranks" if m.form == "ranks" else "calls")
    if m.rows_incomplete or m.rows_unseen:
        yield remark("skipped")
    if m.rows_out_of_range:
        yield remark("out-of-range")
    if m.constant_columns:
        yield remark("constant")
    if m.segments_tried:
        yield remark("uneven-segments" if m.clear_segments else "even-segments")
    if m.scored == "given" and m.shift and not failure:
        yield remark("steady")


def _failure(m: Scoring, limits: Thresholds) -> Finding | None:
    if (shift := m.shift) is None or shift.cause is None or not fails(shift, limits):
        return None
    facts = NewRows(
        scored=m.scored,
        since=shift.since,
        until=shift.until,
        expected=shift.expected_score,
        score=shift.score,
        error_factor=np.sqrt(shift.error_ratio)
        if m.form == "numbers" and shift.error_ratio >= limits.new_error_ratio
        else None,
        predicted=shift.level.predicted,
        observed=shift.level.observed,
        is_off_level=shift.level.matters(limits) and shift.level.p < limits.new_data_evidence,
        is_chance=m.form != "numbers",
        before=shift.moved_before,
        after=shift.moved_after,
        usual_predicted=shift.usual_predicted,
        usual_observed=shift.usual_observed,
        recovered=shift.recovered,
    )
    if shift.recovered:
        return Finding("fails-on-new-data", "warning", [], facts, "past")
    return Finding(
        "fails-on-new-data", "critical" if lost_most(shift, limits) else "warning", shift.moved, facts, shift.cause
    )


def _unscored(m: Scoring, limits: Thresholds) -> Finding | None:
    """Test rows that the score says nothing of: copies, repeats, a new level, or unusually many blanks."""
    unseen, incomplete = (
        count / (m.rows + m.rows_unseen + m.rows_incomplete) for count in (m.rows_unseen, m.rows_incomplete)
    )
    facts = NewRows(scored=m.scored, expected=np.nan, score=m.score)
    if m.has_copies(limits):
        return Finding("fails-on-new-data", "warning", [], replace(facts, unscored_share=m.copied_share), "copies")
    if m.repeated_share:
        return Finding("fails-on-new-data", "warning", [], replace(facts, unscored_share=m.repeated_share), "repeats")
    if unseen >= limits.missing_share:
        return Finding(
            "fails-on-new-data", "warning", m.unseen_columns, replace(facts, unscored_share=unseen), "unseen"
        )
    if incomplete >= 2 * m.usual_incomplete_share + limits.missing_share:
        return Finding("fails-on-new-data", "warning", [], replace(facts, unscored_share=incomplete), "incomplete")
    return None


def _unpredicted(m: Scoring) -> Finding | None:
    if (gap := m.gap) is None:
        return None
    facts = WeakSegment(
        label=gap.label, rows=gap.rows, predicted=np.nan, observed=np.nan, is_chance=False, ratio=gap.blank_share
    )
    return Finding("weak-segment", "warning", [gap.column], facts, "unpredicted")


def _weak_segment(m: Scoring, limits: Thresholds) -> Finding | None:
    """A regression's own rows have the other checks, and calls near their cut-off are meant to be wrong more often."""
    if (m.own_fit and not m.is_new) or m.form == "calls":
        return None

    def is_noisy(row: ErrorSegment) -> bool:
        return not m.own_fit and row.excess_ratio >= limits.segment_error_ratio and row.excess_p < limits.evidence

    def is_unlinked(row: ErrorSegment) -> bool:
        return not m.own_fit and row.link_kept <= limits.segment_link_kept and row.link_p < limits.evidence

    biased = [row for row in m.segments if row.level.matters(limits) and row.level.p < limits.evidence]
    by_variant = {
        "biased": sorted(biased, key=lambda row: -row.level.size),
        "noisy": list(filter(is_noisy, m.segments)),
        "unlinked": sorted(filter(is_unlinked, m.segments), key=lambda row: row.link_p),
    }
    variant, rows = next(((variant, rows) for variant, rows in by_variant.items() if rows), ("", []))
    if not rows:
        return None
    worst = rows[0]
    facts = WeakSegment(
        like_row=worst.like_row,
        label=worst.label,
        low=worst.low,
        high=worst.high,
        rows=worst.rows,
        predicted=worst.level.predicted,
        observed=worst.level.observed,
        ratio=max(worst.link_kept, 0) if variant == "unlinked" else worst.excess_ratio,
        is_chance=m.form != "numbers",
    )
    columns = list(dict.fromkeys(row.column for row in rows))
    return Finding("weak-segment", "warning", columns, facts, variant)


def _too_good(m: Scoring, limits: Thresholds) -> Finding | None:
    is_exact = (m.r2 or 0) >= limits.leak_r2_together and m.rows >= limits.leak_ordered_values
    is_flawless = (m.auc or 0) >= limits.leak_auc and min(m.events or 0, m.rows - (m.events or 0)) >= limits.leak_events
    return Finding("leakage", "warning", [], Leak(r2=m.score), "flawless") if is_exact or is_flawless else None


def _no_link(m: Scoring, limits: Thresholds) -> Finding | None:
    if m.scored != "given" or m.link_z >= limits.clear_errors or m.held_earlier:
        return None
    variant = "reversed" if m.link_z <= -limits.lucky_lift_errors else "given"
    return Finding("no-signal", "warning", [], BestScore(best=m.score), variant)


def _miscalibrated(m: Scoring, limits: Thresholds) -> Finding | None:
    """Of numbers. Chances have the classification check."""
    is_off = (m.calibration_share or 0) >= limits.calibration_share and (m.calibration_p or 0) < limits.evidence
    if not (is_off and m.calibration and m.link_z >= limits.clear_errors):
        return None
    worst = max(m.calibration, key=lambda row: abs(row.observed - row.predicted))
    facts = WorstGroup(error=m.calibration_share or 0, predicted=worst.predicted, observed=worst.observed)
    return Finding("miscalibration", "warning" if m.skill > 0 else "critical", [], facts, "numbers")


CHECK = Check(
    record=Scoring,
    access=Access.PREDICTIONS,
    needs=(needs.a_solution,),
    measure=measure,
    judge=judge,
    plot=lambda study, m, findings: scoring_charts(study, m),
    judges_remedies=False,
)
