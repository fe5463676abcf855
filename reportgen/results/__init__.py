"""What an audit found, as plain frozen data: numbers and codes, with no prose."""

from reportgen.results.charts import Chart, Layer, Panel
from reportgen.results.records import (
    SCHEMA_VERSION,
    SEVERITIES,
    AuditRecord,
    CheckResult,
    ColumnSummary,
    DataSummary,
    Finding,
    ModelSummary,
    Note,
    Row,
    Severity,
    Source,
    Verdict,
    Verdicts,
)

__all__ = [
    "SCHEMA_VERSION",
    "SEVERITIES",
    "AuditRecord",
    "Chart",
    "CheckResult",
    "ColumnSummary",
    "DataSummary",
    "Finding",
    "Layer",
    "ModelSummary",
    "Note",
    "Panel",
    "Row",
    "Severity",
    "Source",
    "Verdict",
    "Verdicts",
]
