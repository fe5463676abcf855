"""Workers: objects whose methods are called by name, in this process or in a child that can be ended at any moment.

A child is a new interpreter and not one of multiprocessing's. Those run the caller's script again or fork its threads,
and a daemon such as a Dask worker may not start them.
"""

import gc
import os
import pickle
import pkgutil
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cached_property
from queue import SimpleQueue
from typing import IO, Any

from reportgen.global_state import quiet_libraries
from reportgen.scratch import Scratch

_CHILD_PROGRAM = "import sys; sys.path[:] = {path!a}; from reportgen.processes import serve; serve(*{arguments!a})"
_LOWER_PRIORITY_BY = 6


class WorkerDied(Exception):
    """The process crashed or was killed before it answered."""


class Worker:
    """Does the work at once, in this process. `class_name`, as "module:Class", is imported at the first call."""

    def __init__(self, class_name: str) -> None:
        self._class_name = class_name

    @cached_property
    def _instance(self) -> Any:
        return pkgutil.resolve_name(self._class_name)()

    def call(self, method: str, *arguments: object) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(getattr(self._instance, method)(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    def wait_for(self, other: Future[Any]) -> None:
        """Hold back later calls until another worker's is done."""
        wait([other])

    def lower_priority(self) -> None:
        """Leave the processor to work that is more urgent, where the system allows that."""

    def close(self) -> None:
        """There is nothing to stop."""


class ProcessWorker(Worker):
    """Does the work in a child process, in the order asked. The child ends when it is closed or its parent ends."""

    def __init__(self, class_name: str, gc_threshold: tuple[int, ...]) -> None:
        # It is killed rather than asked to leave, so its temporary files go where they can be cleared for it.
        self._scratch = Scratch()
        path = [os.path.abspath(entry) for entry in sys.path]  # noqa: PTH100, an entry need not be a real path
        program = _CHILD_PROGRAM.format(path=path, arguments=(class_name, str(self._scratch.path), gc_threshold))
        self._process = subprocess.Popen(
            [sys.executable, "-X", f"utf8={sys.flags.utf8_mode}", "-c", program],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            pass_fds=() if sys.platform == "win32" else [self._scratch.lock],
            process_group=0,  # Ctrl-C is for the parent to handle, and a kill must reach a browser that the child ran
        )
        self._lock, self._closed = threading.Lock(), False
        self._requests: SimpleQueue[bytes | Future[Any] | None] = SimpleQueue()
        self._unanswered: SimpleQueue[Future[Any] | None] = SimpleQueue()
        # A full pipe blocks, so threads do the waiting.
        threading.Thread(target=self._send, args=(self._process.stdin,), daemon=True).start()
        threading.Thread(target=self._receive, args=(self._process.stdout,), daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, method: str, *arguments: object) -> Future[Any]:
        import cloudpickle  # the child can't import a class that the caller's script defines

        request = cloudpickle.dumps((method, arguments))
        future: Future[Any] = Future()
        with self._lock:
            if self._closed:
                future.set_exception(WorkerDied())
            else:
                self._requests.put(request)
                self._unanswered.put(future)
        return future

    def wait_for(self, other: Future[Any]) -> None:
        self._requests.put(other)

    def lower_priority(self) -> None:
        if sys.platform != "win32":
            with suppress(OSError):
                niceness = os.getpriority(os.PRIO_PROCESS, 0) + _LOWER_PRIORITY_BY
                os.setpriority(os.PRIO_PROCESS, self._process.pid, niceness)

    def close(self) -> None:
        """Kill the child. Any thread may do so, and calls not yet answered raise WorkerDied."""
        with self._lock:
            if self._closed:
                return
            self._closed = True
            self._requests.put(None)
            self._unanswered.put(None)
            # Once the child has been waited for, its number may be another process's.
            if sys.platform != "win32" and self._process.returncode is None:
                with suppress(OSError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()
            self._scratch.remove()

    def _send(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while (request := self._requests.get()) is not None:
                if isinstance(request, Future):
                    wait([request])
                else:
                    _write(pipe, request)

    def _receive(self, pipe: IO[bytes]) -> None:
        with pipe:
            while (future := self._unanswered.get()) is not None:
                try:
                    future.set_result(_unpack(_read(pipe)))
                except Exception as error:
                    future.set_exception(error)


def _write(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8))
    pipe.write(message)
    pipe.flush()


def _read(pipe: IO[bytes]) -> bytes | None:
    """The next message, or None if the other process has gone."""
    header = pipe.read(8)
    size = int.from_bytes(header)
    message = pipe.read(size) if len(header) == 8 else None
    return message if message and len(message) == size else None


def _unpack(reply: bytes | None) -> Any:
    if reply is None:
        raise WorkerDied
    error, result = pickle.loads(reply)
    if error:
        raise error
    return result


def serve(class_name: str, scratch: str, gc_threshold: tuple[int, ...]) -> None:
    """The child's whole life. Requests come on standard input, and replies go to standard output."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows has no process group to keep Ctrl-C away
    gc.set_threshold(*gc_threshold)
    tempfile.tempdir = scratch
    # The pipes are moved aside, so that a library's printing can't garble them.
    with open(os.devnull, "r+b") as nothing:  # noqa: PTH123, a device
        incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(nothing.fileno(), 0)
        os.dup2(nothing.fileno(), 1)
    requests: SimpleQueue[bytes] = SimpleQueue()
    listener = threading.Thread(target=_listen_until_orphaned, args=(incoming, requests, scratch), daemon=True)
    listener.start()
    worker = Worker(class_name)
    with suppress(OSError), quiet_libraries():
        while True:
            _write(outgoing, _answer(worker, requests.get()))
    listener.join()


def _answer(worker: Worker, request: bytes) -> bytes:
    try:
        method, arguments = pickle.loads(request)
        return pickle.dumps((None, worker.call(method, *arguments).result()))
    except Exception as error:
        error.add_note("".join(traceback.format_tb(error.__traceback__)))
        return pickle.dumps((error, None))


def _listen_until_orphaned(pipe: IO[bytes], requests: SimpleQueue[bytes], scratch: str) -> None:
    """However the parent ends, its end of the pipe closes."""
    try:
        while request := _read(pipe):
            requests.put(request)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(os.getpid(), signal.SIGKILL)  # with any browser that it ran
        os._exit(1)  # the only way for a thread to end a process that is busy
