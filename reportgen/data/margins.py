"""What people put around their data: empty rows and columns, footnotes, repeated headers and totals."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.delimited import ragged
from reportgen.data.header import is_value
from reportgen.data.raw import RawColumn, RawTable, cell_text
from reportgen.data.table import Column

MOST_FOOTNOTES = 50
MOST_TOTALS = 3

_FOOTNOTE = re.compile(r"(?i)[*※†©]|#\s|```|(data )?(sources?|notes?|자료|출처|주|단위)\s*\d*\s*[:)]|\(\d+ rows?\b")
_TOTAL = re.compile(
    r"(?i)((grand |sub)?totals?|sum|summe|gesamt|all|overall|average|mean|[합총소]? *계|총합|전체|전국|평균):?"
)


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


def labelled_totals(table: RawTable) -> dict[int, str]:
    """The positions of rows at either end that are called Total or the like, when no row between them is."""
    columns, count = list(table.columns), len(table.row_numbers)
    found: dict[int, str] = {}
    for column in [column for column in columns[:3] if column.is_text and count > 2]:
        for position in dict.fromkeys([0, *range(max(0, count - MOST_TOTALS), count)]):
            text = column.cells[position].as_py() or ""
            if _TOTAL.fullmatch(text.strip()) and pc.sum(pc.equal(column.cells, text)).as_py() == 1:
                found.setdefault(position, text)
    return found


@np.errstate(over="ignore", invalid="ignore")
def sums_up(columns: Iterable[Column], position: int, others: list[int]) -> bool:
    """Whether a row holds the sum or the mean of the rest in at least half of the numeric cells that it fills."""
    agreements = []
    for column in columns:
        if column.kind == "numeric" and not np.isnan(value := column.values[position]):
            rest = np.delete(column.values, others)
            rest = rest[~np.isnan(rest)]
            if len(rest) > 1:
                is_mean = abs(value - rest.mean()) <= 0.05 * rest.std()
                agreements.append(is_mean or abs(value - rest.sum()) <= 0.005 * abs(value))
    return bool(agreements) and 2 * sum(agreements) >= len(agreements)


@np.errstate(over="ignore", invalid="ignore")
def ends_in_bare_sums(columns: Iterable[Column]) -> bool:
    """Whether the last row has no label, and exactly the sum of the rest in each of its two or more numbers."""
    sums = 0
    for column in columns:
        if column.label(-1):
            if column.kind != "numeric" or len(column.values) < 6 or column.values[-1] == 0:
                return False
            rest = column.values[:-1]
            if np.count_nonzero(rest > 0) < 3 or not np.isclose(column.values[-1], np.nansum(rest), 1e-9, 0):
                return False
            sums += 1
    return sums > 1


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
