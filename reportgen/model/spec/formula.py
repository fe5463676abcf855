"""Reading an R-style formula.

Columns are swapped for internal ids first, so that no name can be mistaken for syntax. formulaic then expands the
operators; it evaluates nothing.
"""

import re
import unicodedata
from collections.abc import Sequence

from reportgen.data.table import Table
from reportgen.errors import Phrase, ReportgenError, suggestion
from reportgen.model.spec.expressions import FUNCTIONS, canonical_function, read_factor
from reportgen.model.spec.terms import Factor, Formula, Term

_TOKEN = re.compile(
    r"""`(?P<quoted>(?:[^`\\]|\\.)+)`
      | Q\(\s*(?P<mark>["'])(?P<patsy>.+?)(?P=mark)\s*\)
      | (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?!\w)
      | (?P<word>\w[\w.]*)(?P<follower>\s*(?:\(|=(?!=)))?
      | (?P<symbol>\S)""",
    re.VERBOSE | re.DOTALL,
)
_SYMBOLS = set("~+-*/:^(),.<>=!")
_CONSTANTS = {"TRUE": "True", "True": "True", "FALSE": "False", "False": "False", "pi": "3.141592653589793"}
# Outside a function, x^2 would mean x crossed with itself, which is only x.
_CALL_OR_POWER = re.compile(r"\w+\(|[()]|(v\d+)\s*(?:\^|\*\*)\s*([\d.]+)")


def parse_formula(text: str, table: Table, dot: Sequence[str] | Formula) -> Formula:
    """`dot` is what `.` stands for: some columns, or the terms of another formula."""
    ids, names = _internal_ids(table)
    left, tilde, right = _with_ids(text, table, ids).partition("~")
    if not tilde or "~" in right or not right.strip():
        raise ReportgenError("formula-shape")

    if isinstance(dot, Formula):
        whole = _with_ids(dot.spelling, table, ids).partition("~")[2]
        right = re.sub(r"(?<![\w.])\.(?![\w.])", lambda _: whole if "+ 0" in whole else f"({whole})", right)
    if isinstance(dot, Formula) and left.strip() in ("", "."):
        target = dot.target
    elif left.strip():
        target = read_factor(left.strip(), names)
    else:
        raise ReportgenError("formula-without-target")
    if target.form == "poly":
        raise ReportgenError("target-several-columns", name=target.name)

    available = [] if isinstance(dot, Formula) else [ids[name] for name in dot if name not in target.columns]
    expanded = _expand(_powers_protected(right), available, text)
    factors = {code: read_factor(code, names) for codes in expanded for code in codes if code != "1"}
    terms = [Term(tuple(dict.fromkeys(factors[code] for code in codes))) for codes in expanded if codes != ["1"]]
    if any(term.factors == (target,) or term.columns == target.columns for term in terms):
        raise ReportgenError("target-among-predictors", name=target.name)
    ordered = sorted(dict.fromkeys(terms), key=lambda term: len(term.factors))
    return Formula(target, tuple(ordered), intercept=["1"] in expanded)


def parse_expression(text: str, table: Table) -> Factor:
    """One column, or some arithmetic on columns."""
    ids, names = _internal_ids(table)
    factor = read_factor(_with_ids(text, table, ids).strip(), names)
    if factor.form in ("category", "poly"):
        raise ReportgenError("expression-not-a-number", name=factor.name)
    return factor


def _internal_ids(table: Table) -> tuple[dict[str, str], dict[str, str]]:
    ids = {name: f"v{position}" for position, name in enumerate(table.columns)}
    return ids, {internal: name for name, internal in ids.items()}


def _with_ids(text: str, table: Table, ids: dict[str, str]) -> str:
    def column_id(word: str) -> str:
        spaced = [name for name in ids if word != name and word in name and name in text]
        if word not in ids and spaced:
            raise ReportgenError("name-needs-backticks", name=spaced[0])
        return ids[table.column(word).name]

    def swap(token: re.Match[str]) -> str:
        word, follower = token["word"], (token["follower"] or "").strip()
        if name := token["quoted"] or token["patsy"]:
            return ids[table.column(re.sub(r"\\([`\\])", r"\1", name)).name]
        if token["symbol"] and token["symbol"] not in _SYMBOLS:
            raise ReportgenError("formula-symbol", symbol=token[0])
        if not word:
            return token[0]
        if follower == "=":
            if word not in ("degree", "raw"):
                raise ReportgenError("formula-keyword", word=word)
            return f"{word}="
        if not follower:
            return _CONSTANTS[word] if word in _CONSTANTS and word not in ids else column_id(word)
        if function := canonical_function(word):
            return f"{function}("
        if any(name.startswith(token[0]) for name in ids):
            column_id(word)
        if word == "offset":
            raise ReportgenError("no-such-function", name=word, offer=Phrase("use-exposure"))
        offer = suggestion(word, FUNCTIONS) or Phrase("the-functions-are", functions=FUNCTIONS)
        raise ReportgenError("no-such-function", name=word, offer=offer)

    text = unicodedata.normalize("NFC", text)
    return _TOKEN.sub(swap, text)


def _powers_protected(code: str) -> str:
    open_calls: list[bool] = []

    def protect(match: re.Match[str]) -> str:
        if match[1]:
            return match[0] if any(open_calls) else f"I({match[1]}**{match[2]})"
        if match[0] != ")":
            open_calls.append(match[0] != "(")
        elif open_calls:
            open_calls.pop()
        return match[0]

    if re.search(r"\w\((?:[^()]|\([^()]*\))*\)\s*(?:\^|\*\*)\s*\d+\s*(?:[-+:*]|$)", re.sub(r"I\(.*\)", "", code)):
        raise ReportgenError("power-needs-wrapping")
    return _CALL_OR_POWER.sub(protect, code)


def _expand(code: str, available: list[str], original: str) -> list[list[str]]:
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    from reportgen.model.spec.crossing import CountingOperators

    try:
        parsed = DefaultFormulaParser(CountingOperators()).get_terms(
            f"y ~ {code}", context={"__formulaic_variables_available__": available}
        )
        return [[factor.expr for factor in term.factors] for term in parsed.rhs]
    except (FormulaicError, SyntaxError, AttributeError, RecursionError):
        raise ReportgenError("formula-unreadable", formula=original) from None
