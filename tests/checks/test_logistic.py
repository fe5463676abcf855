"""The logistic battery against statsmodels and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.optimize import linprog
from sklearn import metrics as scoring
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import reportgen
from reportgen.checks import anova
from tests.tables import binary, finding, metrics, noise, prose, study_of, table, warned

FRAME = binary().assign(won=lambda f: (f.won == "yes").astype(int))


def glm(right, **fitting):
    return smf.glm(f"won ~ {right}", FRAME, family=sm.families.Binomial()).fit(tol=1e-13, **fitting)


@pytest.fixture(scope="module")
def audit():
    return reportgen.audit(FRAME, formula="won ~ g + a + b * c", reduced="won ~ a + b")


def test_fit(audit):
    fit, got = glm("g + a + b * c"), audit.table("fit", "coefficients")
    for column, values in {
        "estimate": fit.params,
        "se": fit.bse,
        "p": fit.pvalues,
        "odds_ratio": np.exp(fit.params),
    }.items():
        np.testing.assert_allclose(got[column], values, rtol=1e-5)
    expected = {"deviance": fit.deviance, "null_deviance": fit.null_deviance, "aic": fit.aic, "bic": fit.bic_llf}
    expected["auc"] = scoring.roc_auc_score(FRAME.won, fit.fittedvalues)
    assert {key: metrics(audit, "fit")[key] for key in expected} == pytest.approx(expected)
    assert metrics(audit, "influence")["max_cooks_distance"] == pytest.approx(
        fit.get_influence().cooks_distance[0].max()
    )


def test_likelihood_ratio_tests_respect_marginality(audit):
    deviance = {right: glm(right).deviance for right in ("g+a+b*c", "a+b*c", "g+a+b+c", "g+a+c", "a+b")}
    terms = table(audit, "anova", "terms").statistic
    assert terms["g"] == pytest.approx(deviance["a+b*c"] - deviance["g+a+b*c"], abs=1e-5)
    assert terms["b"] == pytest.approx(deviance["g+a+c"] - deviance["g+a+b+c"], abs=1e-5)
    assert metrics(audit, "comparison")["statistic"] == pytest.approx(deviance["a+b"] - deviance["g+a+b*c"])


def test_cross_validation(audit):
    x, y, folds = (
        glm("g + a + b * c").model.exog[:, 1:],
        FRAME.won.to_numpy(),
        StratifiedKFold(10, shuffle=True, random_state=0),
    )
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    p = cross_val_predict(model, x, y, cv=folds, method="predict_proba")[:, 1]
    expected = {
        "cv_score": np.mean([scoring.roc_auc_score(y[test], p[test]) for _, test in folds.split(x, y)]),
        "cv_log_loss": scoring.log_loss(y, p),
        "cv_brier": scoring.brier_score_loss(y, p),
        "cv_accuracy": scoring.accuracy_score(y, p > 0.5),
    }
    assert {key: metrics(audit, "overfit")[key] for key in expected} == pytest.approx(expected, rel=1e-5)
    confusion = audit.table("classification", "confusion")[["as_event", "as_other"]]
    np.testing.assert_array_equal(confusion, scoring.confusion_matrix(y, p > 0.5)[::-1, ::-1])


def test_linear_assumptions_are_not_applicable(audit):
    assert [audit.checks[name].status for name in ("normality", "variance")] == ["not_applicable"] * 2


def test_clustered_errors():
    shop = np.arange(len(FRAME)) % 40
    audit = reportgen.audit(FRAME.assign(shop=shop), formula="won ~ a + b", group="shop", errors="cluster")
    fit = glm("a + b", cov_type="cluster", cov_kwds={"groups": shop})
    np.testing.assert_allclose(audit.table("fit", "coefficients").se, fit.bse, rtol=1e-6)
    np.testing.assert_allclose(audit.table("anova", "terms").statistic, fit.tvalues[1:] ** 2, rtol=1e-6)


@pytest.mark.parametrize(
    ("variant", "change", "column"),
    [
        ("complete", lambda f: f.assign(won=(f.b > 5).astype(int)), "b"),
        ("quasi", lambda f: f.assign(won=f.won | (f.g == "west")), "g"),
        ("quasi", lambda f: f.assign(won=f.won | (f.g == "east")), "g"),
    ],
)
def test_separation_names_the_column_and_withholds_wald_tests(variant, change, column):
    audit = reportgen.audit(change(FRAME).astype({"won": int}), target="won")
    found, coefficients = finding(audit, "separation"), audit.table("fit", "coefficients")
    assert (found.variant, found.columns, found.severity) == (variant, [column], "critical")
    assert coefficients.p.isna().all()
    assert coefficients.beta[1:].abs().max() < 20
    assert "ridge penalty" in prose(audit)


def test_a_tiny_level_with_one_outcome_costs_only_its_own_test():
    frame = FRAME.copy()
    frame.loc[frame.index[frame.won == 1][:2], "g"] = "south"
    audit = reportgen.audit(frame, target="won")
    assert not warned(audit)
    assert list(table(audit, "fit", "coefficients").query("p.isna()").index) == ["g[south]"]


def test_more_columns_than_rows():
    frame = noise(60, 150)
    audit = reportgen.audit(frame.assign(y=frame.y > 0), target="y")
    assert {"overfit", "too-few-rows"} <= warned(audit)
    assert metrics(audit, "overfit")["train_accuracy"] == 1
    assert metrics(audit, "overfit")["cv_accuracy"] < 0.7


def test_a_rare_outcome():
    frame = binary(3000)
    rare = frame.assign(won=(frame.won == "yes") & (np.arange(3000) % 20 == 0))
    assert "imbalance" in warned(reportgen.audit(rare, target="won"))


def test_probabilities_of_the_wrong_shape_are_miscalibrated():
    frame = noise(4000, 1)
    chance = np.where(frame.x0 > 0, 0.85, 0.15)
    audit = reportgen.audit(frame.assign(y=np.random.default_rng(1).random(4000) < chance), target="y")
    assert "miscalibration" in warned(audit)


def test_a_level_with_one_outcome_is_found_among_many_rows():
    frame = binary(100_000)
    fit = study_of(frame.assign(won=frame.won.where(frame.g != "north", "no")), target="won").fit
    assert fit.separated_rows.tolist() == (frame.g == "north").tolist()
    assert [fit.spec.names[j] for j in np.flatnonzero(fit.diverging)] == ["g[north]"]


def separable_by_any_direction(study):
    """How many rows, by one linear programme over the whole design."""
    pushes = study.exploration.sample.x * (2 * study.design.y - 1)[:, None]
    rows, width = pushes.shape
    bounds = [(None, None)] * width + [(0, 1)] * rows
    costs, limits = np.r_[np.zeros(width), -np.ones(rows)], np.c_[-pushes, np.eye(rows)]
    return round(-linprog(costs, limits, np.zeros(rows), bounds=bounds).fun)


def steep(seed):
    """Strong slopes and rare levels, which often separate and often only nearly do."""
    rng = np.random.default_rng(seed)
    rows = rng.choice([25, 60, 200])
    frame = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.lognormal(0, 1.5, rows)})
    frame["g"] = rng.choice(list("vwxyz"), rows, p=[0.5, 0.3, 0.15, 0.04, 0.01])
    return frame.assign(y=rng.choice([2, 12]) * frame.a + rng.logistic(size=rows) > 0)


def test_the_separated_rows_are_those_of_a_linear_programme_and_every_term_is_still_tested():
    studies = [study_of(steep(seed), formula="y ~ a + b + g") for seed in range(120)]
    ours = [study.fit.separated_rows.sum() for study in studies]
    assert ours == [separable_by_any_direction(study) for study in studies]
    assert 20 < np.count_nonzero(ours) < 100
    assert all(row.statistic >= 0 for study in studies for row in anova.measure(study).terms)


def test_a_separating_term_with_no_intercept_is_tested_against_nothing():
    frame = pd.DataFrame({"x": [-3, -2, -1, 1, 2, 3.0], "y": [0, 0, 0, 1, 1, 1]})
    [term] = anova.measure(study_of(frame, formula="y ~ x + 0")).terms
    assert term.statistic == pytest.approx(12 * np.log(2))
