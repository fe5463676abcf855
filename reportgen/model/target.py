"""The target as numbers, and the family of model that it calls for."""

from dataclasses import dataclass

import numpy as np

from reportgen.data.table import Column, Table
from reportgen.errors import ReportgenError, first_few
from reportgen.model.coding import factor_values, numbers
from reportgen.model.terms import Factor
from reportgen.settings import Settings


@dataclass(frozen=True)
class Target:
    factor: Factor
    logistic: bool
    event: str | None = None  # the level coded 1, when the target has two
    other_level: str | None = None

    def values(self, table: Table) -> np.ndarray:
        """NaN for a level that is neither of the two."""
        column = _as_column(self.factor, table)
        if self.event is None:
            return numbers(column)
        column = column.as_categorical()
        coded = {self.event: 1.0, self.other_level: 0.0}
        return np.array([coded.get(level, np.nan) for level in column.levels])[column.values]


def _as_column(factor: Factor, table: Table) -> Column:
    if factor.form in ("plain", "category"):
        column = table.columns[factor.columns[0]]
        return column.as_categorical() if factor.form == "category" else column
    return Column(factor.name, "numeric", factor_values(factor, table))


def choose_target(factor: Factor, table: Table, settings: Settings) -> Target:
    """`table` holds the rows in use."""
    column, name = _as_column(factor, table), factor.name
    if column.kind == "date":
        raise ReportgenError("target-is-date", name=name)
    low, high = column.values.min(), column.values.max()
    if low == high:
        raise ReportgenError("target-constant", name=name, value=column.label(0))
    is_high = column.values == high
    if not (is_high | (column.values == low)).all():
        if column.kind != "numeric":
            levels = [column.levels[code] for code in np.unique(column.values)]
            raise ReportgenError("target-many-labels", name=name, count=len(levels), labels=first_few(levels, 4))
        if settings.family == "logistic" or settings.positive is not None:
            option = "--family logistic" if settings.family == "logistic" else "--positive"
            raise ReportgenError("option-needs-two-values", option=option, name=name)
        if not 1e-100 < high - low < 1e100:
            raise ReportgenError("target-out-of-range", name=name)
        return Target(factor, logistic=False)

    rarer = min(is_high.sum(), (~is_high).sum())
    # Numbers such as 3, 4, 4 are a very short column of measurements, and no logistic model could be fitted to them.
    logistic = settings.family == "logistic" or (not settings.family and (rarer > 1 or column.kind != "numeric"))
    if column.kind == "numeric" and not logistic and settings.positive is None:
        return Target(factor, logistic=False)
    other, event = column.label(int(is_high.argmin())), column.label(int(is_high.argmax()))
    if settings.positive is not None and not _same_level(settings.positive, event):
        if not _same_level(settings.positive, other):
            raise ReportgenError("positive-unknown", other=other, event=event, name=name)
        other, event = event, other
    if logistic and rarer < 2:
        raise ReportgenError("event-occurs-once", name=name)
    return Target(factor, logistic, event, other)


def _same_level(typed: str, level: str) -> bool:
    return typed.strip().casefold() in (level.casefold(), f"{level}.0")
