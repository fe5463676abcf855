"""How a table gives the response, and the family of model that its target calls for."""

from dataclasses import dataclass

import numpy as np

from reportgen.data.table import Column, Table
from reportgen.errors import ReportgenError, first_few
from reportgen.model.families import FAMILIES, Family, default_family
from reportgen.model.magnitudes import require_computable
from reportgen.model.response import Response
from reportgen.model.spec.coding import factor_values, numbers
from reportgen.model.spec.terms import Factor
from reportgen.settings import Settings


@dataclass(frozen=True)
class Target:
    factor: Factor
    family: Family
    event: str | None = None  # the level coded 1, when the target has two
    other_level: str | None = None
    exposure: str | None = None  # the column
    weights: str | None = None  # the column

    @property
    def companions(self) -> list[str]:
        """The columns that a row needs beside its target and its predictors."""
        return [name for name in (self.exposure, self.weights) if name]

    def values(self, table: Table) -> np.ndarray:
        """NaN for a level that is neither of the two."""
        column = _as_column(self.factor, table)
        self.family.require_valid(column, table.row_numbers)
        if self.event is None:
            return numbers(column)
        column = column.as_categorical()
        coded = {self.event: 1.0, self.other_level: 0.0}
        return np.array([coded.get(level, np.nan) for level in column.levels])[column.values]

    def exposures(self, table: Table) -> np.ndarray | None:
        if self.exposure is None:
            return None
        column = table.columns[self.exposure]
        if column.kind != "numeric":
            raise ReportgenError("exposure-not-numeric", name=column.name, value=column.label(0))
        if (bad := np.flatnonzero(column.values <= 0)).size:
            value, row = column.label(bad[0]), table.row_numbers.item(bad[0])
            raise ReportgenError("exposure-not-positive", name=column.name, value=value, row=row, count=bad.size)
        return column.values

    def _weights(self, table: Table) -> np.ndarray | None:
        if self.weights is None:
            return None
        column = table.columns[self.weights]
        if (bad := np.flatnonzero(column.values <= 0) if column.kind == "numeric" else np.arange(len(table))).size:
            value, row = column.label(bad[0]), table.row_numbers.item(bad[0])
            raise ReportgenError("weight-not-positive", name=column.name, value=value, row=row, count=bad.size)
        return column.values

    def response(self, table: Table) -> Response:
        parts = self.values(table), self.exposures(table), self._weights(table)
        for name, values in zip((self.factor.name, self.exposure, self.weights), parts, strict=True):
            if name and values is not None:
                require_computable(name, values)
        return Response(*parts)


def _as_column(factor: Factor, table: Table) -> Column:
    if factor.form in ("plain", "category"):
        column = table.columns[factor.columns[0]]
        return column.as_categorical() if factor.form == "category" else column
    return Column(factor.name, "numeric", factor_values(factor, table))


def choose_target(factor: Factor, table: Table, settings: Settings, exposure: str | None) -> Target:
    """`table` holds the rows in use."""
    column, name = _as_column(factor, table), factor.name
    if column.kind == "date":
        raise ReportgenError("target-is-date", name=name)
    low, high = column.values.min(), column.values.max()
    if low == high:
        raise ReportgenError("target-constant", name=name, value=column.label(0))
    is_high = column.values == high
    two_valued, is_numeric = (is_high | (column.values == low)).all(), column.kind == "numeric"
    rarer = min(is_high.sum(), (~is_high).sum())

    # Numbers such as 3, 4, 4 are a very short column of measurements, and no logistic model could be fitted to them.
    looks_binary = two_valued and (rarer > 1 or not is_numeric)
    family = FAMILIES[settings.family] if settings.family else default_family(looks_binary, exposure is not None)
    if exposure is not None and not family.takes_exposure:
        raise ReportgenError("exposure-needs-counts", family=family.name)
    weights = table.column(settings.weights).name if settings.weights else None
    if weights and not family.takes_weights:
        raise ReportgenError("weights-need-linear", family=family.name)
    if settings.positive is not None and family.takes_exposure:
        raise ReportgenError("positive-with-counts")
    family.require_valid(column, table.row_numbers)

    if not two_valued:
        _require_measurement(column, family, settings)
    if is_numeric and not family.two_outcomes and settings.positive is None:
        return Target(factor, family, exposure=exposure, weights=weights)
    other, event = column.label(int(is_high.argmin())), column.label(int(is_high.argmax()))
    if settings.positive is not None and not _same_level(settings.positive, event):
        if not _same_level(settings.positive, other):
            raise ReportgenError("positive-unknown", other=other, event=event, name=name)
        other, event = event, other
    if family.two_outcomes and rarer < 2:
        raise ReportgenError("event-occurs-once", name=name)
    return Target(factor, family, event, other, exposure, weights)


def _require_measurement(column: Column, family: Family, settings: Settings) -> None:
    """For a target with more than two values."""
    if column.kind != "numeric":
        levels = [column.levels[code] for code in np.unique(column.values)]
        raise ReportgenError("target-many-labels", name=column.name, count=len(levels), labels=first_few(levels, 4))
    if family.two_outcomes or settings.positive is not None:
        option = f"--family {family.name}" if family.two_outcomes else "--positive"
        raise ReportgenError("option-needs-two-values", option=option, name=column.name)


def _same_level(typed: str, level: str) -> bool:
    return typed.strip().casefold() in (level.casefold(), f"{level}.0")
