"""CSV and its kin. Arrow reads a regular file; the csv module reads the rest, and finds the line at fault."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reportgen.data.columns import spelling_matters
from reportgen.data.delimiters import find_delimiter, named_delimiter
from reportgen.data.field_limit import long_fields
from reportgen.data.files import Content, as_utf8
from reportgen.data.header import HEAD_ROWS, Header, Row, find_header
from reportgen.data.ledger import Ledger
from reportgen.data.limits import check_shape
from reportgen.data.numbers import proved_mark, take_apart
from reportgen.data.raw import RawColumn, RawTable, holds_any, numbered
from reportgen.data.table import tidy_text
from reportgen.errors import Phrase, ReportgenError
from reportgen.settings import Settings

HEAD_CHARACTERS = 400_000
BATCH_CELLS = 1_000_000

_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]*', re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_NULL_VALUES = ["", "NA"]
_PLAIN = re.compile(r"(?:(?:-?[0-9]++\.?[0-9]*+(?:[eE][-+]?[0-9]+)?|NA|)\n)*+")
_PROVES_POINT = re.compile(r"\.(?!\d{3}\n)|(?<!\d)0\.|\d{4}\.")


@dataclass(frozen=True)
class _File:
    content: Content
    delimiter: str
    first_lines: list[str]

    def rows(self, lines: Iterable[str], strict: bool = False) -> Any:
        """A csv reader, which takes no notice of spaces around a line or before a field."""
        if self.delimiter == " ":
            lines = (line.replace("\t", " ") for line in lines)
        trimmed = (line.rstrip("\r\n").strip(" ") + "\n" for line in lines)
        return csv.reader(trimmed, delimiter=self.delimiter, skipinitialspace=True, strict=strict)

    def lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.content.open(), "utf-8", newline="")


def read_delimited(content: Content, settings: Settings) -> RawTable:
    try:
        with long_fields:
            return _read(as_utf8(content, settings.encoding), settings)
    except csv.Error as error:
        raise ReportgenError("not-a-text-table", name=content.source.name, detail=error) from None


def ragged(name: str, row: int, fields: int, width: int, is_last: bool) -> ReportgenError:
    if fields > width:
        advice = Phrase("quote-the-delimiter")
    elif is_last:
        advice = Phrase("seems-cut-short")
    else:
        advice = Phrase("mend-the-line")
    if fields == 1:
        return ReportgenError("line-of-one-field", row=row, name=name, width=width, advice=advice)
    return ReportgenError("ragged-line", row=row, name=name, fields=fields, width=width, advice=advice)


def _read(content: Content, settings: Settings) -> RawTable:
    ledger = Ledger()
    lines = _first_lines(content, settings.header_row or 0)
    hint = _SEP_LINE.fullmatch(lines[0]) if lines else None
    given = settings.delimiter or (hint[1] if hint else None)
    file = _File(content, named_delimiter(given) if given else find_delimiter(lines), lines)
    head = list(islice(file.rows(lines), (settings.header_row or 0) + HEAD_ROWS))
    if hint:
        head[0] = []
    check_shape(0, max(map(len, head), default=0))
    header = find_header(head, settings.header_row, ledger)
    body = [row for row in head[header.skipped :] if any(map(str.strip, row))]
    names, width = _fitted_names(file, header, body)

    short_rows: dict[int, int] = {}
    types = _column_types(file, names, [row for row in body if len(row) == width], settings)
    table = _read_regular(file, header, types)
    if table is None:
        table = _read_irregular(file, header, width, short_rows, ledger)
    elif _has_decimal_point(table):
        ledger.decimal_marks.add(".")
    check_shape(table.num_rows, width)
    source = replace(content.source, delimiter=file.delimiter, header_row=header.row)
    columns = [RawColumn(cells) for cells in table.columns]
    rows = numbered(table.num_rows, header.skipped + 1)
    return RawTable(names, columns, rows, source, ledger, laid_out=True, short_rows=short_rows)


def _first_lines(content: Content, header_row: int) -> list[str]:
    """The lines of the first rows. A quoted cell, such as a survey's question, may run over many."""
    lines, size, quotes, rows = [], 0, 0, 0
    with _File(content, ",", []).lines() as stream:
        for line in stream:
            lines.append(line)
            size, quotes = size + len(line), quotes + line.count('"')
            rows += quotes % 2 == 0
            if rows == header_row + HEAD_ROWS or (size > HEAD_CHARACTERS and len(lines) > header_row + 15):
                break
    start = "".join(lines)[:10_000]
    if len(_CONTROL.findall(start)) > max(2, len(start) // 20):
        raise ReportgenError("binary-file", name=content.source.name)
    return lines


def _fitted_names(file: _File, header: Header, body: list[Row]) -> tuple[list[str], int]:
    """The header, made as wide as the rows where only trailing delimiters or R's row names set them apart."""
    names = header.names
    width = Counter(map(len, body)).most_common(1)[0][0] if body else len(names)
    if width == 1 and len(names) <= 1 and body and len(words := body[0][0].split()) > 1 and all(map(take_apart, words)):
        raise ReportgenError("separated-by-spaces")
    if not header.row:
        return [""] * width, width
    if any(name.strip() for name in names[width:]):
        return names, len(names)
    if any(text.strip() for row in body if len(row) == width for text in row[len(names) :]):
        if width == len(names) + 1 and _has_row_names(file, header, [row for row in body if len(row) == width]):
            return ["", *names], width
        return names, len(names)
    return (names + [""] * width)[:width], width


def _has_row_names(file: _File, header: Header, body: list[Row]) -> bool:
    """Whether the field that the header lacks is the first, as R writes it, and not half of a number like 2,5."""
    firsts = [row[0].strip() for row in body]
    if len(set(firsts)) < len(firsts):
        return False
    if file.first_lines[-1].startswith('"') or not any(map(take_apart, firsts)):
        return True
    if not all(map(str.isdecimal, firsts)):
        return False
    mark = "." if proved_mark(take_apart(text) for row in body for text in row) == "." else ","
    for left, right in pairwise(zip(*body, strict=True)) if file.delimiter == "," else ():
        rejoined = (take_apart(f"{a},{b}") for a, b in zip(left, right, strict=True))
        if all(number and mark in number.marks for number in rejoined):
            name, fields, advice = file.content.source.name, len(body[0]), Phrase("row-names-or-commas")
            row = header.skipped + 1
            raise ReportgenError("ragged-line", row=row, name=name, fields=fields, width=fields - 1, advice=advice)
    return True


def _column_types(file: _File, names: list[str], body: list[Row], settings: Settings) -> list[pa.DataType]:
    """Columns that begin with plain numbers are left to the parser, unless 1.234 might be in thousands."""
    named = spelling_matters(settings)
    no_commas = settings.decimal == "." or (file.delimiter == "," and not any("," in "".join(row) for row in body))
    types = [pa.string()] * len(names)
    for j, cells in enumerate(zip(*body, strict=True)):
        text = "\n".join(cells) + "\n"
        if not _PLAIN.fullmatch(text) or tidy_text(names[j]) in named:
            continue
        if settings.decimal != "," and (no_commas or _PROVES_POINT.search(text)):
            types[j] = pa.float64()
        elif text.replace("\n", "").replace("-", "").replace("NA", "").isdigit():
            types[j] = pa.int64()
    return types


def _has_decimal_point(table: pa.Table) -> bool:
    starts = (cells[:HEAD_ROWS] for cells in table.columns if pa.types.is_floating(cells.type))
    return any(pc.any(pc.not_equal(cells, pc.floor(cells))).as_py() for cells in starts)


def _read_regular(file: _File, header: Header, types: list[pa.DataType]) -> pa.Table | None:
    """The rows of a file in which every line has all its fields, or None."""
    start = "".join(file.first_lines)
    if file.delimiter == " " or not file.delimiter.isascii() or file.delimiter + ' "' in start:
        return None
    reader = file.rows(file.first_lines)
    list(islice(reader, header.skipped))
    offset = len("".join(file.first_lines[: reader.line_num]).encode())
    keys = [str(j) for j in range(len(types))]
    # R quotes every name and label, so that its bare NA is always a missing value.
    quotes_labels = bool(header.row) and file.first_lines[reader.line_num - 1].startswith('"')
    # A column that begins with numbers may have text further down, and then all are read as text and cast.
    for column_types in dict.fromkeys([tuple(types), (pa.string(),) * len(types)]):
        try:
            with file.content.open_for_arrow() as stream:
                stream.seek(offset)
                table = pyarrow.csv.read_csv(
                    stream,
                    pyarrow.csv.ReadOptions(column_names=keys, block_size=max(1 << 20, 4_000 * len(keys))),
                    pyarrow.csv.ParseOptions(
                        delimiter=file.delimiter, newlines_in_values='"' in start, ignore_empty_lines=False
                    ),
                    pyarrow.csv.ConvertOptions(
                        column_types=dict(zip(keys, column_types, strict=True)),
                        null_values=_NULL_VALUES,
                        strings_can_be_null=quotes_labels,
                        quoted_strings_can_be_null=not quotes_labels,
                    ),
                )
        except pa.ArrowInvalid:
            continue
        if _may_have_open_quote(file, table):
            return None
        blanks = [] if quotes_labels else _NULL_VALUES
        return pa.table([_cast(cells, kind, blanks) for cells, kind in zip(table.columns, types, strict=True)], keys)
    return None


def _cast(cells: pa.ChunkedArray, kind: pa.DataType, blanks: list[str]) -> pa.ChunkedArray:
    """Text as numbers of that kind, if every cell is one or is among the `blanks`."""
    if cells.type == kind:
        return cells
    is_blank = pc.is_in(cells, pa.array(blanks, pa.string()))
    try:
        return (pc.if_else(is_blank, None, cells) if pc.any(is_blank).as_py() else cells).cast(kind)
    except pa.ArrowInvalid:
        return cells


def _may_have_open_quote(file: _File, table: pa.Table) -> bool:
    """Arrow lets a quote that is never closed swallow the lines after it."""
    with file.content.open() as stream:
        stream.seek(max(0, stream.seek(0, io.SEEK_END) - 10_000))
        if stream.read().rpartition(b"\n")[2].count(b'"') % 2:
            return True
    return any(holds_any(cells, "\r\n") for cells in table.columns if pa.types.is_string(cells.type))


def _read_irregular(file: _File, header: Header, width: int, short_rows: dict[int, int], ledger: Ledger) -> pa.Table:
    """Every row as text. Short rows are padded and listed, since only a later look can tell a footnote."""
    schema = pa.schema([(str(j), pa.string()) for j in range(width)])
    batches = []
    rows = _checked_rows(file, header, width, short_rows, ledger)
    while batch := list(islice(rows, max(1, BATCH_CELLS // width))):
        batches.append(pa.record_batch([pa.array(cells, pa.string()) for cells in zip(*batch, strict=True)], schema))
    return pa.Table.from_batches(batches, schema)


def _checked_rows(file: _File, header: Header, width: int, short_rows: dict[int, int], ledger: Ledger) -> Iterator[Row]:
    name = file.content.source.name
    with file.lines() as lines:
        list(islice(file.rows(lines), header.skipped))
        reader = file.rows(lines, strict=True)
        number = header.skipped
        try:
            for number, row in enumerate(reader, start=header.skipped + 1):
                if len(row) == width:
                    yield row
                    continue
                if file.delimiter.join(row).startswith("# "):
                    ledger.rows("comment-rows", [number], row[0])
                    row.clear()
                if any(map(str.strip, row[width:])):
                    raise ragged(name, number, len(row), width, is_last=False)
                if len(row) < width and any(text.strip("\x1a \t\0") for text in row):
                    short_rows[number] = len(row)
                    if len(short_rows) > HEAD_ROWS:
                        raise ragged(name, *next(iter(short_rows.items())), width, is_last=False)
                elif len(row) < width:
                    row.clear()
                yield (row + [""] * width)[:width]
        except csv.Error:
            raise ReportgenError("quote-not-closed", line=number + 1, name=name) from None
