"""Which columns a formula's terms become, in which order and under which names."""

import itertools
import math
from collections.abc import Iterator
from functools import reduce

import numpy as np

from reportgen.data.limits import MAX_DESIGN_CELLS, MAX_DESIGN_COLUMNS
from reportgen.data.table import Table
from reportgen.errors import ReportgenError
from reportgen.model.spec.coding import CategoryCoding, Coding, LazyColumn
from reportgen.model.spec.terms import Factor, Formula, Term

INTERCEPT = "Intercept"

# One of the model's columns: the product of one column from each factor of its term.
Product = tuple[LazyColumn, ...]


def lay_out(formula: Formula, codings: dict[Factor, Coding], table: Table) -> dict[Term, list[Product]]:
    parts = {
        term: [codings[factor].columns(table, every_level) for factor, every_level in coded]
        for term, coded in contrasts(formula, codings)
    }
    widths = {term: math.prod(map(len, columns)) for term, columns in parts.items()}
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
    return {term: [mix[::-1] for mix in itertools.product(*columns[::-1])] for term, columns in parts.items()}


def contrasts(formula: Formula, codings: dict[Factor, Coding]) -> Iterator[tuple[Term, list[tuple[Factor, bool]]]]:
    """R's rule: a category keeps its first level only where the rest of its term is not already in the model."""
    constant_spanned = formula.intercept
    earlier: set[frozenset[Factor]] = set()
    for term in formula.terms:
        coded, factors = [], frozenset(term.factors)
        for factor in term.factors:
            rest = factors - {factor}
            spanned = not rest or rest in earlier or any(rest <= other for other in earlier)
            if isinstance(codings[factor], CategoryCoding) and not constant_spanned:
                spanned, constant_spanned = False, True
            coded.append((factor, not spanned))
        earlier.add(factors)
        yield term, coded


def values_of(product: Product) -> np.ndarray:
    return reduce(np.multiply, (values() for _, values in product))


def names_and_spans(layout: dict[Term, list[Product]], intercept: bool) -> tuple[list[str], dict[Term, range]]:
    """Each column's name, and each term's positions among the columns."""
    names, spans = [INTERCEPT] if intercept else [], {}
    for term, products in layout.items():
        spans[term] = range(len(names), len(names) + len(products))
        names += [":".join(name for name, _ in product) for product in products]
    return _distinct(names), spans


def _distinct(names: list[str]) -> list[str]:
    """A column may be called Intercept, or a[b]; backticks tell it from the coefficient of that name."""
    seen: dict[str, None] = {}
    for name in names:
        while name in seen:
            name = f"`{name}`"
        seen[name] = None
    return list(seen)
