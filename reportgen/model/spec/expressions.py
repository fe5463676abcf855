"""The arithmetic allowed inside a formula. Expressions are walked as syntax trees and never run as Python."""

import ast
import copy
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.model.spec.terms import Factor, quoted
from reportgen.results.model import Form

MAX_DEGREE = 30

_NUMERIC_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "I": np.positive, "log": np.log, "log1p": np.log1p, "log2": np.log2, "log10": np.log10,
    "sqrt": np.sqrt, "exp": np.exp, "abs": np.abs, "sin": np.sin, "cos": np.cos,
}  # fmt: skip
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Pow: np.power,
    ast.USub: np.negative, ast.UAdd: np.positive,
    ast.Gt: np.greater, ast.GtE: np.greater_equal, ast.Lt: np.less, ast.LtE: np.less_equal,
    ast.Eq: np.equal, ast.NotEq: np.not_equal,
}  # fmt: skip
_CATEGORY_FUNCTIONS = ("C", "factor", "as.factor")
FUNCTIONS = (*_NUMERIC_FUNCTIONS, *_CATEGORY_FUNCTIONS, "poly", "center")


def read_factor(code: str, names: Mapping[str, str]) -> Factor:
    """A factor from its text, in which columns go by the internal ids that `names` translates."""
    if code in names:
        return Factor.of(names[code])
    try:
        tree = ast.parse(code.replace("^", "**"), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise ReportgenError("expression-unreadable") from None
    columns = tuple(dict.fromkeys(names[n.id] for n in ast.walk(tree) if isinstance(n, ast.Name) and n.id in names))
    name = _written(tree, names, str)
    if not columns:
        raise ReportgenError("expression-without-column", name=name)
    spelling = _written(tree, names, quoted)
    form, inner, degree, raw = _shape(tree, name)
    _require_arithmetic(inner, names, name)
    return Factor(name, spelling, columns, form, _renamed(inner, names, str), degree, raw)


def centred_columns(tree: ast.expr) -> list[str]:
    """Those inside center()."""
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and ast.unparse(node.func) == "center")
    return [node.id for call in calls for node in call.args if isinstance(node, ast.Name)]


def evaluate(tree: ast.expr, values: Callable[[str], np.ndarray], means: Mapping[str, float]) -> Any:
    """The value of an expression that `read_factor` has accepted. `means` are those of its `centred_columns`."""
    match tree:
        case ast.Call(func=ast.Name(id="center"), args=[ast.Name(id=column)]):
            return values(column) - means[column]
        case ast.Name(id=column):
            return values(column)
        case ast.Constant(value=int() | float() as number):
            return np.float64(number)
        case ast.BinOp(left=left, op=op, right=right) | ast.Compare(left=left, ops=[op], comparators=[right]):
            return _OPERATORS[type(op)](evaluate(left, values, means), evaluate(right, values, means)).astype(float)
        case ast.UnaryOp(op=sign, operand=operand):
            return _OPERATORS[type(sign)](evaluate(operand, values, means))
        case ast.Call(func=ast.Name(id=function), args=[argument]):
            return _NUMERIC_FUNCTIONS[function](evaluate(argument, values, means))
    raise AssertionError(ast.dump(tree))


def as_python(factor: Factor, means: Mapping[str, float]) -> str:
    """The factor's expression for a script in which `data` is a DataFrame and `np` is NumPy."""

    class Rewriter(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return ast.Subscript(ast.Name("data"), ast.Constant(node.id))

        def visit_Call(self, node: ast.Call) -> ast.expr:
            function, centred, argument = ast.unparse(node.func), centred_columns(node), self.visit(node.args[0])
            if function == "center":
                return ast.BinOp(argument, ast.Sub(), ast.Constant(means[centred[0]]))
            return argument if function == "I" else ast.Call(ast.Name(f"np.{function}"), [argument], [])

        def visit_Compare(self, node: ast.Compare) -> ast.expr:
            # pandas would add two comparisons as "or".
            self.generic_visit(node)
            return ast.BinOp(ast.Constant(1.0), ast.Mult(), node)

    return ast.unparse(Rewriter().visit(copy.deepcopy(factor.tree)))


def _shape(tree: ast.expr, name: str) -> tuple[Form, ast.expr, int, bool]:
    """The factor's form, the expression to evaluate, and its degree and rawness."""
    match tree:
        case ast.Call(func=ast.Name(id="C"), args=[ast.Name() as column], keywords=[]):
            return "category", column, 1, False
        case ast.Call(func=ast.Name(id="C")):
            raise ReportgenError("category-arguments", name=name)
        case ast.Call(func=ast.Name(id="poly"), args=[inner, *rest], keywords=keywords):
            given = dict(zip(("degree", "raw"), rest, strict=False)) | {str(k.arg): k.value for k in keywords}
            degree, raw = (getattr(given.pop(key, None), "value", None) for key in ("degree", "raw"))
            if given or not isinstance(degree, int) or not 1 <= degree <= MAX_DEGREE:
                raise ReportgenError("poly-degree", name=name, most=MAX_DEGREE)
            return "poly", inner, degree, bool(raw)
        case ast.Call(func=ast.Name(id="log"), args=[ast.Name()]):
            return "log", tree, 1, False
        case ast.Call(
            func=ast.Name(id="I"), args=[ast.BinOp(left=ast.Name(), op=ast.Pow(), right=ast.Constant(value=int(power)))]
        ):
            return "power", tree, power, False
    return "other", tree, 1, False


def _require_arithmetic(tree: ast.expr, names: Mapping[str, str], name: str) -> None:
    parts: list[ast.expr]
    match tree:
        case ast.Name(id=internal) if internal in names:
            parts = []
        case ast.Call(func=ast.Name(id="center"), args=[ast.Name() as column], keywords=[]):
            parts = [column]
        case ast.Call(func=ast.Name(id="center")):
            raise ReportgenError("center-takes-a-column", name=name)
        case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
            parts = []
        case ast.BinOp(left=a, op=op, right=b) | ast.Compare(left=a, ops=[op], comparators=[b]) if (
            type(op) in _OPERATORS
        ):
            parts = [a, b]
        case ast.UnaryOp(op=ast.USub() | ast.UAdd(), operand=operand):
            parts = [operand]
        case ast.Call(func=ast.Name(id=function), args=[argument], keywords=[]) if function in _NUMERIC_FUNCTIONS:
            parts = [argument]
        case _:
            raise ReportgenError("expression-not-allowed", name=name, functions=list(_NUMERIC_FUNCTIONS))
    for part in parts:
        _require_arithmetic(part, names, name)


def _renamed(tree: ast.expr, names: Mapping[str, str], spell: Callable[[str], str]) -> ast.expr:
    tree = copy.deepcopy(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in names:
            node.id = spell(names[node.id])
    return tree


def _written(tree: ast.expr, names: Mapping[str, str], spell: Callable[[str], str]) -> str:
    return ast.unparse(_renamed(tree, names, spell)).replace(" ** ", "**")


def canonical_function(written: str) -> str | None:
    """The one name of a function that has several spellings; None for a function that formulas lack."""
    name = written.removeprefix("np.").removeprefix("numpy.")
    return "C" if name in _CATEGORY_FUNCTIONS else name if name in FUNCTIONS else None
