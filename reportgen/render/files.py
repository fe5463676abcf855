"""Rendered reports as bytes, and writing each file whole or not at all."""

import os
import stat
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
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
    old = target.stat() if target.exists() else None
    try:
        draft.touch(0o600 if old else 0o666, exist_ok=False)
        draft.write_bytes(content)
        if old:
            _keep_access(draft, old)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _keep_access(path: Path, old: os.stat_result) -> None:
    """Whoever could read the file that was replaced can read this one, and nobody else."""
    if sys.platform == "win32":  # where a file takes its folder's rights
        return
    mode = stat.S_IMODE(old.st_mode)
    try:
        if path.stat().st_gid != old.st_gid:
            os.chown(path, -1, old.st_gid)
    except OSError:
        mode &= ~stat.S_IRWXG
    with suppress(OSError):  # some file systems have no modes
        path.chmod(mode)
    with suppress(OSError):  # only root may give a file away
        os.chown(path, old.st_uid, -1)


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
