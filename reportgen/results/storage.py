"""An audit as strict JSON, and back: null for a number that doesn't exist, and "Infinity" for an infinite one."""

import json
import math
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

from reportgen.errors import Phrase, ReportgenError
from reportgen.results.audit import SCHEMA_VERSION, AuditRecord, CheckResult
from reportgen.results.charts import Layer
from reportgen.results.measurements import MEASUREMENTS
from reportgen.results.migrations import migrated
from reportgen.results.private.withholding import for_output
from reportgen.results.record import Record
from reportgen.results.registry import FINDINGS, QUESTIONS
from reportgen.validation import objection

if TYPE_CHECKING:
    import pydantic

# The checks that a report has a place for, whether or not they ran.
_ALWAYS_STORED = ("fit", "anova", "comparison", "complexity", "worth", "sensitivity", "remedies")


def as_plain(value: Any) -> Any:
    """The same records, with NumPy's values as Python's."""
    if isinstance(value, float):
        return float(value)
    if value is None or isinstance(value, str | int | Layer):
        return value
    if isinstance(value, dict):
        return {key: as_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_plain(item) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{field.name: as_plain(getattr(value, field.name)) for field in fields(value)})
    return as_plain(value.tolist())


def to_json(record: AuditRecord) -> str:
    shared = for_output(record)
    stored = {field.name: _encoded(getattr(shared, field.name)) for field in fields(AuditRecord)}
    return json.dumps(stored, ensure_ascii=False, allow_nan=False, separators=(",", ":")) + "\n"


def _encoded(value: Any) -> Any:
    if isinstance(value, float):
        return (
            value if math.isfinite(value) else None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
        )
    if isinstance(value, dict):
        return {key: _encoded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encoded(item) for item in value]
    if isinstance(value, Layer):
        return {field.name: item for field in fields(value) if (item := getattr(value, field.name))}
    if isinstance(value, CheckResult):
        parts = ("status", "metrics", "tables", "charts", "remarks", "reason")
        return {part: _encoded(getattr(value, part)) for part in parts}
    if isinstance(value, Record):
        return _encoded(value.as_dict())
    if is_dataclass(value):
        return {field.name: _encoded(getattr(value, field.name)) for field in fields(value)}
    return value


def from_json(text: bytes, name: str) -> AuditRecord:
    """Of any schema so far. Each measurement and finding is checked against its record."""
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError):
        raise ReportgenError("stored-not-json", name=name) from None
    version = stored.get("schema_version") if isinstance(stored, dict) else None
    if not isinstance(version, int) or version < 1:
        raise ReportgenError("stored-not-an-audit", name=name)
    if version > SCHEMA_VERSION:
        raise ReportgenError("stored-too-new", name=name, version=version, newest=SCHEMA_VERSION)
    try:
        return _decoded(migrated(stored), name)
    except KeyError as error:
        raise ReportgenError(
            "stored-damaged", name=name, place=error.args[0], problem=Phrase("value-required")
        ) from None
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise ReportgenError("stored-misshapen", name=name) from error


def _decoded(stored: dict[str, Any], name: str) -> AuditRecord:
    import pydantic

    def validated(record: type, values: Any, *place: str | int) -> Any:
        try:
            return _adapter(record).validate_python(values)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, (*place, *first["loc"])))
            raise ReportgenError("stored-damaged", name=name, place=where, problem=objection(first)) from None

    for part, names in (("verdict_causes", QUESTIONS), ("checks", _ALWAYS_STORED)):
        if missing := [key for key in names if key not in stored[part]]:
            raise KeyError(f"{part}.{missing[0]}")
    for position, finding in enumerate(stored["findings"]):
        if kind := FINDINGS.get(finding["code"]):
            finding["params"] = validated(kind.facts, finding["params"], "findings", position, "params")
    for check, result in stored["checks"].items():
        if check not in MEASUREMENTS:
            raise ReportgenError("stored-misshapen", name=name)
        if result["status"] == "ran":
            values = result["metrics"] | result["tables"]
            result["measurement"] = validated(MEASUREMENTS[check], values, "checks", check)
    return validated(AuditRecord, stored)


@cache
def _adapter(record: type) -> "pydantic.TypeAdapter[Any]":
    import pydantic

    return pydantic.TypeAdapter(record)
