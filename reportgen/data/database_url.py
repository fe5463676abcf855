"""A database URL, with its secrets kept out of everything that is shown or stored."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from reportgen.errors import ReportgenError
from reportgen.results.locations import MASK, database_name

VARIABLE = re.compile(r"\$\{(\w+)\}")

_SCHEME = re.compile(r"[A-Za-z][\w+]+://")
_SQLITE = re.compile(r"sqlite(?:\+pysqlite)?:///([^?]*).*")
_PASSWORD = re.compile(r"^([^:/]*://[^:/]*:)(.*)(?=@)", re.DOTALL)
_PASSWORD_BEFORE_PATH = re.compile(r"^([^:/]*://[^:/]*:)([^/?]*)(?=@)")
_SECRET_PARAMETER = re.compile(r"(?i)((?:password|passwd|pwd|secret|token|key)(?:=|%3D))((?:(?!%3B)[^&;])*)")


def is_url(location: str) -> bool:
    return bool(_SCHEME.match(location) or VARIABLE.match(location))


@dataclass(frozen=True)
class DatabaseUrl:
    shown: str
    expanded: str = field(repr=False)
    secrets: frozenset[str] = field(repr=False)

    @classmethod
    def parse(cls, text: str, has_addresses: bool = False) -> "DatabaseUrl":
        """With `has_addresses`, as a notification's URL may, an @ in the path or the query ends no password."""
        values, password = {}, _PASSWORD_BEFORE_PATH if has_addresses else _PASSWORD
        for name in VARIABLE.findall(text):
            if name not in os.environ:
                raise ReportgenError("url-variable-unset", name=name)
            values[name] = os.environ[name]

        def expand(part: str, escaped: bool = False) -> str:
            return VARIABLE.sub(lambda match: quote(values[match[1]], safe="") if escaped else values[match[1]], part)

        def mask(match: re.Match[str]) -> str:
            return match[0] if VARIABLE.fullmatch(match[2]) else match[1] + MASK

        # A password's own @, / or & would otherwise be read as part of the address, and be quoted in an error.
        expanded, shown = text, text
        for pattern in (_SECRET_PARAMETER, password):
            expanded = pattern.sub(lambda match: match[1] + expand(match[2], escaped=True), expanded)
            shown = pattern.sub(mask, shown)
        expanded = password.sub(lambda match: match[1] + match[2].replace("@", "%40"), expand(expanded))
        passwords = [match[2] for pattern in (password, _SECRET_PARAMETER) for match in pattern.finditer(expanded)]
        return cls(shown, expanded, frozenset({*values.values(), *passwords, *map(unquote, passwords)} - {""}))

    @property
    def database(self) -> str:
        return database_name(self.shown)

    @property
    def sqlite_file(self) -> Path | None:
        return Path(unquote(file[1])) if (file := _SQLITE.fullmatch(self.expanded)) else None

    def scrub(self, message: str) -> str:
        for secret in sorted(self.secrets, key=len, reverse=True):
            message = message.replace(secret, MASK)
        return message
