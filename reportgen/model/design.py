"""The model matrix, with its columns centred and scaled so that units never cost digits."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Self

import numpy as np

from reportgen.data.limits import MAX_DESIGN_CELLS, MAX_DESIGN_COLUMNS
from reportgen.data.table import Table
from reportgen.errors import ReportgenError
from reportgen.model.coding import CategoryCoding, Coding, Piece, learn_coding
from reportgen.model.parallel import thread_map
from reportgen.model.terms import Factor, Formula, Term

INTERCEPT = "Intercept"


@dataclass(frozen=True)
class Design:
    """The rows in use, as numbers. Column j of `matrix` is (raw column - centre[j]) / scale[j]."""

    formula: Formula
    table: Table
    y: np.ndarray  # 0 or 1 for a logistic model
    logistic: bool
    codings: dict[Factor, Coding]
    matrix: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    names: list[str]
    spans: dict[Term, range]

    @classmethod
    def build(
        cls, formula: Formula, table: Table, y: np.ndarray, logistic: bool, known: dict[Factor, Coding] | None = None
    ) -> Self:
        codings = {f: (known or {}).get(f) or learn_coding(f, table) for f in formula.factors}
        layout = _layout(formula, codings, table)
        names, spans = [INTERCEPT] * formula.intercept, {}
        for term, columns in layout.items():
            spans[term] = range(len(names), len(names) + len(columns))
            names += [":".join(name for name, _ in pieces) for pieces in columns]
        names = _distinct(names)
        matrix = np.empty((len(table), len(names)), order="F")
        centre, scale = np.zeros(len(names)), np.ones(len(names))
        matrix[:, : formula.intercept] = 1

        def fill(job: tuple[int, tuple[Piece, ...]]) -> None:
            j, pieces = job
            centre[j], scale[j] = _standardise(_product(pieces), formula.intercept, out=matrix[:, j])
            if not np.isfinite(scale[j]):
                raise ReportgenError("values-too-large", name=names[j])

        thread_map(fill, list(enumerate(itertools.chain(*layout.values()), formula.intercept)), len(table))
        return cls(formula, table, y, logistic, codings, matrix, centre, scale, names, spans)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def intercept(self) -> bool:
        return self.formula.intercept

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
        """For each predictor, the matrix's columns that depend on it alone: x, its powers, or its levels."""
        own: dict[str, list[int]] = {}
        for term, span in self.spans.items():
            if len(term.columns) == 1:
                own.setdefault(term.columns[0], []).extend(span)
        return own

    def with_formula(self, formula: Formula, y: np.ndarray | None = None) -> Self:
        return self.build(formula, self.table, self.y if y is None else y, self.logistic, self.codings)

    def take(self, positions: np.ndarray) -> Self:
        return self.build(self.formula, self.table.take(positions), self.y[positions], self.logistic, self.codings)

    def encode(self, table: Table) -> np.ndarray:
        """Other rows in this design's coordinates."""
        columns = [_product(pieces) for term in _layout(self.formula, self.codings, table).values() for pieces in term]
        return (np.column_stack([np.ones(len(table))] * self.intercept + columns) - self.centre) / self.scale

    def unscale(self, coefficients: np.ndarray) -> np.ndarray:
        """Coefficients of the raw columns from those of `matrix`; works on each column of a matrix too."""
        raw = (coefficients.T / self.scale).T
        if self.intercept:
            raw[0] -= self.centre[1:] @ raw[1:]
        return raw

    def blocks(self, cells: int = 200_000) -> list[slice]:
        """Runs of rows small enough to stay in the processor's cache."""
        rows = max(cells // len(self.names), 2 * len(self.names), 256)
        return [slice(start, start + rows) for start in range(0, len(self), rows)]


def _layout(formula: Formula, codings: dict[Factor, Coding], table: Table) -> dict[Term, list[tuple[Piece, ...]]]:
    parts = {
        term: [codings[factor].pieces(table, every_level) for factor, every_level in coded]
        for term, coded in contrasts(formula, codings)
    }
    widths = {term: math.prod(map(len, pieces)) for term, pieces in parts.items()}
    width = sum(widths.values())
    if width > MAX_DESIGN_COLUMNS or width * len(table) > MAX_DESIGN_CELLS:
        widest = max(widths, key=widths.__getitem__)
        raise ReportgenError(
            "model-too-wide",
            columns=width,
            rows=len(table),
            most_columns=MAX_DESIGN_COLUMNS,
            most_cells=MAX_DESIGN_CELLS,
            term=widest.name,
            term_columns=widths[widest],
        )
    # The first factor varies fastest, as in R.
    return {term: [mix[::-1] for mix in itertools.product(*pieces[::-1])] for term, pieces in parts.items()}


def contrasts(formula: Formula, codings: dict[Factor, Coding]) -> Iterator[tuple[Term, list[tuple[Factor, bool]]]]:
    """R's rule: a category keeps its first level only where the rest of its term is not already in the model."""
    constant_spanned = formula.intercept
    for position, term in enumerate(formula.terms):
        coded = []
        for factor in term.factors:
            rest = set(term.factors) - {factor}
            spanned = not rest or any(rest <= set(earlier.factors) for earlier in formula.terms[:position])
            if isinstance(codings[factor], CategoryCoding) and not constant_spanned:
                spanned, constant_spanned = False, True
            coded.append((factor, not spanned))
        yield term, coded


def _product(pieces: tuple[Piece, ...]) -> np.ndarray:
    return reduce(np.multiply, (values() for _, values in pieces))


def _standardise(values: np.ndarray, centred: bool, out: np.ndarray) -> tuple[float, float]:
    # A constant's own value is its exact centre; its mean may be off by a rounding error that scaling would magnify.
    constant = values[0] == values[-1] and values.min() == values.max()
    centre = 0.0 if not centred else float(values[0] if constant else values.mean())
    np.subtract(values, centre, out=out)
    scale = math.sqrt(out @ out / len(out)) or 1.0
    out /= scale
    return centre, scale


def _distinct(names: list[str]) -> list[str]:
    """A column may be called Intercept, or a[b]; backticks tell it from the coefficient of that name."""
    seen: dict[str, None] = {}
    for name in names:
        while name in seen:
            name = f"`{name}`"
        seen[name] = None
    return list(seen)
