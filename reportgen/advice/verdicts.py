"""From findings to the two verdicts, by way of what the remedies and the refits showed."""

from dataclasses import replace

from reportgen.results import SEVERITIES, CheckResult, Finding, Verdict, Verdicts
from reportgen.settings import FINDING_CODES, Settings

# How a finding weighs on each verdict. Under "full" a warning means caution and a critical finding unreliable;
# "caution" never goes further than that; "fatal" always does.
_WEIGHTS = {
    "leakage": ("full", "full"),
    "perfect-fit": ("full", "caution"),
    "too-few-rows": ("full", "full"),
    "separation": ("full", "caution"),
    "no-signal": ("caution", "fatal"),
    "overfit": (None, "full"),
    "suspect-values": ("full", "full"),
    "aliased": ("full", None),
    "nonlinearity": ("full", "full"),
    "influential-rows": ("full", None),
    "collinearity": ("full", None),
    "autocorrelation": ("full", None),
    "heteroscedasticity": ("full", None),
    "non-normal": ("full", None),
    "miscalibration": (None, "full"),
    "imbalance": (None, "caution"),
    "missing-data": ("caution", None),
    "duplicate-rows": ("caution", "caution"),
    "drift": (None, "caution"),
    "stale-data": (None, None),
}
_NOTES_ON_PREDICTIONS = {("no-signal", "faint"), ("overfit", "one-row")}
# Faces of one wrong shape. Dropping terms ends many findings at once without showing that they share a cause.
_OF_RESIDUALS = {"nonlinearity", "heteroscedasticity", "non-normal", "influential-rows", "miscalibration"}
# What each cause is known to bring with it.
_CONSEQUENCES = {
    "leakage": ("perfect-fit", "separation", *_OF_RESIDUALS),
    "too-few-rows": ("perfect-fit", "separation", "overfit", "miscalibration"),
    "no-signal": ("overfit", "miscalibration"),
    "overfit": ("miscalibration",),
    "separation": ("miscalibration",),
}
# What each brings with it when both name the same column.
_CONSEQUENCES_IN_A_COLUMN = {
    "suspect-values": ("nonlinearity", "influential-rows", "heteroscedasticity"),
    "nonlinearity": ("influential-rows", "heteroscedasticity"),
}


def answered_by_errors(finding: Finding, settings: Settings) -> bool:
    """Whether the chosen standard errors already allow for a finding."""
    if finding.code == "autocorrelation":
        return settings.errors == "cluster" or (settings.errors == "hac" and finding.variant != "clustered")
    return finding.code == "heteroscedasticity" and settings.errors != "classic"


def worst_first(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (-SEVERITIES.index(f.severity), FINDING_CODES.index(f.code)))


def _brings(cause: Finding, other: Finding) -> bool:
    if other.code in _CONSEQUENCES_IN_A_COLUMN.get(cause.code, ()) and set(other.columns[:1]) & set(cause.columns):
        return True
    return other.code in _CONSEQUENCES.get(cause.code, ())


def grouped_by_cause(findings: list[Finding], cured_by: dict[str, list[str]]) -> list[Finding]:
    """Ties each warning to an earlier one that is known to cause it, or whose remedy was seen to remove it too."""
    warnings = sorted(
        (f for f in findings if f.reaches("warning")),
        key=lambda f: (
            list(_CONSEQUENCES).index(f.code)
            if f.code in _CONSEQUENCES
            else len(_CONSEQUENCES) + FINDING_CODES.index(f.code)
        ),
    )
    causes: dict[str, str] = {}
    for position, root in enumerate(warnings):
        if root.code not in causes:
            cured = cured_by.get(root.remedy or "", [])
            for other in warnings[position + 1 :]:
                shares_remedy = other.remedy == root.remedy and {root.code, other.code} <= set(cured) & _OF_RESIDUALS
                if other.code != root.code and (_brings(root, other) or shares_remedy):
                    causes.setdefault(other.code, root.code)
    return [replace(finding, cause=causes.get(finding.code)) for finding in findings]


def give_verdicts(findings: list[Finding], checks: dict[str, CheckResult]) -> tuple[Verdicts, dict[str, list[str]]]:
    """The verdicts, and the finding codes behind each. A failed check never leaves one sound."""
    a_check_failed = any(check.status == "failed" for check in checks.values())
    verdicts: dict[str, Verdict] = {}
    causes = {}
    for side, question in enumerate(("coefficients", "predictions")):
        weighing = [(f, weight) for f in findings if f.reaches("warning") and (weight := _WEIGHTS[f.code][side])]
        if question == "predictions":
            weighing += [(f, "caution") for f in findings if (f.code, f.variant) in _NOTES_ON_PREDICTIONS]
        fatal = [f.code for f, weight in weighing if weight == "fatal" or (weight == "full" and f.reaches("critical"))]
        causes[question] = list(dict.fromkeys(fatal or [f.code for f, _ in weighing]))
        verdicts[question] = "unreliable" if fatal else "caution" if weighing or a_check_failed else "sound"
    if verdicts["predictions"] != "unreliable" and not checks["overfit"].metrics.get("beats_baseline", True):
        verdicts["predictions"], causes["predictions"] = "unreliable", []
    return Verdicts(**verdicts), causes
