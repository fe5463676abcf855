"""The report as one HTML page that needs no other file."""

import base64
import hashlib
import re
import string
from collections.abc import Callable
from html import unescape
from io import BytesIO
from pathlib import Path
from typing import Literal

from fontTools.ttLib import TTFont
from jinja2 import TemplateError, TemplateSyntaxError
from markupsafe import Markup

from reportgen.errors import OutputError
from reportgen.render.document import Document, Figure
from reportgen.render.fonts import subsets
from reportgen.render.printable import printable_document
from reportgen.render.theme import load_theme
from reportgen.render.writers.templating import data_url, environment

PanelPictures = dict[str, list[bytes]]  # a PNG of each panel, by figure name

_PANEL_SOURCE = re.compile(r'src="panel:(\d+):([^"]*)"')


def page(
    document: Document,
    templates: Path | None,
    medium: Literal["browser", "pdf"],
    font_url: Callable[[bytes], str],
    body_template: str = "report.html",
    **values: object,
) -> str:
    """The page before its pictures exist: each panel's address is `panel:INDEX:FIGURE`."""
    jinja = environment(templates)
    context = {"document": document, "theme": load_theme(templates), "medium": medium} | values
    try:
        body = jinja.get_template(body_template).render(context)
        styles = jinja.get_template("builtin/styles.css").render(context)
    except TemplateSyntaxError as error:
        raise OutputError("template-syntax", name=error.name, line=error.lineno, detail=error.message) from error
    except TemplateError as error:
        raise OutputError("template-unusable", detail=error) from error
    # Page numbers, bullets and a stylesheet's own text need glyphs too.
    text = unescape(body) + styles + document.title + string.printable + "•◦▪…"
    fonts = {face: font_url(content) for face, content in subsets(text).items()}
    return jinja.get_template("builtin/page.html").render(
        context, body=Markup(body), styles=Markup(styles), fonts=fonts
    )


def other_page(body_template: str, document: Document, script_template: str, **values: object) -> str:
    """A page that is not a report, in a report's fonts and styles. It may run its one script, and no other."""
    script = environment(None).get_template(script_template).render()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return page(
        document, None, "browser", _woff_url, body_template, script=Markup(script), script_hash=digest, **values
    )


def with_panels(html: str, url: Callable[[str, int], str]) -> str:
    return _PANEL_SOURCE.sub(lambda match: f'src="{url(unescape(match[2]), int(match[1]))}"', html)


def standalone_html(document: Document, templates: Path | None, await_pictures: Callable[[], PanelPictures]) -> str:
    """The pictures are asked for last, since they may still be being drawn."""
    html = page(document, templates, "browser", _woff_url)
    pictures = await_pictures()
    return with_panels(html, lambda name, index: data_url(pictures[name][index], "image/png"))


def notebook_html(document: Document, templates: Path | None) -> str:
    """The report in a frame, which keeps its styles and the notebook's apart."""
    from reportgen.render.figures.pictures import FigureRenderer

    document, theme = printable_document(document), load_theme(templates)
    figures = [block for block in document.blocks if isinstance(block, Figure)]
    renderer = FigureRenderer()
    pictures = {figure.name: renderer.panels(figure.chart, theme) for figure in figures}
    report = standalone_html(document, templates, lambda: pictures)
    return environment(templates).get_template("notebook.html").render(document=document, report=report)


def _woff_url(truetype: bytes) -> str:
    font = TTFont(BytesIO(truetype), recalcTimestamp=False)
    font.flavor = "woff"
    file = BytesIO()
    font.save(file)
    return data_url(file.getvalue(), "font/woff")
