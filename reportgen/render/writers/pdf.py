"""The report as a PDF: through WeasyPrint where it loads, and otherwise through a browser."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reportgen.render.document import Document, Heading, Paragraph, Span
from reportgen.render.machine_fonts import beyond_all_fonts
from reportgen.render.writers.html import PanelPictures, standalone_html

_MOST_MESSAGES = 20
# WeasyPrint makes no promise about threads, and its logger and standard output are the whole process's.
_weasyprint_lock = threading.Lock()


@dataclass(frozen=True)
class Pdf:
    content: bytes
    engine_messages: list[str]
    missing_glyphs: set[str]


class PdfRenderer:
    """What a worker does for a PDF. It takes two steps, so that the first needn't wait for the pictures."""

    def warm_up(self) -> None:
        """Set a page, so that libraries are loaded and templates compiled before the real document arrives."""
        blocks = (Heading("a", 1, "a"), Paragraph((Span("a"),)))
        self.lay_out(Document("a", "", (), "", "2000-01-01", "en", "a4", blocks), None)
        if self._layout:
            self.finish({})

    def lay_out(self, document: Document, templates: Path | None) -> None:
        self._document, self._templates = document, templates
        self._log: list[logging.LogRecord] = []
        self._layout = None
        with _weasyprint_lock, _captured_log(self._log):
            try:
                # WeasyPrint prints advice when Pango is missing.
                with redirect_stdout(_OtherThreadsOnly(sys.stdout)):
                    from reportgen.render.writers.weasy import PdfLayout
            except (ImportError, OSError):
                return
            self._layout = PdfLayout(document, templates)

    def finish(self, pictures: PanelPictures) -> Pdf:
        if self._layout is None:
            from reportgen.render.writers.browser import print_in_browser

            html = standalone_html(self._document, self._templates, lambda: pictures)
            return Pdf(print_in_browser(html, self._document), [], set())
        with _weasyprint_lock, _captured_log(self._log):
            content = self._layout.to_pdf(pictures)
        if self._templates:
            # Their author has a use for every warning. They may bring fonts too, so only WeasyPrint knows what lacks.
            return Pdf(content, _messages(self._log, logging.WARNING), set())
        return Pdf(content, _messages(self._log, logging.ERROR), beyond_all_fonts(self._layout.text))


def _messages(log: list[logging.LogRecord], level: int) -> list[str]:
    worst_first = sorted((record for record in log if record.levelno >= level), key=lambda record: -record.levelno)
    return list(dict.fromkeys(record.getMessage() for record in worst_first))[:_MOST_MESSAGES]


class _OtherThreadsOnly:
    """A stream that drops what the thread that made it writes."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._thread = stream, threading.get_ident()

    def write(self, text: str) -> int:
        dropped = threading.get_ident() == self._thread or self._stream is None
        return len(text) if dropped else self._stream.write(text)

    def flush(self) -> None:
        if self._stream is not None:
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def _captured_log(records: list[logging.LogRecord]) -> Iterator[None]:
    """WeasyPrint tells of a dropped image or a bad rule only through its logger."""
    thread = threading.get_ident()

    def divert(record: logging.LogRecord) -> bool:
        ours = threading.get_ident() == thread
        if ours:
            records.append(record)
        return not ours

    logger = logging.getLogger("weasyprint")
    logger.addFilter(divert)
    try:
        yield
    finally:
        logger.removeFilter(divert)
