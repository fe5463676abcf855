"""An audit without its row names, quoted cells and extremes."""

import math
from dataclasses import replace
from typing import Any, TypeVar

from reportgen.results import facts
from reportgen.results.audit import AuditRecord, CheckResult
from reportgen.results.data import ColumnSummary
from reportgen.results.locations import with_options, without_machine
from reportgen.results.measurements import data, prediction, residuals, runs, scoring, segments
from reportgen.results.notes import Finding, Note
from reportgen.results.private import FEWEST_ROWS, POOLED, WITHHELD
from reportgen.results.private.charts import private_charts
from reportgen.results.record import Record, RowName

A = TypeVar("A", bound=AuditRecord)

# What takes the place of each field that tells of single rows or cells.
_BLANKS: dict[type[Record], dict[str, Any]] = {
    data.DataQuality: {"repeated_rows": [], "codes": [], "unparsed": []},
    data.TargetRange: {"lowest": math.nan, "highest": math.nan, "pile_value": math.nan},
    residuals.Influence: {"rows": [], "strays": [], "pivotal": [], "pinned_rows": [], "outlier_row": None},
    prediction.Overfit: {"worst_row": None},
    scoring.Gap: {"label": WITHHELD},
    scoring.ErrorSegment: {"like_row": None, "low": None, "high": None},
    facts.WeakSegment: {"like_row": None, "low": None, "high": None},
    facts.ScoreGap: {"label": None},
    facts.SuspectCells: {"values": [], "rows": []},
    facts.Outliers: {"observed": math.nan, "expected": math.nan},
    facts.Pile: {"value": math.nan},
    facts.Misfit: {"lowest": math.nan, "highest": math.nan},
    facts.RepeatedRows: {"rows": []},
    facts.Departure: {"level": None, "added": None, "gone": None},
}
_TIMES = ("since", "until", "recovered")
_QUOTES = {"rows": [], "examples": [], "text": ""}


def is_private(audit: AuditRecord) -> bool:
    return bool(audit.options.get("private"))


def for_output(audit: A) -> A:
    """As it is written in any format. A job and --by add their comparisons after an audit was first `withheld`."""
    audit = without_machine(audit)
    if not is_private(audit):
        return audit
    audit = with_options(audit, {"query": lambda _: WITHHELD})
    withholder = _Withholder(audit)
    added = {name: withholder.check(audit.checks[name]) for name in ("changes", "segments") if name in audit.checks}
    return replace(audit, checks=audit.checks | added, findings=withholder.findings())


def withheld(audit: AuditRecord) -> AuditRecord:
    withholder, summary = _Withholder(audit), audit.data
    pooled = [column.name for column in summary.columns if POOLED in column.levels]
    summary = replace(
        summary,
        columns=[_without_extremes(column, summary.rows_used) for column in summary.columns],
        rows_left_out=list(map(_unquoted, summary.rows_left_out)),
        reading=[*map(_unquoted, summary.reading), Note("private", {"columns": pooled, "fewest": FEWEST_ROWS})],
    )
    findings = withholder.findings()
    checks = {name: withholder.check(check) for name, check in audit.checks.items()}
    return replace(audit, data=summary, findings=findings, checks=checks)


def _without_extremes(column: ColumnSummary, rows_used: int) -> ColumnSummary:
    """Each outer quantile becomes the nearest that has ten rows at or beyond it."""
    if not column.quantiles:
        return column
    last, rows = len(column.quantiles) - 1, max(rows_used - column.missing, 2)
    outer = min(math.ceil(last * (FEWEST_ROWS - 1) / (rows - 1)), last // 2)
    return replace(column, quantiles=[column.quantiles[min(max(k, outer), last - outer)] for k in range(last + 1)])


def _unquoted(note: Note) -> Note:
    blanks = {name: blank for name, blank in _QUOTES.items() if isinstance(note.params.get(name), list | str)}
    return Note(note.code, note.params | blanks | ({"unquoted": True} if blanks else {}))


class _Withholder:
    def __init__(self, audit: AuditRecord) -> None:
        self._audit, self._columns = audit, {column.name: column for column in audit.data.columns}
        self._aliases: dict[RowName, str] = {}
        m = audit.measured(scoring.Scoring)
        self._rows = min(audit.data.rows_used, m.rows) if m else audit.data.rows_used
        self._first_and_last = (m.periods[0].name, m.periods[-1].last) if m and m.periods else ()

    def findings(self) -> list[Finding]:
        findings = []
        for finding in self._audit.findings:
            params = self._record(finding.params)
            if isinstance(params, facts.WeakSegment):
                is_named = finding.variant != "unpredicted" and self._may_name(finding.columns[0], params.rows)
                params = params if is_named else replace(params, label=None)
            findings.append(replace(finding, params=params))
        return findings

    def check(self, check: CheckResult) -> CheckResult:
        reason = check.reason
        if reason and "error" in reason.params:  # an error may quote anything, so only its kind is kept
            reason = Note(reason.code, {"error": reason.params["error"].partition(":")[0]})
        charts = private_charts(check.charts, self._rows)
        return replace(check, measurement=self._record(check.measurement), charts=charts, reason=reason)

    def _record(self, value: Any) -> Any:
        if isinstance(value, list):
            is_thin = any(
                isinstance(row, prediction.CalibrationGroup | scoring.LiftGroup) and row.rows < FEWEST_ROWS
                for row in value
            )
            return [] if is_thin else list(map(self._record, value))
        if not isinstance(value, Record):
            return value
        inner = {name: self._record(each) for name, each in vars(value).items()}
        return replace(value, **inner | _BLANKS.get(type(value), {}) | self._changes(value))

    def _changes(self, record: Record) -> dict[str, Any]:
        """Those that depend on the values."""
        match record:
            case facts.NamedRows():
                rows = list(map(self._alias, record.rows))
                return {"rows": rows, "labels": [WITHHELD] * len(record.labels)}
            case residuals.Influence():
                return {"stray_rows": list(map(self._alias, record.stray_rows))}
            case scoring.ErrorSegment() if record.label is None or not self._may_name(record.column, record.rows):
                return {"name": f"{record.column}[{WITHHELD}]", "label": None}
            case scoring.Period():
                return {"name": self._time(record.name), "last": self._time(record.last)}
            case scoring.Shift() | facts.NewRows():
                return {name: self._time(getattr(record, name)) for name in _TIMES}
            case segments.Segment():
                return {"error": record.error and WITHHELD, "fault": record.fault and WITHHELD}
            case runs.ColumnDrift() if record.level not in (None, *self._levels(record.name)):
                return {"level": WITHHELD}
        return {}

    def _alias(self, row: RowName) -> str:
        """Rows are still counted, and told apart."""
        return self._aliases.setdefault(row, f"#{len(self._aliases) + 1}")

    def _time(self, label: str | None) -> str | None:
        return WITHHELD if label in self._first_and_last or (label and not self._first_and_last) else label

    def _levels(self, name: str) -> list[str]:
        return list(self._columns[name].levels) if name in self._columns else []

    def _may_name(self, name: str, rows: int) -> bool:
        """A group's label is often a person's."""
        return rows >= FEWEST_ROWS and name in self._columns and self._columns[name].role in ("predictor", "segment")
