"""What changed since the last run, worked out from the two audits alone and kept in the later one."""

import math
from dataclasses import replace

from reportgen.advice.verdicts import give_verdicts, worst_first
from reportgen.api import Audit
from reportgen.checks.base import Outcome, guarded
from reportgen.jobs.coefficients import coefficients_of, comparable, disagreement, least_df, same_question
from reportgen.jobs.drift import measure_drift
from reportgen.results import SEVERITIES, AuditRecord, CheckResult, ColumnSummary, Finding, FindingCode, is_known
from reportgen.results.facts import Drift, Since
from reportgen.results.headline import prediction_score
from reportgen.results.measurements.runs import (
    Changes,
    CoefficientChange,
    ColumnChange,
    ColumnChangeKind,
    ColumnDrift,
    FindingChange,
    FindingChangeKind,
    LevelChange,
)
from reportgen.settings import Settings
from reportgen.thresholds import Thresholds


def with_changes(audit: Audit, previous: AuditRecord, settings: Settings) -> Audit:
    outcome = guarded(lambda: _compare(previous, audit, settings))
    checks = audit.checks | {"changes": outcome.result}
    findings = worst_first([*audit.findings, *outcome.findings])
    verdicts, causes = give_verdicts(findings, checks, audit.thresholds)
    return replace(audit, checks=checks, findings=findings, verdicts=verdicts, verdict_causes=causes)


def _compare(before: AuditRecord, after: AuditRecord, settings: Settings) -> Outcome:
    drift = measure_drift(before.data, after.data, settings.thresholds)
    found = [
        replace(finding, check="changes", muted=finding.code in settings.mute)
        for finding in (_drift_finding(drift), _stale_finding(before, after))
        if finding
    ]
    alike = same_question(before, after)
    changes = Changes(
        previous=before.created,
        same_question=alike,
        rows_before=before.data.rows_used,
        rows_after=after.data.rows_used,
        findings=_finding_changes(before, replace(after, findings=worst_first([*after.findings, *found]))),
        coefficients=_coefficient_changes(before, after, settings.alpha) if alike else [],
        columns=_column_changes(before, after),
        levels=_level_changes(before, after),
        drift=drift,
    )
    if alike:
        changes = _with_scores(changes, before, after, settings.thresholds)
    return Outcome(CheckResult(measurement=changes), found)


def _drift_finding(drift: list[ColumnDrift]) -> Finding | None:
    moved = [row for row in drift if row.drifted]
    if not moved:
        return None
    worst = moved[0]
    facts = Drift(column=worst.name, before=worst.before, after=worst.after, level=worst.level)
    variant = "default" if worst.kind == "mean" else worst.kind
    return Finding("drift", "warning", [row.name for row in moved], facts, variant)


def _stale_finding(before: AuditRecord, after: AuditRecord) -> Finding | None:
    old, new = before.data.source, after.data.source
    same_source = bool(new.sha256) and (old.sha256, old.sheet) == (new.sha256, new.sheet)
    if not (same_source or _same_values(before, after)):
        return None
    since = next((f.params for f in before.findings if isinstance(f.params, Since)), Since(since=before.created))
    return Finding("stale-data", "warning", [], since, "default" if same_source else "values")


def _same_values(before: AuditRecord, after: AuditRecord) -> bool:
    """A fresh export of old rows has new bytes, if only a timestamp or another order, but the same sums."""

    def sums(audit: AuditRecord) -> tuple[object, list[float]]:
        columns = [
            column for column in audit.data.columns if column.role in ("target", "predictor", "exposure", "predictions")
        ]
        estimates = [row.estimate for row in coefficients_of(audit) if not row.aliased]
        numbers = [*(value for column in columns for value in (column.mean, column.sd)), *estimates]
        exact = audit.data.rows_used, len(numbers), [(c.name, c.levels, c.quantiles) for c in columns]
        return exact, [number or 0.0 for number in numbers]

    (old_exact, old), (new_exact, new) = sums(before), sums(after)
    return old_exact == new_exact and all(
        math.isclose(one, other, rel_tol=1e-7, abs_tol=1e-12) for one, other in zip(old, new, strict=True)
    )


def _warnings(audit: AuditRecord) -> dict[FindingCode, Finding]:
    """For each code that reaches a warning, its worst finding with the columns of them all."""
    merged: dict[FindingCode, Finding] = {}
    for finding in audit.findings:
        if finding.reaches("warning"):
            worst = merged.get(finding.code, finding)
            merged[finding.code] = replace(worst, columns=list(dict.fromkeys(worst.columns + finding.columns)))
    return merged


def _finding_changes(before: AuditRecord, after: AuditRecord) -> list[FindingChange]:
    # What is itself a change since the last run is new each time, and a quiet night after it undoes nothing.
    old = {code: finding for code, finding in _warnings(before).items() if not finding.kind.is_change}
    new = _warnings(after)

    def change(was: Finding | None, now: Finding | None) -> FindingChangeKind | None:
        if was is None:
            return "new"
        if now is None:
            check = after.checks.get(was.check)
            return "resolved" if was.check == "changes" or (check and check.status == "ran") else None
        rise = SEVERITIES.index(now.severity) - SEVERITIES.index(was.severity)
        if rise > 0 or (now.kind.about_columns and set(now.columns) - set(was.columns)):
            return "worse"
        return "eased" if rise < 0 else None

    return [
        FindingChange(name=code, change=kind, severity=finding.severity, columns=finding.columns, muted=finding.muted)
        for code, finding in (new | {code: old[code] for code in old if code not in new}).items()
        if (kind := change(old.get(code), new.get(code)))
    ]


def _coefficient_changes(before: AuditRecord, after: AuditRecord, alpha: float) -> list[CoefficientChange]:
    """Every coefficient that can be compared, the furthest moved first. `p` allows for their number."""
    old, new = comparable(before, after), comparable(after, before)
    pairs = [(old[name], new[name]) for name in new if name in old]
    rows = []
    for was, now in pairs:
        p = min(1.0, len(pairs) * disagreement([was, now], least_df([before, after])))
        # An effect near zero changes sign by chance on every other run.
        flipped = was.estimate * now.estimate < 0 and (p < alpha or (was.p < alpha and now.p < alpha))
        rows.append(
            CoefficientChange(
                name=now.name,
                before=was.estimate,
                after=now.estimate,
                errors=(now.estimate - was.estimate) / math.hypot(was.se, now.se),
                p=p,
                change="flipped" if flipped else "moved" if p < alpha else None,
            )
        )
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
