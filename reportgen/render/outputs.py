"""From a Document to files. Each library is imported only if a requested format needs it."""

import os
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from reportgen.errors import OutputError, ReportgenError, did_you_mean
from reportgen.render.document import Document, Figure
from reportgen.render.files import write_atomically
from reportgen.render.printable import printable_document
from reportgen.render.theme import Theme, load_theme
from reportgen.render.workers import ProcessWorker, Worker
from reportgen.results import Chart

__all__ = ["FORMATS", "Press", "check_outputs", "write_atomically"]

# Each format, with the kinds of picture it needs. They are written in this order: the PDF takes longest to be ready.
_PICTURES = {
    ".json": (),
    ".html": ("panels",),
    ".md": ("png",),
    ".docx": ("png",),
    ".pdf": ("panels",),
    ".zip": ("panels", "png", "svg"),
}
FORMATS = tuple(_PICTURES)
_NEED_PDF = {".pdf", ".zip"}
_MOST_GLYPHS_LISTED = 12


def check_outputs(paths: Iterable[Path], protected: Iterable[Path], templates: Path | None) -> None:
    """Refuse, before any work is done, outputs that could not be written or would replace an input."""
    inputs = [Path(path) for path in protected if Path(path).exists()]
    for path in map(Path, paths):
        if _format(path) not in FORMATS:
            raise ReportgenError(
                f"Can't tell which format {path} should have: end its name with one of {', '.join(sorted(FORMATS))}."
                + did_you_mean(path.suffix, FORMATS)
            )
        folder = path.resolve().parent
        if not folder.is_dir():
            raise ReportgenError(f"Can't write {path}: the folder {folder} doesn't exist.")
        if not os.access(folder, os.W_OK | os.X_OK):
            raise ReportgenError(f"Can't write {path}: the folder {folder} is read-only.")
        if path.is_dir():
            raise ReportgenError(f"Can't write {path}: it is a folder.")
        if path.exists() and any(path.samefile(source) for source in inputs):
            raise ReportgenError(f"Won't write {path}: it is an input, and would be lost. Choose another name.")
    if templates is not None:
        if not Path(templates).is_dir():
            raise ReportgenError(f"The templates folder {templates} doesn't exist.")
        load_theme(Path(templates))


def _format(path: Path) -> str:
    return path.suffix.lower()


@dataclass
class _Edition:
    """One document on its way to every format."""

    document: Document
    audit_json: str
    script: str
    templates: Path | None
    pictures: dict[str, dict[str, Future[Any]]] = field(default_factory=dict)  # by kind, then by figure
    layout: Future[Any] | None = None
    pdf: Any = None

    def drawn(self, kind: str) -> dict[str, Any]:
        return {name: picture.result() for name, picture in self.pictures[kind].items()}


class Press:
    """Writes one report to each of `paths`.

    With `parallel`, one process draws figures and another lays out the PDF. Both load their libraries while the
    caller is still computing, and pages are laid out while figures are still being drawn.
    """

    def __init__(self, paths: Iterable[Path], parallel: bool) -> None:
        self._paths = sorted(dict.fromkeys(map(Path, paths)), key=lambda path: FORMATS.index(_format(path)))
        self.formats = formats = [_format(path) for path in self._paths]
        self._kinds = list(dict.fromkeys(kind for format_ in formats for kind in _PICTURES[format_]))
        self._needs_pdf = not _NEED_PDF.isdisjoint(formats)
        self._parallel = parallel
        self._sketches: dict[tuple[str, str], tuple[Chart, Theme, Future[Any]]] = {}
        self._illustrator = self._hire("reportgen.render.figures.pictures:Illustrator", bool(self._kinds))
        self._typesetter = self._hire("reportgen.render.writers.pdf:Typesetter", self._needs_pdf)
        if parallel and self._kinds:
            warm = self._illustrator.call("warm_up")
            # On two cores they load in turn, since a third busy process would slow the caller.
            if self._needs_pdf and (os.cpu_count() or 1) <= 2:
                self._typesetter.wait_for(warm)
        if parallel and self._needs_pdf:
            self._typesetter.call("warm_up")

    def _hire(self, role: str, needed: bool) -> Worker:
        return ProcessWorker(role) if self._parallel and needed else Worker(role)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._illustrator.close()
        self._typesetter.close()

    @property
    def draws(self) -> bool:
        """Whether any output is a report, rather than only the JSON."""
        return bool(self._kinds)

    def sketch(self, figure: Figure, templates: Path | None = None) -> None:
        """Start drawing a figure early. It is drawn again if its chart or colours turn out different."""
        if self._parallel and self.draws:
            self._draw(self._kinds[0], figure, load_theme(templates))

    def _draw(self, kind: str, figure: Figure, theme: Theme) -> Future[Any]:
        sketch = self._sketches.get((kind, figure.name))
        if sketch is None or sketch[:2] != (figure.chart, theme):
            sketch = (figure.chart, theme, self._illustrator.call(kind, figure.chart, theme))
            self._sketches[kind, figure.name] = sketch
        return sketch[2]

    def write(self, document: Document, audit_json: str, script: str, templates: Path | None) -> list[str]:
        """Write every output, and return warnings for the user. One format's failure doesn't stop the others."""
        edition = _Edition(printable_document(document), audit_json, script, templates)
        if self._needs_pdf:
            edition.layout = self._typesetter.call("lay_out", edition.document, templates)
            self._illustrator.give_way()  # the layout is the longer of the two jobs that remain
        theme = load_theme(templates)
        figures = [block for block in edition.document.blocks if isinstance(block, Figure)]
        for kind in self._kinds:
            edition.pictures[kind] = {figure.name: self._draw(kind, figure, theme) for figure in figures}
        charts = [figure.chart for figure in figures]
        undrawable = self._illustrator.call("missing_glyphs", charts) if self._kinds else None

        failures: dict[Path, Exception] = {}
        for path in self._paths:
            try:
                write_atomically(path, self._content(path, edition))
            except Exception as error:
                failures[path] = error
        if failures:
            raise OutputError(self._explain(failures)) from next(iter(failures.values()))
        return _warnings(edition, undrawable.result() if undrawable else set())

    def _content(self, path: Path, edition: _Edition) -> bytes:
        document = edition.document
        match _format(path):
            case ".json":
                return edition.audit_json.encode()
            case ".html":
                from reportgen.render.writers.html import standalone_html

                return standalone_html(document, edition.templates, lambda: edition.drawn("panels")).encode()
            case ".md":
                from reportgen.render.writers.markdown import markdown, write_figures

                links = write_figures(path, edition.drawn("png"))
                return markdown(document, links, load_theme(edition.templates)).encode()
            case ".docx":
                from reportgen.render.writers.docx import docx

                return docx(document, edition.drawn("png"), load_theme(edition.templates))
            case ".zip":
                from reportgen.render.writers.bundle import bundle

                pictures = {kind: edition.drawn(kind) for kind in ("png", "svg")}
                return bundle(document, self._pdf(edition), edition.audit_json, edition.script, pictures)
            case _:
                return self._pdf(edition)

    def _pdf(self, edition: _Edition) -> bytes:
        if edition.pdf is None and edition.layout:
            printing = self._typesetter.call("print_pdf", edition.drawn("panels"))
            edition.layout.result()
            edition.pdf = printing.result()
        return edition.pdf.content

    def _explain(self, failures: dict[Path, Exception]) -> str:
        sentences = [f"Could not write {path}. {_reason(error)}" for path, error in failures.items()]
        if written := [str(path) for path in self._paths if path not in failures]:
            sentences.append(f"Written: {', '.join(written)}.")
        return "\n".join(sentences)


def _warnings(edition: _Edition, missing: set[str]) -> list[str]:
    warnings = []
    if edition.pdf:
        warnings += edition.pdf.warnings
        missing |= edition.pdf.missing_glyphs
    if missing:
        listed = [f"{character} (U+{ord(character):04X})" for character in sorted(missing)[:_MOST_GLYPHS_LISTED]]
        more = " and others" if len(missing) > len(listed) else ""
        warnings.append(
            f"No font on this machine has {', '.join(listed)}{more}, so the report shows boxes in their place. "
            "Install a font for that script, such as one of the Noto fonts."
        )
    return warnings


def _reason(error: Exception) -> str:
    if isinstance(error, ReportgenError):
        return str(error)
    if isinstance(error, PermissionError):
        return "It is read-only, or open in another program."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    return f"{type(error).__name__}: {error}"
