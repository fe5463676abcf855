"""Which of a table's rows a model can use, and why not the others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.data.table import Column, Table
from reportgen.model.spec.terms import Formula
from reportgen.results import Note

BLANK = "(blank)"
_ROWS_LISTED = 20


def blank_as_level(column: Column) -> Column:
    if column.kind not in ("categorical", "text") or not column.missing.any():
        return column
    levels = column.levels if BLANK in column.levels else (*column.levels, BLANK)
    return replace(column, levels=levels, values=np.where(column.missing, np.int32(levels.index(BLANK)), column.values))


def usable_rows(
    table: Table,
    formula: Formula,
    blanks_are_levels: bool,
    structure: Sequence[str] = (),
    companions: Sequence[str] = (),
) -> tuple[Table, list[Note]]:
    """The complete rows, and a note for each reason that others were left out.

    `structure` is the time and group, and `companions` the exposure and weights.
    """
    if blanks_are_levels:
        filled = {name: blank_as_level(table.columns[name]) for name in formula.predictors}
        table = replace(table, columns=table.columns | filled)
    usable, left_out = np.ones(len(table), dtype=bool), []
    for code, names in (
        ("no-target", formula.target.columns),
        ("incomplete", dict.fromkeys([*formula.predictors, *companions])),
        ("unplaced", structure),
    ):
        lost, costs = np.zeros_like(usable), {}
        for name in names:
            if (missing := table.columns[name].missing & usable).any():
                lost, costs[name] = lost | missing, int(missing.sum())
        if costs:
            rows = table.row_numbers[lost]
            columns = sorted(costs, key=lambda name: -costs[name])
            left_out.append(Note(code, {"count": len(rows), "rows": rows[:_ROWS_LISTED].tolist(), "columns": columns}))
            usable &= ~lost
    return table if usable.all() else table.take(np.flatnonzero(usable)), left_out
