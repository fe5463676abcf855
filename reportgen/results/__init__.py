"""What an audit found, as frozen, typed records: numbers and codes, with no prose."""

from reportgen.results.audit import SCHEMA_VERSION, AuditRecord, CheckResult, Verdicts, measured
from reportgen.results.charts import Chart, Layer, Panel
from reportgen.results.data import ColumnSummary, DataSummary, Source
from reportgen.results.model import ModelSummary
from reportgen.results.notes import Finding, Note
from reportgen.results.record import is_known
from reportgen.results.registry import FINDING_CODES, FINDINGS, QUESTIONS, SEVERITIES, FindingCode, Severity, Verdict

__all__ = [
    "FINDINGS",
    "FINDING_CODES",
    "QUESTIONS",
    "SCHEMA_VERSION",
    "SEVERITIES",
    "AuditRecord",
    "Chart",
    "CheckResult",
    "ColumnSummary",
    "DataSummary",
    "Finding",
    "FindingCode",
    "Layer",
    "ModelSummary",
    "Note",
    "Panel",
    "Severity",
    "Source",
    "Verdict",
    "Verdicts",
    "is_known",
    "measured",
]
