"""The printed advice is run, and must do what it promised."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import reportgen
from reportgen.render.document import Callout, Code
from reportgen.render.shell import command_line
from tests.tables import finding, linear, metrics, noise, table, warned

BASE = linear(400)
RNG = np.random.default_rng(7)
WIDE = noise(200, 60).assign(y=lambda f: f.y + f.x0 - f.x1)
BLANKS = BASE.assign(g=BASE.g.where(BASE.index % 9 > 0), y=BASE.y + 1.5 * BASE.c**2).rename(columns={"c": "it's c"})
FLAWED = {
    "curve": ("nonlinearity", BASE.assign(y=BASE.y + 1.5 * BASE.c**2)),
    "curve, blanks and an odd name": ("nonlinearity", BLANKS),
    "logarithm": ("nonlinearity", BASE.assign(y=BASE.y + 6 * np.log(BASE.b - 0.99), b=BASE.b - 0.99)),
    "interaction": ("nonlinearity", BASE.assign(y=BASE.y + (BASE.a - 10) * (5 - BASE.b))),
    "two leaks": ("leakage", BASE.assign(tax=BASE.y / 20, cost=BASE.y * 0.7 + RNG.normal(0, 0.01, 400))),
    "twin": ("collinearity", BASE.assign(twin=BASE.a + RNG.normal(0, 0.2, 400))),
    "sum": ("aliased", BASE.assign(total=BASE.a + BASE.b)),
    "multiplicative": ("heteroscedasticity", BASE.assign(y=np.exp(BASE.y / 8))),
    "noise columns": ("overfit", WIDE),
    "leak": ("leakage", BASE.assign(echo=2 * BASE.y + RNG.normal(0, 0.01, 400))),
    "curved odds": ("nonlinearity", BASE.assign(y=BASE.a - 10 + 2 * BASE.c**2 + RNG.logistic(size=400) > 2)),
}


def printed(audit, interface="command"):
    """Everything that the report offers to be typed."""
    blocks = audit.document(interface).blocks
    inline = [span.text for b in blocks if isinstance(b, Callout) for span in b.body if span.style == "code"]
    return inline + [block.text for block in blocks if isinstance(block, Code)]


def follow(run, options):
    words = shlex.split(options)
    target = [] if "--formula" in words else ["--target", "y"]
    assert run("audit t.csv -o after.json", *target, *words).exit_code == 0
    return reportgen.load("after.json")


@pytest.mark.parametrize(("code", "frame"), FLAWED.values(), ids=FLAWED)
def test_the_advice_removes_the_finding(code, frame, run):
    frame.to_csv("t.csv", index=False)
    before = reportgen.audit("t.csv", target="y")
    remedy = table(before, "remedies", "candidates").loc[finding(before, code).remedy]
    assert code in remedy.removes
    assert command_line(remedy.options) in printed(before)
    after = follow(run, command_line(remedy.options))
    assert warned(after) == (warned(before) - set(remedy.removes)) | set(remedy.adds)
    assert after.data.rows_used == before.data.rows_used
    if remedy.kind not in ("subset", "rescale_target"):
        assert metrics(after, "overfit")["cv_score"] == pytest.approx(remedy.cv_score)


@pytest.mark.parametrize("flaw", ["twin", "curve, blanks and an odd name", "two leaks"])
def test_in_python_the_advice_is_keywords_that_do_the_same(flaw):
    code, frame = FLAWED[flaw]
    frame = frame.assign(unwanted=RNG.normal(size=400))
    before = reportgen.audit(frame, "y", drop="unwanted")
    assert not [text for text in printed(before, "python") if text.startswith("--")]
    keywords = eval(f"dict({next(text for text in printed(before, 'python') if text.startswith(('drop', 'formula')))})")
    after = reportgen.audit(frame, **{"target": None if "formula" in keywords else "y", "drop": "unwanted"} | keywords)
    assert code not in warned(after)
    assert "unwanted" not in after.model.predictors


def serial():
    errors = pd.Series(RNG.normal(size=400)).ewm(alpha=0.3, adjust=False).mean()
    return BASE.assign(y=BASE.a + 5 * errors, **{"sale day": pd.date_range("2024-01-01", periods=400)})


@pytest.mark.parametrize(
    ("code", "frame"),
    [("heteroscedasticity", BASE.assign(y=BASE.a - 30 + BASE.b * RNG.normal(size=400))), ("autocorrelation", serial())],
)
def test_robust_errors_lower_the_finding_that_they_answer(code, frame, run):
    frame.to_csv("t.csv", index=False)
    before = reportgen.audit("t.csv", target="y")
    assert code in warned(before)
    after = follow(run, next(text for text in printed(before) if "--errors" in text))
    assert finding(after, code).severity == "info"


def test_shared_errors_in_groups_call_for_clustering():
    shop = np.arange(400) % 40
    frame = BASE.assign(shop=shop, y=BASE.y + RNG.normal(0, 2, 40)[shop])
    assert "--errors cluster" in printed(reportgen.audit(frame, target="y", group="shop"))
    assert "autocorrelation" not in warned(reportgen.audit(frame, target="y", group="shop", errors="cluster"))


@pytest.mark.parametrize("logistic", [False, True])
def test_the_printed_code_gives_the_printed_coefficients(logistic):
    frame = WIDE.iloc[:, :15].assign(y=WIDE.y > 0) if logistic else WIDE.iloc[:, :15]
    audit = reportgen.audit(frame, target="y", thorough=True, folds=3)
    coefficients, x = table(audit, "remedies", "penalised"), frame.drop(columns="y")
    assert list(coefficients) == ["ridge", "lasso", "elastic_net", "components"]
    for name, column in coefficients.items():
        scope = {"X": x, "y": frame.y}
        exec(table(audit, "remedies", "candidates").code[name], scope)
        theirs = scope["model"].decision_function(x) if logistic else scope["model"].predict(x)
        np.testing.assert_allclose(column["Intercept"] + x @ column[x.columns], theirs, atol=0.02)


def test_a_logged_target_is_scored_on_the_original_scale_with_smearing():
    frame = FLAWED["multiplicative"][1][["a", "b", "y"]]
    x, y, predicted = np.c_[np.ones(400), frame[["a", "b"]]], frame.y.to_numpy(), np.empty(400)
    for train, test in KFold(10, shuffle=True, random_state=0).split(x):
        slopes = np.linalg.lstsq(x[train], np.log(y[train]))[0]
        predicted[test] = np.exp(x[test] @ slopes) * np.mean(y[train] / np.exp(x[train] @ slopes))
    scores = table(reportgen.audit(frame, target="y"), "remedies", "candidates").cv_score
    assert scores["log_target"] == pytest.approx(1 - np.mean((y - predicted) ** 2) / y.var())


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_recommended_for_pure_noise(seed):
    audit = reportgen.audit(noise(200, 25, seed), target="y")
    assert "no-signal" in warned(audit)
    assert metrics(audit, "remedies")["recommended"] is None
    assert audit.table("remedies", "candidates").cv_score.max() < 0.03
    assert not any(re.match("--(drop|formula)", text) for text in printed(audit))
