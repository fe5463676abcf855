"""Which file a table was read from, however its name is spelt and wherever the working folder goes afterwards."""

import hashlib
import os
import stat
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from reportgen.data.database_url import DatabaseUrl, is_url
from reportgen.errors import ReportgenError


@dataclass(frozen=True)
class InputFile:
    """Called with a path, it says whether writing there would replace this input."""

    path: Path | None = None  # absolute
    stamp: tuple[int, ...] | None = None  # finds it under a new name too
    sha256: str = ""  # all that is known of a file that came through a pipe

    def __call__(self, path: Path) -> bool:
        if not path.is_file():
            return False
        if self.stamp == _stamp(path.stat()) or (self.path and self.path.exists() and path.samefile(self.path)):
            return True
        if not (self.sha256 and os.access(path, os.R_OK)):
            return False
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() == self.sha256


def input_file(location: str | None, sha256: str = "") -> InputFile:
    """Of anything that may be given as DATA. `sha256` stands in where that leads to no file."""
    with suppress(OSError, ValueError, RuntimeError, ReportgenError):  # reading is what tells the user of these
        if location == "-":
            if sys.stdin and stat.S_ISREG((status := os.fstat(sys.stdin.fileno())).st_mode):
                return InputFile(stamp=_stamp(status))
        elif location:
            path = DatabaseUrl.parse(location).sqlite_file if is_url(location) else Path(location).expanduser()
            if path and path.is_file():
                return InputFile(path.resolve(), _stamp(path.stat()))
    return InputFile(sha256=sha256)


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    """More than the file's number, which a new file may get once this one is deleted."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
