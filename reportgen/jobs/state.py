"""What a job remembers besides its runs: the attempt under way, those that failed, and messages not yet delivered."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import filelock
import pydantic

from reportgen.errors import OutputError
from reportgen.render.files import write_atomically

STATE_FILE = "state.json"
JOB_FILE_FOLDER = ".job-file"  # beside the jobs' own, while the job file can't be used


class Attempt(pydantic.BaseModel):
    name: str  # the name that its run would have
    started: pydantic.AwareDatetime
    error: str | None = None  # None while it is under way, and if it was killed
    cause: str | None = None  # the error's code


class Message(pydantic.BaseModel):
    title: str
    body: str
    is_failure: bool
    attachment: str | None = None  # within the job's folder
    delivered_to: list[str] = []  # the marks of destinations, or of some of their recipients
    dropped: int = 0  # older messages that the outbox had no room for
    dropped_but_sent: dict[str, int] = {}  # how many of those each destination has had


class JobState(pydantic.BaseModel):
    running: Attempt | None = None
    failures: list[Attempt] = []
    outbox: list[Message] = []
    accepted: str | None = None  # the run that the next takes as its baseline

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None when the file is damaged."""
        try:
            return cls.model_validate_json((folder / STATE_FILE).read_bytes())
        except FileNotFoundError:
            return cls()
        except (OSError, ValueError):
            return None

    def write(self, folder: Path) -> None:
        write_atomically(folder / STATE_FILE, self.model_dump_json(indent=1).encode())


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The right to change a job's folder. It is never waited for."""
    try:
        lock = filelock.FileLock(folder / ".lock", blocking=False).acquire()
    except filelock.Timeout:
        raise OutputError("job-still-running") from None
    with lock:
        yield
