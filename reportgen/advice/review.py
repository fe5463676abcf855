"""Each finding, once the refits and the remedies have shown what it does and what mends it."""

from dataclasses import replace

from reportgen.advice.remedies import remedy_for
from reportgen.advice.verdicts import answered_by_errors, grouped_by_cause, worst_first
from reportgen.results import CheckResult, Finding, measured
from reportgen.results.measurements.advice import Remedies, Sensitivity
from reportgen.settings import Settings


def allowing_for_errors(finding: Finding, settings: Settings) -> Finding:
    return replace(finding, severity="info", variant="answered") if answered_by_errors(finding, settings) else finding


def advised(findings: list[Finding], checks: dict[str, CheckResult], settings: Settings) -> list[Finding]:
    """Worst first, each with its remedy, its cause and the conclusions that it changes."""
    sensitivity, remedies = measured(checks, Sensitivity), measured(checks, Remedies)

    def advise(finding: Finding) -> Finding:
        finding, refit = replace(finding, muted=finding.code in settings.mute), finding.kind.tested_by
        changed = sensitivity.changed.get(refit) if sensitivity and refit else None
        if finding.variant in finding.kind.unproven:
            return replace(finding, severity="warning" if changed else "info", changed_terms=changed)
        if not finding.reaches("warning"):
            return finding
        remedy = remedy_for(finding.code, remedies) if remedies else None
        severity = "critical" if changed else finding.severity
        return replace(finding, severity=severity, changed_terms=changed, remedy=remedy)

    cured_by = {row.name: row.removes for row in remedies.candidates} if remedies else {}
    return worst_first(grouped_by_cause([advise(finding) for finding in findings], cured_by))
