"""No output replaces an input or another output, or opens a file to more readers."""

import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import reportgen
from reportgen.errors import ReportgenError
from reportgen.render.files import write_atomically
from tests.tables import linear


@pytest.fixture
def records(run, monkeypatch, tmp_path):
    """The bytes of in.json, in a working folder that is also the home."""
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    linear(90).to_json("in.json", orient="records")
    linear(90, seed=1).to_csv("t.csv", index=False)
    return Path("in.json").read_bytes()


@pytest.mark.parametrize("data", ["~/in.json", "t.csv --test ~/in.json", "in.json --by g", "hard.json"])
def test_an_input_is_known_however_it_is_spelt(run, records, data):
    Path("hard.json").hardlink_to("in.json")
    result = run(f"audit {data} --target y -o in.json")
    assert (result.exit_code, Path("in.json").read_bytes()) == (2, records)
    assert "it is an input" in result.stderr


def test_a_redirected_input_is_known(records):
    command = [sys.executable, "-m", "reportgen", "audit", "-", "--target", "y", "-o", "in.json"]
    with Path("in.json").open("rb") as stream:
        result = subprocess.run(command, stdin=stream, capture_output=True, check=False)
    assert (result.returncode, Path("in.json").read_bytes()) == (2, records)
    assert b"it is an input" in result.stderr


def test_a_piped_input_is_known_by_its_content(run, records):
    assert "it is an input" in run("audit - --target y -o in.json", input=records).stderr
    assert Path("in.json").read_bytes() == records


def test_a_database_is_known_behind_its_url(run):
    with closing(sqlite3.connect("shop.zip")) as connection:
        linear(40).to_sql("sales", connection)
    assert "it is an input" in run("audit sqlite:///shop.zip --target y -o shop.zip").stderr


@pytest.mark.parametrize("arguments", [{"data": "in.json"}, {"data": "t.csv", "test": "in.json"}])
def test_save_knows_its_inputs_from_another_folder_and_under_another_name(records, monkeypatch, arguments):
    audit = reportgen.audit(target="y", **arguments).restyled(title="Again")
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    with pytest.raises(ReportgenError, match="it is an input"):
        audit.save("../in.json")
    Path("../in.json").rename("moved.json")
    with pytest.raises(ReportgenError, match="it is an input"):
        audit.save("moved.json")
    for _ in range(2):
        audit.save("in.json")  # the same spelling, but another file
    assert Path("moved.json").read_bytes() == records


def test_a_stored_audit_knows_its_data_without_knowing_its_folder(run, records, monkeypatch, tmp_path):
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    reportgen.audit(tmp_path / "in.json", "y").save("a.json")
    with pytest.raises(ReportgenError, match="it is an input"):
        reportgen.load("a.json").save("../in.json")
    assert "it is an input" in run("render a.json -o ../in.json").stderr


@pytest.mark.parametrize("second", ["c-east.json", "c-EAST.json"])
def test_a_segment_is_not_lost_to_the_overview(run, records, second):
    result = run(f"audit t.csv --target y --by g --workers 1 -o c.json -o {second}")
    assert (result.exit_code, "segment east goes there too" in result.stderr) == (2, True)
    with pytest.raises(ReportgenError, match="segment east"):
        reportgen.audit_by("t.csv", "g", "y", workers=1).save("c.json", second)
    assert list(Path().glob("c*")) == []


def test_two_formats_do_not_share_a_file(run, records):
    Path("b.html").symlink_to("a.json")
    assert "the same file as a.json" in run("audit t.csv --target y -o a.json -o b.html").stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664, 0o400])
def test_a_replaced_file_keeps_its_mode(tmp_path, mode):
    path = tmp_path / "report.html"
    path.write_bytes(b"old")
    path.chmod(mode)
    write_atomically(path, b"new")
    assert (stat.S_IMODE(path.stat().st_mode), path.read_bytes()) == (mode, b"new")
