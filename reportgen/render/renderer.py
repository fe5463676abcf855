"""From a Document to the bytes of each format. A library is imported only if a requested format needs it."""

import os
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from reportgen.errors import Phrase
from reportgen.global_state import quiet_libraries
from reportgen.processes import ProcessWorker, Worker, WorkerDied
from reportgen.render.document import Document, Figure
from reportgen.render.files import Rendering
from reportgen.render.links import linked
from reportgen.render.outputs import FORMATS, format_of
from reportgen.render.printable import printable_document
from reportgen.render.theme import Theme, load_theme
from reportgen.results import Chart

if TYPE_CHECKING:
    from reportgen.render.writers.pdf import Pdf

# Each kind of picture is a method of FigureRenderer.
_PICTURE_KINDS = {
    ".json": (),
    ".html": ("panels",),
    ".md": ("png",),
    ".docx": ("png",),
    ".pdf": ("panels",),
    ".zip": ("panels", "png", "svg"),
}
_NEED_PDF = {".pdf", ".zip"}
_MOST_GLYPHS_LISTED = 12
_GC_OFF = (0,)  # a worker lives for one report, so collecting garbage would only cost time


@dataclass
class _ReportParts:
    """What the formats are made from. Workers may still be busy with some."""

    document: Document
    audit_json: str
    script: str
    templates: Path | None
    alone: bool  # no segment's report is written beside it
    pictures: dict[str, dict[str, Future[Any]]] = field(default_factory=dict)  # by kind, then by figure
    laid_out: Document | None = None
    layout: Future[Any] | None = None
    pdf: "Pdf | None" = None

    def document_at(self, path: Path) -> Document:
        """A link can't lead out of a bundle."""
        return self.document if self.alone or format_of(path) == ".zip" else linked(self.document, path)

    def await_pictures(self, kind: str) -> dict[str, Any]:
        return {name: picture.result() for name, picture in self.pictures[kind].items()}


class Renderer:
    """Renders one report, in memory, in the format of each of `paths`.

    With `parallel`, one process draws figures and another lays out the PDF. Both load their libraries while the
    caller is still computing, and pages are laid out while figures are still being drawn.
    """

    def __init__(self, paths: Iterable[Path], parallel: bool = False) -> None:
        self._paths = sorted(dict.fromkeys(map(Path, paths)), key=lambda path: FORMATS.index(format_of(path)))
        self.formats = formats = [format_of(path) for path in self._paths]
        self._kinds = list(dict.fromkeys(kind for format_ in formats for kind in _PICTURE_KINDS[format_]))
        self._needs_pdf = not _NEED_PDF.isdisjoint(formats)
        self._parallel = parallel
        self._drawings: dict[tuple[str, str], tuple[Chart, Theme, Future[Any]]] = {}
        self._figure_worker = self._start_worker("reportgen.render.figures.pictures:FigureRenderer", bool(self._kinds))
        self._pdf_worker = self._start_worker("reportgen.render.writers.pdf:PdfRenderer", self._needs_pdf)
        if parallel and self._kinds:
            warm = self._figure_worker.call("warm_up")
            # On two cores they load in turn, since a third busy process would slow the caller.
            if self._needs_pdf and (os.cpu_count() or 1) <= 2:
                self._pdf_worker.wait_for(warm)
        if parallel and self._needs_pdf:
            self._pdf_worker.call("warm_up")

    def _start_worker(self, class_name: str, needed: bool) -> Worker:
        return ProcessWorker(class_name, _GC_OFF) if self._parallel and needed else Worker(class_name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._figure_worker.close()
        self._pdf_worker.close()

    @property
    def needs_document(self) -> bool:
        """Whether any output is a report, rather than only the JSON."""
        return bool(self._kinds)

    def draw_early(self, figure: Figure, templates: Path | None = None) -> None:
        """Start on a figure before its document exists. It is drawn again if its chart or colours change."""
        if self._parallel and self.needs_document:
            self._draw(self._kinds[0], figure, load_theme(templates))

    def _draw(self, kind: str, figure: Figure, theme: Theme) -> Future[Any]:
        drawing = self._drawings.get((kind, figure.name))
        if drawing is None or drawing[:2] != (figure.chart, theme):
            drawing = (figure.chart, theme, self._figure_worker.call(kind, figure.chart, theme))
            self._drawings[kind, figure.name] = drawing
        return drawing[2]

    # Missing glyphs, for one, are reported once for the whole report, and not by matplotlib for each label.
    @quiet_libraries()
    def render(
        self, document: Document, audit_json: str, script: str, templates: Path | None, alone: bool = False
    ) -> Rendering:
        """One format's failure doesn't stop the others."""
        parts = _ReportParts(printable_document(document), audit_json, script, templates, alone)
        if self._needs_pdf:
            self._lay_out(parts.document_at(next(p for p in self._paths if format_of(p) in _NEED_PDF)), parts)
            self._figure_worker.lower_priority()  # the layout is the longer of the two jobs that remain
        theme = load_theme(templates)
        figures = [block for block in parts.document.blocks if isinstance(block, Figure)]
        for kind in self._kinds:
            parts.pictures[kind] = {figure.name: self._draw(kind, figure, theme) for figure in figures}
        charts = [figure.chart for figure in figures]
        undrawable = self._figure_worker.call("missing_glyphs", charts) if self._kinds else None

        outputs, failures = {}, {}
        for path in self._paths:
            try:
                outputs[path] = self._files(path, parts)
            except Exception as error:
                failures[path] = error
        try:
            missing = undrawable.result() if undrawable and not failures else set()
        except WorkerDied:  # after its last picture, so only a warning is lost
            missing = set()
        return Rendering(outputs, failures, [str(warning) for warning in _warnings(parts.pdf, missing)])

    def _files(self, path: Path, parts: _ReportParts) -> dict[Path, bytes]:
        document, templates = parts.document_at(path), parts.templates
        match format_of(path):
            case ".json":
                return {path: parts.audit_json.encode()}
            case ".html":
                from reportgen.render.writers.html import standalone_html

                return {path: standalone_html(document, templates, lambda: parts.await_pictures("panels")).encode()}
            case ".md":
                from reportgen.render.writers.markdown import markdown_files

                return markdown_files(path, document, parts.await_pictures("png"), load_theme(templates))
            case ".docx":
                from reportgen.render.writers.docx import docx

                return {path: docx(document, parts.await_pictures("png"), load_theme(templates))}
            case ".zip":
                from reportgen.render.writers.bundle import bundle

                pictures = {kind: parts.await_pictures(kind) for kind in ("png", "svg")}
                return {path: bundle(document, self._pdf(document, parts), parts.audit_json, parts.script, pictures)}
            case _:
                return {path: self._pdf(document, parts)}

    def _lay_out(self, document: Document, parts: _ReportParts) -> None:
        parts.laid_out, parts.pdf = document, None
        parts.layout = self._pdf_worker.call("lay_out", document, parts.templates)

    def _pdf(self, document: Document, parts: _ReportParts) -> bytes:
        if document != parts.laid_out:  # an overview's links differ from file to file
            self._lay_out(document, parts)
        if parts.pdf is None:
            assert parts.layout is not None
            finishing = self._pdf_worker.call("finish", parts.await_pictures("panels"))
            parts.layout.result()
            parts.pdf = finishing.result()
        return parts.pdf.content


def _warnings(pdf: "Pdf | None", missing: set[str]) -> list[Phrase]:
    warnings = []
    if pdf:
        warnings += [Phrase("pdf-engine-warning", detail=message) for message in pdf.engine_messages]
        missing |= pdf.missing_glyphs
    if missing:
        listed = [f"{character} (U+{ord(character):04X})" for character in sorted(missing)[:_MOST_GLYPHS_LISTED]]
        shown = Phrase("glyphs-and-others", glyphs=listed) if len(missing) > len(listed) else listed
        warnings.append(Phrase("glyphs-missing", glyphs=shown))
    return warnings
