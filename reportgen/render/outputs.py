"""Output paths: the format that each one asks for, and whether it can be written."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from reportgen.errors import ReportgenError, suggestion
from reportgen.render.links import segment_path
from reportgen.render.theme import load_theme

# In the order in which they are rendered: the PDF takes longest to be ready.
FORMATS = (".json", ".html", ".md", ".docx", ".pdf", ".zip")


IsInput = Callable[[Path], bool]  # whether writing to a path would replace one input


def format_of(path: Path) -> str:
    return path.suffix.lower()


def check_outputs(paths: Iterable[Path], inputs: Sequence[IsInput], templates: Path | None) -> None:
    """Refuse, before any work is done, outputs that could not be written or would replace an input."""
    targets: dict[Path, Path] = {}
    for path in map(Path, paths):
        if format_of(path) not in FORMATS:
            offer = suggestion(path.suffix, FORMATS)
            raise ReportgenError("output-format-unknown", path=path, formats=sorted(FORMATS), offer=offer)
        _require_reachable(path)
        folder = path.resolve().parent
        if not folder.is_dir():
            raise ReportgenError("output-folder-missing", path=path, folder=folder)
        if not os.access(folder, os.W_OK | os.X_OK):
            raise ReportgenError("output-folder-read-only", path=path, folder=folder)
        if path.is_dir():
            raise ReportgenError("output-is-folder", path=path)
        if any(is_input(path) for is_input in inputs):
            raise ReportgenError("output-is-input", path=path)
        if format_of(other := targets.setdefault(path.resolve(), path)) != format_of(path):
            raise ReportgenError("outputs-collide", path=path, other=other)
    check_templates(templates)


def with_segments(paths: Sequence[Path], slugs: Iterable[str]) -> list[Path]:
    """An overview's paths and those of its segments. No two reports may share a file, even where case is ignored."""
    planned = [(None, path) for path in paths] + [(slug, segment_path(path, slug)) for slug in slugs for path in paths]
    owners: dict[str, tuple[str | None, Path]] = {}
    for slug, path in planned:
        owner, other = owners.setdefault(str(path.resolve()).casefold(), (slug, path))
        if owner != slug:
            raise ReportgenError("segment-output-taken", path=other, segment=slug)
    return [path for _, path in planned]


def check_templates(templates: Path | None) -> None:
    if templates is not None:
        if not templates.is_dir():
            raise ReportgenError("templates-folder-missing", folder=templates)
        load_theme(templates)


def _require_reachable(path: Path) -> None:
    """It need not exist, but a loop of links or an overlong name leads nowhere."""
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        raise ReportgenError("output-unreachable", path=path, detail=error.strerror) from None
