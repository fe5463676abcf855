"""The text of a query: which parts are code, and which are quoted or comments."""

import re

from reportgen.errors import ReportgenError

_STANDARD = r"--[^\n]*|/\*.*?\*/|'[^']*'|\"(?:[^\"]|\"\")*\"|`[^`]*`"
_SQLITE = re.compile(rf"{_STANDARD}|\[[^\]]*\]", re.DOTALL)
_POSTGRES = re.compile(
    rf"(?<![\w$])(?:(?P<tag>\$(?!\d)\w*\$).*?(?P=tag)|[eE]'(?:[^'\\]|\\.|'')*')|{_STANDARD}", re.DOTALL
)
_NOT_CODE = {"sqlite": _SQLITE, "postgres": _POSTGRES, "postgresql": _POSTGRES}


def checked(query: str, dialect: str) -> str:
    """The query, if it is a single SELECT."""
    not_code = _NOT_CODE.get(dialect) or re.compile(_STANDARD, re.DOTALL)
    code = not_code.sub(" ", query).strip().rstrip("; \n")
    if not re.match(r"(?i)[\s(]*(select|with|values|table)\b", code) or ";" in code:
        raise ReportgenError("query-not-select")
    return query


def with_strict_names(query: str) -> str:
    """SQLite takes a double-quoted name that it doesn't know for a string, but never one in backticks."""

    def respelt(match: re.Match[str]) -> str:
        if not match[0].startswith('"'):
            return match[0]
        return "`" + match[0][1:-1].replace('""', '"').replace("`", "``") + "`"

    return _SQLITE.sub(respelt, query)
