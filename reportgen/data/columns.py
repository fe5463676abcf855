"""Gives each raw column its type."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.dates import read_dates
from reportgen.data.labels import BOOLEAN_LEVELS, label_column, ordered_column, recoded
from reportgen.data.ledger import Ledger
from reportgen.data.measures import are_code_lists, respell
from reportgen.data.numbers import is_missing_mark, take_apart
from reportgen.data.numeric_text import SAMPLE, AmbiguousMark, Marks, read_plain, read_written
from reportgen.data.raw import Cells, RawColumn, cell_text, from_objects, holds_any
from reportgen.data.table import Column, spelt, tidy_text
from reportgen.errors import ReportgenError
from reportgen.results.record import RowName
from reportgen.settings import Settings

_LOST_AS_NUMBER = re.compile(r"\s*(0\d+|\d{16,})\s*")


def spelling_matters(settings: Settings) -> set[str]:
    """The columns whose values are names, so that 01234 is not 1234."""
    return {tidy_text(name) for name in (*settings.categorical, settings.id, settings.group, settings.by) if name}


@dataclass(frozen=True)
class ColumnReader:
    """Types the columns of one table."""

    settings: Settings
    row_numbers: np.ndarray
    delimiter: str | None
    ledger: Ledger

    def read_all(self, raw_columns: Iterable[tuple[str, RawColumn]]) -> dict[str, Column]:
        """A column whose own cells don't prove its decimal mark waits for the rest of the table to do so."""
        columns: dict[str, Column] = {}
        waiting, names = [], []
        for name, raw in raw_columns:
            names.append(name)
            try:
                columns[name] = self._read(name, raw, Marks(self.settings.decimal))
            except AmbiguousMark as doubt:
                waiting.append((name, raw, doubt.with_traceback(None)))
        proved = set(self.ledger.decimal_marks)
        for name, raw, ambiguity in waiting:
            columns[name] = self._read(name, raw, Marks(otherwise=self._settle(name, ambiguity, proved)))
        return {name: columns[name] for name in names}

    def _settle(self, name: str, doubt: AmbiguousMark, proved: set[str]) -> str:
        other = "." if doubt.separator == "," else ","
        if doubt.looks_grouped and (other == "." or self.delimiter == ";") and proved != {doubt.separator}:
            return other
        if len(proved) == 1:
            return min(proved)
        if not proved and doubt.separator == "." and self.delimiter != ";":
            return "."
        if not proved and self.delimiter in (",", None):
            self.ledger.column("thousands-assumed", name, values=[doubt.example])
            return "."
        raise ReportgenError(
            "decimal-mark-unclear", name=name, mark=doubt.separator, example=doubt.example, other=other
        )

    @cached_property
    def _named(self) -> set[str]:
        return spelling_matters(self.settings)

    @cached_property
    def _na_texts(self) -> set[str]:
        return {tidy_text(text) for text in self.settings.na}

    @cached_property
    def _na_numbers(self) -> list[float]:
        written = filter(None, map(take_apart, self.settings.na))
        mark = self.settings.decimal or "."
        return [number.value(mark if mark in number.marks else number.marks) for number in written]

    def _read(self, name: str, raw: RawColumn, marks: Marks) -> Column:
        cells, kind = raw.cells, raw.cells.type
        if raw.is_text:
            return self._text(name, raw, marks)
        if pa.types.is_integer(kind) and name in self._named:
            return self._text(name, RawColumn(pc.cast(cells, pa.string())), marks)
        if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_null(kind):
            return self._numeric(name, _floats(cells))
        if pa.types.is_decimal(kind):  # through text, which rounds correctly
            return self._numeric(name, _floats(pc.cast(cells, pa.string())))
        if pa.types.is_boolean(kind):
            return ordered_column(name, list(BOOLEAN_LEVELS), _codes(cells))
        if pa.types.is_dictionary(kind):
            whole = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
            labels = [cell_text(label) for label in whole.dictionary.to_pylist()]
            codes = _codes(whole.indices)
            return ordered_column(name, labels, self._without_na(name, labels, codes))
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            return Column(name, "date", cells.to_numpy(zero_copy_only=False).astype("datetime64[us]"))
        if pa.types.is_duration(kind):
            self.ledger.column("durations", name, len(cells) - cells.null_count)
            return self._numeric(name, cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "D"))
        return self._read(name, from_objects(cells.to_pylist()), marks)

    def _numeric(self, name: str, values: np.ndarray, unparsed: dict[RowName, str] | None = None) -> Column:
        unparsed = unparsed or {}
        if self._na_numbers and (coded := np.isin(values, self._na_numbers)).any():
            self.ledger.column("na-values", name, coded.sum(), map(spelt, np.unique(values[coded])))
            values = np.where(coded, np.nan, values)
        if (infinite := np.isinf(values)).any():
            unparsed |= dict(zip(self.row_numbers[infinite].tolist(), map(spelt, values[infinite]), strict=True))
            values = np.where(infinite, np.nan, values)
        if unparsed:
            self.ledger.column("not-numbers", name, len(unparsed), dict.fromkeys(unparsed.values()))
        return Column(name, "numeric", values, unparsed=dict(sorted(unparsed.items())))

    def _text(self, name: str, raw: RawColumn, marks: Marks) -> Column:
        named = name in self._named
        if not marks.given and (distinct := self._as_code_lists(raw.cells)):
            self.ledger.column("code-lists", name)
            texts, codes = distinct
            codes = self._without_na(name, texts, codes)
            return label_column(name, texts, np.bincount(codes + 1, minlength=len(texts) + 1)[1:], codes, self.ledger)
        quick = not raw.stored and not named
        if quick and (numbers := read_plain(name, raw.cells, marks, self.ledger)) is not None:
            return self._numeric(name, _floats(numbers))
        texts, codes = _distinct(raw.cells)
        codes = self._without_na(name, texts, codes)
        counts = np.bincount(codes + 1, minlength=len(texts) + 1)[1:]
        if not counts.all():
            codes = recoded(codes, np.cumsum(counts > 0) - 1)
            texts, counts = [text for text, count in zip(texts, counts, strict=True) if count], counts[counts > 0]

        if named and any(map(_LOST_AS_NUMBER.fullmatch, texts)):
            return label_column(name, texts, counts, codes, self.ledger)
        # A named column stays numeric, for its order, only if that loses none of its cells.
        if named and not all(take_apart(text) or is_missing_mark(text) for text in texts):
            found = None
        else:
            found = self._numbers(name, texts, counts, raw.stored, marks)
        if found is not None:
            values, strays = found
            rows = np.flatnonzero(np.append(strays, False)[codes])
            unparsed = {self.row_numbers.item(row): texts[codes[row]].strip() for row in rows}
            return self._numeric(name, np.append(values, np.nan)[codes], unparsed)
        return self._dates(name, texts, counts, codes) or label_column(name, texts, counts, codes, self.ledger)

    def _as_code_lists(self, cells: Cells) -> tuple[list[str], np.ndarray] | None:
        """The distinct texts and each row's position among them, if they are lists of codes."""
        first = [text for text in cells[:SAMPLE].to_pylist() if text]
        is_possible = all(re.fullmatch(r"[\d, ]+", text) or is_missing_mark(text) for text in first)
        if not (is_possible and holds_any(cells, ",")):
            return None
        texts, codes = _distinct(cells)
        return (texts, codes) if are_code_lists(texts, self.delimiter == ";") else None

    def _numbers(
        self, name: str, texts: list[str], counts: np.ndarray, stored: frozenset[str], marks: Marks
    ) -> tuple[np.ndarray, np.ndarray] | None:
        if (respelling := respell(texts, int(counts.sum()))) is None:
            return read_written(name, texts, counts, stored, marks, self.ledger)
        changed = [i for i, (old, new) in enumerate(zip(texts, respelling.texts, strict=True)) if old != new]
        if respelling.is_exact:
            stored |= {respelling.texts[i] for i in changed}
        if found := read_written(name, respelling.texts, counts, stored, marks, self.ledger):
            self.ledger.column(respelling.note, name, counts[changed].sum(), (texts[i] for i in changed[:3]))
        return found

    def _without_na(self, name: str, texts: list[str], codes: np.ndarray) -> np.ndarray:
        named = [i for i, text in enumerate(texts) if tidy_text(text) in self._na_texts] if self._na_texts else []
        if not named or not (coded := np.isin(codes, named)).any():
            return codes
        self.ledger.column("na-values", name, coded.sum(), (texts[i] for i in named))
        return np.where(coded, -1, codes)

    def _dates(self, name: str, texts: list[str], counts: np.ndarray, codes: np.ndarray) -> Column | None:
        filled = np.array([not is_missing_mark(text) for text in texts], bool)
        dates = read_dates([text for text, kept in zip(texts, filled, strict=True) if kept], counts[filled])
        if dates is None:
            return None
        values = np.full(len(texts) + 1, np.datetime64("NaT"), "datetime64[us]")
        values[:-1][filled] = dates.values
        if dates.rival is not None:
            example = texts[np.flatnonzero(filled)[np.argmax(dates.values != dates.rival)]]
            reordered = not np.array_equal(np.argsort(dates.values), np.argsort(dates.rival))
            if reordered and name == tidy_text(self.settings.time or ""):
                raise ReportgenError("date-order-unclear", name=name, example=example)
            self.ledger.column("month-first-assumed", name, values=[example])
        if len(strays := np.flatnonzero(np.isnat(values[:-1]) & filled)):
            self.ledger.column("not-dates", name, counts[strays].sum(), (texts[i] for i in strays))
        return Column(name, "date", values[codes])


def _floats(cells: Cells) -> np.ndarray:
    return pc.cast(cells, pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _codes(cells: Cells) -> np.ndarray:
    return pc.fill_null(pc.cast(cells, pa.int32()), -1).to_numpy(zero_copy_only=False)


def _distinct(cells: Cells) -> tuple[list[str], np.ndarray]:
    """The distinct texts in order of appearance, and each row's position among them."""
    encoded = pc.dictionary_encode(cells)
    whole = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    return whole.dictionary.to_pylist(), _codes(whole.indices)
