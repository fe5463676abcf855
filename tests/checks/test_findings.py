"""Findings about the data, and what a crash in a check does."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.checks import normality
from tests.tables import finding, linear, metrics, noise, prose, table, warned


def test_a_clean_table_is_sound():
    audit = reportgen.audit(linear(), target="y")
    assert (audit.findings, audit.verdicts.coefficients, audit.verdicts.predictions) == ([], "sound", "sound")
    assert metrics(audit, "complexity")["conclusion"] == "about_right"


def test_a_missing_value_code():
    frame = linear()
    frame.loc[[4, 9, 30], "b"] = -999
    audit = reportgen.audit(frame, formula="y ~ .")
    assert (finding(audit, "suspect-values").columns, finding(audit, "suspect-values").params.rows) == (
        ["b"],
        [4, 9, 30],
    )
    assert audit.next_step.settings["na"] == ["-999"]
    assert not warned(reportgen.audit(frame, **audit.next_step.settings))


def test_unreadable_cells_are_named_by_their_line_in_the_file(tmp_path):
    frame = linear().astype({"a": object})
    frame.loc[6, "a"] = "1O.5"
    frame.to_csv(tmp_path / "t.csv", index=False)
    found = finding(reportgen.audit(tmp_path / "t.csv", target="y"), "suspect-values")
    assert (found.params.rows, found.params.values) == ([8], ["1O.5"])


def test_copied_rows_and_missing_rows():
    frame = linear()
    assert "duplicate-rows" in warned(reportgen.audit(pd.concat([frame, frame[:30]]), target="y"))
    assert "missing-data" in warned(reportgen.audit(frame.assign(a=frame.a.where(frame.index > 40)), target="y"))


def test_a_target_computed_from_two_columns_is_leakage():
    frame = linear()
    audit = reportgen.audit(
        frame.assign(cost=frame.c * 5 + 40, revenue=frame.y + frame.c * 5 + 40).drop(columns="c"), target="y"
    )
    assert set(finding(audit, "leakage").columns) == {"cost", "revenue"}


def test_an_influential_row_is_named_by_its_id():
    frame = linear(60).assign(label=[f"unit-{k}" for k in range(60)])
    frame.loc[17, ["a", "y"]] = 18, 10
    found = finding(reportgen.audit(frame, target="y", id="label"), "influential-rows")
    assert (found.params.labels, found.params.coefficient) == (["unit-17"], "a")


def test_useless_and_redundant_predictors_are_told_apart():
    frame = linear(600)
    twin = frame.a + np.random.default_rng(1).normal(size=600)
    kinds = table(reportgen.audit(frame.assign(twin=twin), target="y"), "worth", "predictors").kind
    assert kinds.to_dict() == {"a": "useful", "b": "useful", "g": "useful", "twin": "redundant", "c": "useless"}


def test_the_size_of_the_model_is_put_in_plain_words():
    frame = noise(300, 70)
    complex_ = reportgen.audit(frame.assign(y=frame.y + frame.x0), target="y")
    steps = frame[["x0", "x1"]].assign(y=0.3 * frame.y + 2 * ((frame.x0 > 0) & (frame.x1 > 0)))
    simple = reportgen.audit(steps, target="y")
    assert [metrics(a, "complexity")["conclusion"] for a in (complex_, simple)] == ["too_complex", "too_simple"]


def test_a_crashed_check_reads_as_failed_and_never_as_a_pass(monkeypatch, run):
    monkeypatch.setattr(normality, "_shape", lambda values: 1 / 0)
    linear().to_csv("t.csv", index=False)
    result = run("audit t.csv --target y -o t.json")
    audit = reportgen.load("t.json")
    assert (result.exit_code, audit.checks["normality"].status, audit.verdicts.coefficients) == (3, "failed", "caution")
    assert "failed to run" in prose(audit)
    assert "Traceback" not in result.stderr + Path("t.json").read_text(encoding="utf-8")
    assert "in <lambda>" in run("audit t.csv --target y -o t.json --debug").stderr


def test_in_python_a_crashed_check_warns_and_keeps_its_traceback(monkeypatch):
    monkeypatch.setattr(normality, "_shape", lambda values: 1 / 0)
    with pytest.warns(RuntimeWarning, match="(?s)The normality check failed.*ZeroDivisionError") as caught:
        audit = reportgen.audit(linear(), "y")
    assert caught[0].filename == __file__
    assert "in measure" in audit.checks["normality"].traceback
