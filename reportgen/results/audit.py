"""The record of one audit. Its fields are the JSON format: see docs/json.md."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar

from reportgen.results.charts import Chart
from reportgen.results.data import DataSummary
from reportgen.results.measurements.advice import NextStep
from reportgen.results.model import ModelSummary
from reportgen.results.notes import Finding, Note
from reportgen.results.record import Measurement
from reportgen.results.registry import QUESTIONS, FindingCode, Question, Verdict
from reportgen.thresholds import Thresholds

SCHEMA_VERSION = 2

M = TypeVar("M", bound=Measurement)


@dataclass(frozen=True)
class CheckResult:
    """The outcome of one check. `reason` says why it did not apply, or how it failed."""

    status: Literal["ran", "not_applicable", "failed"] = "ran"
    measurement: Measurement | None = None
    charts: dict[str, Chart] = field(default_factory=dict)
    remarks: list[Note] = field(default_factory=list)  # the answer to the check's question
    reason: Note | None = None
    # Of a check that failed. It names this machine's files, so it is never stored.
    traceback: str = field(default="", compare=False, repr=False)

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """The measurement's single values, as users and the JSON have them."""
        return self._values(tables=False)

    @cached_property
    def tables(self) -> dict[str, list[dict[str, Any]]]:
        """The same for its tables."""
        return self._values(tables=True)

    def _values(self, tables: bool) -> dict[str, Any]:
        if self.measurement is None:
            return {}
        names = self.measurement.table_types()
        return {name: value for name, value in self.measurement.as_dict().items() if (name in names) == tables}


def measured(checks: dict[str, CheckResult], record: type[M]) -> M | None:
    """One check's measurement; None where the check did not run."""
    measurement = checks[record.check].measurement if record.check in checks else None
    return measurement if isinstance(measurement, record) else None


@dataclass(frozen=True)
class Verdicts:
    coefficients: Verdict | None  # None for a model that has none
    predictions: Verdict


@dataclass(frozen=True, repr=False)
class AuditRecord:
    """Everything that a report is made from."""

    schema_version: int
    created: str  # ISO 8601, local time with its offset
    versions: dict[str, str]
    options: dict[str, Any]  # those that differ from the defaults
    thresholds: Thresholds  # all of them, so that a later release quotes those that were in force
    data: DataSummary
    model: ModelSummary
    verdicts: Verdicts
    verdict_causes: dict[Question, list[FindingCode]]  # for each verdict, the findings behind it
    findings: list[Finding]  # worst first
    checks: dict[str, CheckResult]
    next_step: NextStep | None = None

    def measured(self, record: type[M]) -> M | None:
        return measured(self.checks, record)

    @property
    def questions(self) -> tuple[Question, ...]:
        """Those that it has a verdict on."""
        return QUESTIONS if self.verdicts.coefficients else ("predictions",)
