import contextlib
import gzip
import json
import os
import re
import shlex
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import reportgen
from reportgen.cli.app import cli
from reportgen.render.document import Code
from reportgen.results import FINDING_CODES
from reportgen.settings import Settings
from reportgen.thresholds import Thresholds
from tests.tables import EXAMPLES, linear

DOCS = EXAMPLES.parent / "docs"


@pytest.fixture
def data(run):
    frame = linear()
    frame.assign(y=frame.y + 2 * frame.c**2).to_csv("t.csv", index=False)


def test_by_default_a_pdf_and_a_page_are_written_and_render_repeats_them(data, run):
    Path("t.csv.gz").write_bytes(gzip.compress(Path("t.csv").read_bytes()))
    result = run("audit t.csv.gz --target y")
    assert (result.exit_code, result.stderr) == (0, "")
    assert "[nonlinearity]" in result.stdout
    assert Path("t-audit.pdf").read_bytes().startswith(b"%PDF")
    assert "Regression audit of y" in Path("t-audit.html").read_text(encoding="utf-8")
    run("audit t.csv --target y --author Someone -o a.json -o first.html")
    assert run("render a.json -o again.html").exit_code == 0
    assert Path("again.html").read_bytes() == Path("first.html").read_bytes()


@pytest.mark.parametrize(
    ("gate", "code"),
    [("", 0), ("--fail-on critical", 0), ("--fail-on warning", 1), ("--fail-on warning --mute collinearity", 0)],
)
def test_the_gate_sets_the_exit_code_and_the_report_is_written(gate, code, run):
    frame = linear()
    frame.assign(twin=frame.a + 0.1 * np.sin(frame.index)).to_csv("t.csv", index=False)
    assert run(f"audit t.csv --target y -o a.json {gate}").exit_code == code
    assert Path("a.json").exists()
    assert reportgen.load("a.json").passed == (code == 0)


@pytest.mark.parametrize("by", ["", "--by g"])
@pytest.mark.parametrize(("mute", "code"), [("", 1), ("--mute collinearity", 1), ("--mute no-signal", 0)])
def test_an_unreliable_verdict_is_critical_though_no_finding_is(by, mute, code, run):
    frame = linear()
    frame.assign(y=np.sin(frame.index * 2.0)).to_csv("t.csv", index=False)
    assert run(f"audit t.csv --formula y~a -o a.json --fail-on critical {by} {mute}").exit_code == code
    stored = reportgen.load("a.json")
    assert (stored.verdicts.predictions, stored.passed) == ("unreliable", code == 0)
    assert not any(finding.reaches("critical") for finding in stored.findings)


@pytest.mark.parametrize("by", ["", "--by g"])
def test_a_dash_gives_standard_output_to_the_json_alone(by, run):
    linear().rename(columns={"y": "점수"}).to_csv("t.csv", index=False)
    result = run(f"audit t.csv --target 점수 -o - {by}")
    assert (json.loads(result.stdout)["model"]["target"]["name"], list(Path().iterdir())) == ("점수", [Path("t.csv")])
    assert "sound" in result.stderr
    Path("a.json").write_bytes(result.stdout_bytes)
    assert json.loads(run("render a.json -o - -o a.html").stdout) == json.loads(result.stdout)
    assert Path("a.html").exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("audit t.csv --target yy", "Did you mean 'y'"),
        ("audit t.csv", "--target"),
        ("audit t.csv --target y --formula 'y ~ a'", "not both"),
        ("audit absent.csv --target y", "absent.csv"),
        ("audit t.csv --target y --folds 1", "--folds"),
        ("audit t.csv --target y -o t.csv", "format"),
        ("audit t.csv --target y -o nowhere/a.pdf", "doesn't exist"),
        ("render t.csv -o a.pdf", "not JSON"),
        ("explain overfitt", "Did you mean 'overfit'"),
    ],
)
def test_bad_input_gets_a_sentence_and_leaves_nothing(command, message, data, run):
    result = run(command)
    assert result.exit_code == 2
    assert message in result.stderr
    assert "Traceback" not in result.stderr
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


def test_a_fault_exits_with_3_and_shows_a_traceback_only_on_request(data, run, monkeypatch):
    monkeypatch.setattr("reportgen.pipeline.prepare", lambda *_: 1 / 0)
    quiet, loud = run("audit t.csv --target y -o a.json"), run("audit t.csv --target y -o a.json --debug")
    assert (quiet.exit_code, "Traceback" in quiet.stderr, "Traceback" in loud.stderr) == (3, False, True)


def test_the_command_in_the_appendix_repeats_the_run(data, run):
    run("audit t.csv --formula 'y ~ a * g' --seed 4 --na -9 --errors hc3 --thorough --folds 3 -o a.json")
    first = reportgen.load("a.json")
    words = shlex.split([block for block in first.document("command").blocks if isinstance(block, Code)][-1].text)
    assert run("audit -o b.json", *words[2:]).exit_code == 0
    assert reportgen.load("b.json").checks == first.checks


def test_a_name_cannot_drive_the_terminal(run):
    linear().rename(columns={"y": "y\x1b[2J"}).to_csv("t.csv", index=False)
    for result in (run("audit t.csv -o a.json --target", "y\x1b[2J", color=True), run("audit t.csv --target zzz")):
        assert "\x1b[2J" not in result.output
        assert "[2J" in result.output


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_every_code_is_explained(lang, run):
    assert [line.split()[0] for line in run(f"explain --lang {lang}").stdout.splitlines()] == list(FINDING_CODES)
    assert all(run(f"explain {code} --lang {lang}").stdout.count("\n\n") == 3 for code in FINDING_CODES)


def test_help_loads_no_heavy_library():
    probe = "import sys, reportgen.cli; print({'numpy', 'jinja2', 'pydantic', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar_even_in_an_ascii_locale(data):
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "reportgen", "audit", "t.csv", "--target", "y", "-o", "a.json"]
    with subprocess.Popen(command, stderr=theirs, stdout=subprocess.DEVNULL, env=environment) as process:
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 4096):
                shown += chunk
        os.close(ours)
        assert process.wait() == 0
    assert b"Reading and fitting" in shown


def test_the_docs_name_every_command_option_code_and_threshold():
    usage, checks = ((DOCS / name).read_text(encoding="utf-8") for name in ("usage.md", "checks.md"))
    wanted = [f"reportgen {name}" for name in cli.commands]
    wanted += [f"--{option.name.replace('_', '-')}" for option in fields(Settings) if option.metadata]
    assert [word for word in wanted if word not in usage] == []
    named = set(re.findall(r"`([\w-]+)`", checks))
    assert [word for word in (*FINDING_CODES, *(limit.name for limit in fields(Thresholds))) if word not in named] == []
