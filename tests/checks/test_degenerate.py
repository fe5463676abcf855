"""Tables that break the usual scripts still get a whole report."""

import re

import numpy as np
import pandas as pd
import pytest

import reportgen
from tests.tables import finding, linear, metrics, noise, prose, warned

TEN = noise(10, 1).assign(y=lambda f: f.x0**2 + 0.1 * f.y)


def twins():
    frame = noise(120, 130)
    copies = {name: 100 * frame.x0 + frame[name] for name in frame.columns[2:]}
    return pd.DataFrame({"y": frame.x0 + 0.3 * frame.y, "x0": 100 * frame.x0} | copies)


CASES = {
    "three rows": (noise(3, 1), {"target": "y"}, {"too-few-rows"}),
    "three rows, two slopes": (noise(3, 2), {"target": "y"}, {"too-few-rows", "perfect-fit"}),
    "perfect": (linear().assign(y=lambda f: 3 * f.a + 1), {"target": "y"}, {"perfect-fit", "leakage"}),
    "degree 15": (TEN, {"formula": "y ~ poly(x0, 15, raw=TRUE)"}, {"overfit", "too-few-rows"}),
    "near-copies": (twins(), {"target": "y"}, {"overfit", "collinearity", "too-few-rows"}),
    "one-row level": (linear().assign(g=lambda f: ["south", *f.g[1:]]), {"target": "y", "errors": "hc3"}, set()),
    "cell means": (linear(), {"formula": "y ~ g"}, set()),
    "constant predictor": (linear().assign(k=5.0), {"formula": "y ~ a + b + g + k"}, {"aliased"}),
    "two groups": (linear().assign(s=np.arange(240) % 2), {"target": "y", "group": "s", "errors": "cluster"}, set()),
    "two times": (linear().assign(s=np.arange(240) % 2), {"target": "y", "time": "s", "errors": "hac"}, set()),
    "two folds": (linear(), {"target": "y", "folds": 2}, set()),
    "four yes/no rows": (noise(4, 1).assign(y=["a", "b", "a", "b"]), {"target": "y"}, {"too-few-rows"}),
    "two events": (noise(60, 2).assign(y=np.arange(60) < 2), {"target": "y"}, {"too-few-rows"}),
    "no intercept, yes/no": (noise(90, 2).assign(y=lambda f: f.y + f.x0 > 0), {"formula": "y ~ . + 0"}, set()),
    "mostly zeros": (noise(90, 2).assign(y=lambda f: np.maximum(f.y - 1.5, 0)), {"target": "y"}, set()),
}


@pytest.mark.parametrize(("frame", "options", "codes"), CASES.values(), ids=CASES)
def test_the_report_is_whole(frame, options, codes):
    audit = reportgen.audit(frame, **options)
    assert {name: check.reason for name, check in audit.checks.items() if check.status == "failed"} == {}
    assert codes <= warned(audit)
    assert not re.findall(r"\b(?:nan|NaN|None|inf)\b(?! of)", prose(audit))
    assert audit.restyled(lang="ko").document().lang == "ko"


def test_rounding_noise_is_not_tested():
    audit = reportgen.audit(CASES["perfect"][0], target="y")
    assert {audit.checks[name].status for name in ("normality", "variance", "influence")} == {"not_applicable"}
    assert audit.table("fit", "coefficients").p.isna().all()


def test_with_no_residual_degrees_of_freedom_the_fit_is_the_shortest_on_standardised_columns():
    frame = noise(20, 40)
    x = frame.drop(columns="y")
    expected = np.linalg.pinv((x - x.mean()) / x.std(ddof=0)) @ (frame.y - frame.y.mean()) / x.std(ddof=0)
    np.testing.assert_allclose(reportgen.audit(frame, target="y").table("fit", "coefficients").estimate[1:], expected)


def test_near_copies_swing_while_their_sum_holds():
    audit = reportgen.audit(twins(), target="y")
    [group] = audit.checks["sensitivity"].tables["groups"]
    assert len(finding(audit, "collinearity").columns) == 130
    assert 0.007 < group["total_low"] < group["total_high"] < 0.013
    assert group["sign_changers"] > 40
    assert "Their sum is" in prose(audit)


def test_a_row_alone_in_its_category_is_reported_as_uncheckable():
    audit = reportgen.audit(CASES["one-row level"][0], target="y")
    assert metrics(audit, "influence")["pinned_rows"] == ["0"]
    assert "can’t be checked" in prose(audit)
