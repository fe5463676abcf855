"""Plain values and strict JSON: None for a number that doesn't exist, and "Infinity" for an infinite one."""

import json
import math
from dataclasses import fields, is_dataclass, replace
from typing import Any

from reportgen.errors import ReportgenError
from reportgen.results.charts import Layer
from reportgen.results.records import SCHEMA_VERSION, AuditRecord
from reportgen.validation import objection

_INFINITIES = {"Infinity": math.inf, "-Infinity": -math.inf}
# Under these keys "Infinity" is a name from the user's data.
_TEXT_KEYS = {
    "name", "column", "coefficient", "driver", "event", "other_level", "text", "sheet", "title", "author", "course",
    "date", "target", "positive", "time", "group", "by", "id", "test", "templates", "location", "segment", "job",
}  # fmt: skip


def as_plain(value: Any) -> Any:
    """The same records, with NumPy's values as Python's and NaN as None."""
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    if value is None or isinstance(value, str | int | Layer):
        return value
    if isinstance(value, dict):
        return {key: as_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_plain(item) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{field.name: as_plain(getattr(value, field.name)) for field in fields(value)})
    return as_plain(value.tolist())


def _encoded(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if isinstance(value, dict):
        return {key: _encoded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encoded(item) for item in value]
    if isinstance(value, Layer):
        return {field.name: item for field in fields(value) if (item := getattr(value, field.name))}
    if is_dataclass(value):
        return {field.name: _encoded(getattr(value, field.name)) for field in fields(value)}
    return value


def to_json(record: AuditRecord) -> str:
    return json.dumps(_encoded(record), ensure_ascii=False, allow_nan=False, separators=(",", ":")) + "\n"


def _with_infinities(mapping: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _INFINITIES.get(value, value) if isinstance(value, str) and key not in _TEXT_KEYS else value
        for key, value in mapping.items()
    }


def from_json(text: bytes, name: str) -> AuditRecord:
    import pydantic

    try:
        stored = json.loads(text, object_hook=_with_infinities)
    except (ValueError, RecursionError):
        raise ReportgenError("stored-not-json", name=name) from None
    version = stored.get("schema_version") if isinstance(stored, dict) else None
    if not isinstance(version, int):
        raise ReportgenError("stored-not-an-audit", name=name)
    if version > SCHEMA_VERSION:
        raise ReportgenError("stored-too-new", name=name, version=version, newest=SCHEMA_VERSION)
    try:
        return pydantic.TypeAdapter(AuditRecord).validate_python(stored)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        raise ReportgenError(
            "stored-damaged", name=name, place=".".join(map(str, first["loc"])), problem=objection(first)
        ) from None
