"""The catalogue keys that the source can emit, read from its syntax trees."""

import ast
from pathlib import Path
from typing import get_args

import reportgen
from reportgen.results.measurements.prediction import Worthiness

PACKAGE = Path(reportgen.__file__).parent


def literals(node):
    """Every string that an expression can be. One that can't be read off the source is an error."""
    match node:
        case ast.Constant(value=str(text)):
            return {text}
        case ast.IfExp(body=one, orelse=other):
            return literals(one) | literals(other)
    raise ValueError(f"line {node.lineno}: {ast.unparse(node)} is not made of literals")


def first_arguments(path, *functions):
    calls = (node for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(node, ast.Call))
    return [call.args[0] for call in calls if getattr(call.func, "id", None) in functions and call.args]


def remarks_of(check):
    """The codes of the remarks that one check, or one stage of the advice, can make."""
    if check == "worth":
        return set(get_args(Worthiness))
    paths = [PACKAGE / folder / f"{check}.py" for folder in ("checks", "advice")]
    paths += [PACKAGE / "advice" / "size.py"] if check == "complexity" else []
    return {
        code for path in paths if path.exists() for node in first_arguments(path, "remark") for code in literals(node)
    }
