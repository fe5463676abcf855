"""What the script must know to build, fit and cross-validate the audit's model."""

import ast
import math
import re
from typing import Any

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.results import AuditRecord, ColumnSummary, ModelSummary, is_known
from reportgen.results.measurements.data import Collinearity
from reportgen.results.measurements.fit import FitSummary
from reportgen.results.measurements.prediction import Overfit
from reportgen.results.measurements.residuals import Independence
from reportgen.results.measurements.scoring import Scoring
from reportgen.results.model import FactorSummary
from reportgen.settings import Settings

_DEFAULTS = Settings()
# Beyond these, rounding error reaches the five digits that the script compares.
_LARGEST_VIF = 1e10
_LARGEST_MEAN_IN_SDS = 1e7


def fitting_values(audit: AuditRecord) -> dict[str, Any]:
    fit, collinearity = audit.measured(FitSummary), audit.measured(Collinearity)
    coefficients = fit.coefficients if fit else []
    inflations = collinearity.vif if collinearity else []
    saturated, separated = bool(fit and fit.saturated), bool(fit and fit.separating is not None)
    overfit = audit.measured(Overfit) if fit and not separated else None
    return _design(audit.model) | {
        "fit": fit,
        "scoring": audit.measured(Scoring),
        "predictions": _predictions(audit),
        "saturated": saturated,
        "separated": separated,
        "estimated": bool(fit) and not saturated and not separated,
        "aliased": any(row.aliased for row in coefficients),
        "errors": fit.errors if fit and any(is_known(row.se) for row in coefficients) else None,
        "pinned": any(not is_known(row.robust_se) for row in coefficients if not row.aliased),
        "target_far_from_zero": any(map(_is_far_from_zero, (c for c in audit.data.columns if c.role == "target"))),
        "has_vif": bool(inflations),
        "vif_beyond_reach": any(_LARGEST_VIF < row.vif < math.inf for row in inflations),
        "has_durbin_watson": audit.measured(Independence) is not None,
        "fold_kind": overfit.fold_kind if overfit else None,
        "folds": len(overfit.folds) if overfit else 0,
        "unscored_folds": sum(not is_known(row.cv_score) for row in overfit.folds) if overfit else 0,
        "folds_asked": audit.options.get("folds", _DEFAULTS.folds),
        "seed": audit.options.get("seed", _DEFAULTS.seed),
    }


def _predictions(audit: AuditRecord) -> str | None:
    """Calls in the target's own two values become 0 and 1."""
    model, scoring = audit.model, audit.measured(Scoring)
    if model.predictions is None:
        return None
    column = f"data[{model.predictions!r}]"
    if any(each.name == model.predictions and each.kind != "numeric" for each in audit.data.columns):
        return f"{column}.astype(str) == {model.event!r}"
    if not (scoring and scoring.form == "calls" and _is_number(model.event) and _is_number(model.other_level)):
        return column
    event, other = float(str(model.event)), float(str(model.other_level))
    return f"{column} == {event!r} if {column}.isin({[other, event]!r}).all() else {column}"


def _is_number(text: str | None) -> bool:
    return bool(re.fullmatch(r"-?\d+(\.\d+)?", text or ""))


def _is_far_from_zero(column: ColumnSummary) -> bool:
    return abs(column.mean or 0) > _LARGEST_MEAN_IN_SDS * (column.sd or 0)


def _design(model: ModelSummary) -> dict[str, Any]:
    factors = [factor for term in model.terms for factor in term.factors]
    return {
        "intercept": model.intercept,
        "exposure": model.exposure,
        "weights": model.weights,
        "target": _target(model),
        "terms": [_term(term.factors) for term in model.terms],
        "uses_interactions": any(len(term.factors) > 1 for term in model.terms),
        "uses_dummies": any(factor.form == "category" for factor in factors),
        "uses_orthogonal": any(factor.form == "poly" and not factor.raw for factor in factors),
    }


def _target(model: ModelSummary) -> str:
    target, event = model.target, model.event
    if event is None:
        return _expression(target)
    if target.form in ("plain", "category"):
        column = target.columns[0]
        return f"data[{column!r}] == LEVELS[{column!r}][1]"
    return f"({_expression(target)}) == {float(event)!r}"


def _term(factors: list[FactorSummary]) -> str:
    parts = [_factor(factor) for factor in factors]
    return parts[0] if len(parts) == 1 else f"interaction({', '.join(parts)})"


def _factor(factor: FactorSummary) -> str:
    if factor.form == "category":
        return f"dummies({factor.columns[0]!r}{', first=0' if factor.every_level else ''})"
    if factor.form != "poly":
        return _expression(factor)
    values, degree = _expression(factor), factor.degree or 1
    if factor.raw:
        return f"np.vander({values}, {degree + 1}, increasing=True)[:, 1:]"
    return f"orthogonal_polynomials({values}, {degree})"


def _expression(factor: FactorSummary) -> str:
    return arithmetic(factor.expression or "", factor.name)


def arithmetic(expression: str, name: str) -> str:
    """An audit may have been loaded from someone else's JSON, which must not be able to put code in the script."""
    try:
        tree = ast.parse(expression, mode="eval").body
    except SyntaxError:
        tree = None
    if tree is None or not _is_arithmetic(tree):
        raise ReportgenError("script-expression-unsafe", name=name)
    return ast.unparse(tree)


def _is_arithmetic(tree: ast.expr) -> bool:
    match tree:
        case ast.Constant(value=int() | float()) | ast.Subscript(value=ast.Name(id="data"), slice=ast.Constant()):
            return True
        case ast.BinOp(left=left, right=right) | ast.Compare(left=left, comparators=[right]):
            return _is_arithmetic(left) and _is_arithmetic(right)
        case ast.UnaryOp(operand=inner):
            return _is_arithmetic(inner)
        case ast.Call(func=ast.Attribute(ast.Name("np"), function), args=[inner], keywords=[]):
            return isinstance(vars(np).get(function), np.ufunc) and _is_arithmetic(inner)
    return False
