import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from reportgen.jobs import pool
from reportgen.jobs.pool import Pool, Task
from tests.tables import EXAMPLES

_UNGUARDED_SCRIPT = """
import reportgen
from tests.tables import linear

print("started")
print(list(reportgen.audit_by(linear(), "g", target="y", workers=2).segments))
"""

_INTERRUPTED = """
import signal, sys, time, psutil
from reportgen.jobs.pool import Pool, Task

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs inherit it ignored

def hang():
    print(file=sys.stderr, flush=True)
    time.sleep(600)

try:
    list(Pool(1).run([Task(hang), Task(hang)]))
except KeyboardInterrupt:
    print(psutil.Process().children())
"""


def worker_process():
    ((_, pid),) = Pool(1).run([Task(os.getpid)])
    return psutil.Process(pid)


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(_UNGUARDED_SCRIPT)
    environment = os.environ | {"PYTHONPATH": str(EXAMPLES.parent)}
    run = subprocess.run([sys.executable, tmp_path / "script.py"], env=environment, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("started\n['east', 'north', 'west']\n", "")


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_stops_the_running_task_and_starts_no_other():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", _INTERRUPTED], cwd=EXAMPLES.parent, text=True, **pipes) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == ("[]\n", "")


def test_a_worker_that_died_while_idle_costs_no_task():
    first = worker_process()
    first.kill()
    while first.status() != psutil.STATUS_ZOMBIE or first.num_threads() > 1:
        time.sleep(0.01)
    assert worker_process() != first


def test_an_idle_worker_is_ended_after_a_while(monkeypatch):
    monkeypatch.setattr(pool, "_IDLE_SECONDS", 0.5)
    assert psutil.wait_procs([worker_process()], timeout=60)[1] == []
