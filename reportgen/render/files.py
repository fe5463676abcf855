"""Rendered reports as bytes, and writing each file whole or not at all."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from reportgen.errors import OutputError, Phrase, ReportgenError
from reportgen.processes import WorkerDied


@dataclass(frozen=True)
class Rendering:
    """What became of each output that was asked for."""

    outputs: dict[Path, dict[Path, bytes]]  # each output's files: its own, and any others such as Markdown's figures
    failures: dict[Path, Exception]
    warnings: list[str]

    def files(self) -> dict[Path, bytes]:
        """Every file's content. It is an error if any output failed."""
        _raise_for(self.failures)
        return {path: content for files in self.outputs.values() for path, content in files.items()}

    def write(self) -> None:
        """One output's failure is raised after the others are written."""
        failures = dict(self.failures)
        for output, files in self.outputs.items():
            try:
                _write_all(files)
            except Exception as error:
                failures[output] = error
        _raise_for(failures, written=[output for output in self.outputs if output not in failures])


def write_files(files: Mapping[Path, bytes]) -> None:
    """Stops at the first that can't be written."""
    for path, content in files.items():
        try:
            _write_all({path: content})
        except OSError as error:
            _raise_for({path: error})


def write_atomically(path: Path, content: bytes) -> None:
    """Write beside the file and rename. A link is followed, so that it still points at the result."""
    target = path.resolve()
    # Not tempfile, whose files only their owner may read.
    draft = target.with_name(f".{os.urandom(6).hex()}.part")
    try:
        draft.write_bytes(content)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _write_all(files: Mapping[Path, bytes]) -> None:
    for path, content in files.items():
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, content)


def _raise_for(failures: Mapping[Path, Exception], written: Sequence[Path] = ()) -> None:
    if failures:
        lines = [Phrase("output-not-written", path=path, reason=reason_for(error)) for path, error in failures.items()]
        if written:
            lines.append(Phrase("outputs-written", paths=written))
        raise OutputError("outputs-failed", lines=lines) from next(iter(failures.values()))


def reason_for(error: Exception) -> Phrase:
    """Why an output could not be rendered or written."""
    if isinstance(error, ReportgenError):
        return error
    if isinstance(error, WorkerDied):
        return Phrase("render-process-died")
    if isinstance(error, PermissionError):
        return Phrase("output-locked")
    if isinstance(error, OSError) and error.strerror:
        return Phrase("system-error", detail=error.strerror)
    return Phrase("unexpected-error", kind=type(error).__name__, detail=error)
