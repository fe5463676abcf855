"""What calamine doesn't tell of a sheet, read from the XML of an xlsx or ods file."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

from reportgen.data.files import BLOCK_BYTES
from reportgen.data.limits import MAX_SHEET_CELLS, check_shape

_EXTENT = re.compile(rb'dimension ref="(?:[A-Z]+\d+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'c [^<>]*?\br="([A-Z]+)(\d+)"[^<>]*(?<!/)>\s*<(?:\w+:)?(?:v>[^<]|v |is>|f)')
_HIDDEN_ROW = re.compile(rb"""row (?=[^<>]*\bhidden=["'](?:1|true))[^<>]*?\br=["'](\d+)""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Merge = tuple[tuple[int, int], tuple[int, int]]  # the first and the last (row, column), from 0


@dataclass
class Layout:
    merges: list[Merge] = field(default_factory=list)
    hidden_rows: list[int] = field(default_factory=list)  # from 1; a filter hides rows too


def check_xlsx_extent(archive: zipfile.ZipFile, sheet: str) -> None:
    """A value in a sheet's far corner would claim all the memory there is. A cell that is only formatted would not."""
    with archive.open(_member(archive, sheet)) as stream:
        declared = _EXTENT.search(stream.read(2_000))
    if declared and int(declared[2]) * _column_number(declared[1]) <= MAX_SHEET_CELLS:
        return
    rows = columns = 0
    for block in _blocks(archive, sheet):
        if cells := _FILLED_CELL.findall(block):
            rows = max(rows, *(int(row) for _, row in cells))
            columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
    check_shape(rows, columns, MAX_SHEET_CELLS)


def xlsx_hidden_rows(archive: zipfile.ZipFile, sheet: str) -> list[int]:
    blocks = (block for block in _blocks(archive, sheet) if b"hidden=" in block)
    return [int(number) for block in blocks for number in _HIDDEN_ROW.findall(block)]


def ods_layout(archive: zipfile.ZipFile, sheet: str, height: int) -> Layout:
    """The layout of the first `height` rows."""
    layout, row, is_wanted = Layout(), 0, False
    with archive.open("content.xml") as stream:
        for event, element in ElementTree.iterparse(stream, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                is_wanted = element.get(f"{_TABLE}name") == sheet
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                if is_wanted:
                    end = min(height, row + _count(element, "rows-repeated"))
                    if element.get(f"{_TABLE}visibility", "visible") != "visible":
                        layout.hidden_rows += range(row + 1, end + 1)
                    layout.merges += _ods_merges(element, row)
                    if (row := end) == height:
                        break
                element.clear()
    return layout


def _ods_merges(cells: ElementTree.Element, row: int) -> Iterator[Merge]:
    column = 0
    for cell in cells:
        if (span := _count(cell, "rows-spanned")) > 1:
            yield (row, column), (row + span - 1, column)
        column += _count(cell, "columns-repeated")


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _member(archive: zipfile.ZipFile, sheet: str) -> str:
    """The file in the archive that holds a sheet."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    (key,) = (value for s in sheets if s.get("name") == sheet for name, value in s.items() if name.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    (target,) = (link.attrib["Target"] for link in links if link.get("Id") == key)
    path = "xl/" + target.removeprefix("/").removeprefix("xl/")
    return {name.lower(): name for name in archive.namelist()}[path.lower()]


def _blocks(archive: zipfile.ZipFile, sheet: str) -> Iterator[bytes]:
    """A sheet's XML, cut between rows. Searching it takes a small part of the time that parsing would."""
    rest = b""
    with archive.open(_member(archive, sheet)) as stream:
        while block := stream.read(BLOCK_BYTES):
            text = rest + block
            cut = text.rfind(b"row ")
            cut = cut if cut > 0 else len(text)
            yield text[:cut]
            rest = text[cut:]
    yield rest


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
