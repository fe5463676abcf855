"""The account of the data and the model that an audit keeps."""

import numpy as np

from reportgen.data.table import Column, Table
from reportgen.model.coding import CategoryCoding, Coding
from reportgen.model.design import Design, contrasts
from reportgen.model.expressions import as_python
from reportgen.model.parallel import thread_map
from reportgen.model.target import Target
from reportgen.model.terms import Factor
from reportgen.results import ColumnSummary, DataSummary, ModelSummary, Note, Row

_QUANTILES = np.linspace(0, 1, 21)


def summarise_data(
    whole: Table, design: Design, roles: dict[str, str], reasons: dict[str, Note], left_out: list[Note]
) -> DataSummary:
    """`roles` holds the time, group and id columns; `reasons` says why others are excluded."""
    formula = design.formula
    roles = roles | dict.fromkeys(formula.predictors, "predictor") | dict.fromkeys(formula.target.columns, "target")

    def summarise(column: Column) -> ColumnSummary:
        role = roles.get(column.name, "excluded")
        reason = reasons.get(column.name, Note("not-in-formula")) if role == "excluded" else None
        spread = _distribution(design.table.columns[column.name]) if role in ("predictor", "target") else {}
        return ColumnSummary(column.name, column.kind, role, int(column.missing.sum()), reason, **spread)  # type: ignore[arg-type]

    columns = thread_map(summarise, list(whole.columns.values()), len(whole))
    return DataSummary(whole.source, len(whole), len(design), columns, left_out, list(whole.notes))


def _distribution(column: Column) -> dict:
    if column.kind == "date":
        return {}
    if column.kind != "numeric":
        counts = np.bincount(column.values, minlength=len(column.levels)).tolist()
        return {"levels": {level: count for level, count in zip(column.levels, counts, strict=True) if count}}
    ordered = np.sort(column.values)
    below, part = np.divmod(_QUANTILES * (len(ordered) - 1), 1)
    low, high = ordered[below.astype(int)], ordered[np.minimum(below.astype(int) + 1, len(ordered) - 1)]
    quantiles = (low + part * (high - low)).tolist()
    return {"mean": float(ordered.mean()), "sd": float(ordered.std(ddof=1)), "quantiles": quantiles}


def summarise_model(design: Design, target: Target) -> ModelSummary:
    terms = [
        {
            "name": term.name,
            "factors": [_described(factor, design.codings[factor], every_level) for factor, every_level in coded],
            "coefficients": [design.names[j] for j in design.spans[term]],
        }
        for term, coded in contrasts(design.formula, design.codings)
    ]
    return ModelSummary(
        family="logistic" if design.logistic else "linear",
        formula=design.formula.spelling,
        target=_described(target.factor),
        intercept=design.intercept,
        predictors=design.formula.predictors,
        terms=terms,
        event=target.event,
        other_level=target.other_level,
    )


def _described(factor: Factor, coding: Coding | None = None, every_level: bool = False) -> Row:
    row: Row = {"name": factor.name, "columns": list(factor.columns), "form": factor.form}
    if isinstance(coding, CategoryCoding):
        return row | {"form": "category", "levels": list(coding.levels), "every_level": every_level}
    row["expression"] = as_python(factor)
    return row | ({"degree": factor.degree, "raw": factor.raw} if factor.form in ("poly", "power") else {})
