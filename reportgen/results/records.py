"""The records that make up an audit. Their fields are the JSON format: see docs/json.md."""

from dataclasses import dataclass, field
from typing import Any, Literal

from reportgen.results.charts import Chart

SCHEMA_VERSION = 1

Severity = Literal["info", "warning", "critical"]
SEVERITIES: tuple[Severity, ...] = ("info", "warning", "critical")
Verdict = Literal["sound", "caution", "unreliable"]
Row = dict[str, Any]


@dataclass(frozen=True)
class Note:
    """Something to be said, as a catalogue key and the values that fill it in."""

    code: str
    params: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Finding:
    """A problem, or a fact worth knowing. `variant` picks among the wordings of one code."""

    code: str
    severity: Severity
    columns: list[str] = field(default_factory=list)
    params: dict[str, Any] = field(default_factory=dict)
    variant: str = "default"
    check: str = ""
    cause: str | None = None  # the code of the finding that this one is told with
    remedy: str | None = None  # the name of the tested candidate that removes it
    changed_terms: list[str] | None = None  # coefficients whose conclusion it changes; None when not tested
    muted: bool = False

    def reaches(self, severity: Severity) -> bool:
        return SEVERITIES.index(self.severity) >= SEVERITIES.index(severity)


@dataclass(frozen=True)
class CheckResult:
    """The numbers of one check. `reason` says why it did not apply, or how it failed."""

    status: Literal["ran", "not_applicable", "failed"] = "ran"
    metrics: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, list[Row]] = field(default_factory=dict)
    charts: dict[str, Chart] = field(default_factory=dict)
    remarks: list[Note] = field(default_factory=list)  # the answer to the check's question
    reason: Note | None = None


@dataclass(frozen=True)
class Source:
    """Where a table came from and how it was read. It never holds a secret."""

    name: str  # the file's name without its folder; "stdin", "DataFrame", or a database's name
    format: str  # csv, xlsx, parquet, dataframe, ...
    location: str | None = None  # what to give `reportgen audit` to read it again
    sha256: str = ""  # of the file's bytes, or of the values when there is no file
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header_row: int | None = None  # as --header-row counts it


@dataclass(frozen=True)
class ColumnSummary:
    """One column of the table. `missing` counts over all rows read, and the rest over the rows used."""

    name: str
    kind: Literal["numeric", "categorical", "date", "text"]
    role: Literal["target", "predictor", "excluded", "time", "group", "id"]
    missing: int = 0
    reason: Note | None = None  # why it is excluded
    mean: float | None = None
    sd: float | None = None
    quantiles: list[float] = field(default_factory=list)  # minimum, every twentieth, maximum
    levels: dict[str, int] = field(default_factory=dict)  # rows at each level


@dataclass(frozen=True)
class DataSummary:
    """An account of every row and column."""

    source: Source
    rows_read: int
    rows_used: int
    columns: list[ColumnSummary]
    rows_left_out: list[Note] = field(default_factory=list)
    reading: list[Note] = field(default_factory=list)  # what reading skipped or converted


@dataclass(frozen=True)
class ModelSummary:
    """The model that was fitted. `terms` describes each term's factors, for sentences and for the bundle's script."""

    family: Literal["linear", "logistic"]
    formula: str
    target: Row  # described as a term's factors are
    intercept: bool
    predictors: list[str]
    terms: list[Row]
    event: str | None = None
    other_level: str | None = None


@dataclass(frozen=True)
class Verdicts:
    coefficients: Verdict
    predictions: Verdict


@dataclass(frozen=True, repr=False)
class AuditRecord:
    """Everything that a report is made from."""

    schema_version: int
    created: str  # ISO 8601, local time with its offset
    versions: dict[str, str]
    options: dict[str, Any]  # those that differ from the defaults
    data: DataSummary
    model: ModelSummary
    verdicts: Verdicts
    verdict_causes: dict[str, list[str]]  # for each verdict, the finding codes behind it
    findings: list[Finding]  # worst first
    checks: dict[str, CheckResult]
