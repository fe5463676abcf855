"""The whole examination of one study: the battery, then the advice that rests on it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from reportgen.advice.remedies import remedy_for, try_remedies
from reportgen.advice.sensitivity import TESTED_BY, assess_sensitivity
from reportgen.advice.size import conclude_size, confirm_overfit
from reportgen.advice.verdicts import answered_by_errors, grouped_by_cause, worst_first
from reportgen.checks.battery import BATTERY, Outcome, assess, guarded, name_of
from reportgen.model.study import Study
from reportgen.results import CheckResult, Finding


def review(study: Study, on_result: Callable[[str, CheckResult], None]) -> tuple[dict[str, CheckResult], list[Finding]]:
    settings = study.settings
    checks: dict[str, CheckResult] = {}
    findings: list[Finding] = []

    def run(name: str, work: Callable[[], Outcome]) -> None:
        outcome = guarded(work)
        checks[name] = outcome.result
        findings.extend(
            replace(f, severity="info", variant="answered", params=f.params | {"errors": settings.errors})
            if answered_by_errors(f, settings)
            else f
            for f in outcome.findings
        )
        on_result(name, outcome.result)

    for check in BATTERY:
        run(name_of(check), partial(assess, check, study))
    findings[:] = confirm_overfit(findings, checks, settings.thresholds)
    checks["complexity"] = conclude_size(checks["complexity"], findings, settings.thresholds)
    run("sensitivity", partial(assess_sensitivity, study, findings, checks["fit"]))
    run("remedies", partial(try_remedies, study, findings))

    candidates = checks["remedies"].tables.get("candidates", [])

    def advised(finding: Finding) -> Finding:
        finding = replace(finding, muted=finding.code in settings.mute)
        if not finding.reaches("warning"):
            return finding
        changed = checks["sensitivity"].metrics.get("changed", {}).get(TESTED_BY.get(finding.code))
        remedy = remedy_for(finding.code, candidates, checks["remedies"].metrics.get("recommended"))
        return replace(
            finding, severity="critical" if changed else finding.severity, changed_terms=changed, remedy=remedy
        )

    cured_by = {row["name"]: row["removes"] for row in candidates}
    return checks, worst_first(grouped_by_cause([advised(finding) for finding in findings], cured_by))
