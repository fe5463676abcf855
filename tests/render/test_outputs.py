import gc
import logging
import zipfile
from dataclasses import replace
from pathlib import Path

import matplotlib
import psutil
import pytest

from reportgen.data.identity import input_file
from reportgen.errors import OutputError, ReportgenError
from reportgen.render.document import Figure
from reportgen.render.files import write_atomically
from reportgen.render.outputs import FORMATS, check_outputs
from reportgen.render.renderer import Renderer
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
        check_outputs([tmp_path / "other.json"], [input_file(str(source))], None)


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
        import psutil, sys
        from reportgen.render.document import Document
        from reportgen.render.renderer import Renderer
        with Renderer([sys.argv[1]], parallel=True) as renderer:
            renderer.render(Document("", "", (), "", "", "en", "a4"), "{}", "", None).write()
            print(psutil.Process().children(), {"numpy", "matplotlib", "weasyprint", "jinja2"} & set(sys.modules))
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


def test_workers_give_the_same_report_and_leave_nothing_behind(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    run = run_python(
        """
        import psutil, sys
        from pathlib import Path
        from tests.render.sample import publish, sample
        print(publish(sample("ko", checks=1), Path(sys.argv[1]), ".html", ".zip", ".md", parallel=True))
        print(psutil.Process().children())
        """,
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


def test_an_early_figure_is_redrawn_when_its_chart_has_changed(tmp_path):
    document = sample(checks=2)
    first, second = (block for block in document.blocks if isinstance(block, Figure))
    with Renderer([tmp_path / "early.html"], parallel=True) as renderer:
        renderer.draw_early(replace(first, label="Figure ?"))
        renderer.draw_early(replace(second, chart=first.chart))
        renderer.render(document, "{}", "", None).write()
    publish(document, tmp_path, ".html")
    assert (tmp_path / "early.html").read_bytes() == (tmp_path / "report.html").read_bytes()


def test_a_dead_worker_fails_only_the_formats_that_need_it(tmp_path):
    others = set(psutil.Process().children())
    with Renderer([tmp_path / "report.html", tmp_path / "report.json"], parallel=True) as renderer:
        (worker,) = set(psutil.Process().children()) - others
        worker.kill()
        rendering = renderer.render(sample(checks=1), "{}", "", None)
    with pytest.raises(OutputError, match=r"(?s)report\.html.*stopped unexpectedly.*Written: .*report\.json"):
        rendering.write()


def test_rendering_gives_markdowns_figures_as_further_files_and_writes_nothing(tmp_path):
    with Renderer([tmp_path / "report.md"]) as renderer:
        files = renderer.render(sample(checks=1), "", "", None).files()
    assert list(files) == [tmp_path / "report-figures" / "figure-0.png", tmp_path / "report.md"]
    assert list(tmp_path.iterdir()) == []
