"""Work shared out by joblib, on this machine or a Dask cluster.

Here or there, each piece goes to a process that runs nothing else meanwhile and lives on for the next. A shared pool
of processes could not end one piece that overruns, or lose one to a crash, while the others go on.
"""

import gc
import importlib
import multiprocessing
import os
import signal
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import joblib
from joblib.externals.loky import ProcessPoolExecutor

from reportgen.errors import OutputError, ReportgenError

_IDLE_SECONDS = 60
_CONNECT_SECONDS = 15


@dataclass(frozen=True)
class Piece:
    work: Callable[[], Any]
    folder: Path = field(default_factory=Path.cwd)  # what relative paths start from
    time_limit: float | None = None


@dataclass(frozen=True)
class Pool:
    workers: int | None = None  # by default one for each core, or for each of the cluster's threads
    scheduler: str | None = None

    @property
    def size(self) -> int:
        return self.workers or joblib.cpu_count()

    def run(self, pieces: Sequence[Piece]) -> Iterator[tuple[int, Any]]:
        """Each piece's position with its result or its ReportgenError, as they end."""
        with self._executor() as (execute, at_once):
            parallel = joblib.Parallel(at_once, backend="threading", return_as="generator_unordered", batch_size=1)
            try:
                yield from parallel(joblib.delayed(_numbered)(execute, *each) for each in enumerate(pieces))
            except KeyboardInterrupt:
                _Process.stop_busy()
                raise

    @contextmanager
    def _executor(self) -> Iterator[tuple[Callable[[Piece], Any], int]]:
        """What runs a piece, and how many it can run at once."""
        if not self.scheduler:
            yield _isolated, self.size
            return
        # Not joblib's Dask backend, which runs everything on this machine when the cluster has one thread.
        with ExitStack() as stack:
            try:
                from distributed import Client

                client = stack.enter_context(Client(self.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False))
                client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            except ImportError:
                raise ReportgenError("--scheduler needs Dask: pip install 'dask[distributed]'.") from None
            except (OSError, ValueError) as error:
                raise OutputError(f"Can't use the Dask scheduler: {str(error).rstrip('.')}.") from None

            def on_cluster(piece: Piece) -> Any:
                return client.submit(_isolated, client.scatter(piece, hash=False), pure=False).result()

            yield on_cluster, self.workers or sum(client.nthreads().values())


def _numbered(execute: Callable[[Piece], Any], position: int, piece: Piece) -> tuple[int, Any]:
    return position, attempt(partial(execute, piece))


def as_reportgen_error(error: Exception) -> ReportgenError:
    """Any error as a sentence that can cross between processes, with its traceback as a note."""
    if isinstance(error, ReportgenError):
        plain = type(error)(str(error))
    elif isinstance(error, OSError) and error.strerror:
        plain = OutputError(f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}.")
    elif isinstance(error, UnicodeEncodeError):
        plain = OutputError(f"This system's {error.encoding} encoding can't spell a name. Set PYTHONUTF8=1.")
    else:
        plain = OutputError(f"reportgen failed: {type(error).__name__}: {error}")
    plain.add_note("".join(traceback.format_exception(error)))
    return plain


def attempt(work: Callable[[], Any]) -> Any:
    """The result, or the ReportgenError that stands in its place."""
    try:
        return work()
    except Exception as error:
        return as_reportgen_error(error)


class _Process:
    """A process that runs one piece at a time, and ends with the one that started it."""

    idle: list["_Process"] = []  # noqa: RUF012
    busy: set["_Process"] = set()  # noqa: RUF012

    def __init__(self) -> None:
        # Dask's workers are daemons, which may not start processes lest they orphan them. The lifeline sees to that.
        multiprocessing.current_process().daemon = False
        # Loky replaces a process that has grown large. That needs nobody's attention, and cron would mail it.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", module="joblib")
        childs_end, self._lifeline = multiprocessing.Pipe(duplex=False)
        self._executor = ProcessPoolExecutor(
            1, timeout=_IDLE_SECONDS, initializer=_start, initargs=(childs_end,), env={"OPENBLAS_NUM_THREADS": "1"}
        )

    @classmethod
    def run(cls, piece: Piece) -> Any:
        try:
            process = cls.idle.pop()
        except IndexError:
            process = cls()
        cls.busy.add(process)
        try:
            # Loading the libraries doesn't count against the time limit.
            process._executor.submit(_load_libraries).result()
            result = process._executor.submit(_perform, piece, dict(os.environ)).result(piece.time_limit)
        except BaseException:
            process._stop()
            raise
        finally:
            cls.busy.discard(process)
        cls.idle.append(process)
        return result

    @classmethod
    def stop_busy(cls) -> None:
        for process in list(cls.busy):
            process._stop()

    def _stop(self) -> None:
        self._lifeline.close()
        self._executor.shutdown(kill_workers=True)


def _isolated(piece: Piece) -> Any:
    try:
        return _Process.run(piece)
    except TimeoutError:
        return OutputError(f"It was stopped at its time limit of {piece.time_limit:g} s.")
    except BrokenExecutor:
        return OutputError("Its process was killed or crashed, perhaps for lack of memory.")


def _start(lifeline: Connection) -> None:
    def leave_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    # Seldom, as for a lone audit, but not never: each report's layout is some tens of megabytes of cycles.
    gc.set_threshold(200_000, 2, 2)


def _load_libraries() -> None:
    importlib.import_module("reportgen.advice.examine")


def _perform(piece: Piece, environment: dict[str, str]) -> Any:
    # The process may be older than this piece's variables.
    os.environ.clear()
    os.environ.update(environment)
    # A cluster's machine need not have the folder, if the data comes from a database or with the piece.
    os.chdir(piece.folder if piece.folder.is_dir() else os.sep)
    return attempt(piece.work)
