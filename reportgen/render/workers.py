"""An object whose methods are called by name, in this process or in one of its own."""

import gc
import multiprocessing
import os
import pickle
import pkgutil
import shutil
import signal
import tempfile
import threading
import traceback
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cached_property
from multiprocessing.connection import Connection
from typing import Any

from reportgen.errors import OutputError


class Worker:
    """Does the work at once, in this process. `role` names a class, which is imported when it is first needed."""

    def __init__(self, role: str) -> None:
        self._role = role

    @cached_property
    def _instance(self) -> Any:
        return pkgutil.resolve_name(self._role)()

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

    def give_way(self) -> None:
        """Leave the processor to work that is more urgent, where the system allows that."""

    def close(self) -> None:
        """There is nothing to stop."""


class ProcessWorker(Worker):
    """Does the work in a child process, in the order asked. Unlike an executor's, the process can be ended at once."""

    def __init__(self, role: str) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="reportgen-", ignore_cleanup_errors=True)
        self._pipe, childs_end = multiprocessing.Pipe()
        self._process = multiprocessing.Process(target=_serve, args=(role, childs_end, self._scratch.name), daemon=True)
        self._process.start()
        childs_end.close()
        # A full pipe blocks, so threads do the waiting. They start at the first call, after any forking.
        self._sender, self._receiver = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    def call(self, method: str, *arguments: object) -> Future[Any]:
        self._sender.submit(self._pipe.send_bytes, pickle.dumps((method, arguments)))
        return self._receiver.submit(self._receive)

    def wait_for(self, other: Future[Any]) -> None:
        self._sender.submit(super().wait_for, other)

    def give_way(self) -> None:
        if hasattr(os, "setpriority") and self._process.pid:
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self._process.pid, os.getpriority(os.PRIO_PROCESS, 0) + 6)

    def _receive(self) -> Any:
        try:
            error, result = self._pipe.recv()
        except (EOFError, OSError) as lost:
            raise OutputError("The process that was making it stopped unexpectedly.") from lost
        if error:
            raise error
        return result

    def close(self) -> None:
        self._process.kill()
        self._sender.shutdown(cancel_futures=True)
        self._receiver.shutdown(cancel_futures=True)
        self._process.join()
        self._pipe.close()
        self._scratch.cleanup()


def _serve(role: str, pipe: Connection, scratch: str) -> None:
    # The process lives for one report, so collecting garbage would only cost time.
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # It is killed rather than asked to leave, so its temporary files go where they can be cleared for it.
    tempfile.tempdir = scratch
    orphan_watch = threading.Thread(target=_leave_with_parent, args=(scratch,), daemon=True)
    orphan_watch.start()
    worker = Worker(role)
    try:
        while True:
            method, arguments = pipe.recv()
            future = worker.call(method, *arguments)
            if error := future.exception():
                error.add_note("".join(traceback.format_tb(error.__traceback__)))
            pipe.send((error, None if error else future.result()))
    except (EOFError, OSError):
        orphan_watch.join()


def _leave_with_parent(scratch: str) -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)
