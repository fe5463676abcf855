"""What one check's finding says about another check's answer."""

from dataclasses import replace
from typing import Any

from reportgen.advice.reshaping import straightened
from reportgen.checks import independence, influence, variance
from reportgen.checks.base import Check, assess, remark
from reportgen.model.solvers.fit import NotConverged
from reportgen.results import CheckResult, Finding
from reportgen.results.notes import BEHIND_A_SHAPE, RELATED_ROWS
from reportgen.study import Study

_LOOKING_AGAIN: tuple[Check[Any], ...] = (variance.CHECK, independence.CHECK, influence.CHECK)
# Far rows sway any curve that is drawn through them, which says nothing against the user's own model.
_HIDDEN = ("heteroscedasticity", "autocorrelation", "outlier")


def behind_the_shape(study: Study, checks: dict[str, CheckResult], findings: list[Finding]) -> list[Finding]:
    """A missed shape's errors drown those that are related, uneven or out of line.

    Returns the findings, with those that show once the shape is allowed for. Their checks get a remark that says so.
    """
    warnings = [finding for finding in findings if finding.reaches("warning")]
    if study.sample is not study or (variant := straightened(study, warnings)) is None:
        return findings
    for check in _LOOKING_AGAIN:
        if checks[check.name].status != "ran" or any(finding.check == check.name for finding in warnings):
            continue
        try:
            found = assess(check, variant, charts=False).findings
        except NotConverged:
            continue
        if hidden := [finding for finding in found if finding.reaches("warning") and finding.code in _HIDDEN]:
            findings = [*(finding for finding in findings if finding.check != check.name), *hidden]
            checks[check.name] = replace(checks[check.name], remarks=[remark(BEHIND_A_SHAPE)])
    return findings


def with_random_folds_doubted(overfit: CheckResult, findings: list[Finding]) -> CheckResult:
    if overfit.status != "ran" or not any(finding.params.inflates_score for finding in findings):
        return overfit
    return replace(overfit, remarks=[*(note for note in overfit.remarks if note.code != "holds"), remark(RELATED_ROWS)])
