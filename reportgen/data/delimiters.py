"""Finds what separates the fields of a text file."""

import csv
import re
from collections import Counter

import numpy as np

from reportgen.data.dates import read_dates
from reportgen.data.field_limit import sole_sniffer
from reportgen.data.numbers import take_apart
from reportgen.errors import ReportgenError

DELIMITERS = ",;\t|"
SNIFFED_LINES = 40
SNIFFED_CHARACTERS = 2_000  # of each line

_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_QUOTED_FIELD = re.compile(r'(?<![^,;|\s])"(?:[^"]++|"")*+"(?![^,;|\s])')

Fields = dict[int, list[str]]  # by the position of their line


def named_delimiter(given: str) -> str:
    delimiter = _NAMES.get(given.lower(), given)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise ReportgenError("delimiter-invalid", given=given)
    return delimiter


def find_delimiter(first_lines: list[str]) -> str:
    """A space stands for any run of spaces and tabs. What is inside quotes is no evidence."""
    text = _QUOTED_FIELD.sub('"q"', "".join(first_lines)).replace("\0", "")
    lines = [line[:SNIFFED_CHARACTERS] for line in re.split(r"[\r\n]+", text)[:SNIFFED_LINES] if line.strip()]
    uncommented = [line for line in lines if not line.startswith("# ")]
    candidates = [mark for mark in DELIMITERS if any(mark in line for line in lines)]
    if _is_spaced(uncommented):
        return " "
    if "," in candidates:
        for mark in [*candidates[1:], " "]:
            if _has_decimal_commas(uncommented, mark):
                return mark
    if len(candidates) < 2:  # with nothing to choose between, spare the sniffer's slow import
        return candidates[0] if candidates else ","
    with sole_sniffer() as sniffer:
        dialect = sniffer.sniff("".join(line + "\n" for line in lines), delimiters=candidates)
    # Under "mass, kg;height, cm" with decimal commas, both marks split every line evenly.
    even = {
        mark
        for mark in candidates
        if len(widths := {len(row) for row in csv.reader(lines, delimiter=mark)}) == 1 and widths != {1}
    }
    if dialect is None or not dialect.delimiter or (dialect.delimiter == "," and even - {","}):
        raise ReportgenError("delimiter-unclear", candidates=candidates)
    return dialect.delimiter


def _table_under(mark: str, lines: list[str]) -> Fields:
    """The lines that a mark splits into the commonest number of fields, if that is more than one."""
    rows = [line.split(None if mark == " " else mark) for line in lines]
    widths = Counter(len(row) for row in reversed(rows) if len(row) > 1)
    width = max(widths, key=widths.__getitem__, default=0)
    return {i: row for i, row in enumerate(rows) if len(row) == width}


def _is_spaced(lines: list[str]) -> bool:
    """Whether spaces part columns, and not the words of a label, the thousands of a number or a date from its time."""
    table = _table_under(" ", lines)
    body = [lines[i] for i in table][1:]
    if 2 * len(table) <= len(lines) or not body or any(mark in line for line in body for mark in ",;|"):
        return False
    if any("\t" in line for line in body):
        pieces = (piece for line in body for piece in line.split("\t") if _is_run_of_numbers(piece))
        return len(table) == len(lines) and any(not _is_one_column([piece]) for piece in pieces)
    columns = zip(*list(table.values())[1:], strict=True)
    return any(2 * sum(map(_is_number, cells)) > len(cells) for cells in columns) and not _is_one_column(body)


def _is_run_of_numbers(text: str) -> bool:
    words = text.split()
    return len(words) > 1 and all(map(_is_number, words))


def _is_one_column(cells: list[str]) -> bool:
    return all(map(_is_number, cells)) or read_dates(cells, np.ones(len(cells), int)) is not None


def _has_decimal_commas(lines: list[str], mark: str) -> bool:
    """Whether a mark parts the names, as commas don't, and leaves every comma under them inside a number."""
    table, by_commas = _table_under(mark, lines), _table_under(",", lines)
    if 2 * len(table) <= len(lines) or min(table) in by_commas or by_commas.keys() - table.keys():
        return False
    with_commas = [field for row in list(table.values())[1:] for field in row if "," in field]
    return bool(with_commas) and all(map(_is_number, with_commas))


def _is_number(text: str) -> bool:
    return take_apart(text) is not None
