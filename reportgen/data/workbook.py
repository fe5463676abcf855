"""Excel and OpenDocument workbooks."""

import datetime
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from reportgen.data.files import Content, damage_reported
from reportgen.data.header import HEAD_ROWS, find_header, is_value
from reportgen.data.ledger import LISTED, Ledger
from reportgen.data.limits import MAX_SHEET_CELLS, check_shape
from reportgen.data.raw import RawColumn, RawTable, cell_text, from_objects, numbered
from reportgen.data.table import tidy_text
from reportgen.errors import Phrase, ReportgenError, suggestion
from reportgen.settings import Settings

_EXTENT = re.compile(rb'<dimension ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')

Grid = list[list[Any]]


def read_workbook(content: Content, settings: Settings) -> RawTable:
    import python_calamine

    ledger = Ledger()
    if content.source.format == "xlsx":
        _check_extents(content)
    with damage_reported(content.source, python_calamine.CalamineError), content.open() as stream:
        book = python_calamine.CalamineWorkbook.from_filelike(stream)
        shown = python_calamine.SheetVisibleEnum.Visible
        sheets = [s for s in book.sheets_metadata if s.typ == python_calamine.SheetTypeEnum.WorkSheet]
        visible = [sheet.name for sheet in sheets if sheet.visible == shown]
        if settings.sheet:
            name = _named_sheet(settings.sheet, [sheet.name for sheet in sheets])
            grid = _grid(book, name)
        else:
            name, grid = _first_table(book, visible)
            if others := [other for other in visible if other != name]:
                ledger.note("other-sheets", sheet=name, others=others[:LISTED], n=len(others))

    head = [list(map(cell_text, row)) for row in grid[: (settings.header_row or 0) + HEAD_ROWS]]
    header = find_header(head, settings.header_row, ledger)
    body = grid[header.skipped :]
    names = header.names or [""] * len(grid[0])
    by_column = zip(names, zip(*body, strict=True), strict=False)
    columns = [_column(label, cells, ledger) for label, cells in by_column] or [from_objects([]) for _ in names]
    source = replace(content.source, sheet=name, header_row=header.row)
    return RawTable(names, columns, numbered(len(body), header.skipped + 1), source, ledger, laid_out=True)


def _check_extents(content: Content) -> None:
    """One stray cell in a sheet's far corner would otherwise claim all the memory there is."""
    with damage_reported(content.source, Exception), content.open() as stream, zipfile.ZipFile(stream) as archive:
        sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
        extents = [_EXTENT.search(archive.open(name).read(2_000)) for name in sheets]
    for extent in filter(None, extents):
        columns = _column_number(extent[3]) - _column_number(extent[1]) + 1
        check_shape(int(extent[4]) - int(extent[2]) + 1, columns, MAX_SHEET_CELLS)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _named_sheet(wanted: str, names: list[str]) -> str:
    for name in sorted(names, key=lambda name: name != wanted):
        if tidy_text(name).casefold() == tidy_text(wanted).casefold():
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    offer = suggestion(wanted, names) or Phrase("the-sheets-are", names=names)
    raise ReportgenError("no-such-sheet", name=wanted, offer=offer)


def _grid(book: Any, name: str) -> Grid:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.end:
        check_shape(sheet.end[0] + 1, sheet.end[1] + 1, MAX_SHEET_CELLS)
    return sheet.to_python(skip_empty_area=False)


def _first_table(book: Any, names: list[str]) -> tuple[str, Grid]:
    """The first sheet with rows of numbers, which a cover or a page of notes lacks; failing that, the longest."""
    longest: tuple[str, Grid] = ("", [])
    for name in names:
        grid = _grid(book, name)
        rows = ([cell_text(cell) for cell in row if cell != ""] for row in grid[:HEAD_ROWS])
        if sum(len(row) > 1 and any(map(is_value, row)) for row in rows) >= 5:
            return name, grid
        longest = max(longest, (name, grid), key=lambda sheet: sum(map(len, sheet[1])))
    return longest


def _column(name: str, cells: Sequence[Any], ledger: Ledger) -> RawColumn:
    if datetime.timedelta in set(map(type, cells)):  # a duration is a number of days, shown as [h]:mm
        ledger.column("durations", tidy_text(name), sum(isinstance(cell, datetime.timedelta) for cell in cells))
        cells = [cell / datetime.timedelta(days=1) if isinstance(cell, datetime.timedelta) else cell for cell in cells]
    return from_objects(cells)
