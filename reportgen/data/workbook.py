"""Excel and OpenDocument workbooks."""

import datetime
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import ParseError

from reportgen.data.files import Content, damage_reported
from reportgen.data.header import HEAD_ROWS, column_names, find_header, is_value
from reportgen.data.ledger import LISTED, Ledger
from reportgen.data.limits import MAX_SHEET_CELLS, check_shape
from reportgen.data.raw import RawColumn, RawTable, cell_text, from_objects, numbered
from reportgen.data.sheet_xml import Layout, Merge, check_xlsx_extent, ods_layout, xlsx_hidden_rows
from reportgen.data.table import tidy_text
from reportgen.errors import Phrase, ReportgenError, suggestion
from reportgen.settings import Settings

Grid = list[list[Any]]


def read_workbook(content: Content, settings: Settings) -> RawTable:
    import python_calamine

    ledger = Ledger()
    with damage_reported(content.source, python_calamine.CalamineError), content.open() as stream:
        book = python_calamine.CalamineWorkbook.from_filelike(stream)
        shown = python_calamine.SheetVisibleEnum.Visible
        sheets = [s for s in book.sheets_metadata if s.typ == python_calamine.SheetTypeEnum.WorkSheet]
        visible = [sheet.name for sheet in sheets if sheet.visible == shown]
        if settings.sheet:
            name = _named_sheet(settings.sheet, [sheet.name for sheet in sheets])
            grid, merges = _sheet(content, book, name)
        else:
            name, grid, merges = _first_table(content, book, visible)
            if others := [other for other in visible if other != name]:
                ledger.note("other-sheets", sheet=name, others=others[:LISTED], n=len(others))

    layout = _layout(content, name, len(grid), merges) if grid else Layout()
    # Names are sought in the cells as a CSV of the sheet would have them, so that both give the same.
    if settings.header_row:
        _fill_down(grid, [merge for merge in layout.merges if merge[0][0] < settings.header_row])
    head = [list(map(cell_text, row)) for row in grid[: (settings.header_row or 0) + HEAD_ROWS]]
    header = find_header(head, settings.header_row, ledger)
    filled = _fill_down(grid, [merge for merge in layout.merges if merge[0][0] >= header.skipped])
    body = grid[header.skipped :]
    names = header.names or [""] * len(grid[0])
    for column, label in enumerate(column_names(names, Ledger()) if filled else []):
        if filled[column]:
            ledger.column("merged-cells", label, filled[column])
    hidden = [row for row in layout.hidden_rows if header.skipped < row <= len(grid) and _has_cells(grid[row - 1])]
    ledger.rows("hidden-rows", hidden)
    by_column = zip(names, zip(*body, strict=True), strict=False)
    columns = [_column(label, cells, ledger) for label, cells in by_column] or [from_objects([]) for _ in names]
    source = replace(content.source, sheet=name, header_row=header.row)
    return RawTable(names, columns, numbered(len(body), header.skipped + 1), source, ledger, laid_out=True)


@contextmanager
def _archive(content: Content) -> Iterator[zipfile.ZipFile]:
    errors = (zipfile.BadZipFile, zlib.error, EOFError, ParseError, KeyError, ValueError)
    with damage_reported(content.source, *errors), content.open() as stream, zipfile.ZipFile(stream) as archive:
        yield archive


def _layout(content: Content, name: str, height: int, merges: list[Merge]) -> Layout:
    if content.source.format not in ("xlsx", "ods"):
        return Layout(merges)
    with _archive(content) as archive:
        if content.source.format == "ods":
            return ods_layout(archive, name, height)
        return Layout(merges, xlsx_hidden_rows(archive, name))


def _has_cells(row: list[Any]) -> bool:
    return any(cell != "" for cell in row)


def _fill_down(grid: Grid, merges: list[Merge]) -> Counter[int]:
    """Give each row of a merged range its value, and count the cells by column.

    A row with no cell of its own only makes the one above it taller.
    """
    filled = Counter[int]()
    for (top, column), (bottom, _) in merges:
        if top < len(grid) and column < len(grid[top]) and grid[top][column] != "":
            for row in filter(_has_cells, grid[top + 1 : bottom + 1]):
                row[column] = grid[top][column]
                filled[column] += 1
    return filled


def _named_sheet(wanted: str, names: list[str]) -> str:
    for name in sorted(names, key=lambda name: name != wanted):
        if tidy_text(name).casefold() == tidy_text(wanted).casefold():
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    offer = suggestion(wanted, names) or Phrase("the-sheets-are", names=names)
    raise ReportgenError("no-such-sheet", name=wanted, offer=offer)


def _sheet(content: Content, book: Any, name: str) -> tuple[Grid, list[Merge]]:
    if content.source.format == "xlsx":
        with _archive(content) as archive:
            check_xlsx_extent(archive, name)
    knows_merges = content.source.format != "ods"
    sheet = book.get_sheet_by_name(name, load_merged_cells=knows_merges)
    if sheet.end:
        check_shape(sheet.end[0] + 1, sheet.end[1] + 1, MAX_SHEET_CELLS)
    return sheet.to_python(skip_empty_area=False), sheet.merged_cell_ranges if knows_merges else []


def _first_table(content: Content, book: Any, names: list[str]) -> tuple[str, Grid, list[Merge]]:
    """The first sheet with rows of numbers, which a cover or a page of notes lacks; failing that, the longest."""
    longest: tuple[str, Grid, list[Merge]] = ("", [], [])
    for name in names:
        grid, merges = _sheet(content, book, name)
        rows = ([cell_text(cell) for cell in row if cell != ""] for row in grid[:HEAD_ROWS])
        if sum(len(row) > 1 and any(map(is_value, row)) for row in rows) >= 5:
            return name, grid, merges
        longest = max(longest, (name, grid, merges), key=lambda sheet: sum(map(len, sheet[1])))
    return longest


def _column(name: str, cells: Sequence[Any], ledger: Ledger) -> RawColumn:
    if datetime.timedelta in set(map(type, cells)):  # a duration is a number of days, shown as [h]:mm
        ledger.column("durations", tidy_text(name), sum(isinstance(cell, datetime.timedelta) for cell in cells))
        cells = [cell / datetime.timedelta(days=1) if isinstance(cell, datetime.timedelta) else cell for cell in cells]
    return from_objects(cells)
