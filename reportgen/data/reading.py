"""The way in: any source to a typed Table."""

import copy
import hashlib
import os
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen.data import database, files, frames, margins, statistical, subtotals, totals
from reportgen.data.columns import ColumnReader
from reportgen.data.delimited import read_delimited
from reportgen.data.header import column_names
from reportgen.data.missing_codes import without_missing_codes
from reportgen.data.raw import RawColumn, RawTable
from reportgen.data.records import read_json
from reportgen.data.table import Column, Table
from reportgen.data.workbook import read_workbook
from reportgen.errors import ReportgenError
from reportgen.settings import Settings

RELEASE_BYTES = 32_000_000

_READERS = {
    "csv": read_delimited,
    "jsonl": read_json,
    "parquet": frames.read_parquet,
    "feather": frames.read_feather,
    "sqlite": database.read_sqlite,
    **dict.fromkeys(["xlsx", "xlsb", "xls", "ods"], read_workbook),
    **dict.fromkeys(statistical.FORMATS, statistical.read_statistical),
}


def read_table(source: object, settings: Settings) -> Table:
    """Read a path, "-" for standard input, a database URL or a frame. docs/reading.md gives the rules."""
    raw = _read_raw(source, settings)
    if raw.laid_out:
        margins.trim(raw)
    if not raw.header:
        raise ReportgenError("no-columns", name=raw.source.name)
    if not len(raw.row_numbers):
        raise ReportgenError("no-rows", name=raw.source.name)
    names = column_names(raw.header, raw.ledger)
    columns = _without_totals(raw, names, settings) if raw.laid_out else _typed(raw, names, settings)
    if settings.target:  # a formula takes its columns as they are, as in R
        columns = without_missing_codes(columns, raw.ledger)
    origin = raw.source if raw.source.sha256 else replace(raw.source, sha256=_fingerprint(columns))
    return Table(columns, raw.row_numbers, origin, raw.ledger.notes())


def _read_raw(source: object, settings: Settings) -> RawTable:
    if frames.is_frame(source):
        return frames.read_frame(source)
    if not isinstance(source, str | os.PathLike):
        raise ReportgenError("data-wrong-type", kind=type(source).__name__)
    location = os.fsdecode(source)
    if database.is_url(location):
        return database.read_url(location, settings)
    content = files.load(location)
    return _READERS[content.source.format](content, settings)


def _typed(raw: RawTable, names: list[str], settings: Settings) -> dict[str, Column]:
    reader = ColumnReader(settings, raw.row_numbers, raw.source.delimiter, raw.ledger)
    return reader.read_all(zip(names, _handed_over(raw), strict=True))


def _handed_over(raw: RawTable) -> Iterator[RawColumn]:
    """The raw columns, each given back to the system once it is typed, so that the table is not held twice."""
    columns = raw.columns
    stream = (columns.pop(0) for _ in range(len(columns))) if isinstance(columns, list) else columns
    pool = pa.default_memory_pool()
    for position, column in enumerate(stream, start=1):
        yield column
        if position % max(1, RELEASE_BYTES // (8 * len(raw.row_numbers))) == 0:
            pool.release_unused()


def _without_totals(raw: RawTable, names: list[str], settings: Settings) -> dict[str, Column]:
    """A row called Total is left out only if its numbers bear that out: it is also the name of a company."""
    ends = totals.labelled_totals(raw)
    suspects = [rows for rows in subtotals.find_suspects(raw) if rows.labels.keys() - ends.keys()]
    if ends or suspects:
        trial = replace(raw, columns=list(raw.columns), ledger=copy.deepcopy(raw.ledger))
        columns = _typed(trial, names, settings)
        inner = subtotals.confirmed(suspects, [c.values for c in columns.values() if c.kind == "numeric"])
        found = sorted({*inner, *(p for p in ends if totals.sums_up(columns.values(), p, [*ends, *inner]))})
        if not found:
            raw.ledger = trial.ledger
        _note_totals(raw, found, ends, suspects)
        if found:
            margins.drop_rows(raw, found)
            columns = _typed(raw, names, settings)
    else:
        columns = _typed(raw, names, settings)
    if totals.ends_in_bare_sums(columns.values()):
        raw.ledger.rows("total-rows", raw.row_numbers[-1:])
        raw.row_numbers = raw.row_numbers[:-1]
        return {name: replace(column, values=column.values[:-1]) for name, column in columns.items()}
    return columns


def _note_totals(raw: RawTable, found: list[int], ends: dict[int, str], suspects: list[subtotals.Suspects]) -> None:
    labels = {position: label for rows in suspects if rows.word for position, label in rows.labels.items()} | ends
    unmistakable = {position for rows in suspects if rows.is_unmistakable for position in rows.labels}
    for code, positions in (
        ("total-rows", found),
        ("total-kept", sorted(ends.keys() - found)),
        ("subtotals-kept", sorted(unmistakable.difference(found, ends))),
    ):
        if positions:
            raw.ledger.rows(code, raw.row_numbers[positions], labels.get(positions[0], ""))


def _fingerprint(columns: dict[str, Column]) -> str:
    digest = hashlib.sha256()
    for column in columns.values():
        digest.update(repr((column.name, column.kind, column.levels)).encode())
        digest.update(np.ascontiguousarray(column.values).view(np.uint8).data)
    return digest.hexdigest()
