"""The Jinja environment: built-in templates, a user's folder in front of them, and what templates may call."""

import base64
import mimetypes
import re
from functools import cache
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader, StrictUndefined
from markupsafe import Markup

from reportgen.errors import OutputError
from reportgen.render import geometry
from reportgen.render.document import plain
from reportgen.render.theme import BUILTIN_TEMPLATES
from reportgen.render.writers.alt_text import panel_alt_text


def environment(templates: Path | None) -> Environment:
    # A user's folder may change between reports, so only the built-in templates stay compiled.
    return _builtin_environment() if templates is None else _environment(templates)


@cache
def _builtin_environment() -> Environment:
    return _environment(BUILTIN_TEMPLATES)


def _environment(folder: Path) -> Environment:
    builtin = FileSystemLoader(BUILTIN_TEMPLATES)
    own = FileSystemLoader(folder, encoding="utf-8-sig")
    jinja = Environment(
        loader=ChoiceLoader([PrefixLoader({"builtin": builtin}), own, builtin]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters.update(plain=plain, css_string=_css_string, kind=lambda block: type(block).__name__)
    jinja.globals.update(geometry=geometry, panel_alt_text=panel_alt_text, asset=lambda name: _asset(folder, name))
    return jinja


def data_url(content: bytes, media_type: str) -> Markup:
    return Markup(f"data:{media_type};base64,{base64.b64encode(content).decode()}")


def _asset(folder: Path, name: str) -> Markup:
    path = (folder / name).resolve()
    if not path.is_relative_to(folder.resolve()) or not path.is_file():
        raise OutputError("template-asset-missing", name=name, folder=str(folder))
    return data_url(path.read_bytes(), mimetypes.guess_type(name)[0] or "application/octet-stream")


def _css_string(text: str) -> Markup:
    return Markup('"' + re.sub(r"""["'\\<>&\n\t]""", lambda match: f"\\{ord(match[0]):06x} ", text) + '"')
