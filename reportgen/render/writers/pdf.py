"""The report as a PDF: through WeasyPrint where it loads, and otherwise through a browser."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path

from reportgen.render.document import Document, Heading, Paragraph, Span
from reportgen.render.writers.html import PanelPictures, standalone_html


@dataclass(frozen=True)
class Pdf:
    content: bytes
    warnings: list[str] = field(default_factory=list)
    missing_glyphs: set[str] = field(default_factory=set)


class Typesetter:
    """What a worker does for a PDF. It takes two steps, so that the first needn't wait for the pictures."""

    def warm_up(self) -> None:
        """Set a page, so that libraries are loaded and templates compiled before the real document arrives."""
        blocks = (Heading("a", 1, "a"), Paragraph((Span("a"),)))
        self.lay_out(Document("a", "", (), "", "2000-01-01", "en", "a4", blocks), None)

    def lay_out(self, document: Document, templates: Path | None) -> None:
        self._document, self._templates = document, templates
        self._log: list[logging.LogRecord] = []
        self._pages = None
        try:
            # WeasyPrint prints advice when Pango is missing, and warns on a machine without fonts of its own.
            with redirect_stdout(StringIO()), warnings.catch_warnings(action="ignore"):
                from reportgen.render.writers.weasy import Pages
        except (ImportError, OSError):
            return
        with _captured_log(self._log):
            self._pages = Pages(document, templates)

    def print_pdf(self, pictures: PanelPictures) -> Pdf:
        if self._pages is None:
            from reportgen.render.writers.browser import print_in_browser

            html = standalone_html(self._document, self._templates, lambda: pictures)
            return Pdf(print_in_browser(html, self._document))
        missing, messages = set(), []
        for record in self._log:
            if str(record.msg).startswith(".notdef glyph") and isinstance(record.args, tuple):
                missing.add(str(record.args[0]))
            # Mere warnings are of use only to someone who is writing templates.
            elif self._templates or record.levelno >= logging.ERROR:
                messages.append(f"In the PDF: {record.getMessage()}")
        return Pdf(self._pages.to_pdf(pictures), list(dict.fromkeys(messages)), missing)


@contextmanager
def _captured_log(records: list[logging.LogRecord]) -> Iterator[None]:
    """WeasyPrint only logs missing glyphs and dropped images."""
    thread = threading.get_ident()

    def divert(record: logging.LogRecord) -> bool:
        ours = threading.get_ident() == thread
        if ours and record.levelno >= logging.WARNING:
            records.append(record)
        return not ours

    logger = logging.getLogger("weasyprint")
    logger.addFilter(divert)
    try:
        yield
    finally:
        logger.removeFilter(divert)
