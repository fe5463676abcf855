"""A period or a segment that has outcomes but no predictions, of which the score then says nothing."""

from collections.abc import Sequence

import numpy as np

from reportgen.data.table import Column, Table
from reportgen.model.bins import equal_bins
from reportgen.model.spec.coding import numbers
from reportgen.model.spec.terms import Formula
from reportgen.results.measurements.scoring import Gap
from reportgen.scoring.periods import time_label

_FEWEST_ROWS = 20
_RANGES = 40
_MOSTLY = 0.8


def widest_gap(table: Table, formula: Formula, names: Sequence[str]) -> Gap | None:
    """The formula's one predictor is the column of predictions. A blank in a column is no segment of it."""
    has_outcome = ~table.columns[formula.target.name].missing
    unpredicted = table.columns[formula.predictors[0]].missing
    if np.sum(unpredicted & has_outcome) < _FEWEST_ROWS:
        return None
    gaps = []
    for column in (table.columns[name] for name in names):
        at = np.flatnonzero(has_outcome & ~column.missing)
        gaps += [_gap_in(column.take(at), unpredicted[at])] if len(at) else []
    return max(filter(None, gaps), key=lambda gap: gap.rows, default=None)


def _gap_in(column: Column, unpredicted: np.ndarray) -> Gap | None:
    part = column.values if column.levels else equal_bins(numbers(column), _RANGES)
    rows, blanks = np.bincount(part), np.bincount(part, unpredicted)
    is_gap = (blanks >= _FEWEST_ROWS) & (blanks >= _MOSTLY * rows)
    if not is_gap.any():
        return None
    at = np.flatnonzero(part == np.argmax(blanks * is_gap))
    ends = (time_label(column, at[end]) for end in (column.values[at].argmin(), column.values[at].argmax()))
    return Gap(
        column=column.name, label=" – ".join(dict.fromkeys(ends)), rows=len(at), blank_share=unpredicted[at].mean()
    )
