"""Temporary folders that a later run clears if their owner is killed.

A folder is in use while a process holds its lock, which the system releases however that process ends. Its name ends
in a checksum, so that it is known for reportgen's from its first moment to its last, whatever is left in it.
"""

import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "reportgen-"
_TOKEN_BYTES = 4
_LOCK_FILE = "in-use"  # on Windows, which locks no folders


class Scratch:
    """A new folder that only this user can read."""

    def __init__(self) -> None:
        clear_abandoned()
        while True:
            self.path = Path(tempfile.gettempdir(), _name(os.urandom(_TOKEN_BYTES).hex()))
            # Until it is locked, another run may take it for abandoned.
            with suppress(FileExistsError):
                self.path.mkdir(0o700)
                if (lock := _hold(self.path)) is not None:
                    self.lock = lock  # a child that inherits this descriptor keeps the folder too
                    return

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *exception: object) -> None:
        self.remove()

    def remove(self) -> None:
        os.close(self.lock)
        shutil.rmtree(self.path, ignore_errors=True)


@contextmanager
def libraries_in_scratch() -> Iterator[None]:
    """Libraries' own temporary files go in one too. That holds for the whole process, so it is for the command only."""
    before = tempfile.tempdir
    with Scratch() as folder:
        tempfile.tempdir = str(folder)
        try:
            yield
        finally:
            tempfile.tempdir = before


def clear_abandoned() -> None:
    with suppress(OSError), os.scandir(tempfile.gettempdir()) as entries:
        for entry in entries:
            if entry.name.startswith(_PREFIX) and entry.name == _name(entry.name[len(_PREFIX) :][: 2 * _TOKEN_BYTES]):
                with suppress(OSError):  # in use, or another user's
                    _clear_unless_held(Path(entry.path))


def _name(token: str) -> str:
    """The checksum covers the host too, since its locks may not be seen from another that shares the folder."""
    return f"{_PREFIX}{token}{zlib.crc32(ascii((_PREFIX, token, _host())).encode()):08x}"


if sys.platform == "win32":

    def _host() -> str:
        return os.environ.get("COMPUTERNAME", "")

    def _hold(folder: Path) -> int | None:
        try:
            return os.open(folder / _LOCK_FILE, os.O_CREAT | os.O_WRONLY)
        except FileNotFoundError:
            return None

    def _clear_unless_held(folder: Path) -> None:
        # An open file can't be deleted, and each user has a temporary folder of their own.
        if not folder.lstat().st_reparse_tag:
            (folder / _LOCK_FILE).unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)

else:
    import fcntl

    def _host() -> str:
        return os.uname().nodename

    def _hold(folder: Path) -> int | None:
        """None if the folder was cleared first."""
        try:
            lock = os.open(folder, os.O_RDONLY)
        except FileNotFoundError:
            return None
        with suppress(OSError):  # where the file system has no locks, nothing is ever cleared
            fcntl.flock(lock, fcntl.LOCK_SH)
        if folder.exists():
            return lock
        os.close(lock)
        return None

    def _clear_unless_held(folder: Path) -> None:
        lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            if os.fstat(lock).st_uid == os.geteuid():
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder, ignore_errors=True)
        finally:
            os.close(lock)
