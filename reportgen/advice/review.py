"""Each finding, once the remedies have shown what mends it."""

from dataclasses import replace
from typing import TypeVar

from reportgen.advice.remedies import remedy_for
from reportgen.advice.verdicts import grouped_by_cause, worst_first
from reportgen.results import AuditRecord, CheckResult, Finding, Note, measured
from reportgen.results.measurements.advice import Remedies

Record = TypeVar("Record", bound=AuditRecord)


def advised(findings: list[Finding], checks: dict[str, CheckResult]) -> list[Finding]:
    """Worst first, each with its remedy and its cause."""
    remedies = measured(checks, Remedies)
    if remedies:
        findings = [replace(f, remedy=remedy_for(f.code, remedies)) if f.reaches("warning") else f for f in findings]
    cured_by = {row.name: row.removes for row in remedies.candidates} if remedies else {}
    return worst_first(grouped_by_cause(findings, cured_by))


def without_advice(audit: Record) -> Record:
    """For broken data, which is told first. The best remedy for a column in two units is a curve, and hides it."""
    withheld = dict.fromkeys(("remedies", "mending"), CheckResult("not_applicable", reason=Note("broken-data")))
    findings = sorted((replace(f, remedy=None) for f in audit.findings), key=lambda f: not f.kind.breaks_data)
    return replace(audit, checks=audit.checks | withheld, findings=findings, next_step=None)
