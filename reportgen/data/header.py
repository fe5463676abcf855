"""Finds the column names among the first rows of a sheet or a text file."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from reportgen.data.dates import looks_like_date
from reportgen.data.ledger import Ledger
from reportgen.data.numbers import is_missing_mark, take_apart
from reportgen.data.stacked_names import PLAIN_ANSWER, joined_names
from reportgen.data.table import tidy_text
from reportgen.errors import ReportgenError

HEAD_ROWS = 100
JUDGED_COLUMNS = 60
MOST_HEADER_ROWS = 3
PLACEHOLDER = re.compile(r"column\d+")
_IMPORT_KEY = re.compile(r"""\{["']ImportId["']:""")

Row = list[str]


@dataclass(frozen=True)
class Header:
    """`row` counts from 1, with 0 for none; `skipped` is the number of rows before the data."""

    names: list[str]
    row: int
    skipped: int
    joined: frozenset[int] = frozenset()  # the other rows that the names draw on, from 0


def find_header(head: list[Row], given: int | None, ledger: Ledger) -> Header:
    """The header of a table that begins with these rows; `given` is --header-row."""
    filled = [i for i, row in enumerate(head) if any(map(str.strip, row))]
    if not filled:
        raise ReportgenError("table-empty")
    if given is None:
        header = _Head(head, filled).header()
    elif given and given - 1 not in filled:
        raise ReportgenError("header-row-empty", row=given)
    else:
        header = Header(head[given - 1] if given else [], given, given)

    def record(code: str, rows: list[int]) -> None:
        if rows:
            ledger.rows(code, [i + 1 for i in rows], " ".join(head[rows[0]]))

    unused = [i for i in filled if i not in header.joined]
    record("title-rows", [i for i in unused if i < (header.row - 1 if header.row else header.skipped)])
    if header.joined:
        ledger.rows("header-rows", sorted([header.row, *(i + 1 for i in header.joined)]))
    record("unit-rows", [i for i in unused if header.row and header.row <= i < header.skipped])
    if not header.row and given is None:
        ledger.note("no-header", row=header.skipped + 1)
    return header


def column_names(header: list[str], ledger: Ledger) -> list[str]:
    """Tidy, distinct names. A blank one becomes column3, by its position, and a second x becomes x_2."""
    wanted = [tidy_text(name) for name in header]
    if all(re.fullmatch("'.+'", name) for name in wanted):
        wanted = [name[1:-1] for name in wanted]
    taken, names, repeats = set(wanted), [], Counter[str]()
    for position, name in enumerate(wanted, start=1):
        repeats[name] += 1
        if name and repeats[name] == 1:
            names.append(name)
            continue
        new = f"{name}_{repeats[name]}" if name else f"column{position}"
        while new in taken:
            new += "_"
        taken.add(new)
        names.append(new)
        if any(wanted):
            ledger.column("repeated-names" if name else "blank-names", new)
    return names


def is_value(text: str) -> bool:
    """Whether a cell is a number or a date, which a column's name seldom is."""
    return take_apart(text) is not None or looks_like_date(text)


class _Head:
    """The first rows, judged against the columns that the later ones among them use."""

    def __init__(self, head: list[Row], filled: list[int]) -> None:
        self.head, self.filled = head, filled
        body = [head[i] for i in filled[len(filled) // 2 :]]
        # A footnote's commas must not widen the table, so a column needs cells in a fair share of rows.
        use = Counter(j for row in body for j, text in enumerate(row) if text.strip())
        used = sorted(j for j, count in use.items() if count > len(body) // 10)
        half = JUDGED_COLUMNS // 2
        self.used = used if len(used) <= JUDGED_COLUMNS else used[:half] + used[-half:]
        self.cells = {i: {j: head[i][j].strip() if j < len(head[i]) else "" for j in self.used} for i in filled}
        self.measured = [j for j in self.used if self._is_measured(j)]

    def header(self) -> Header:
        for i in self.filled[2:]:
            if _IMPORT_KEY.match(self.head[i][0]):  # Qualtrics: names, questions and keys
                return Header(self.head[i - 2], i - 1, i + 1)
        spanning = [i for i in self.filled if self._spans(i)] or self.filled
        first = spanning[0]
        if self._is_data(first):
            # The names may be too sparse to span the table, and so may the first rows of data.
            for i in reversed([i for i in self.filled if i < first]):
                if (self._count(i) < 2 or i + 1 < first) and not self._is_data(i):
                    break
                if not self._is_data(i) and not self._is_comment(i):
                    return self._named(i, i)
                first = i if self._is_data(i) else first
            return Header([], 0, first)
        stack = [first]
        for i in (i for i in self.filled if i > first):
            if not self._is_wordy(i) and not self._subdivides(stack, i):
                break
            stack.append(i)
        # Of stacked rows of words, the names are the most distinct; details set apart by an empty row are not.
        start = max((k for k in range(1, len(stack)) if stack[k] > stack[k - 1] + 1), default=0)
        stack = stack[start:] if self._spans(stack[start]) else stack[:1]
        row = max(stack, key=lambda i: len(set(self.cells[i].values()) - {""}))
        last = stack[-1] if stack[-1] - row < MOST_HEADER_ROWS else row
        return self._named(row, last)

    def _is_measured(self, column: int) -> bool:
        texts = [self.cells[i][column] for i in self.filled[len(self.filled) // 2 :]]
        known = [text for text in texts if not is_missing_mark(text)][-20:]
        return bool(known) and 2 * sum(map(is_value, known)) > len(known)

    def _count(self, i: int) -> int:
        return sum(map(bool, self.cells[i].values()))

    def _is_comment(self, i: int) -> bool:
        return self.head[i][0].startswith("#") and len(self.head[i]) != len(self.head[self.filled[-1]])

    def _spans(self, i: int) -> bool:
        count, width = self._count(i), len(self.used)
        unnamed_index = width > 1 and count == width - 1 and not self.cells[i][self.used[0]]
        return not self._is_comment(i) and (3 * count > 2 * width or unnamed_index)

    def _measures(self, i: int) -> list[str]:
        return [text for j in self.measured if not is_missing_mark(text := self.cells[i][j])]

    def _repeats_a_label(self, i: int) -> bool:
        labels = [(j, text) for j, text in self.cells[i].items() if text and j not in self.measured]
        later = [k for k in self.filled if k > i and self.cells[k] != self.cells[i] and not self._only_words(k)]
        return any(self.cells[k][j] == text for j, text in labels for k in later)

    def _only_words(self, i: int) -> bool:
        measures = self._measures(i)
        return bool(measures) and not any(map(is_value, measures))

    def _is_wordy(self, i: int) -> bool:
        """Whether a row has words wherever the data has numbers, as names and units do."""
        if not "".join(self.cells[i].values()).strip("-–—=:"):
            return True  # no units, or a rule under the names
        if len(self.measured) == 1 and any(map(str.isdigit, self.cells[i][self.measured[0]])):
            return False  # more likely a mistyped number
        return self._only_words(i) and not self._repeats_a_label(i)

    def _is_data(self, i: int) -> bool:
        measures = self._measures(i)
        if not measures or not all(map(is_value, measures)):
            return False
        return self._repeats_a_label(i) or not self._are_headings(i, measures)

    def _are_headings(self, i: int, measures: list[str]) -> bool:
        """Whether numbers head their columns: years, dates over numbers, or a series such as 0, 1, 2."""
        below = [text for k in self.filled if i < k <= i + 10 for text in self._measures(k)]
        if all(map(looks_like_date, measures)):
            return bool(below) and not any(map(looks_like_date, below))
        if all(map(_is_year, measures)):
            return not all(map(_is_year, below))
        if not all(text.isdecimal() for text in measures):
            return False
        steps = [int(b) - int(a) for a, b in pairwise(measures[: JUDGED_COLUMNS // 4])]
        return len(set(steps)) == 1 and steps[0] > 0 and len(steps) >= (2 if measures[0] == "0" else 3)

    def _subdivides(self, stack: list[int], i: int) -> bool:
        """Whether a row of names goes on from those above it, whose groups or survey questions it splits up."""
        key = next(j for j, text in enumerate(self.head[stack[0]]) if text.strip())
        if i != stack[-1] + 1 or len(stack) >= MOST_HEADER_ROWS or any(map(str.strip, self.head[i][: key + 1])):
            return False
        values = list(filter(is_value, self._measures(i)))
        if values and not self._are_headings(i, values):
            return False
        later = [self.cells[k] for k in self.filled if k > i]
        return any(
            not any(self.cells[k][j] for k in stack)
            or (PLAIN_ANSWER.fullmatch(text) and all(row[j] != text for row in later))
            for j, text in self.cells[i].items()
            if text
        )

    def _heads_groups(self, i: int) -> bool:
        """A title is one cell at the left."""
        if i not in self.cells or self._is_comment(i):
            return False
        return self._count(i) > 1 or (self._count(i) == 1 and not self.cells[i][self.used[0]])

    def _named(self, row: int, last: int) -> Header:
        """The header whose main names are in `row`, and which ends with row `last`."""
        top = row
        while row - top < MOST_HEADER_ROWS - 1 and self._heads_groups(top - 1):
            top -= 1
        names, others = joined_names(self.head[top : last + 1], row - top)
        return Header(names, row + 1, last + 1, frozenset(top + k for k in others))


def _is_year(text: str) -> bool:
    return len(text) == 4 and text.isdecimal() and 1800 <= int(text) <= 2100
