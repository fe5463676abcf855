"""What the script must know to build, fit and cross-validate the audit's model."""

import ast
from typing import Any

from reportgen.errors import ReportgenError
from reportgen.results import AuditRecord
from reportgen.results.model import FactorSummary
from reportgen.settings import Settings

_DEFAULTS = Settings()


def fitting_values(audit: AuditRecord) -> dict[str, Any]:
    model, fit, overfit = audit.model, audit.checks["fit"], audit.checks["overfit"].metrics
    coefficients = fit.tables.get("coefficients", [])
    factors = [factor for term in model.terms for factor in term.factors]
    tested = any(row["se"] is not None for row in coefficients)
    kept = [row for row in coefficients if not row["aliased"]]
    folds = audit.checks["overfit"].tables.get("folds", [])
    return {
        "logistic": model.family == "logistic",
        "intercept": model.intercept,
        "target": _target(audit),
        "terms": [_term(term.factors) for term in model.terms],
        "uses_interactions": any(len(term.factors) > 1 for term in model.terms),
        "uses_dummies": any(factor.form == "category" for factor in factors),
        "uses_orthogonal": any(factor.form == "poly" and not factor.raw for factor in factors),
        "aliased": len(kept) < len(coefficients),
        "saturated": fit.metrics.get("saturated", False),
        "separated": "separating" in fit.metrics,
        "errors": audit.options.get("errors", _DEFAULTS.errors) if tested else None,
        "pinned": any(row["robust_se"] is None for row in kept),
        "has_vif": bool(audit.checks["collinearity"].tables.get("vif")),
        "has_durbin_watson": "durbin_watson" in audit.checks["independence"].metrics,
        "perfect": fit.metrics.get("perfect", False),
        "pooled_auc": 2 * sum(row["cv_score"] is None for row in folds) > len(folds),
        "fold_kind": overfit.get("fold_kind"),
        "folds": len(folds) or None,
        "folds_asked": audit.options.get("folds", _DEFAULTS.folds),
        "seed": audit.options.get("seed", _DEFAULTS.seed),
    }


def _target(audit: AuditRecord) -> str:
    target, event = audit.model.target, audit.model.event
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
    """An audit may have been loaded from someone else's JSON, which must not be able to put code in the script."""
    try:
        tree = ast.parse(factor.expression or "", mode="eval").body
    except SyntaxError:
        tree = None
    if tree is None or not _is_arithmetic(tree):
        raise ReportgenError("script-expression-unsafe", name=factor.name)
    return ast.unparse(tree)


def _is_arithmetic(tree: ast.expr) -> bool:
    match tree:
        case ast.Constant(value=int() | float()) | ast.Subscript(value=ast.Name(id="data"), slice=ast.Constant()):
            return True
        case ast.BinOp(left=left, right=right) | ast.Compare(left=left, comparators=[right]):
            return _is_arithmetic(left) and _is_arithmetic(right)
        case ast.UnaryOp(operand=inner) | ast.Call(func=ast.Attribute(ast.Name("np")), args=[inner], keywords=[]):
            return _is_arithmetic(inner)
    return False
