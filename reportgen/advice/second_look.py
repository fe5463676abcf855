"""What one check's finding says about another check's answer."""

from dataclasses import replace
from typing import Any

from reportgen.advice.reshaping import straightened
from reportgen.checks import independence, influence, interaction, linearity, variance
from reportgen.checks.base import Check, Outcome, assess, remark
from reportgen.model.solvers.fit import NotConverged
from reportgen.results import CheckResult, Finding
from reportgen.results.facts import CurveShare, Product
from reportgen.results.notes import BEHIND_A_SHAPE, DROWNED, NOT_JUDGED, RELATED_ROWS
from reportgen.study import Study

_LOOKING_AGAIN: tuple[Check[Any], ...] = (variance.CHECK, independence.CHECK, influence.CHECK)
# Far rows sway any curve that is drawn through them, which says nothing against the user's own model.
_HIDDEN = ("heteroscedasticity", "autocorrelation", "outlier")
_DROWNED: tuple[Check[Any], ...] = (variance.CHECK, independence.CHECK)
_SHAPES = ("nonlinearity", "interaction")


def behind_the_shape(study: Study, checks: dict[str, CheckResult], findings: list[Finding]) -> list[Finding]:
    """A missed shape's errors drown those that are related, uneven or out of line.

    Returns the findings, with those that show once the shape is allowed for. Their checks get a remark that says so,
    and so does one whose pass the second look can't confirm.
    """
    warnings = [finding for finding in findings if finding.reaches("warning")]
    if not (shapes := [finding for finding in warnings if finding.code in _SHAPES]):
        return findings
    variant = straightened(study, shapes) if study.sample is study else None
    left = [*_findings(linearity.CHECK, variant), *_findings(interaction.CHECK, variant)] if variant else shapes
    still_drowned = _drowns(left, study)
    for check in _LOOKING_AGAIN:
        if checks[check.name].status != "ran" or any(finding.check == check.name for finding in warnings):
            continue
        again = _outcome(check, variant) if variant else None
        if hidden := [f for f in (again.findings if again else []) if f.reaches("warning") and f.code in _HIDDEN]:
            findings = [*(finding for finding in findings if finding.check != check.name), *hidden]
            checks[check.name] = replace(checks[check.name], remarks=[remark(BEHIND_A_SHAPE)])
        elif (
            check in _DROWNED and _passed(result := checks[check.name]) and (still_drowned or (again and again.doubts))
        ):
            checks[check.name] = replace(result, remarks=[*result.remarks[1:], remark(DROWNED)])
    return findings


def _outcome(check: Check[Any], study: Study) -> Outcome | None:
    try:
        return assess(check, study, charts=False)
    except NotConverged:
        return None


def _findings(check: Check[Any], study: Study) -> list[Finding]:
    return outcome.findings if (outcome := _outcome(check, study)) else []


def _drowns(findings: list[Finding], study: Study) -> bool:
    """Whether a missed shape makes up much of the errors."""
    shares = [f.params.share for f in findings if isinstance(f.params, CurveShare | Product)]
    return max(shares, default=0) >= study.settings.thresholds.drowning_share


def _passed(result: CheckResult) -> bool:
    return not Outcome(result, []).doubts and not any(note.code in NOT_JUDGED for note in result.remarks)


def with_random_folds_doubted(overfit: CheckResult, findings: list[Finding]) -> CheckResult:
    if overfit.status != "ran" or not any(finding.params.inflates_score for finding in findings):
        return overfit
    return replace(overfit, remarks=[*(note for note in overfit.remarks if note.code != "holds"), remark(RELATED_ROWS)])
