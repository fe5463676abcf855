"""Weighted least squares, against statsmodels and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict
from statsmodels.stats import diagnostic

import reportgen
from tests.tables import binary, finding, linear, metrics, table, warned

FORMULA = "y ~ a + b + g"


def uneven(rows=240, seed=0):
    """The errors' variance is 1 / w, which varies 60-fold with b."""
    frame, rng = linear(rows, seed), np.random.default_rng(seed + 50)
    frame["w"] = 8 / frame.b**2
    return frame.assign(
        y=20 + 1.5 * frame.a - 0.8 * frame.b + 2 * (frame.g == "west") + rng.normal(size=rows) / np.sqrt(frame.w)
    )


FRAME = uneven()
ORACLE = smf.wls(FORMULA, FRAME, weights=FRAME.w).fit()


@pytest.fixture(scope="module")
def audit():
    return reportgen.audit(FRAME, formula=FORMULA, weights="w", reduced="~ a", test=uneven(seed=1))


def test_the_fit(audit):
    own, m = table(audit, "fit", "coefficients").sort_values("estimate"), metrics(audit, "fit")
    order = ORACLE.params.sort_values().index
    np.testing.assert_allclose(own[["estimate", "se"]], np.c_[ORACLE.params[order], ORACLE.bse[order]])
    np.testing.assert_allclose(own.robust_se, ORACLE.HC3_se[order])
    expected = (ORACLE.rsquared, ORACLE.rsquared_adj, ORACLE.scale**0.5, ORACLE.llf)
    assert (m["r2"], m["adj_r2"], m["residual_sd"], m["log_likelihood"]) == pytest.approx(expected)


def test_the_tests(audit):
    terms = table(audit, "anova", "terms")
    np.testing.assert_allclose(terms.sum_sq, sm.stats.anova_lm(ORACLE, typ=2).sum_sq[terms.index])
    smaller = smf.wls("y ~ a", FRAME, weights=FRAME.w).fit()
    assert metrics(audit, "comparison")["statistic"] == pytest.approx(ORACLE.compare_f_test(smaller)[0])
    assert metrics(audit, "variance")["breusch_pagan"] == pytest.approx(
        diagnostic.het_breuschpagan(ORACLE.wresid, ORACLE.model.exog)[0]
    )
    whitened = sm.OLS(ORACLE.model.wendog, ORACLE.model.wexog).fit().get_influence()
    assert metrics(audit, "influence")["max_cooks_distance"] == pytest.approx(whitened.cooks_distance[0].max())


@pytest.mark.parametrize(
    ("name", "folds"), [("cv_score", KFold(10, shuffle=True, random_state=0)), ("loo_r2", LeaveOneOut())]
)
def test_the_folds(audit, name, folds):
    weights = FRAME.w.to_numpy()
    predicted = cross_val_predict(
        LinearRegression(), ORACLE.model.exog, FRAME.y, cv=folds, params={"sample_weight": weights}
    )
    assert metrics(audit, "overfit")[name] == pytest.approx(r2_score(FRAME.y, predicted, sample_weight=weights))


def test_a_test_table(audit):
    tested, m = uneven(seed=1), metrics(audit, "scoring")
    predicted = ORACLE.get_prediction(tested, weights=tested.w)
    assert m["r2"] == pytest.approx(r2_score(tested.y, predicted.predicted_mean, sample_weight=tested.w))
    assert m["mae"] == pytest.approx(mean_absolute_error(tested.y, predicted.predicted_mean, sample_weight=tested.w))
    assert m["coverage"] == pytest.approx(tested.y.between(*predicted.conf_int(obs=True).T).mean())


def test_the_ridge_snippet_gives_the_coefficients_shown():
    audit = reportgen.audit(FRAME, formula="y ~ a + b + c", weights="w")
    scope = {"X": FRAME[["a", "b", "c"]], "y": FRAME.y, "weights": FRAME.w}
    exec(table(audit, "remedies", "candidates").code["ridge"], scope)
    slopes = scope["model"][1].coef_ / scope["model"][0].scale_
    np.testing.assert_allclose(table(audit, "remedies", "penalised").ridge[["a", "b", "c"]], slopes, rtol=1e-3)


def test_the_right_weights_end_the_uneven_spread_and_the_wrong_ones_do_not(audit):
    assert warned(audit) == set()
    assert "heteroscedasticity" in warned(reportgen.audit(FRAME, formula=FORMULA))
    assert "heteroscedasticity" in warned(reportgen.audit(FRAME.assign(w=FRAME.w**2), formula=FORMULA, weights="w"))


def test_a_row_is_out_of_line_by_its_own_precision():
    frame = FRAME.copy()
    precise, loose = frame.w.idxmax(), frame.w.idxmin()
    frame.loc[[precise, loose], "y"] = ORACLE.fittedvalues[[precise, loose]] + 5
    assert finding(reportgen.audit(frame, formula=FORMULA, weights="w"), "influential-rows").params.rows == [precise]


@pytest.mark.parametrize("thorough", [False, True])
def test_equal_weights_change_nothing_and_nor_does_their_unit(thorough):
    frame = uneven(120).assign(y=lambda f: f.y + 2 * f.c**2, one=1.0)
    frame.loc[5, "y"] += 30

    def summary(**options):
        audit = reportgen.audit(
            frame.assign(tiny=frame.w * 1e-9), formula="y ~ a + b + c + g", thorough=thorough, **options
        )
        scores = [
            table(audit, *where)
            for where in (("complexity", "models"), ("worth", "predictors"), ("sensitivity", "terms"))
        ]
        # Trees break their ties by rounding error.
        numbers = pd.concat([scores[0].cv_score.filter(regex="^(?!tree_)"), scores[1].loss, scores[2].p])
        return [(f.code, f.variant, f.severity) for f in audit.findings], numbers

    for one, other in ((summary(), summary(weights="one")), (summary(weights="w"), summary(weights="tiny"))):
        assert one[0] == other[0]
        pd.testing.assert_series_equal(one[1], other[1], rtol=1e-5)


@pytest.mark.parametrize(
    ("frame", "target", "message"),
    [
        (FRAME.assign(w=FRAME.w.mask(FRAME.index == 7, -1)), "y", "'w' is -1 in row 7"),
        (FRAME.assign(w=FRAME.g), "y", "must be a number above 0"),
        (binary().assign(w=2), "won", "only with a linear model"),
    ],
)
def test_weights_that_cannot_be_used_are_refused(frame, target, message):
    with pytest.raises(reportgen.ReportgenError, match=message):
        reportgen.audit(frame, target, weights="w")


def test_the_target_is_refused_as_its_own_weight():
    with pytest.raises(reportgen.ReportgenError, match="would bias the fit"):
        reportgen.audit(FRAME, formula=FORMULA, weights="y")


def test_the_weights_are_tried_as_a_confounder():
    rng = np.random.default_rng(0)
    size = rng.integers(100, 400, 200)
    x = size / 100 + rng.normal(0, 0.6, 200)
    frame = pd.DataFrame({"size": size, "x": x, "y": 0.03 * size - x + rng.normal(size=200) * 15 / np.sqrt(size)})
    assert finding(reportgen.audit(frame, formula="y ~ x", weights="size"), "confounding").columns[0] == "size"


def test_the_design_effect_is_that_of_the_weighted_fit():
    rng, shop = np.random.default_rng(0), np.repeat(np.arange(200), 20)
    frame = pd.DataFrame({"shop": shop, "w": np.tile([100] * 3 + [1] * 17, 200), "x": rng.normal(size=200)[shop]})
    frame["y"] = frame.x + rng.normal(0, 0.1, 200)[shop] + rng.normal(size=len(shop)) / np.sqrt(frame.w)
    model = smf.wls("y ~ x", frame, weights=frame.w)
    ratio = model.fit(cov_type="cluster", cov_kwds={"groups": shop}).bse.x / model.fit().bse.x
    audit = reportgen.audit(frame, formula="y ~ x", weights="w", group="shop")
    assert metrics(audit, "independence")["design_effect"] == pytest.approx(ratio**2, rel=0.25)


def of_any_weight(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"a": rng.normal(size=300), "k": rng.choice(list("pqrs"), 300), "w": rng.lognormal(1, 1.5, 300)}
    )
    return frame.assign(y=10 + frame.a + rng.normal(size=300) / np.sqrt(frame.w))


def test_light_rows_do_not_hide_a_segment_that_is_off():
    tested = of_any_weight(1).assign(y=lambda frame: frame.y + 0.5 * (frame.k == "p"))
    audit = reportgen.audit(of_any_weight(0), formula="y ~ a + k", weights="w", test=tested)
    assert finding(audit, "weak-segment").params.label == "p"


def test_weights_that_sum_to_one_in_each_table_raise_no_alarm():
    fitted, tested = (each.assign(w=each.w / each.w.sum()) for each in (FRAME, uneven(60, seed=1)))
    assert "fails-on-new-data" not in warned(reportgen.audit(fitted, formula=FORMULA, weights="w", test=tested))
