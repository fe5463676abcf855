"""What every check is written against, and how one is run."""

import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Generic, TypeVar, Unpack

from reportgen.checks.needs import Need, first_unmet
from reportgen.errors import ReportgenError
from reportgen.model.solvers.fit import NotConverged
from reportgen.model.solvers.significance import Test
from reportgen.results import Chart, CheckResult, Finding, Note
from reportgen.results.measurements.fit import TestRow
from reportgen.results.notes import RemarkParams
from reportgen.results.record import Measurement
from reportgen.results.storage import as_plain
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

M = TypeVar("M", bound=Measurement)
Judgement = Iterator[Finding | Note]


@dataclass(frozen=True, kw_only=True)
class Check(Generic[M]):
    """One question about a model. It is "not applicable" where the study lacks the access or any of the needs."""

    record: type[M]
    access: Access
    needs: tuple[Need, ...] = ()
    measure: Callable[[Study], M]
    judge: Callable[[M, Thresholds], Judgement] | None = None  # pure: from the numbers alone
    plot: Callable[[Study, M, list[Finding]], dict[str, Chart]] | None = None
    judges_remedies: bool = True  # whether it is run again on each model that is tried

    @property
    def name(self) -> str:
        return self.record.check


class NotApplicable(Exception):
    """Raised by `measure` when only measuring shows that the check's question has no answer."""

    def __init__(self, code: str) -> None:
        self.reason = Note(code)


@dataclass(frozen=True)
class Outcome:
    result: CheckResult
    findings: list[Finding]

    @classmethod
    def skipped(cls, reason: Note) -> "Outcome":
        return cls(CheckResult("not_applicable", reason=reason), [])


def remark(code: str, **params: Unpack[RemarkParams]) -> Note:
    return Note(code, dict(params))


def row_for(name: str, test: Test) -> TestRow:
    return TestRow(name=name, statistic=test.statistic, df=test.df, p=test.p)


def assess(check: Check[M], study: Study, charts: bool = True) -> Outcome:
    """Measure, judge and plot. A crash is the caller's to handle."""
    if reason := first_unmet(check.access, check.needs, study):
        return Outcome.skipped(reason)
    try:
        measurement = check.measure(study)
    except NotApplicable as refusal:
        return Outcome.skipped(refusal.reason)
    said = list(check.judge(measurement, study.settings.thresholds)) if check.judge else []
    findings = [replace(item, check=check.name) for item in said if isinstance(item, Finding)]
    drawn = check.plot(study, measurement, findings) if charts and check.plot else {}
    return Outcome(CheckResult("ran", measurement, drawn, [item for item in said if isinstance(item, Note)]), findings)


def findings_of(check: Check[M], study: Study) -> list[Finding]:
    """For a model that is only being tried, which may be asked more than once."""
    if check.name not in study.known_findings:
        study.known_findings[check.name] = assess(check, study, charts=False).findings
    return study.known_findings[check.name]


def guarded(work: Callable[[], Outcome]) -> Outcome:
    """One check's crash loses that check and not the report. The outcome holds only plain Python values."""
    try:
        outcome = work()
    except ReportgenError:
        raise
    except Exception as error:
        code = "refit-not-converged" if isinstance(error, NotConverged) else "failed"
        reason = Note(code, {"error": f"{type(error).__name__}: {error}".removesuffix(": ")})
        return Outcome(CheckResult("failed", reason=reason, traceback="".join(traceback.format_exception(error))), [])
    return Outcome(as_plain(outcome.result), as_plain(outcome.findings))
