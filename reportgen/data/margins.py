"""What people put around their data: empty rows and columns, footnotes and repeated headers."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.delimited import ragged
from reportgen.data.header import is_value
from reportgen.data.raw import RawColumn, RawTable, cell_text
from reportgen.errors import ReportgenError

MOST_FOOTNOTES = 50

_FOOTNOTE = re.compile(r"(?i)[*※†©]|#\s|```|(data )?(sources?|notes?|자료|출처|주|단위)\s*\d*\s*[:)]|\(\d+ rows?\b")


def trim(table: RawTable) -> None:
    """Take out the rows and columns that hold no data."""
    columns = list(table.columns)
    kept = [bool(name.strip()) or not _blank(column).all() for name, column in zip(table.header, columns, strict=True)]
    if not all(kept):
        gaps = [position for position, keep in enumerate(kept) if not keep and any(kept[position:])]
        table.ledger.note("empty-columns", n=kept.count(False), gaps=gaps)
    table.header = [name for name, keep in zip(table.header, kept, strict=True) if keep]
    table.columns = columns = [column for column, keep in zip(columns, kept, strict=True) if keep]

    empty = _rows_where(len(table.row_numbers), (_blank(column) for column in columns))
    footnotes = _footnotes(columns, empty)
    _require_one_order(table, columns)
    headers = _repeated_headers(table.header, columns) & ~empty
    if footnotes:
        table.ledger.rows("footnotes", table.row_numbers[footnotes], " ".join(_row(columns, footnotes[0])))
    table.ledger.rows("empty-rows", table.row_numbers[empty])
    table.ledger.rows("repeated-headers", table.row_numbers[headers])
    drop_rows(table, [*np.flatnonzero(empty | headers), *footnotes])

    for number, fields in table.short_rows.items():
        if number in table.row_numbers:
            raise ragged(table.source.name, number, fields, len(kept), number == table.row_numbers[-1])


def drop_rows(table: RawTable, positions: list[int]) -> None:
    if positions:
        keep = np.ones(len(table.row_numbers), bool)
        keep[positions] = False
        mask, count = pa.array(keep), int(keep.sum())
        at_end = keep[:count].all()  # a slice copies nothing
        table.columns = [
            RawColumn(c.cells[:count] if at_end else c.cells.filter(mask), c.stored) for c in table.columns
        ]
        table.row_numbers = table.row_numbers[keep]


def _blank(column: RawColumn) -> np.ndarray:
    blank = pc.equal(pc.utf8_trim_whitespace(column.cells), "") if column.is_text else pc.is_null(column.cells)
    return pc.fill_null(blank, True).to_numpy(zero_copy_only=False)


def _rows_where(count: int, tests: Iterable[np.ndarray]) -> np.ndarray:
    """The rows that pass the test of every column. One column nearly always settles it."""
    passed = np.ones(count, bool)
    for test in tests:
        passed &= test
        if not passed.any():
            break
    return passed


def _repeated_headers(header: list[str], columns: list[RawColumn]) -> np.ndarray:
    """Files that were joined end to end keep each one's header."""
    count = len(columns[0].cells) if columns else 0
    if len(columns) < 2 or not all(column.is_text for column in columns):
        return np.zeros(count, bool)
    matches = (
        pc.fill_null(pc.equal(pc.utf8_trim(column.cells, " \ufeff"), name.strip()), False).to_numpy(
            zero_copy_only=False
        )
        for name, column in zip(header, columns, strict=True)
    )
    return _rows_where(count, matches)


def _require_one_order(table: RawTable, columns: list[RawColumn]) -> None:
    """Under a second header with its names in another order, the columns would be mixed."""
    names = [name.strip() for name in table.header]
    if len(set(names)) < 2 or not all(names) or not all(column.is_text for column in columns):
        return
    named = (pc.is_in(column.cells, pa.array(names)).to_numpy(zero_copy_only=False) for column in columns)
    positions = np.flatnonzero(_rows_where(len(table.row_numbers), named)).tolist()
    # Where most rows are made of the names, they are data under a first row that is no header.
    for position in positions if 2 * len(positions) < len(table.row_numbers) else ():
        if (row := _row(columns, position)) != names and sorted(row) == sorted(names):
            raise ReportgenError("header-reordered", name=table.source.name, row=table.row_numbers.item(position))


def _row(columns: list[RawColumn], position: int) -> list[str]:
    return [cell_text(column.cells[position].as_py()).strip() for column in columns]


def _footnotes(columns: list[RawColumn], empty: np.ndarray) -> list[int]:
    """The rows of words at the end, from the first that is set apart, reads as a note, or stands under numbers."""
    if len(columns) < 2 or not columns[0].is_text:
        return []
    filled = np.flatnonzero(~empty).tolist()
    tail: list[int] = []
    for position in reversed(filled[1:][-MOST_FOOTNOTES:]):
        first, *rest = _row(columns, position)
        marked = _FOOTNOTE.match(first) and not (all(rest) and any(map(is_value, rest)))
        if not marked and (any(rest) or is_value(first) or not any(map(str.isalpha, first))):
            break
        tail.insert(0, position)
    for k, position in enumerate(tail):
        text, above = (cell_text(columns[0].cells[i].as_py()).strip() for i in (position, position - 1))
        if (
            empty[position - 1]
            or _FOOTNOTE.match(text)
            or is_value(above)
            or len(text.split()) > len(above.split()) + 4
        ):
            return tail[k:]
    return []
