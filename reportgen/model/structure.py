"""What is known of the rows apart from the model: their order in time, their groups and their names."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.data.table import Column, Table
from reportgen.model.spec.coding import numbers

_MOST_SERIES_TRIED = 8


@dataclass(frozen=True)
class Roles:
    """The columns that describe rows rather than predict."""

    time: str | None = None
    group: str | None = None
    id: str | None = None
    # What the table itself suggests.
    evident_time: str | None = None  # when --time was not given
    finer_time: str | None = None  # orders the rows of one time, as the month does those of a year
    evident_groups: tuple[str, ...] = ()
    possible_groups: tuple[str, ...] = ()  # whole numbers that may be codes, or may be amounts
    # Beside a column of predictions.
    segments: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()  # those of them whose numbers are names

    @property
    def placing(self) -> list[str]:
        """Those that a row must have a value of."""
        return [name for name in (self.time, self.group) if name]


def ranks(column: Column) -> np.ndarray:
    """Each row's place among the column's distinct values. Blanks share one."""
    return np.unique(numbers(column) if column.kind == "date" else column.values, return_inverse=True)[1]


def paired(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """One key that sorts by two sets of ranks."""
    return outer * (inner.max() + 1) + inner


def is_unique(keys: np.ndarray) -> bool:
    return len(np.unique(keys)) == len(keys)


@dataclass(frozen=True)
class RowStructure:
    table: Table
    roles: Roles

    @property
    def time(self) -> str | None:
        return self.roles.time or self.roles.evident_time

    @cached_property
    def period(self) -> np.ndarray | None:
        """Each row's place among the distinct times."""
        return ranks(self.table.columns[self.time]) if self.time else None

    @cached_property
    def group(self) -> np.ndarray | None:
        return ranks(self.table.columns[self.roles.group]) if self.roles.group else None

    @cached_property
    def moment(self) -> np.ndarray:
        """A key that sorts the rows by time, as finely as the table allows."""
        assert self.period is not None
        finer = self.roles.finer_time
        return paired(self.period, ranks(self.table.columns[finer])) if finer else self.period

    @cached_property
    def step(self) -> np.ndarray:
        """Each row's place among the distinct moments."""
        return np.unique(self.moment, return_inverse=True)[1] if self.roles.finer_time else self.moment

    @cached_property
    def series(self) -> str | None:
        """The column that tells apart the rows of one time, as the firm does in a panel of firms and years."""
        if self.roles.group or is_unique(self.moment):
            return self.roles.group
        columns = self.table.columns
        labels = [*self.roles.evident_groups, *(name for name, c in columns.items() if c.kind == "categorical")]
        for name in list(dict.fromkeys(labels))[:_MOST_SERIES_TRIED]:
            unit = ranks(columns[name])
            if unit.max() < len(unit) / 2 and is_unique(paired(unit, self.moment)):
                return name
        return None

    def succession(self, series: str | None, moment: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows series by series and then by time, and the series of each.

        Rows of one time are shuffled, or a file sorted by its target would look serial.
        """
        unit = ranks(self.table.columns[series]) if series else np.zeros(len(moment), dtype=int)
        shuffled = np.random.default_rng(seed).permutation(len(moment))
        order = shuffled[np.argsort(paired(unit, moment)[shuffled], kind="stable")]
        return order, unit[order]

    @cached_property
    def in_time(self) -> tuple[np.ndarray, np.ndarray]:
        """The succession that dependence is judged in, on which the user's seed has no say."""
        return self.succession(self.series, self.moment, seed=0)

    def label(self, position: int) -> str:
        named = self.table.columns[self.roles.id].label(position) if self.roles.id else ""
        return named or str(self.table.row_numbers[position])
