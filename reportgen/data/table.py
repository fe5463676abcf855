"""The typed table that every later stage reads."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from reportgen.errors import Phrase, ReportgenError, suggestion
from reportgen.results import Note, Source
from reportgen.results.record import RowName

Kind = Literal["numeric", "categorical", "date", "text"]

_MOST_LISTED = 12
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\ufeff"))


@dataclass(frozen=True)
class Column:
    """One typed column.

    Numeric values are float64, finite or NaN. Dates are datetime64 or NaT. Categorical and text values are integer
    codes into `levels`, which are in sorted order, with -1 for a blank.
    """

    name: str
    kind: Kind
    values: np.ndarray
    levels: tuple[str, ...] = ()
    unparsed: dict[RowName, str] = field(default_factory=dict)  # row number -> text that was no number, now missing
    is_change: bool = False  # made by diff(), and not read

    @property
    def missing(self) -> np.ndarray:
        return self.values < 0 if self.kind in ("categorical", "text") else np.isnan(self.values)

    def take(self, positions: np.ndarray) -> Self:
        return replace(self, values=self.values[positions])

    def as_categorical(self) -> "Column":
        """The same values as categories; numbers and dates keep their natural order."""
        if self.kind in ("categorical", "text"):
            return replace(self, kind="categorical")
        codes, distinct = pd.factorize(self.values, sort=True)
        return replace(self, kind="categorical", values=codes, levels=tuple(spelt(value) for value in distinct))

    def label(self, position: int) -> str:
        """One cell as text, empty for a blank."""
        value = self.values[position]
        if self.kind in ("categorical", "text"):
            return self.levels[value] if value >= 0 else ""
        return "" if np.isnan(value) else spelt(value)


def spelt(value: np.generic | float) -> str:
    """A number or a date in its shortest exact spelling."""
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    return repr(float(value) + 0.0).removesuffix(".0")


def tidy_text(text: str) -> str:
    """A name or label, composed, with single spaces and no padding."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
    return " ".join(text.split())


@dataclass(frozen=True)
class Table:
    """Typed columns, each row's number in its source, and a record of what reading changed."""

    columns: dict[str, Column]
    # As a spreadsheet shows them: under a header on the first line, the first row is 2. A frame's are its index labels.
    row_numbers: np.ndarray
    source: Source
    notes: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return len(self.row_numbers)

    def column(self, name: str) -> Column:
        """The column that a user named, however the name was padded or composed."""
        tidy = tidy_text(name)
        if tidy in self.columns:
            return self.columns[tidy]
        names = list(self.columns)
        if len(names) > _MOST_LISTED:
            listing = Phrase("the-first-columns-are", names=names[:_MOST_LISTED])
        else:
            listing = Phrase("the-columns-are", names=names)
        raise ReportgenError("no-such-column", name=name, offer=suggestion(tidy, names) or listing)

    def in_other_case(self, name: str) -> str | None:
        """The one column that a name fits only if case is ignored."""
        tidy = tidy_text(name)
        alike = [own for own in self.columns if own.casefold() == tidy.casefold()]
        return alike[0] if len(alike) == 1 and alike != [tidy] else None

    def positions_of(self, rows: Sequence[RowName] | np.ndarray) -> np.ndarray:
        """Where some rows are, by their numbers; -1 for one that the table lacks."""
        return self._row_index.get_indexer(rows)

    @cached_property
    def _row_index(self) -> pd.Index:
        return pd.Index(self.row_numbers)

    def take(self, positions: np.ndarray) -> Self:
        columns = {name: column.take(positions) for name, column in self.columns.items()}
        return replace(self, columns=columns, row_numbers=self.row_numbers[positions])
