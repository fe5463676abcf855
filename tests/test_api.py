import json
import subprocess
import sys

import matplotlib.figure
import pytest

import reportgen
from reportgen import ReportgenError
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
