"""From findings to the two verdicts, by way of what the remedies and the refits showed."""

import math
from dataclasses import replace

from reportgen.results import FINDING_CODES, SEVERITIES, CheckResult, Finding, FindingCode, Verdict, Verdicts
from reportgen.results.headline import prediction_score
from reportgen.results.registry import Question, Weight
from reportgen.settings import Settings
from reportgen.thresholds import Thresholds


def answered_by_errors(finding: Finding, settings: Settings) -> bool:
    """Whether the chosen standard errors already allow for a finding."""
    return settings.errors in finding.kind.answered_by.get(finding.variant, ())


def worst_first(findings: list[Finding]) -> list[Finding]:
    def place(finding: Finding) -> float:
        """Rows come before shapes."""
        is_own_cause = finding.variant in finding.kind.own_causes
        return FINDING_CODES.index("nonlinearity") - 0.5 if is_own_cause else FINDING_CODES.index(finding.code)

    return sorted(findings, key=lambda f: (-SEVERITIES.index(f.severity), place(f)))


def _brings(cause: Finding, other: Finding) -> bool:
    if cause.kind.of_shape and other.variant in other.kind.own_causes:
        return False
    in_one_column = not set(other.columns[:1]).isdisjoint(cause.columns)
    return other.code in cause.kind.brings or (in_one_column and other.code in cause.kind.brings_in_column)


def grouped_by_cause(findings: list[Finding], cured_by: dict[str, list[FindingCode]]) -> list[Finding]:
    """Ties each warning to an earlier one that is known to cause it, or whose remedy was seen to remove it too."""
    warnings = sorted(
        (finding for finding in findings if finding.reaches("warning")),
        key=lambda f: (f.kind.cause_rank or math.inf, f.variant in f.kind.symptoms, FINDING_CODES.index(f.code)),
    )

    def shares_remedy(*pair: Finding) -> bool:
        # Dropping terms ends many findings at once without showing that they share a cause.
        cured = cured_by.get(pair[0].remedy or "", [])
        return all(f.remedy == pair[0].remedy and f.code in cured and f.kind.of_shape for f in pair)

    causes: dict[FindingCode, FindingCode] = {}
    for position, root in enumerate(warnings):
        if root.code not in causes:
            for other in warnings[position + 1 :]:
                if other.code != root.code and (_brings(root, other) or shares_remedy(root, other)):
                    causes.setdefault(other.code, root.code)
    return [replace(finding, cause=causes.get(finding.code)) for finding in findings]


def give_verdicts(
    findings: list[Finding], checks: dict[str, CheckResult], limits: Thresholds
) -> tuple[Verdicts, dict[Question, list[FindingCode]]]:
    """The verdicts, and the findings behind each. A failed check never leaves one sound."""
    a_check_failed = any(check.status == "failed" for check in checks.values())
    warnings, scores = [finding for finding in findings if finding.reaches("warning")], prediction_score(checks, limits)
    on_coefficients = [(f, f.kind.coefficients) for f in warnings]
    on_coefficients += [(f, "caution") for f in findings if f.changed_terms and f not in warnings]
    coefficients, behind_coefficients = _weigh(on_coefficients, a_check_failed)
    is_strong = scores is not None and scores.judged >= limits.strong_score
    on_predictions = [
        (f, "caution" if is_strong and f.kind.of_shape and f.kind.predictions == "full" else f.kind.predictions)
        for f in warnings
    ]
    on_predictions += [
        (f, "caution") for f in findings if f.variant in f.kind.notes_on_predictions or f.params.inflates_score
    ]
    has_coefficients = not ((reason := checks["fit"].reason) and reason.code == "no-coefficients")
    # With only one verdict, it is the one that rows left out bear on.
    on_predictions += [(f, "caution") for f in warnings if f.code == "missing-data" and not has_coefficients]
    predictions, behind_predictions = _weigh(on_predictions, a_check_failed)
    if predictions != "unreliable" and scores and not scores.beats_baseline:
        predictions, behind_predictions = "unreliable", []
    elif predictions == "sound" and scores and (scores.is_weak or scores.is_unproven):
        predictions = "caution"
    if not has_coefficients:
        return Verdicts(None, predictions), {"coefficients": [], "predictions": behind_predictions}
    return Verdicts(coefficients, predictions), {"coefficients": behind_coefficients, "predictions": behind_predictions}


def _weigh(weights: list[tuple[Finding, Weight | None]], a_check_failed: bool) -> tuple[Verdict, list[FindingCode]]:
    weighing = [f.code for f, weight in weights if weight and (weight != "if-critical" or f.reaches("critical"))]
    fatal = [f.code for f, weight in weights if weight == "fatal" or (weight == "full" and f.reaches("critical"))]
    verdict: Verdict = "unreliable" if fatal else "caution" if weighing or a_check_failed else "sound"
    return verdict, list(dict.fromkeys(fatal or weighing))
