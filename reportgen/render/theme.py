"""The colours and status shapes that pages, figures and Word files share, from theme.toml."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from reportgen.errors import ReportgenError, suggestion
from reportgen.render.document import Badge

_PACKAGE = Path(__file__).parent.parent
# A wheel has them inside the package, and a clone beside it.
BUILTIN_TEMPLATES = (_PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent) / "templates"


@dataclass(frozen=True)
class Theme:
    colours: dict[str, str]
    shapes: dict[str, str]

    def badge_text(self, badge: Badge) -> str:
        return f"{self.shapes[badge.status]}\N{NO-BREAK SPACE}{badge.word}"

    def tint(self, name: str, strength: float) -> str:
        """A colour thinned with white: 0 is white and 1 is the colour itself."""
        channels = bytes.fromhex(self.colours[name][1:])
        return "#" + bytes(round(255 - strength * (255 - channel)) for channel in channels).hex()


def load_theme(templates: Path | None = None) -> Theme:
    """The built-in theme, with whatever the folder's own theme.toml changes."""
    tables = tomllib.loads((BUILTIN_TEMPLATES / "theme.toml").read_text(encoding="utf-8"))
    if templates is not None and (own := templates / "theme.toml").is_file():
        try:
            _override(tables, tomllib.loads(own.read_text(encoding="utf-8-sig")))
        except (ValueError, ReportgenError) as error:
            raise ReportgenError("theme-unusable", path=str(own), cause=error) from error
    return Theme(**tables)


def _override(tables: dict[str, dict[str, str]], changes: dict[str, object]) -> None:
    for table, entries in changes.items():
        if table not in tables or not isinstance(entries, dict):
            raise ReportgenError("theme-table-unknown", table=table)
        for name, value in entries.items():
            if name not in tables[table]:
                raise ReportgenError("theme-key-unknown", table=table, name=name, offer=suggestion(name, tables[table]))
            if table == "colours" and not re.fullmatch("#[0-9a-fA-F]{6}", str(value)):
                raise ReportgenError("theme-colour-invalid", name=name)
            tables[table][name] = str(value)
