import zipfile

import openpyxl
import pytest
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow
from odf.text import P
from openpyxl.styles import PatternFill

from reportgen.data import sheet_xml
from tests.data.views import cells, notes

SITES = [["site", "rain"], ["North", 7], [None, 8], [None, 4], ["South", 2], [None, 9], [None, 5]]
MERGES = [(1, 3, 0, 0), (4, 5, 0, 0)]  # first and last row, first and last column


def write_xlsx(path, rows, merges=(), hidden=()):
    book = openpyxl.Workbook()
    book.active.append(["A cover"])
    book.active.row_dimensions[2].hidden = True
    sheet = book.create_sheet("data")
    for row in rows:
        sheet.append(row)
    for top, bottom, left, right in merges:
        sheet.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    for i in hidden:
        sheet.row_dimensions[i + 1].hidden = True
    book.save(path)


def write_xls(path, rows, merges=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data", cell_overwrite_ok=True)
    for merge in merges:
        sheet.merge(*merge)
    for i, row in enumerate(rows):
        for j, value in enumerate(row):
            sheet.write(i, j, value)
    book.save(path)


def write_ods(path, rows, merges=(), hidden=()):
    book, table = OpenDocumentSpreadsheet(), Table(name="data")
    spans = {(top, left): bottom - top + 1 for top, bottom, left, _ in merges}
    for i, values in enumerate(rows):
        row = TableRow(visibility="filter" if i in hidden else "visible")
        for j, value in enumerate(values):
            if value is None:
                row.addElement(CoveredTableCell())
            else:
                row.addElement(cell := TableCell(valuetype="string", numberrowsspanned=spans.get((i, j), 1)))
                cell.addElement(P(text=value))
        table.addElement(row)
    book.spreadsheet.addElement(table)
    book.save(str(path))


WRITERS = {"xlsx": write_xlsx, "xls": write_xls, "ods": write_ods}


@pytest.fixture
def sheet(read, tmp_path):
    def sheet(rows, kind="xlsx", options=None, **layout):
        WRITERS[kind](path := tmp_path / f"a.{kind}", rows, **layout)
        return read(path, **options or {})

    return sheet


@pytest.mark.parametrize("kind", WRITERS)
def test_every_row_of_a_merged_range_takes_its_value_and_a_true_blank_does_not(sheet, kind):
    table = sheet(SITES, kind, merges=MERGES)
    assert cells(table)["site"] == ["North", "North", "North", "South", "South", None]
    assert (notes(table)["merged-cells"]["columns"], notes(table)["merged-cells"]["cells"]) == (["site"], 3)


def test_a_record_two_rows_tall_is_one_row(sheet):
    rows = [["g", "x"], ["a", 1], [], ["b", 2], [], ["a", 5]]
    merges = [(top, top + 1, j, j) for top in (1, 3) for j in (0, 1)]
    assert cells(sheet(rows, merges=merges)) == {"g": ["a", "b", "a"], "x": [1, 2, 5]}


def test_a_merged_header(sheet):
    rows = [["School", "Pupils", None, "Budget"], [None, "Boys", "Girls"], ["A", 1, 5, 9], ["B", 7, 2, 4]]
    merges = [(0, 1, 0, 0), (0, 0, 1, 2), (0, 1, 3, 3)]
    assert list(sheet(rows, merges=merges).columns) == ["School", "Pupils Boys", "Pupils Girls", "Budget"]
    assert list(sheet(rows, merges=merges, options={"header_row": 2}).columns) == ["School", "Boys", "Girls", "Budget"]


@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_hidden_rows_are_read_with_a_note(sheet, kind, monkeypatch):
    monkeypatch.setattr(sheet_xml, "BLOCK_BYTES", 200)
    table = sheet(SITES, kind, hidden=[2, 5])
    assert (len(table), notes(table)["hidden-rows"]["rows"]) == (6, [3, 6])
    assert "hidden-rows" not in notes(sheet(SITES, kind))


def test_a_formatted_empty_cell_in_the_far_corner_is_ignored(read, tmp_path):
    book = openpyxl.Workbook()
    for row in [["x", "y"], *([i, i * i] for i in range(30))]:
        book.active.append(row)
    book.active["DA1048576"].fill = PatternFill("solid", "FFFF00")
    book.save(path := tmp_path / "a.xlsx")
    with zipfile.ZipFile(path) as archive:
        assert b'"A1:DA1048576"' in archive.read("xl/worksheets/sheet1.xml")
    assert cells(read(path)) == {"x": list(range(30)), "y": [i * i for i in range(30)]}
