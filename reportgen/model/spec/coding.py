"""How each factor becomes numbers. A coding is learnt from the rows in use and can then be applied to others."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from reportgen.data.table import Column, Table
from reportgen.errors import Phrase, ReportgenError
from reportgen.model.magnitudes import require_computable
from reportgen.model.spec.expressions import centred_columns, evaluate
from reportgen.model.spec.terms import Factor
from reportgen.results.private import POOLED

# A named column of the model matrix, computed on demand so that only one is in memory at a time.
LazyColumn = tuple[str, Callable[[], np.ndarray]]


def numbers(column: Column) -> np.ndarray:
    """A column's values for arithmetic. Dates count days from 1970, as in R."""
    if column.kind == "date":
        return (column.values - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    if column.kind != "numeric":
        raise ReportgenError("labels-as-number", name=column.name, labels=column.levels[:3])
    return column.values


def factor_values(factor: Factor, table: Table, means: Mapping[str, float] | None = None) -> np.ndarray:
    if means is None and centred_columns(factor.tree):
        raise ReportgenError("center-misplaced", name=factor.name)
    values = evaluate(factor.tree, lambda name: numbers(table.columns[name]), means or {})
    if factor.form != "plain" and (undefined := np.flatnonzero(~np.isfinite(values))).size:
        first, column = undefined[0], table.columns[factor.columns[0]]
        advice = Phrase("use-log1p") if factor.form == "log" and numbers(column).min() == 0 else None
        raise ReportgenError(
            "transform-undefined",
            name=factor.name,
            count=undefined.size,
            row=table.row_numbers.item(first),
            column=column.name,
            value=column.label(first),
            advice=advice,
        )
    return np.asarray(values)


@dataclass(frozen=True)
class NumericCoding:
    factor: Factor
    means: dict[str, float] = field(default_factory=dict)  # of its columns inside center()
    blank: float | None = None  # what stands for a blank, in the rival of an estimator that takes them

    def median(self, table: Table) -> float:
        return float(np.nanmedian(factor_values(self.factor, table, self.means)))

    def columns(self, table: Table, every_level: bool) -> list[LazyColumn]:
        values = factor_values(self.factor, table, self.means)
        values = values if self.blank is None else np.nan_to_num(values, nan=self.blank)
        return [(self.factor.name, lambda: values)]


@dataclass(frozen=True)
class CategoryCoding:
    """Treatment contrasts, with the first level as the reference."""

    factor: Factor
    levels: tuple[str, ...]

    def codes(self, table: Table) -> np.ndarray:
        """Each row's position among the levels; -1 for one that the coding has not seen, unless it has a pool."""
        column = table.columns[self.factor.columns[0]].as_categorical()
        position = {level: index for index, level in enumerate(self.levels)}
        unseen = position.get(POOLED, -1)
        return np.array([*(position.get(level, unseen) for level in column.levels), -1], dtype=np.int32)[column.values]

    def columns(self, table: Table, every_level: bool) -> list[LazyColumn]:
        codes = self.codes(table)

        def indicator(code: int) -> LazyColumn:
            return f"{self.factor.name}[{self.levels[code]}]", lambda: (codes == code).astype(float)

        return [indicator(code) for code in range(not every_level, len(self.levels))]


@dataclass(frozen=True)
class PolynomialCoding:
    """Orthogonal polynomials as R's poly() makes them, by the three-term recurrence (Kennedy and Gentle, 1980)."""

    factor: Factor
    shifts: tuple[float, ...]
    lengths: tuple[float, ...]

    @staticmethod
    def recurrence(x: np.ndarray, degree: int, known: "PolynomialCoding | None" = None) -> tuple[list, list, list]:
        """p₁ ... p_degree at x, with their a and b: b[k+1] p[k+1] = (x - a[k]) p[k] - b[k] p[k-1], and p₀ = 1.

        Without `known` constants, each a and b is chosen to make the columns orthogonal, with unit variance.
        """
        before, columns, shifts, lengths = np.zeros_like(x), [np.ones_like(x)], [], [1.0]
        for k in range(degree):
            last = columns[-1]
            shifts.append(known.shifts[k] if known else float(x @ last**2 / (last @ last)))
            following = (x - shifts[k]) * last - lengths[k] * before
            lengths.append(known.lengths[k + 1] if known else float(np.sqrt(following @ following / (last @ last))))
            before = last
            columns.append(following / lengths[-1])
        return columns[1:], shifts, lengths

    def columns(self, table: Table, every_level: bool) -> list[LazyColumn]:
        x, degree = factor_values(self.factor, table), self.factor.degree
        if self.factor.raw:
            columns = [x**power for power in range(1, degree + 1)]
        else:
            columns = [column / self.lengths[-1] for column in self.recurrence(x, degree, self)[0]]
        return [(f"{self.factor.name}[{k}]", column.view) for k, column in enumerate(columns, 1)]


Coding = NumericCoding | CategoryCoding | PolynomialCoding


def is_category(factor: Factor, table: Table) -> bool:
    is_labelled = table.columns[factor.columns[0]].kind in ("categorical", "text")
    return factor.form == "category" or (factor.form == "plain" and is_labelled)


def learn_coding(factor: Factor, table: Table) -> Coding:
    column = table.columns[factor.columns[0]]
    if is_category(factor, table):
        column = column.as_categorical()
        return CategoryCoding(factor, tuple(column.levels[code] for code in np.flatnonzero(np.bincount(column.values))))
    if factor.form != "poly":
        return NumericCoding(factor, {c: float(numbers(table.columns[c]).mean()) for c in centred_columns(factor.tree)})
    if factor.raw:
        return PolynomialCoding(factor, (), ())
    x = factor_values(factor, table)
    if (distinct := len(np.unique(x))) <= factor.degree:
        raise ReportgenError("poly-too-few-values", name=factor.name, degree=factor.degree, distinct=distinct)
    require_computable(factor.name, x)
    _, shifts, lengths = PolynomialCoding.recurrence(x, factor.degree)
    # The last length takes the columns from unit variance to R's unit length.
    return PolynomialCoding(factor, tuple(shifts), (*lengths, float(np.sqrt(len(x)))))
