"""A model on one set of rows: its spec, with the response and the matrix that the spec gives for them."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reportgen.data.table import Table
from reportgen.model.blocks import BlockMatrix
from reportgen.model.magnitudes import require_computable
from reportgen.model.parallel import thread_map
from reportgen.model.response import Response
from reportgen.model.spec.coding import Coding, learn_coding
from reportgen.model.spec.layout import Product, lay_out, names_and_spans, values_of
from reportgen.model.spec.model_spec import ModelSpec
from reportgen.model.spec.target import Target
from reportgen.model.spec.terms import Factor, Formula


@dataclass(frozen=True)
class Design:
    spec: ModelSpec
    table: Table  # the rows in use
    response: Response
    matrix: BlockMatrix

    @classmethod
    def build(
        cls,
        formula: Formula,
        target: Target,
        table: Table,
        response: Response,
        known: dict[Factor, Coding],
        blanks_are_levels: bool,
    ) -> Self:
        """Centres and scales are learnt from `table`, and so is the coding of any factor that is not `known`."""
        codings = {factor: known.get(factor) or learn_coding(factor, table) for factor in formula.factors}
        layout = lay_out(formula, codings, table)
        names, spans = names_and_spans(layout, formula.intercept)
        first_slope = 1 if formula.intercept else 0
        matrix = np.empty((len(table), len(names)), order="F")
        centre, scale = np.zeros(len(names)), np.ones(len(names))
        matrix[:, :first_slope] = 1

        def fill(job: tuple[int, Product]) -> None:
            j, product = job
            values = values_of(product)
            require_computable(names[j], values)
            centre[j], scale[j] = _standardise(values, formula.intercept, out=matrix[:, j])

        thread_map(fill, list(enumerate(itertools.chain(*layout.values()), first_slope)), len(table))
        used = [*formula.target.columns, *formula.predictors, *target.companions]
        kinds = {name: table.columns[name].kind for name in used}
        spec = ModelSpec(formula, target, codings, kinds, blanks_are_levels, names, spans, centre, scale)
        return cls(spec, table, response, BlockMatrix(matrix))

    def __len__(self) -> int:
        return len(self.response)

    @property
    def y(self) -> np.ndarray:
        return self.response.y

    def with_formula(self, formula: Formula) -> Self:
        """Another model on the same rows."""
        spec, target = self.spec, replace(self.spec.target, factor=formula.target)
        response = self.response if target == spec.target else target.response(self.table)
        return self.build(formula, target, self.table, response, spec.codings, spec.blanks_are_levels)

    def take(self, positions: np.ndarray) -> Self:
        """The same model on some of the rows."""
        spec, table, response = self.spec, self.table.take(positions), self.response.take(positions)
        return self.build(spec.formula, spec.target, table, response, spec.codings, spec.blanks_are_levels)


def _standardise(values: np.ndarray, centred: bool, out: np.ndarray) -> tuple[float, float]:
    """Writes (values - centre) / scale, whose mean square is 1, to `out`. Returns the centre and the scale."""
    # A constant's own value is its exact centre; its mean may be off by a rounding error that scaling would magnify.
    constant = values[0] == values[-1] and values.min() == values.max()
    centre = 0.0 if not centred else float(values[0] if constant else values.mean())
    np.subtract(values, centre, out=out)
    scale = math.sqrt(out @ out / len(out)) or 1.0
    out /= scale
    return centre, scale
