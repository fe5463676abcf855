"""What every format's reader returns: cells that have not been given a type yet."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.data.ledger import Ledger
from reportgen.data.table import spelt
from reportgen.results import Source

Cells: TypeAlias = pa.Array | pa.ChunkedArray


@dataclass(frozen=True)
class RawColumn:
    """`stored` holds the spellings of true numbers among text, which no decimal mark may reinterpret."""

    cells: Cells
    stored: frozenset[str] = frozenset()

    @property
    def is_text(self) -> bool:
        kind = self.cells.type
        return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


@dataclass
class RawTable:
    """`columns` may be a generator, so that a large source is never held twice."""

    header: list[str]
    columns: Iterable[RawColumn]
    row_numbers: np.ndarray
    source: Source
    ledger: Ledger = field(default_factory=Ledger)
    laid_out: bool = False  # a person may have put empty rows, totals and footnotes in it
    short_rows: dict[int, int] = field(default_factory=dict)  # row number -> fields; an error unless it is a footnote


def numbered(rows: int, first: int = 1) -> np.ndarray:
    return np.arange(first, first + rows)


def holds_any(cells: Cells, characters: str) -> bool:
    """Whether a column of text has any of some ASCII characters. Its bytes are searched, far faster than its cells."""
    for chunk in cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]:
        _, offsets, data = chunk.buffers()
        if data and len(chunk):
            bounds = np.frombuffer(offsets, np.int32 if pa.types.is_string(chunk.type) else np.int64)
            text = data[int(bounds[chunk.offset]) : int(bounds[chunk.offset + len(chunk)])].to_pybytes()
            if any(character in text for character in characters.encode()):
                return True
    return False


def cell_text(value: Any) -> str:
    """Any Python value as a person would type it into a cell; empty for a missing one."""
    if isinstance(value, str):
        return value
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else spelt(value)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def from_objects(values: Sequence[Any]) -> RawColumn:
    """A column of Python values, which may be of several types."""
    types = set(map(type, values)) - {type(None)}
    if types <= {float, int, str} and (str not in types or not any(v for v in values if type(v) is str)):
        numbers = [None if v == "" else v for v in values] if str in types else values
        try:
            return RawColumn(pa.array(numbers, pa.int64() if types == {int} else pa.float64()))
        except (OverflowError, pa.ArrowInvalid):
            pass  # integers too long for a machine number keep their digits as text
    stored = frozenset(cell_text(v) for v in values if isinstance(v, float | np.floating | Decimal))
    return RawColumn(pa.chunked_array([pa.array(map(cell_text, values), pa.large_string())]), stored - {""})
