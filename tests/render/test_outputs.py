import gc
import logging
import os
import subprocess
import sys
import textwrap
import zipfile
from dataclasses import replace
from pathlib import Path

import matplotlib
import pytest

from reportgen.errors import OutputError, ReportgenError
from reportgen.render.document import Figure
from reportgen.render.outputs import FORMATS, Press, check_outputs, write_atomically
from reportgen.render.workers import ProcessWorker
from tests.render.sample import publish, run_python, sample


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("report.pfd", "Did you mean '.pdf'"), ("report", "which format"), ("nowhere/report.pdf", "doesn't exist")],
)
def test_unusable_outputs_are_refused(tmp_path, name, complaint):
    with pytest.raises(ReportgenError, match=complaint):
        check_outputs([tmp_path / name], [], None)


def test_a_folder_is_not_an_output(tmp_path):
    (tmp_path / "report.pdf").mkdir()
    with pytest.raises(ReportgenError, match="it is a folder"):
        check_outputs([tmp_path / "report.pdf"], [], None)


def test_missing_templates_are_refused(tmp_path):
    with pytest.raises(ReportgenError, match="templates folder"):
        check_outputs([tmp_path / "REPORT.PDF"], [], tmp_path / "look")


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_protected_through_links(tmp_path, link):
    source = tmp_path / "audit.json"
    source.write_text("{}")
    link(tmp_path / "other.json", source)
    with pytest.raises(ReportgenError, match="it is an input"):
        check_outputs([tmp_path / "other.json"], [source], None)


def test_a_written_file_has_ordinary_permissions_and_no_leftovers(tmp_path):
    (tmp_path / "ordinary").write_bytes(b"")
    write_atomically(tmp_path / "report", b"new")
    assert (tmp_path / "report").stat().st_mode == (tmp_path / "ordinary").stat().st_mode
    assert len(list(tmp_path.iterdir())) == 2


def test_one_failure_leaves_the_other_formats_written(tmp_path):
    (tmp_path / "report.html").mkdir()
    with pytest.raises(OutputError, match=r"(?s)Could not write .*report\.html.*Written: .*report\.json"):
        publish(sample(checks=1), tmp_path, ".html", ".json", ".docx")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.docx", "report.html", "report.json"]


def test_json_alone_starts_and_imports_nothing(tmp_path):
    run = run_python(
        """
        import multiprocessing, sys
        from reportgen.render.document import Document
        from reportgen.render.outputs import Press
        with Press([sys.argv[1]], parallel=True) as press:
            press.write(Document("", "", (), "", "", "en", "a4"), "{}", "", None)
            print(multiprocessing.active_children(), {"numpy", "matplotlib", "weasyprint", "jinja2"} & set(sys.modules))
        """,
        tmp_path / "audit.json",
    )
    assert run.stdout == "[] set()\n"
    assert (tmp_path / "audit.json").read_text() == "{}"


def test_in_process_writing_is_silent_and_ignores_the_callers_style(tmp_path, capfd, caplog):
    document = sample("ko", checks=1)
    publish(document, tmp_path, ".html")
    expected = (tmp_path / "report.html").read_bytes()
    with matplotlib.rc_context({"axes.facecolor": "black", "font.size": 30, "text.usetex": True}):
        before = dict(matplotlib.rcParams.copy()), gc.isenabled(), list(logging.getLogger("weasyprint").filters)
        assert publish(document, tmp_path, *FORMATS) == []
        assert (dict(matplotlib.rcParams.copy()), gc.isenabled(), logging.getLogger("weasyprint").filters) == before
    assert (tmp_path / "report.html").read_bytes() == expected
    assert capfd.readouterr() == ("", "")
    assert caplog.records == []


@pytest.mark.parametrize("method", ["spawn", "fork"] if os.name == "posix" else ["spawn"])
def test_workers_give_the_same_report_and_leave_nothing_behind(tmp_path, method):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    run = run_python(
        """
        import multiprocessing, sys
        from pathlib import Path
        from tests.render.sample import publish, sample
        multiprocessing.set_start_method(sys.argv[1])
        print(publish(sample("ko", checks=1), Path(sys.argv[2]), ".html", ".zip", ".md", parallel=True))
        print(multiprocessing.active_children())
        """,
        method,
        tmp_path,
        TMPDIR=str(scratch),
        LC_ALL="C",
        PYTHONUTF8="0",
        PYTHONCOERCECLOCALE="0",
    )
    assert (run.stdout, run.stderr) == ("[]\n[]\n", "")
    assert list(scratch.iterdir()) == []
    assert zipfile.ZipFile(tmp_path / "report.zip").read("report.pdf").startswith(b"%PDF")
    from_workers = (tmp_path / "report.html").read_bytes()
    publish(sample("ko", checks=1), tmp_path, ".html")
    assert (tmp_path / "report.html").read_bytes() == from_workers


def test_a_sketch_is_redrawn_when_its_chart_has_changed(tmp_path):
    document = sample(checks=2)
    first, second = (block for block in document.blocks if isinstance(block, Figure))
    with Press([tmp_path / "sketched.html"], parallel=True) as press:
        press.sketch(replace(first, label="Figure ?"))
        press.sketch(replace(second, chart=first.chart))
        press.write(document, "{}", "", None)
    publish(document, tmp_path, ".html")
    assert (tmp_path / "sketched.html").read_bytes() == (tmp_path / "report.html").read_bytes()


def test_workers_leave_when_their_parent_is_killed(tmp_path):
    script = """
        import multiprocessing, sys
        from reportgen.render.outputs import Press
        with Press([sys.argv[1]], parallel=True):
            print(*(child.pid for child in multiprocessing.active_children()), flush=True)
            sys.stdin.read()
        """
    command = [sys.executable, "-c", textwrap.dedent(script), tmp_path / "report.pdf"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        workers = parent.stdout.readline().split()
        parent.kill()
        # The workers share the parent's stdout, so it closes only when they have all gone.
        assert parent.communicate(timeout=60)[0] == b""
    assert len(workers) == 2


def test_a_workers_death_is_an_error_and_not_a_hang():
    worker = ProcessWorker("argparse:ArgumentParser")
    try:
        with pytest.raises(AttributeError, match="no_such_method"):
            worker.call("no_such_method").result()
        with pytest.raises(OutputError, match="stopped unexpectedly"):
            worker.call("exit").result(timeout=60)
    finally:
        worker.close()
