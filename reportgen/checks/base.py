"""What every check is written against, and how one is run."""

import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Generic, TypeVar, Unpack

from reportgen.checks.needs import Need, first_unmet
from reportgen.checks.support.strays import stray_rows
from reportgen.errors import ReportgenError
from reportgen.model.solvers.fit import NotConverged
from reportgen.model.solvers.significance import Test
from reportgen.results import Chart, CheckResult, Finding, Note
from reportgen.results.measurements.fit import TestRow
from reportgen.results.notes import BEHIND_STRAY_ROWS, EXPLAINED_BY, STRAY_ROWS, UNPROVEN, RemarkParams
from reportgen.results.record import Measurement
from reportgen.results.storage import as_plain
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

M = TypeVar("M", bound=Measurement)
Judgement = Iterator[Finding | Note]

LEVELS_OF_EVIDENCE = ("evidence", "search_evidence", "interaction_evidence", "power_evidence")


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
    can_warn: bool = True
    yields_to_rows: bool = False  # whether it is judged again without any stray rows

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

    @property
    def doubts(self) -> bool:
        return bool(self.findings) or any(note.code in (*UNPROVEN, *EXPLAINED_BY) for note in self.result.remarks)

    @classmethod
    def skipped(cls, reason: Note) -> "Outcome":
        return cls(CheckResult("not_applicable", reason=reason), [])


def remark(code: str, **params: Unpack[RemarkParams]) -> Note:
    return Note(code, dict(params))


def row_for(name: str, test: Test) -> TestRow:
    return TestRow(name=name, statistic=test.statistic, df=test.df, p=test.p)


def assess(check: Check[M], study: Study, charts: bool = True) -> Outcome:
    """Measure and judge, once for each study, and plot. A crash is the caller's to handle."""
    outcome = study.once(check, lambda: _with_rows_first(check, study))
    if not (charts and check.plot and isinstance(measurement := outcome.result.measurement, check.record)):
        return outcome
    return replace(outcome, result=replace(outcome.result, charts=check.plot(study, measurement, outcome.findings)))


def _judged(check: Check[M], study: Study) -> Outcome:
    if reason := first_unmet(check.access, check.needs, study):
        return Outcome.skipped(reason)
    try:
        measurement = check.measure(study)
    except NotApplicable as refusal:
        return Outcome.skipped(refusal.reason)
    said = list(check.judge(measurement, study.settings.thresholds)) if check.judge else []
    findings = [replace(item, check=check.name) for item in said if isinstance(item, Finding)]
    return Outcome(CheckResult("ran", measurement, {}, [item for item in said if isinstance(item, Note)]), findings)


def _with_rows_first(check: Check[M], study: Study) -> Outcome:
    """Rows come before shapes, so the other rows have the last word. Stray rows can fake a flaw, and can hide one."""
    outcome = _judged(check, study)
    if not check.yields_to_rows or outcome.result.status != "ran" or (strays := stray_rows(study)) is None:
        return outcome
    rest, alpha = _judged(check, strays.rest), study.settings.alpha
    if rest.result.status != "ran":
        return outcome
    if theirs := [_short_of_critical(finding) for finding in rest.findings if finding.reaches("warning")]:
        return Outcome(replace(outcome.result, remarks=[remark(BEHIND_STRAY_ROWS)]), theirs)
    # The rest need only bear a flaw out, and not prove it again without its plainest examples.
    limits = study.settings.thresholds
    eased = replace(limits, **dict.fromkeys(LEVELS_OF_EVIDENCE, alpha), skew=limits.skew / 2)
    m = rest.result.measurement
    again = check.judge(m, eased) if check.judge and isinstance(m, check.record) else ()
    if not outcome.doubts or any(isinstance(said, Finding) for said in again):
        return replace(outcome, findings=[_short_of_critical(finding) for finding in outcome.findings])
    return Outcome(replace(outcome.result, remarks=[remark(STRAY_ROWS)]), [])


def _short_of_critical(finding: Finding) -> Finding:
    """Beside stray rows, the size of a wrong shape is not known well enough for that."""
    return replace(finding, severity="warning") if finding.kind.of_shape and finding.reaches("critical") else finding


def findings_of(check: Check[M], study: Study) -> list[Finding]:
    return assess(check, study, charts=False).findings


def measurement_of(check: Check[M], study: Study) -> M | None:
    measurement = assess(check, study, charts=False).result.measurement
    return measurement if isinstance(measurement, check.record) else None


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
