"""Users' text can hold characters that XML forbids and no font draws."""

import re
from dataclasses import fields, is_dataclass, replace
from typing import Any

from reportgen.render.document import Document
from reportgen.results import Chart

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def printable_document(document: Document) -> Document:
    return _cleaned(document)


def _cleaned(value: Any) -> Any:
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, tuple):
        return tuple(map(_cleaned, value))
    # Charts are mostly numbers; their few labels are cleaned as they are drawn.
    if is_dataclass(value) and not isinstance(value, type | Chart):
        return replace(value, **{field.name: _cleaned(getattr(value, field.name)) for field in fields(value)})
    return value
