"""Tables on which a plausible shortcut gives a wrong number or a false sentence."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import reportgen
from tests.tables import finding, linear, metrics, noise, prose, table, warned


def with_a_lone_level():
    frame = linear(80)
    frame.loc[5, ["g", "y"]] = "zoo", 60
    return frame


def test_a_robust_test_leaves_out_what_rests_on_one_row():
    frame = with_a_lone_level()
    with_it, without = (reportgen.audit(f, formula="y ~ c + g", errors="hc3") for f in (frame, frame.drop(5)))
    assert metrics(with_it, "anova")["df_tested"] == 3
    assert metrics(with_it, "anova")["f"] == pytest.approx(metrics(without, "anova")["f"])
    assert table(with_it, "anova", "terms").p["g"] == pytest.approx(table(without, "anova", "terms").p["g"])


def test_leave_one_out_predicts_a_lone_level_as_a_refit_would():
    frame = with_a_lone_level()
    x = pd.get_dummies(frame[["a", "g"]], drop_first=True)
    audit = reportgen.audit(frame, formula="y ~ a + g")
    expected = r2_score(frame.y, cross_val_predict(LinearRegression(), x, frame.y, cv=LeaveOneOut()))
    assert metrics(audit, "overfit")["loo_r2"] == pytest.approx(expected)
    assert "changed sign in some folds" not in prose(audit)


def test_an_outcome_that_is_constant_within_groups_still_has_an_auc():
    patient = np.arange(200) // 20
    frame = noise(200, 1).assign(y=patient % 2, patient=patient)
    audit = reportgen.audit(frame.assign(x0=frame.x0 + 2 * frame.y), target="y", group="patient")
    assert 0.8 < metrics(audit, "overfit")["cv_score"] < 0.95
    assert "AUC" in prose(audit)


def test_a_missing_intercept_is_found_and_its_predictions_distrusted():
    frame = noise(200, 2)
    frame["y"] += 5 + frame.x0
    audit = reportgen.audit(frame, formula="y ~ x0 + x1 + 0")
    assert audit.verdicts.predictions == "unreliable"
    assert metrics(audit, "complexity")["conclusion"] != "about_right"
    best = table(audit, "remedies", "candidates").loc[metrics(audit, "remedies")["recommended"]]
    adopted = reportgen.audit(frame, formula=best.options[1])
    assert metrics(adopted, "overfit")["cv_score"] == pytest.approx(best.cv_score, abs=0.02)


def test_tiny_units_are_not_taken_for_an_indicator():
    frame = noise(120, 2)
    frame["y"] = frame.x0 + frame.x1 > 0
    usual, tiny = (reportgen.audit(f, target="y") for f in (frame, frame.assign(x1=frame.x1 * 1e-9)))
    assert finding(tiny, "separation").columns == finding(usual, "separation").columns
    assert metrics(tiny, "overfit")["cv_log_loss"] == pytest.approx(metrics(usual, "overfit")["cv_log_loss"])


@pytest.mark.parametrize("seed", range(3))
def test_a_pure_interaction_is_found(seed):
    frame = noise(200, 2, seed)
    audit = reportgen.audit(frame.assign(y=frame.y + 2 * frame.x0 * frame.x1), target="y")
    assert table(audit, "remedies", "candidates").helps["interaction"]
    assert audit.verdicts.predictions != "sound"


def test_advice_says_when_it_brings_rows_back():
    frame = linear()
    audit = reportgen.audit(frame.assign(twice=(2 * frame.a)[60:]), formula="y ~ a + b + g + twice", reduced="y ~ a")
    assert "aliased" in warned(audit)
    assert "It uses 240 rows rather than 180" in prose(audit)
    assert "reduced" not in audit.next_step.settings


def test_the_test_table_may_be_a_frame():
    train, test = linear(), linear(seed=1)
    expected = LinearRegression().fit(train[["a"]], train.y).score(test[["a"]], test.y)
    assert metrics(reportgen.audit(train, formula="y ~ a", test=test), "overfit")["test_score"] == pytest.approx(
        expected
    )
