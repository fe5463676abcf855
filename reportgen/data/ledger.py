"""The account of what reading skipped and converted, kept short however large the table is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from reportgen.results import Note

LISTED = 8
QUOTED_CHARACTERS = 60


def excerpt(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= QUOTED_CHARACTERS else line[: QUOTED_CHARACTERS - 1] + "…"


Changes = dict[str, tuple[int, list[str]]]  # for each column, the cells changed and examples of them


@dataclass(frozen=True)
class ColumnNote(Note):
    """Keeps its columns apart until it is known which of them a report may quote."""

    changes: Changes = field(default_factory=dict)


def column_params(changes: Changes) -> dict[str, Any]:
    examples = dict.fromkeys(text for _, texts in changes.values() for text in texts)
    cells = sum(count for count, _ in changes.values())
    return {"n": len(changes), "columns": list(changes)[:LISTED], "cells": cells, "examples": list(examples)[:LISTED]}


@dataclass
class Ledger:
    """One note for each kind of change, and the decimal marks that the table's cells have proved."""

    entries: dict[str, dict[str, Any]] = field(default_factory=dict)
    changes: dict[str, Changes] = field(default_factory=dict)  # behind the entries that are about columns
    decimal_marks: set[str] = field(default_factory=set)

    def note(self, code: str, **params: Any) -> None:
        self.entries[code] = params

    def rows(self, code: str, numbers: Sequence[int] | np.ndarray, text: str = "") -> None:
        """Record skipped rows; `text` is how the first of them begins."""
        if len(numbers):
            entry = self.entries.setdefault(code, {"n": 0, "rows": [], "text": excerpt(text)})
            entry["n"] += len(numbers)
            entry["rows"] = sorted([*entry["rows"], *map(int, numbers[:LISTED])])[:LISTED]

    def column(self, code: str, name: str, cells: int = 0, values: Iterable[str] = ()) -> None:
        """Record a change to one column, with the number of cells changed and examples of them."""
        self.entries.setdefault(code, {})  # its place among the notes
        changes = self.changes.setdefault(code, {})
        count, examples = changes.get(name, (0, []))
        changes[name] = count + int(cells), [*examples, *map(excerpt, islice(values, LISTED))]

    def notes(self) -> tuple[Note, ...]:
        return tuple(
            ColumnNote(code, column_params(changes), changes)
            if (changes := self.changes.get(code))
            else Note(code, params)
            for code, params in self.entries.items()
        )
