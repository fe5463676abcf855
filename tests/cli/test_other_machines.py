"""The shells, logs, drives and clones of Windows, and pipes that close."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

from reportgen.cli.streams import _IN_ASCII
from reportgen.data.database import read_only_uri
from reportgen.render.wording import catalogue
from tests.tables import EXAMPLES, linear

ROOT = Path(__file__).parents[2]
PROGRAM = [sys.executable, "-m", "reportgen"]
CLICK_ON_WINDOWS = """
import os, types, click.core
click.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
from reportgen.cli import main
main()
"""


def run_program(*command, cwd, **environment):
    env = os.environ | {"PYTHONPATH": str(ROOT)} | environment
    run = subprocess.run(command, cwd=cwd, env=env, capture_output=True)
    assert run.returncode == 0, run.stderr
    return run.stdout


def test_on_windows_arguments_arrive_as_typed(tmp_path):
    linear(60).to_csv(tmp_path / "data.csv", index=False)
    words = ["--formula", "y ~ a", "--title", "${PASSWORD} $$", "--author", "*", "-o", "out.json"]
    run_program(sys.executable, "-c", CLICK_ON_WINDOWS, "audit", "data.csv", *words, cwd=tmp_path, PASSWORD="hunter2")
    stored = (tmp_path / "out.json").read_text(encoding="utf-8")
    assert "hunter2" not in stored
    assert '"${PASSWORD} $$"' in stored
    assert '"*"' in stored


def test_a_path_may_start_with_a_tilde_that_no_shell_expanded(run, tmp_path, monkeypatch):
    (home := tmp_path / "home" / "look").mkdir(parents=True)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home.parent))
    assert run("audit --formula 'price ~ age' -o ~/a.json", EXAMPLES / "houses.csv").exit_code == 0
    assert run("render ~/a.json --templates ~/look -o ~draft.md").exit_code == 0
    assert (tmp_path / "~draft.md").exists()


@pytest.mark.parametrize(("encoding", "score"), [("cp1252", "R²"), ("cp949", "R²"), ("cp1251", "R^2")])
def test_an_old_code_page_keeps_a_minus_sign_and_loses_no_name(tmp_path, encoding, score):
    linear(20).rename(columns={"y": "ก"}).to_csv(tmp_path / "data.csv", index=False)
    words = ["audit", "data.csv", "--formula", "ก ~ c", "-o", "out.json"]
    log = run_program(*PROGRAM, *words, cwd=tmp_path, PYTHONIOENCODING=encoding, COLUMNS="100").decode(encoding)
    assert "cross-validated -0." in " ".join(log.split())
    assert score in log
    assert r"\u0e01" in log
    assert "?" not in log


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_every_symbol_in_a_sentence_has_a_spelling_in_ascii(lang):
    used = set("".join(catalogue(lang).sentences.values()))
    assert {c for c in used if not c.isascii() and not "가" <= c <= "힣"} - _IN_ASCII.keys() == set()


@pytest.mark.parametrize(
    ("words", "code"),
    [("explain", 0), ("--help", 0), ("explain nothing", 2), ("audit data.csv --target y -o - -o out.json", 0)],
)
def test_a_closed_pipe_changes_neither_the_work_nor_the_exit_code(tmp_path, words, code):
    linear(60).to_csv(tmp_path / "data.csv", index=False)
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        env = os.environ | {"PYTHONPATH": str(ROOT)}
        assert subprocess.call([*PROGRAM, *words.split()], cwd=tmp_path, env=env, stdout=pipe, stderr=pipe) == code
    assert (tmp_path / "out.json").exists() == ("out.json" in words)


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
@pytest.mark.parametrize(
    "output", ["loop.json", "loop.json/a.json", "x" * 300 + ".json"], ids=["file", "folder", "long"]
)
def test_an_output_that_leads_nowhere_is_refused_with_the_cause(run, tmp_path, output):
    (tmp_path / "loop.json").symlink_to("loop.json")
    result = run("audit --target price -o", output, EXAMPLES / "houses.csv")
    assert result.exit_code == 2
    assert result.stderr.startswith(f"Error: Can't write {output}: ")


@pytest.mark.skipif(sys.platform == "win32", reason="there, the first folder would be taken for a server")
def test_sqlite_opens_a_file_on_a_network_drive(tmp_path):
    with closing(sqlite3.connect(tmp_path / "my shop.db")) as connection:
        connection.executescript("CREATE TABLE sales (x); INSERT INTO sales VALUES (7)")
    on_a_server = PureWindowsPath(f"/{tmp_path}/my shop.db")
    with closing(sqlite3.connect(read_only_uri(on_a_server), uri=True)) as connection:
        assert connection.execute("SELECT x FROM sales").fetchall() == [(7,)]
    assert read_only_uri(PureWindowsPath(r"\\server\share\a.db")) == "file:////server/share/a.db?mode=ro"
    assert read_only_uri(PureWindowsPath(r"C:\data\a.db")) == "file:///C:/data/a.db?mode=ro"


def test_a_clone_without_symbolic_links_writes_a_report(tmp_path):
    shutil.copytree(ROOT / "reportgen", tmp_path / "reportgen", ignore=shutil.ignore_patterns("templates"))
    shutil.copytree(ROOT / "templates", tmp_path / "templates")
    words = ["audit", EXAMPLES / "houses.csv", "--formula", "price ~ age", "-o", "out.html"]
    run_program(*PROGRAM, *words, cwd=tmp_path, PYTHONPATH=str(tmp_path))
    assert "Can the coefficients be trusted" in (tmp_path / "out.html").read_text(encoding="utf-8")
