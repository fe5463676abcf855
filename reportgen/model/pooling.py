"""For --private: rare levels are pooled before the fit, since the coefficient of one would give away its rows."""

from dataclasses import replace

import numpy as np

from reportgen.data.table import Column, Table
from reportgen.errors import ReportgenError
from reportgen.model.design import Design
from reportgen.model.rows import blank_as_level
from reportgen.model.spec.coding import is_category
from reportgen.model.spec.terms import Formula
from reportgen.results.private import FEWEST_ROWS, POOLED


def pooled(column: Column) -> Column:
    """The column itself if no level is rare. A pool that is too small takes in the smallest of the other levels."""
    labelled = blank_as_level(column.as_categorical())
    counts = np.bincount(labelled.values, minlength=len(labelled.levels))
    if not ((counts > 0) & (counts < FEWEST_ROWS)).any():
        return column
    is_kept = (counts >= FEWEST_ROWS) & (np.array(labelled.levels) != POOLED)
    if counts[~is_kept].sum() < FEWEST_ROWS and is_kept.any():
        is_kept[np.flatnonzero(is_kept)[counts[is_kept].argmin()]] = False
    codes = np.where(is_kept, is_kept.cumsum() - 1, is_kept.sum()).astype(np.int32)
    levels = (*(labelled.levels[code] for code in np.flatnonzero(is_kept)), POOLED)
    return replace(labelled, values=codes[labelled.values], levels=levels)


def with_pooled_levels(table: Table, formula: Formula) -> tuple[Table, list[str]]:
    """The table with the formula's categories pooled, and those of them that pooling would leave with one level."""
    names = dict.fromkeys(factor.columns[0] for factor in formula.factors if is_category(factor, table))
    columns = {name: pooled(table.columns[name]) for name in names}
    lost = [name for name, column in columns.items() if column.levels == (POOLED,)]
    return replace(table, columns=table.columns | {n: c for n, c in columns.items() if n not in lost}), lost


def require_enough_rows(design: Design) -> None:
    """A target's two outcomes can't be pooled, and neither can the table."""
    if len(design) < FEWEST_ROWS:
        raise ReportgenError("private-few-rows", fewest=FEWEST_ROWS)
    if design.spec.target.event is not None and np.unique(design.y, return_counts=True)[1].min() < FEWEST_ROWS:
        raise ReportgenError("private-rare-outcome", fewest=FEWEST_ROWS, name=design.spec.formula.target.name)
