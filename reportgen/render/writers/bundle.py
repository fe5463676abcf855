"""A ZIP of the report and its parts, for reuse in a paper or a spreadsheet."""

import csv
import re
from io import BytesIO, StringIO
from zipfile import ZIP_DEFLATED, ZipFile

from reportgen.render.document import Document, Table

_NUMBER = re.compile(r"[-−+]?(\d{1,3}(,\d{3})+|\d*)\.?\d*(?<=\d)([eE][-−+]?\d+)?%?")
_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")


def bundle(
    document: Document, pdf: bytes, audit_json: str, script: str, pictures: dict[str, dict[str, bytes]]
) -> bytes:
    """`pictures` holds each figure's files, by extension and then by figure name."""
    members = {"report.pdf": pdf, "audit.json": audit_json.encode()}
    members |= {"reproduce.py": script.encode()} if script else {}
    for extension, files in pictures.items():
        members |= {f"figures/{name}.{extension}": content for name, content in files.items()}
    members |= {f"tables/{block.name}.csv": table_csv(block) for block in document.blocks if isinstance(block, Table)}
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def table_csv(table: Table) -> bytes:
    text = StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_text_cell, table.header))
    for row in table.rows:
        writer.writerow(map(_cell, row, table.numeric))
    # Without the byte-order mark, Excel reads the file in the machine's legacy encoding.
    return text.getvalue().encode("utf-8-sig")


def _cell(text: str, numeric: bool) -> str:
    if numeric and _NUMBER.fullmatch(text):
        return text.replace("−", "-").replace(",", "")
    return _text_cell(text)


def _text_cell(text: str) -> str:
    return f"'{text}" if _FORMULA_START.match(text) else text
