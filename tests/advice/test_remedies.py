"""Each single change is run, and must do what it promised."""

import numpy as np
import pytest
from sklearn.model_selection import KFold

import reportgen
from tests.tables import finding, linear, metrics, noise, table, warned

BASE = linear(400)
RNG = np.random.default_rng(7)
WIDE = noise(200, 60).assign(y=lambda f: f.y + f.x0 - f.x1)
BLANKS = BASE.assign(g=BASE.g.where(BASE.index % 9 > 0), y=BASE.y + 1.5 * BASE.c**2).rename(columns={"c": "it's c"})
FLAWED = {
    "curve": ("nonlinearity", BASE.assign(y=BASE.y + 1.5 * BASE.c**2)),
    "curve, blanks and an odd name": ("nonlinearity", BLANKS),
    "logarithm": ("nonlinearity", BASE.assign(y=BASE.y + 6 * np.log(BASE.b - 0.99), b=BASE.b - 0.99)),
    "interaction": ("interaction", BASE.assign(y=BASE.y + (BASE.a - 10) * (5 - BASE.b))),
    "two leaks": ("leakage", BASE.assign(tax=BASE.y / 20, cost=BASE.y * 0.7 + RNG.normal(0, 0.01, 400))),
    "twin": ("collinearity", BASE.assign(twin=BASE.a + RNG.normal(0, 0.2, 400))),
    "sum": ("aliased", BASE.assign(total=BASE.a + BASE.b)),
    "multiplicative": ("heteroscedasticity", BASE.assign(y=np.exp(BASE.y / 8))),
    "noise columns": ("overfit", WIDE),
    "leak": ("leakage", BASE.assign(echo=2 * BASE.y + RNG.normal(0, 0.01, 400))),
    "curved odds": ("nonlinearity", BASE.assign(y=BASE.a - 10 + 2 * BASE.c**2 + RNG.logistic(size=400) > 2)),
}


@pytest.mark.parametrize(("code", "frame"), FLAWED.values(), ids=FLAWED)
def test_a_findings_remedy_removes_it(code, frame, run):
    frame.to_csv("t.csv", index=False)
    before = reportgen.audit("t.csv", target="y")
    remedy = table(before, "remedies", "candidates").loc[finding(before, code).remedy]
    assert code in remedy.removes
    target = [] if "--formula" in remedy.options else ["--target", "y"]
    assert run("audit t.csv -o after.json", *target, *remedy.options).exit_code == 0
    after = reportgen.load("after.json")
    assert warned(after) == (warned(before) - set(remedy.removes)) | set(remedy.adds)
    assert after.data.rows_used == before.data.rows_used
    if remedy.kind not in ("subset", "rescale_target", "log_both"):
        assert metrics(after, "overfit")["cv_score"] == pytest.approx(remedy.cv_score)


def test_selection_never_takes_a_power_without_the_lower_ones():
    x = RNG.uniform(0, 3, 60)
    frame = noise(60, 12).assign(x=x, y=x**2 + RNG.normal(size=60))
    audit = reportgen.audit(frame, formula="y ~ . + I(x**2)")
    assert [row["name"] for row in audit.checks["complexity"].tables["selection"]][:2] == ["x", "I(x**2)"]


@pytest.mark.parametrize("times", [2, 3])
def test_remedies_are_judged_under_a_time_of_very_few_values(times):
    audit = reportgen.audit(FLAWED["curve"][1].assign(wave=np.arange(400) % times), "y", time="wave")
    square = table(audit, "remedies", "candidates").loc["square:c"]
    assert (square.helps, square.difference_se > 0, audit.next_step.stays) == (True, True, [])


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
    assert audit.next_step is None
