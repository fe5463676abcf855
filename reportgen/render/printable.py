"""Users' text can hold characters that XML forbids and no font draws, and can be pages long."""

import re
from dataclasses import fields, is_dataclass, replace
from typing import Any

from reportgen.render.document import Document, Heading, Span
from reportgen.results import Chart

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_LONGEST_LABEL = 300
_LABEL_FIELDS = ("title", "subtitle", "header", "rows", "summary", "figures")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def abridged(label: str) -> str:
    """Cut from the middle, since names that begin alike usually differ at the end."""
    kept = _LONGEST_LABEL // 6
    return label if len(label) <= _LONGEST_LABEL else f"{label[: 2 * kept].rstrip()}…{label[-kept:].lstrip()}"


def printable_document(document: Document) -> Document:
    return _cleaned(document)


def _is_label(owner: Any, field: str) -> bool:
    """Prose is as long as it needs to be, and a command or a link is of use only whole."""
    if isinstance(owner, Span):
        return owner.style == "name"
    return field in _LABEL_FIELDS or (isinstance(owner, Heading) and field == "text")


def _cleaned(value: Any, is_label: bool = False) -> Any:
    if isinstance(value, str):
        return printable(abridged(value) if is_label else value)
    if isinstance(value, tuple):
        return tuple(_cleaned(item, is_label) for item in value)
    # Charts are mostly numbers; their few labels are cleaned as they are drawn.
    if is_dataclass(value) and not isinstance(value, type | Chart):
        names = [field.name for field in fields(value)]
        return replace(value, **{name: _cleaned(getattr(value, name), _is_label(value, name)) for name in names})
    return value
