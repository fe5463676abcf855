"""Tasks shared out by joblib, on this machine or a Dask cluster.

Here or there, each task goes to a process that runs nothing else meanwhile and lives on for the next. A shared pool
of processes could not end one task that overruns, or lose one to a crash, while the others go on.
"""

import atexit
import copy
import importlib
import os
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import joblib

from reportgen.errors import OutputError, ReportgenError
from reportgen.processes import ProcessWorker, WorkerDied

_IDLE_SECONDS = 60
_CONNECT_SECONDS = 15
# Seldom, as for a lone audit, but not never: each report's layout is some tens of megabytes of cycles.
_GC_THRESHOLD = (200_000, 2, 2)


@dataclass(frozen=True)
class Task:
    function: Callable[[], Any]
    folder: Path = field(default_factory=Path.cwd)  # what relative paths start from
    time_limit: float | None = None


@dataclass(frozen=True)
class Pool:
    workers: int | None = None  # by default one for each core, or for each of the cluster's threads
    scheduler: str | None = None

    @property
    def size(self) -> int:
        return self.workers or joblib.cpu_count()

    def run(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        """Each task's position with its result or its ReportgenError, as they end."""
        with _on_cluster(self.scheduler, self.workers) if self.scheduler else _locally(self.size) as (execute, at_once):
            parallel = joblib.Parallel(at_once, backend="threading", return_as="generator_unordered", batch_size=1)
            yield from parallel(joblib.delayed(_numbered)(execute, *each) for each in enumerate(tasks))


_Executor = tuple[Callable[[Task], Any], int]  # what runs a task, and how many it can run at once


@contextmanager
def _locally(at_once: int) -> Iterator[_Executor]:
    busy: set[ProcessWorker] = set()
    try:
        yield partial(_run_in_worker, busy=busy), at_once
    finally:
        # Any that are left were interrupted, as by Ctrl-C.
        for worker in list(busy):
            worker.close()


@contextmanager
def _on_cluster(scheduler: str, at_once: int | None) -> Iterator[_Executor]:
    # Not joblib's Dask backend, which runs everything on this machine when the cluster has one thread.
    with ExitStack() as stack:
        try:
            from distributed import Client

            client = stack.enter_context(Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False))
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except ImportError:
            raise ReportgenError("scheduler-needs-dask") from None
        except (OSError, ValueError) as error:
            raise OutputError("scheduler-unusable", detail=str(error).rstrip(".")) from None

        def execute(task: Task) -> Any:
            return client.submit(_run_in_worker, client.scatter(task, hash=False), pure=False).result()

        yield execute, at_once or sum(client.nthreads().values())


def _numbered(execute: Callable[[Task], Any], position: int, task: Task) -> tuple[int, Any]:
    return position, result_or_error(partial(execute, task))


def as_reportgen_error(error: Exception) -> ReportgenError:
    """Any error as one that can cross between processes, with its traceback as a note."""
    if isinstance(error, ReportgenError):
        portable = copy.copy(error)
    elif isinstance(error, OSError) and error.strerror and error.filename:
        portable = OutputError("system-error-at", detail=error.strerror, path=error.filename)
    elif isinstance(error, OSError) and error.strerror:
        portable = OutputError("system-error", detail=error.strerror)
    elif isinstance(error, UnicodeEncodeError):
        portable = OutputError("name-not-encodable", encoding=error.encoding)
    else:
        portable = OutputError("task-failed", kind=type(error).__name__, detail=error)
    portable.__notes__ = ["".join(traceback.format_exception(error))]
    return portable


def result_or_error(function: Callable[[], Any]) -> Any:
    """The result, or the ReportgenError that stands in its place."""
    try:
        return function()
    except Exception as error:
        return as_reportgen_error(error)


class TaskRunner:
    """What a worker process does with tasks."""

    def load_libraries(self) -> None:
        importlib.import_module("reportgen.pipeline")

    def run(self, task: Task, environment: dict[str, str]) -> Any:
        # The process may be older than this task's variables.
        os.environ.clear()
        os.environ.update(environment)
        # A cluster's machine need not have the folder, if the data comes from a database or with the task.
        os.chdir(task.folder if task.folder.is_dir() else os.sep)
        return result_or_error(task.function)


class _IdleWorkers:
    """Workers that have their libraries loaded, each kept for a while in case another task comes."""

    def __init__(self) -> None:
        self._timers: dict[ProcessWorker, threading.Timer] = {}
        atexit.register(self._close_all)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._timers.clear)  # they answer only the parent

    def take(self) -> ProcessWorker:
        """An idle worker, or else a new one."""
        for worker in reversed(list(self._timers)):
            if self._claim(worker):
                if worker.alive:
                    return worker
                worker.close()
        return ProcessWorker("reportgen.jobs.pool:TaskRunner", _GC_THRESHOLD)

    def put(self, worker: ProcessWorker) -> None:
        timer = threading.Timer(_IDLE_SECONDS, self._close, [worker])
        timer.daemon = True
        self._timers[worker] = timer
        timer.start()

    def _claim(self, worker: ProcessWorker) -> bool:
        """True for only one of the threads that ask."""
        if timer := self._timers.pop(worker, None):
            timer.cancel()
        return timer is not None

    def _close(self, worker: ProcessWorker) -> None:
        if self._claim(worker):
            worker.close()

    def _close_all(self) -> None:
        for worker in list(self._timers):
            self._close(worker)


_idle_workers = _IdleWorkers()


def _run_in_worker(task: Task, busy: set[ProcessWorker] | None = None) -> Any:
    """The worker is in `busy` while it runs the task, so that another thread can stop it."""
    busy = set() if busy is None else busy
    worker, answered = _idle_workers.take(), False
    busy.add(worker)
    try:
        # Loading the libraries doesn't count against the time limit.
        worker.call("load_libraries").result()
        result = worker.call("run", task, dict(os.environ)).result(task.time_limit)
        answered = True
        return result
    except TimeoutError:
        return OutputError("time-limit-reached", seconds=task.time_limit)
    except WorkerDied:
        return OutputError("task-process-died")
    finally:
        busy.discard(worker)
        if answered:
            _idle_workers.put(worker)
        else:
            worker.close()
