"""A model with no rows: all that it takes to turn any table into the columns that its coefficients multiply."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.data.table import Table
from reportgen.model.families import Family
from reportgen.model.rows import blank_as_level
from reportgen.model.spec.coding import CategoryCoding, Coding
from reportgen.model.spec.layout import lay_out, values_of
from reportgen.model.spec.target import Target
from reportgen.model.spec.terms import Factor, Formula, Term
from reportgen.results.model import ColumnKind


@dataclass(frozen=True)
class ModelSpec:
    """Column j of the model is (raw column - centre[j]) / scale[j], so that units never cost digits."""

    formula: Formula
    target: Target
    codings: dict[Factor, Coding]
    kinds: dict[str, ColumnKind]  # how each of the table's columns that the model uses was read
    blanks_are_levels: bool
    names: list[str]
    spans: dict[Term, range]
    centre: np.ndarray
    scale: np.ndarray

    @property
    def family(self) -> Family:
        return self.target.family

    @property
    def intercept(self) -> bool:
        return self.formula.intercept

    @property
    def first_slope(self) -> int:
        """The position of the first column after any intercept."""
        return 1 if self.intercept else 0

    @property
    def width(self) -> int:
        return len(self.names)

    @cached_property
    def term_at(self) -> dict[int, Term]:
        return {j: term for term, span in self.spans.items() for j in span}

    @cached_property
    def numeric_predictors(self) -> list[str]:
        """The table's columns that enter the model as numbers."""
        coded = [c.factor for c in self.codings.values() if not isinstance(c, CategoryCoding)]
        return list(dict.fromkeys(column for factor in coded for column in factor.columns))

    @cached_property
    def categories(self) -> list[str]:
        return [c.factor.columns[0] for c in self.codings.values() if isinstance(c, CategoryCoding)]

    @cached_property
    def own_columns(self) -> dict[str, list[int]]:
        """For each predictor, the model's columns that depend on it alone: x, its powers, or its levels."""
        own: dict[str, list[int]] = {}
        for term, span in self.spans.items():
            if len(term.columns) == 1:
                own.setdefault(term.columns[0], []).extend(span)
        return own

    def read_alike(self, table: Table) -> Table:
        """Another table's predictors, exposure and weights, as the model's own were read."""
        columns = {name: table.column(name) for name in (*self.formula.predictors, *self.target.companions)}
        columns |= {name: c.as_categorical() for name, c in columns.items() if self.kinds[name] == "categorical"}
        if self.blanks_are_levels:
            columns |= {name: blank_as_level(columns[name]) for name in self.formula.predictors}
        return replace(table, columns=table.columns | columns)

    def can_encode(self, table: Table) -> np.ndarray:
        """Marks the rows, of a table read alike, that have every predictor and no unseen level."""
        known = ~np.any([table.columns[name].missing for name in self.formula.predictors], axis=0)
        for coding in self.codings.values():
            if isinstance(coding, CategoryCoding):
                known &= coding.codes(table) >= 0
        return known

    def encode(self, table: Table) -> np.ndarray:
        """The model's columns, of shape (rows, width), for rows that it `can_encode`."""
        layout = lay_out(self.formula, self.codings, table)
        columns = [values_of(product) for products in layout.values() for product in products]
        ones = [np.ones(len(table))] if self.intercept else []
        return (np.column_stack(ones + columns) - self.centre) / self.scale

    def unscale(self, coefficients: np.ndarray) -> np.ndarray:
        """Coefficients of the raw columns from those of the standardised ones, of shape (width,) or (width, k)."""
        raw = (coefficients.T / self.scale).T
        if self.intercept:
            raw[0] -= self.centre[1:] @ raw[1:]
        return raw
