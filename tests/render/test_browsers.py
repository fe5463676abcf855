"""Printing through browsers that behave as some do on other systems. Each is a script that stands in for one."""

import sys
from io import BytesIO

import psutil
import pytest
from pypdf import PdfReader, PdfWriter

from reportgen.errors import OutputError
from reportgen.render.document import Document
from reportgen.render.writers import browser

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are run by their first line")

PRELUDE = """#!{python}
import os, signal, sys, time
from pathlib import Path
here = Path(__file__).parent
(here / "pid").write_text(str(os.getpid()))
target = Path(next(word for word in sys.argv if word.startswith("--print-to-pdf=")).partition("=")[2])
pdf = (here / "made.pdf").read_bytes()
"""
PRINTS = "target.write_bytes(pdf)"
PRINTS_IN_TWO_PARTS_AND_STAYS = """
signal.signal(signal.SIGTERM, signal.SIG_IGN)
target.write_bytes(pdf[:200])
time.sleep(0.3)
target.write_bytes(pdf)
signal.pause()
"""
EXITS_AND_LEAVES_IT_TO_A_CHILD = """
if not os.fork():
    os.closerange(0, 3)
    time.sleep(0.5)
    target.write_bytes(pdf)
"""
CRASHES = "target.write_bytes(pdf[:200]); sys.exit('no display')"


@pytest.fixture
def install(tmp_path, monkeypatch):
    writer = PdfWriter()
    for _ in range(3):
        writer.add_blank_page(100, 100)
    writer.write(tmp_path / "made.pdf")

    def install(*behaviours):
        paths = [tmp_path / f"browser{number}" for number in range(len(behaviours))]
        for path, behaviour in zip(paths, behaviours, strict=True):
            path.write_text(PRELUDE.format(python=sys.executable) + behaviour if behaviour else "not a program")
            path.chmod(0o755)
        monkeypatch.setattr(browser, "find_browsers", lambda: list(map(str, paths)))

    return install


def pages_printed():
    return len(PdfReader(BytesIO(browser.print_in_browser("<p>a</p>", Document("Title")))).pages)


def test_a_browser_that_prints_and_never_exits_is_ended_and_its_pdf_kept(install, tmp_path):
    install(PRINTS_IN_TWO_PARTS_AND_STAYS)
    assert pages_printed() == 3
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


def test_a_browser_may_exit_before_the_pdf_is_written(install):
    install(EXITS_AND_LEAVES_IT_TO_A_CHILD)
    assert pages_printed() == 3


@pytest.mark.parametrize("first", [CRASHES, "pass", None], ids=["crashes", "prints nothing", "won't start"])
def test_the_next_browser_is_tried(install, monkeypatch, first):
    monkeypatch.setattr(browser, "_SECONDS_AFTER_EXIT", 0)
    install(first, PRINTS)
    assert pages_printed() == 3


def test_a_browser_that_hangs_is_given_up(install, monkeypatch):
    monkeypatch.setattr(browser, "_PATIENCE_SECONDS", 0)
    install("signal.pause()")
    with pytest.raises(OutputError, match="browser0 did not print it within 0 seconds"):
        pages_printed()


def test_when_all_fail_the_error_says_why_each_did(install):
    install(CRASHES, None)
    with pytest.raises(OutputError, match=r"browser0 .*exit code 1\). no display\n.*browser1 could not be started"):
        pages_printed()


def test_a_browser_with_two_names_is_tried_once(tmp_path, monkeypatch):
    for name in ("google-chrome-stable", "msedge"):
        (tmp_path / name).touch(0o755)
    (tmp_path / "google-chrome").symlink_to("google-chrome-stable")
    monkeypatch.setenv("PATH", str(tmp_path))
    found = [path for path in browser.find_browsers() if path.startswith(str(tmp_path))]
    assert found == [str(tmp_path / "google-chrome"), str(tmp_path / "msedge")]
