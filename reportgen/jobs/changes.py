"""What a night's watch found, as the audit keeps it: its findings, and `checks["changes"]`."""

import math
from dataclasses import replace

from reportgen.advice.review import without_advice
from reportgen.advice.verdicts import give_verdicts, worst_first
from reportgen.api import Audit
from reportgen.checks.base import Outcome
from reportgen.jobs.coefficients import same_question
from reportgen.jobs.watch.column_readings import as_share
from reportgen.jobs.watch.faults import Comparison
from reportgen.jobs.watch.memory import Fault, key_of, parts_of
from reportgen.jobs.watch.signals import Signal
from reportgen.results import SEVERITIES, AuditRecord, ColumnSummary, Finding, is_known
from reportgen.results.facts import Facts, Since
from reportgen.results.headline import prediction_score
from reportgen.results.measurements.runs import (
    Changes,
    CoefficientChange,
    ColumnChange,
    ColumnChangeKind,
    ColumnDrift,
    DriftKind,
    FindingChange,
    LevelChange,
)
from reportgen.results.standing import has_broken_data
from reportgen.settings import Settings
from reportgen.thresholds import Thresholds

_DRIFT_KINDS: dict[str, DriftKind] = {"mean": "mean", "shape": "shape", "share": "shares"}


def with_changes(audit: Audit, outcome: Outcome) -> Audit:
    checks = audit.checks | {"changes": outcome.result}
    audit = replace(audit, checks=checks, findings=worst_first([*audit.findings, *outcome.findings]))
    if has_broken_data(audit):
        audit = without_advice(audit)
    verdicts, causes = give_verdicts(audit.findings, audit.checks, audit.thresholds)
    return replace(audit, verdicts=verdicts, verdict_causes=causes)


def findings_of(faults: list[Fault], settings: Settings) -> list[Finding]:
    """One for each kind of fault, with the facts of the worst and the columns of them all."""
    findings: dict[tuple[str, str], Finding] = {}
    for fault in sorted(faults, key=lambda fault: (-SEVERITIES.index(fault.severity), -abs(fault.gap))):
        facts: Facts = fault.facts
        if fault.code == "stale-data":
            facts = Since(since=str(fault.facts.since))
        own = Finding(fault.code, fault.severity, [], facts, fault.variant)
        kind = fault.code, "" if fault.code == "drift" else fault.variant
        worst = findings.get(kind, replace(own, check=Changes.check, muted=fault.code in settings.mute))
        findings[kind] = replace(worst, columns=[*worst.columns, *fault.columns])
    return list(findings.values())


def measure_changes(
    before: AuditRecord, after: AuditRecord, c: Comparison | None, faults: list[Fault], findings: list[FindingChange]
) -> Changes:
    """Rows, scores, columns and levels are set beside the last run's; the rest beside the baseline's."""
    changes = Changes(
        previous=before.created,
        same_question=same_question(before, after),
        rows_before=before.data.rows_used,
        rows_after=after.data.rows_used,
        findings=findings,
        coefficients=_coefficient_changes(c) if c else [],
        columns=_column_changes(before, after),
        levels=_level_changes(before, after),
        drift=_drift(c, faults) if c else [],
        baseline=c.baseline.started.isoformat() if c else after.created,
        new_rows=c.tonight.arrived if c else None,
    )
    if (
        c
        and (expected := c.baseline.readings.get(key_of("score")))
        and (score := c.tonight.readings.get(key_of("score")))
    ):
        changes = replace(changes, score_expected=expected.value, score_on_new_rows=score.value)
    return _with_scores(changes, before, after, after.thresholds) if changes.same_question else changes


def _drift(c: Comparison, faults: list[Fault]) -> list[ColumnDrift]:
    """For each column, the reading that shows its fault, or else its mean or its furthest moved share."""
    faulty = {fault.subject: fault.key for fault in faults if fault.variant != "remain"}
    by_subject: dict[str, list[Signal]] = {}
    for signal in c.signals.values():
        if signal.measure in _DRIFT_KINDS:
            by_subject.setdefault(signal.subject, []).append(signal)

    def row(signals: list[Signal]) -> ColumnDrift:
        shown = max(signals, key=lambda s: (s.key == faulty.get(s.subject), s.measure == "mean", abs(s.gaps[0].size)))
        (_, name, level), gap = parts_of(shown.key), shown.telling_gap
        before, after = (as_share(each) if level else each for each in (shown.usual, gap.value))
        if shown.measure == "shape":
            before, after = c.old[name].sd or 0, c.new[name].sd or 0
        return ColumnDrift(
            name=name,
            role=c.old[name].role,
            kind=_DRIFT_KINDS[shown.measure],
            size=abs(gap.size),
            p=gap.p,
            drifted=shown.subject in faulty or shown.departs_tonight,
            level=level or None,
            before=before,
            after=after,
        )

    return sorted(map(row, by_subject.values()), key=lambda row: (not row.drifted, -row.size))


def _coefficient_changes(c: Comparison) -> list[CoefficientChange]:
    """Every coefficient that can be compared, the furthest moved first."""

    def row(signal: Signal) -> CoefficientChange:
        gap = signal.telling_gap
        return CoefficientChange(
            name=parts_of(signal.key)[1],
            before=signal.usual,
            after=gap.value,
            errors=gap.size / gap.se,
            p=gap.p,
            change=None if not signal.departure else "flipped" if signal.usual * gap.value < 0 else "moved",
        )

    rows = [row(signal) for signal in c.signals.values() if signal.measure == "coefficient"]
    return sorted(rows, key=lambda row: (not row.change, -abs(row.errors)))


def _with_scores(changes: Changes, before: AuditRecord, after: AuditRecord, limits: Thresholds) -> Changes:
    old, new = (prediction_score(audit.checks, limits) for audit in (before, after))
    if not (old and new and old.scored == new.scored and is_known(old.value) and is_known(new.value)):
        return changes
    error = math.hypot(*filter(is_known, (old.se, new.se)))
    moved = abs(new.value - old.value) > max(limits.clear_errors * error, limits.score_change)
    return replace(changes, score_before=old.value, score_after=new.value, score_moved=moved)


def _column_changes(before: AuditRecord, after: AuditRecord) -> list[ColumnChange]:
    old, new = ({column.name: column for column in audit.data.columns} for audit in (before, after))

    def change(was: ColumnSummary | None, now: ColumnSummary | None) -> ColumnChangeKind | None:
        if was is None or now is None:
            return "added" if was is None else "gone"
        if (was.role == "predictor") != (now.role == "predictor"):
            return "entered" if now.role == "predictor" else "left"
        return "retyped" if was.kind != now.kind else None

    return [ColumnChange(name=n, change=kind) for n in new | old if (kind := change(old.get(n), new.get(n)))]


def _level_changes(before: AuditRecord, after: AuditRecord) -> list[LevelChange]:
    old = {column.name: column.levels for column in before.data.columns if column.levels}
    return [
        LevelChange(
            name=column.name,
            added=[level for level in column.levels if level not in old[column.name]],
            gone=[level for level in old[column.name] if level not in column.levels],
        )
        for column in after.data.columns
        if column.levels and column.name in old and column.levels.keys() != old[column.name].keys()
    ]
