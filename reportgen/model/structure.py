"""What is known of the rows apart from the model: their order in time, their groups and their names."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.data.table import Table
from reportgen.model.spec.coding import numbers


@dataclass(frozen=True)
class Roles:
    """The columns that describe rows rather than predict."""

    time: str | None = None
    group: str | None = None
    id: str | None = None
    evident_time: str | None = None  # the table's one date column, when --time was not given

    @property
    def placing(self) -> list[str]:
        """Those that a row must have a value of."""
        return [name for name in (self.time, self.group) if name]


@dataclass(frozen=True)
class RowStructure:
    table: Table
    roles: Roles

    @cached_property
    def period(self) -> np.ndarray | None:
        """Each row's place among the distinct times."""
        return self._ranks(self.roles.time or self.roles.evident_time)

    @cached_property
    def group(self) -> np.ndarray | None:
        return self._ranks(self.roles.group)

    def _ranks(self, name: str | None) -> np.ndarray | None:
        if name is None:
            return None
        column = self.table.columns[name]
        return np.unique(numbers(column) if column.kind == "date" else column.values, return_inverse=True)[1]

    def label(self, position: int) -> str:
        named = self.table.columns[self.roles.id].label(position) if self.roles.id else ""
        return named or str(self.table.row_numbers[position])
