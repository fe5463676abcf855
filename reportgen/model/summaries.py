"""The summary of the data that an audit keeps."""

from dataclasses import replace

import numpy as np

from reportgen.data.table import Column, Table
from reportgen.model.design import Design
from reportgen.model.parallel import thread_map
from reportgen.model.quotes import quoting_only
from reportgen.results import ColumnSummary, DataSummary, Note
from reportgen.results.data import Role

_QUANTILES = np.linspace(0, 1, 21)


def summarise_data(
    whole: Table,
    design: Design,
    roles: dict[str, Role],
    reasons: dict[str, Note],
    left_out: list[Note],
    notes: list[Note],
    inputs: dict[str, Role] | None = None,
) -> DataSummary:
    """`roles` holds the columns that an option names; `reasons` says why others are excluded.

    `inputs` are the model's own columns, where they are not the design's predictors.
    """
    formula, roles = design.spec.formula, dict(roles)
    roles.update(inputs or dict.fromkeys(formula.predictors, "predictor"))
    roles.update(dict.fromkeys(formula.target.columns, "target"))

    def summarise(column: Column) -> ColumnSummary:
        role = roles.get(column.name, "excluded")
        reason = reasons.get(column.name, Note("not-in-formula")) if role == "excluded" else None
        summary = ColumnSummary(column.name, column.kind, role, int(column.missing.sum()), reason)
        is_modelled = column.name in design.spec.kinds
        return with_distribution(summary, design.table.columns[column.name]) if is_modelled else summary

    columns = thread_map(summarise, list(whole.columns.values()), len(whole))
    reading = quoting_only(whole.notes, {name for name, role in roles.items() if role != "segment"})
    return DataSummary(whole.source, len(whole), len(design), columns, left_out, [*reading, *notes])


def with_distribution(summary: ColumnSummary, column: Column) -> ColumnSummary:
    if column.kind == "date":
        return summary
    if column.kind != "numeric":
        counts = np.bincount(column.values, minlength=len(column.levels)).tolist()
        return replace(summary, levels={level: n for level, n in zip(column.levels, counts, strict=True) if n})
    ordered = np.sort(column.values)[: len(column.values) - column.missing.sum()]
    below, part = np.divmod(_QUANTILES * (len(ordered) - 1), 1)
    low, high = ordered[below.astype(int)], ordered[np.minimum(below.astype(int) + 1, len(ordered) - 1)]
    quantiles = (low + part * (high - low)).tolist()
    return replace(summary, mean=float(ordered.mean()), sd=float(ordered.std(ddof=1)), quantiles=quantiles)
