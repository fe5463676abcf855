import inspect
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import fields

import matplotlib.figure
import pytest

import reportgen
from reportgen import ReportgenError
from reportgen.errors import OutputError
from reportgen.settings import Settings
from tests.tables import EXAMPLES, binary, linear

_A_CALL = """
import gc, warnings
import numpy as np, pandas as pd, reportgen
from tests.tables import linear

def state():
    return repr(np.random.get_state()), np.geterr(), list(warnings.filters), gc.get_threshold()

frame, before = linear(), state()
reportgen.audit(frame, target="y", thorough=True, folds=3)
reportgen.audit(frame.assign(y=frame.y > 30), target="y", thorough=True, folds=3, holdout=0.3)
pd.testing.assert_frame_equal(frame, linear())
assert state() == before
"""


def test_a_call_prints_nothing_and_changes_neither_the_frame_nor_global_state():
    # In a process of its own, where no other test's threads can print or change anything.
    run = subprocess.run([sys.executable, "-c", _A_CALL], cwd=EXAMPLES.parent, capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")


def test_the_same_input_and_seed_give_the_same_numbers():
    first, again, other = (reportgen.audit(binary(9000), target="won", seed=seed) for seed in (1, 1, 2))
    assert first.checks == again.checks
    assert first.checks["overfit"] != other.checks["overfit"]


def test_json_is_strict_and_gives_the_same_report(tmp_path):
    frame = linear().assign(Infinity=lambda f: 2 * f.a)
    audit = reportgen.audit(frame, target="y", title="Infinity", author="An author")
    audit.save(tmp_path / "a.json")
    stored = json.loads((tmp_path / "a.json").read_text(encoding="utf-8"), parse_constant=pytest.fail)
    assert stored["checks"]["collinearity"]["metrics"]["condition_number"] == "Infinity"
    loaded = reportgen.load(tmp_path / "a.json")
    assert loaded == audit
    assert loaded.document() == audit.document()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not JSON"),
        ("[1]", "not an audit"),
        ('{"schema_version": 99}', "Upgrade"),
        ('{"schema_version": 1}', "damaged"),
    ],
)
def test_a_bad_audit_file_is_refused(text, message, tmp_path):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(ReportgenError, match=message):
        reportgen.load(tmp_path / "a.json")


def test_tables_and_figures_by_name():
    audit = reportgen.audit(linear(), target="y")
    assert list(audit.table("fit", "coefficients").name) == ["Intercept", "a", "b", "c", "g[north]", "g[west]"]
    figure = audit.figure("linearity", "partial")
    assert isinstance(figure, matplotlib.figure.Figure)
    assert {axes.get_xlabel() for axes in figure.axes} == {"a", "b", "c"}
    with pytest.raises(ReportgenError, match="Did you mean 'coefficients'"):
        audit.table("fit", "coeficients")


def test_a_threshold_can_be_moved():
    audit = reportgen.audit(linear(), target="y", thresholds={"rows_per_coefficient": 100})
    assert [finding.code for finding in audit.findings] == ["too-few-rows"]


def test_the_signature_and_docstring_keep_step_with_the_settings():
    _, *parameters, _ = inspect.signature(reportgen.audit).parameters.values()
    names = ["model", *(option.name for option in fields(Settings))]
    assert sorted(parameter.name for parameter in parameters) == sorted(names)
    assert (
        Settings.parse({parameter.name: parameter.default for parameter in parameters if parameter.name != "model"})
        == Settings()
    )
    assert sorted(re.findall(r"^    ([a-z_]+): ", inspect.getdoc(reportgen.audit), re.M)) == sorted(["data", *names])
    assert set(inspect.signature(reportgen.audit_by).parameters) > {*names, "workers", "scheduler"}


@pytest.fixture(scope="module")
def audit():
    return reportgen.audit(linear(), "y", folds=3)


def test_the_target_may_be_positional_and_only_the_options_given_are_recorded(audit):
    assert audit.options == {"target": "y", "folds": 3}


@pytest.mark.parametrize("call", [reportgen.audit, lambda data, **options: reportgen.audit_by(data, "g", **options)])
def test_a_misspelt_keyword_is_refused_in_the_language_asked_for(call):
    with pytest.raises(ReportgenError, match=r"no option 'tagret'\. Did you mean 'target'"):
        call(linear(), tagret="y")
    with pytest.raises(ReportgenError, match="혹시 'target'"):
        call(linear(), tagret="y", lang="ko")


@pytest.mark.parametrize("extension", ["json", "html"])
def test_bytes_are_what_save_writes_and_need_no_folder(audit, extension, tmp_path, monkeypatch):
    audit.save(tmp_path / f"a.{extension}", lang="ko")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "nowhere"))
    assert audit.to_bytes(extension, lang="ko") == (tmp_path / f"a.{extension}").read_bytes()


def test_a_format_may_be_spelt_as_an_extension(audit):
    assert audit.to_bytes(".PDF").startswith(b"%PDF")


@pytest.mark.parametrize(("name", "message"), [("md", "several files"), ("pfd", "Did you mean 'pdf'"), ("", "docx")])
def test_bytes_are_refused_for_what_is_not_one_file(audit, name, message):
    with pytest.raises(ReportgenError, match=message):
        audit.to_bytes(name)


def test_bytes_that_cannot_be_made_say_why(audit, tmp_path):
    (tmp_path / "custom.css").write_text("{% if %}")
    with pytest.raises(OutputError, match=r"Could not make the HTML\. .*custom\.css"):
        audit.to_bytes("html", templates=tmp_path)


def test_an_audits_errors_follow_its_language_unless_another_is_asked_for(audit, tmp_path):
    korean = audit.restyled(lang="ko")
    with pytest.raises(ReportgenError, match="폴더가 없습니다"):
        korean.save(tmp_path / "nowhere" / "a.pdf")
    with pytest.raises(ReportgenError, match="doesn't exist"):
        korean.save(tmp_path / "nowhere" / "a.pdf", lang="en")
    with pytest.raises(ReportgenError, match="표는 없습니다"):
        korean.table("fit", "x")
