"""The measures, against scikit-learn's and SciPy's."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from sklearn import metrics as oracle

import reportgen
from tests.tables import binary, counts, linear, metrics, table


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def test_numbers(rng):
    y = rng.normal(50, 10, 500)
    p = 5 + 0.8 * y + rng.normal(0, 4, 500)
    m = metrics(reportgen.audit(pd.DataFrame({"y": y, "p": p}), "y", predictions="p"), "scoring")
    expected = {
        "r2": oracle.r2_score(y, p),
        "rmse": oracle.root_mean_squared_error(y, p),
        "mae": oracle.mean_absolute_error(y, p),
        "bias": np.mean(p - y),
        "calibration_slope": stats.linregress(p, y).slope,
        "error_skew": stats.skew(y - p),
    }
    assert {name: m[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("decimals", [1, 9])
def test_chances_with_and_without_ties(rng, decimals):
    p = rng.uniform(size=1000).round(decimals)
    y = (rng.uniform(size=1000) < 0.1 + 0.7 * p).astype(int)
    audit = reportgen.audit(pd.DataFrame({"y": y, "p": p}), "y", predictions="p")
    m, auc = metrics(audit, "scoring"), oracle.roc_auc_score(y, p)
    expected = {
        "auc": auc,
        "gini": 2 * auc - 1,
        "ks": stats.ks_2samp(p[y == 1], p[y == 0]).statistic,
        "brier": oracle.brier_score_loss(y, p),
        "log_loss": oracle.log_loss(y, p),
    }
    assert {name: m[name] for name in expected} == pytest.approx(expected)
    confusion = table(audit, "scoring", "confusion")[["as_event", "as_other"]]
    assert confusion.to_numpy().tolist() == oracle.confusion_matrix(y, p > 0.5, labels=[1, 0]).tolist()
    lift = table(audit, "scoring", "lift")
    top = np.argsort(-p)[: lift.rows.iloc[0]]
    assert (lift.rows.sum(), lift.lift.iloc[0]) == (1000, pytest.approx(y[top].mean() / y.mean()))


def test_the_aucs_interval_is_as_wide_as_the_bootstraps(rng):
    p = rng.uniform(size=400)
    y = (rng.uniform(size=400) < p).astype(int)
    m = metrics(reportgen.audit(pd.DataFrame({"y": y, "p": p}), "y", predictions="p"), "scoring")
    draws = [oracle.roc_auc_score(y[rows], p[rows]) for rows in rng.integers(400, size=(300, 400))]
    assert m["auc_high"] - m["auc_low"] == pytest.approx(2 * 1.96 * np.std(draws), rel=0.12)


def test_a_test_tables_intervals_are_those_of_statsmodels():
    fitted, tested = linear(30), linear(300, seed=1)
    low, high = smf.ols("y ~ a + b + g", fitted).fit().get_prediction(tested).conf_int(obs=True).T
    m = metrics(reportgen.audit(fitted, formula="y ~ a + b + g", test=tested), "scoring")
    assert m["coverage"] == pytest.approx(tested.y.between(low, high).mean())


def test_a_test_table_has_its_own_scores_and_confusion_matrix():
    fitted, tested = (
        binary(rows, seed).assign(won=lambda f: 1 * (f.won == "yes")) for rows, seed in ((400, 0), (150, 1))
    )
    p = smf.logit("won ~ a + b + c + g", fitted).fit(disp=0).predict(tested)
    audit = reportgen.audit(fitted, "won", test=tested)
    assert metrics(audit, "scoring")["auc"] == pytest.approx(oracle.roc_auc_score(tested.won, p))
    assert metrics(audit, "scoring")["log_loss"] == pytest.approx(oracle.log_loss(tested.won, p))
    confusion = table(audit, "classification", "confusion")[["as_event", "as_other"]]
    assert confusion.to_numpy().tolist() == oracle.confusion_matrix(tested.won, p > 0.5, labels=[1, 0]).tolist()


def test_counts_are_scored_by_their_deviance():
    frame = counts().assign(p=lambda f: 2 * f.t * np.exp(0.2 * (f.a - 10)))
    m = metrics(reportgen.audit(frame, "n", predictions="p", family="poisson"), "scoring")
    assert m["score"] == pytest.approx(oracle.d2_tweedie_score(frame.n, frame.p, power=1))
