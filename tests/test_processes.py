import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from reportgen.processes import ProcessWorker, WorkerDied

_PARENT = """
import sys
from reportgen.processes import ProcessWorker
worker = ProcessWorker("concurrent.futures:ThreadPoolExecutor", (0,))
worker.call("shutdown").result()
print(flush=True)
sys.stdin.read()
"""


class Caller:
    def run(self, function, *arguments):
        return function(*arguments)


@pytest.fixture
def worker():
    worker = ProcessWorker("tests.test_processes:Caller", (0,))
    yield worker
    worker.close()


def test_calls_are_answered_in_order_whatever_they_print_or_raise(worker):
    large = b"x" * 5_000_000
    calls = [worker.call("run", *call) for call in [(os.write, 1, b"noise"), (int, "a"), (bytes, large), (os.getpid,)]]
    assert calls[0].result() == 5
    assert isinstance(calls[1].exception(), ValueError)
    assert calls[2].result() == large
    assert calls[3].result() != os.getpid()


def test_a_result_that_cannot_be_sent_is_an_error_and_the_worker_lives(worker):
    assert "pickle" in str(worker.call("run", lambda: (each for each in ())).exception())
    assert worker.call("run", abs, -1).result() == 1


def test_a_death_fails_every_call_that_waits(worker):
    calls = [worker.call("run", os._exit, 9), worker.call("run", abs, -1)]
    assert [type(call.exception(timeout=60)) for call in calls] == [WorkerDied] * 2


def test_closing_ends_a_busy_worker_and_clears_its_temporary_files(worker):
    left = Path(worker.call("run", tempfile.mkdtemp).result())
    busy = worker.call("run", time.sleep, 600)
    worker.close()
    assert isinstance(busy.exception(timeout=60), WorkerDied)
    assert isinstance(worker.call("run", abs, -1).exception(timeout=60), WorkerDied)
    assert not left.exists()


def test_a_worker_leaves_and_clears_up_when_its_parent_is_killed(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-c", _PARENT], env=os.environ | {"TMPDIR": str(tmp_path)}, **pipes
    ) as parent:
        parent.stdout.readline()
        assert len(psutil.Process(parent.pid).children()) == len(list(tmp_path.iterdir())) == 1
        parent.kill()
        # The worker shares the parent's stderr, which closes only when both have gone.
        assert parent.communicate(timeout=60) == (b"", b"")
    assert list(tmp_path.iterdir()) == []
