"""One model put through the battery: its checks, and its findings at their final severity."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from reportgen.advice.second_look import behind_the_shape, with_random_folds_doubted
from reportgen.advice.sensitivity import assess_sensitivity
from reportgen.advice.size import (
    conclude_size,
    confirm_overfit,
    needs_rivals,
    with_signal_elsewhere,
    without_chance_faintness,
)
from reportgen.advice.verdicts import answered_by_errors
from reportgen.checks import complexity
from reportgen.checks.base import Outcome, assess, guarded
from reportgen.checks.battery import battery_for
from reportgen.data.missing_codes import with_na
from reportgen.errors import ReportgenError
from reportgen.model.prepare import prepare
from reportgen.results import CheckResult, Finding, FindingCode, measured
from reportgen.results.measurements.advice import Sensitivity
from reportgen.results.storage import as_plain
from reportgen.settings import Settings
from reportgen.study import Study

Warnings = dict[FindingCode, Finding]
Listener = Callable[[str, CheckResult], None]


@dataclass(frozen=True)
class Diagnosis:
    study: Study
    checks: dict[str, CheckResult]
    findings: list[Finding]

    @property
    def warnings(self) -> Warnings:
        return {finding.code: finding for finding in self.findings if finding.reaches("warning")}

    @property
    def unaccepted(self) -> Warnings:
        return {code: finding for code, finding in self.warnings.items() if not finding.muted}

    @property
    def failed(self) -> bool:
        return any(check.status == "failed" for check in self.checks.values())


def diagnose(study: Study, listener: Listener | None = None) -> Diagnosis:
    """`listener` hears of each check as it ends."""
    checks: dict[str, CheckResult] = {}
    findings: list[Finding] = []

    def run(name: str, work: Callable[[], Outcome]) -> None:
        outcome = guarded(work)
        checks[name] = outcome.result
        findings.extend(outcome.findings)
        if listener:
            listener(name, outcome.result)

    for check in battery_for(study):
        if study.is_reported or (check.can_warn and (check is not complexity.CHECK or needs_rivals(study, findings))):
            run(check.name, partial(assess, check, study, charts=study.is_reported))
    findings[:] = [_allowing_for_errors(f, study.settings) for f in as_plain(behind_the_shape(study, checks, findings))]
    findings[:] = confirm_overfit(findings, checks, study.settings.thresholds)
    findings[:] = without_chance_faintness(findings, checks, study.settings.thresholds)
    findings[:] = with_signal_elsewhere(findings, checks, study.settings.thresholds)
    checks["overfit"] = with_random_folds_doubted(checks["overfit"], findings)
    if "complexity" in checks:
        checks["complexity"] = conclude_size(checks["complexity"], findings, study.settings.thresholds)
    run("sensitivity", partial(assess_sensitivity, study, findings))
    return Diagnosis(study, checks, [_tested(f, measured(checks, Sensitivity), study.settings) for f in findings])


def diagnose_under(settings: Settings, study: Study) -> Diagnosis | None:
    """What a new audit of the same table would find under other options; None where it would refuse or fail."""

    def make() -> Diagnosis | None:
        assert study.inputs
        try:
            table = with_na(study.inputs.as_read, (code for code in settings.na if code not in study.settings.na))
            design, roles, inputs = prepare(table, settings, study.inputs.test_frame)
            diagnosis = diagnose(Study(design, settings, roles, inputs, rehearsal=True))
        except ReportgenError:  # as when a test table has a value that the new formula can't take
            return None
        return None if diagnosis.failed or "not-converged" in diagnosis.warnings else diagnosis

    return study.once(settings, make)


def _allowing_for_errors(finding: Finding, settings: Settings) -> Finding:
    return replace(finding, severity="info", variant="answered") if answered_by_errors(finding, settings) else finding


def _tested(finding: Finding, sensitivity: Sensitivity | None, settings: Settings) -> Finding:
    """A finding is as severe as what the refit that tests it does to the conclusions."""
    finding, refit = replace(finding, muted=finding.code in settings.mute), finding.kind.tested_by
    changed = sensitivity.changed.get(refit) if sensitivity and refit else None
    if finding.variant in finding.kind.unproven:
        return replace(finding, severity="warning" if changed else "info", changed_terms=changed)
    if not finding.reaches("warning"):
        # Rows that are not clearly wrong may still be all that a conclusion rests on.
        return replace(finding, changed_terms=changed) if changed and refit == "without_rows" else finding
    return replace(finding, severity="critical" if changed else finding.severity, changed_terms=changed)
