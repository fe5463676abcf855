"""JSON Lines, and a JSON array of objects."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from reportgen.data.files import Content, as_utf8
from reportgen.data.frames import from_arrow
from reportgen.data.limits import check_shape
from reportgen.data.raw import RawTable, from_objects, numbered
from reportgen.errors import ReportgenError
from reportgen.settings import Settings


def read_json(content: Content, settings: Settings) -> RawTable:
    import pyarrow.json

    content = as_utf8(content, settings.encoding)
    try:
        with content.open_for_arrow() as stream:
            table = pyarrow.json.read_json(stream)
    except pa.ArrowException:  # Arrow takes neither an array nor a key whose values differ in type
        records = list(_records(content))
        keys = list(dict.fromkeys(key for record in records for key in record))
        check_shape(len(records), len(keys))
        columns = (from_objects([record.get(key) for record in records]) for key in keys)
        return RawTable(keys, columns, numbered(len(records)), content.source)
    if table.num_rows == 1 and any(pa.types.is_nested(kind) for kind in table.schema.types):
        raise _not_records(content.source.name)
    return from_arrow(table, content.source)


def _records(content: Content) -> Iterator[dict[str, Any]]:
    data, name = content.read(), content.source.name
    is_array = data.lstrip().startswith(b"[")
    for offset, text in enumerate([data] if is_array else data.splitlines()):
        if not text.strip():
            continue
        try:
            value = json.loads(text)
        except (ValueError, RecursionError) as error:
            line = offset + getattr(error, "lineno", 1)
            raise ReportgenError("json-line-broken", line=line, name=name) from None
        for record in value if is_array else [value]:
            if not isinstance(record, dict):
                raise _not_records(name)
            yield record


def _not_records(name: str) -> ReportgenError:
    return ReportgenError("json-not-records", name=name)
