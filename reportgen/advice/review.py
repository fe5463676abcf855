"""Each finding, once the remedies have shown what mends it."""

from dataclasses import replace

from reportgen.advice.remedies import remedy_for
from reportgen.advice.verdicts import grouped_by_cause, worst_first
from reportgen.results import CheckResult, Finding, measured
from reportgen.results.measurements.advice import Remedies


def advised(findings: list[Finding], checks: dict[str, CheckResult]) -> list[Finding]:
    """Worst first, each with its remedy and its cause."""
    remedies = measured(checks, Remedies)
    if remedies:
        findings = [replace(f, remedy=remedy_for(f.code, remedies)) if f.reaches("warning") else f for f in findings]
    cured_by = {row.name: row.removes for row in remedies.candidates} if remedies else {}
    return worst_first(grouped_by_cause(findings, cured_by))
