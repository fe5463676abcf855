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


@dataclass
class Ledger:
    """One note for each kind of change, and the decimal marks that the table's cells have proved."""

    entries: dict[str, dict[str, Any]] = field(default_factory=dict)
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
        entry = self.entries.setdefault(code, {"n": 0, "columns": [], "cells": 0, "examples": []})
        entry["n"] += 1
        entry["cells"] += int(cells)
        entry["columns"] = [*entry["columns"], name][:LISTED]
        examples = [*entry["examples"], *map(excerpt, islice(values, LISTED))]
        entry["examples"] = list(dict.fromkeys(examples))[:LISTED]

    def notes(self) -> tuple[Note, ...]:
        return tuple(Note(code, params) for code, params in self.entries.items())
