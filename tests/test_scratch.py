import os
import subprocess
import sys
import tempfile

import psutil
import pytest

from reportgen import scratch
from reportgen.scratch import Scratch, clear_abandoned
from tests.jobs.nights import reportgen, sales

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and owners")

_WITH_A_WORKER = """
import sys, tempfile
from reportgen.processes import ProcessWorker
worker = ProcessWorker("tests.test_processes:Caller", (0,))
worker.call("run", tempfile.mkdtemp).result()
print(flush=True)
sys.stdin.read()
"""
_KILLED_IN = """
import os, signal, sys, {module}
from reportgen.cli import main
{module}.{function} = lambda *arguments, **keywords: os.kill(os.getpid(), signal.SIGKILL)
main()
"""


@pytest.fixture
def temp(tmp_path, monkeypatch):
    folder = tmp_path / "temp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def abandoned():
    made = Scratch()
    os.close(made.lock)
    return made.path


def next_run():
    assert reportgen("explain", "drift").exit_code == 0


def test_a_folder_is_cleared_once_both_the_parent_and_its_worker_are_dead(temp):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", _WITH_A_WORKER], **pipes) as parent:
        parent.stdout.readline()
        (worker,) = psutil.Process(parent.pid).children()
        next_run()
        assert len(list(temp.glob("*/*"))) == 1
        worker.kill()  # before it could clear up
        next_run()
        assert len(list(temp.glob("*/*"))) == 1
        parent.kill()
        parent.communicate(timeout=60)
    assert len(list(temp.glob("*/*"))) == 1
    next_run()
    assert list(temp.iterdir()) == []


def test_a_child_that_has_the_lock_keeps_the_folder(temp):
    made = Scratch()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, pass_fds=[made.lock]) as child:
        os.close(made.lock)
        clear_abandoned()
        assert made.path.exists()
        child.communicate(b"\n")
    with Scratch() as new:
        assert list(temp.iterdir()) == [new]


@pytest.mark.parametrize(
    ("module", "function", "arguments"),
    [
        ("pyreadstat", "read_dta", ["sales.dta.gz", "-o", "x.json"]),
        ("weasyprint", "Document.write_pdf", ["sales.csv", "--by", "region", "--workers", "1", "-o", "x.pdf"]),
    ],
)
def test_what_the_command_itself_left_is_cleared(temp, module, function, arguments):
    sales(1).to_stata(temp.parent / "sales.dta.gz")
    sales(1).to_csv(temp.parent / "sales.csv", index=False)
    program = _KILLED_IN.format(module=module, function=function)
    command = [sys.executable, "-c", program, "audit", *arguments, "--target", "revenue"]
    assert subprocess.run(command, cwd=temp.parent, capture_output=True, check=False).returncode == -9
    assert list(temp.glob("*/*"))
    next_run()
    assert list(temp.iterdir()) == []


def test_only_reportgens_own_folders_are_cleared(temp, tmp_path):
    link = abandoned()
    link.rename(tmp_path / "elsewhere")
    (tmp_path / "elsewhere" / "notes").touch()
    link.symlink_to(tmp_path / "elsewhere")
    file = abandoned()
    file.rmdir()
    file.touch()
    folders = [temp / name for name in ("reportgen-", "reportgen-notes", "reportgen-0123456789abcdef")]
    for folder in folders:
        folder.mkdir()
    clear_abandoned()
    assert set(temp.iterdir()) == {link, file, *folders}
    assert (link / "notes").exists()


@pytest.mark.parametrize(
    ("function", "answer"), [("geteuid", 54321), ("uname", os.name == "posix" and os.uname_result(["other"] * 5))]
)
def test_another_users_folder_or_another_hosts_stays(temp, monkeypatch, function, answer):
    folder = abandoned()
    monkeypatch.setattr(os, function, lambda: answer)
    clear_abandoned()
    assert folder.exists()


def test_a_folder_that_is_cleared_before_it_is_locked_is_made_again(temp, monkeypatch):
    def cleared_first(descriptor, how, flock=scratch.fcntl.flock):
        monkeypatch.setattr(scratch.fcntl, "flock", flock)
        clear_abandoned()
        flock(descriptor, how)

    monkeypatch.setattr(scratch.fcntl, "flock", cleared_first)
    with Scratch() as folder:
        assert list(temp.iterdir()) == [folder]
