"""The fixed battery, in the order of the report, and how one check is run."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import ModuleType

from reportgen.checks import (
    anova,
    classification,
    collinearity,
    comparison,
    complexity,
    data_quality,
    fit,
    independence,
    influence,
    leakage,
    linearity,
    normality,
    overfit,
    sample_size,
    variance,
    worth,
)
from reportgen.checks.base import NotApplicable
from reportgen.errors import ReportgenError
from reportgen.model.study import Study
from reportgen.results import CheckResult, Finding, Note
from reportgen.results.plain import as_plain

BATTERY: tuple[ModuleType, ...] = (
    fit, anova, comparison, data_quality, leakage, sample_size, collinearity, linearity, variance, normality,
    independence, influence, overfit, classification, complexity, worth,
)  # fmt: skip


@dataclass(frozen=True)
class Outcome:
    result: CheckResult
    findings: list[Finding]


def name_of(check: ModuleType) -> str:
    return check.__name__.rpartition(".")[2]


def assess(check: ModuleType, study: Study, charts: bool = True) -> Outcome:
    """Measure, judge and plot. A crash is the caller's to handle."""
    try:
        result = check.measure(study)
    except NotApplicable as refusal:
        return Outcome(CheckResult("not_applicable", reason=refusal.reason), [])
    said = list(check.judge(result, study.settings.thresholds))
    findings = [replace(item, check=name_of(check)) for item in said if isinstance(item, Finding)]
    drawn = check.plot(study, result, findings) if charts and hasattr(check, "plot") else {}
    return Outcome(replace(result, remarks=[item for item in said if isinstance(item, Note)], charts=drawn), findings)


def findings_of(check: ModuleType, study: Study) -> list[Finding]:
    """For a model that is only being tried, which may be asked more than once."""
    if (name := name_of(check)) not in study.known_findings:
        study.known_findings[name] = assess(check, study, charts=False).findings
    return study.known_findings[name]


def guarded(work: Callable[[], Outcome]) -> Outcome:
    """One check's crash loses that check and not the report. The outcome holds only plain Python values."""
    try:
        outcome = work()
    except ReportgenError:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        reason = Note(
            "failed", {"error": f"{type(error).__name__}: {error}", "function": place.name, "line": place.lineno}
        )
        return Outcome(CheckResult("failed", reason=reason), [])
    return Outcome(as_plain(outcome.result), as_plain(outcome.findings))
