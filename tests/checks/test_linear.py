"""The linear battery against statsmodels, SciPy and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict, cross_validate, train_test_split
from statsmodels.stats import diagnostic
from statsmodels.stats.outliers_influence import variance_inflation_factor

import reportgen
from tests.tables import finding, linear, metrics, table, warned

FRAME = linear(150).assign(y=lambda f: f.y + np.abs(f.c) * np.sin(f.a * 99), t=np.arange(150), shop=np.arange(150) % 25)
FORMULAS = ["y ~ a + b + c", "y ~ a + np.log(b) + g", "y ~ a * g + b", "np.log(y) ~ a + I(a**2) + b"]


def ours(name):
    return name.replace("T.", "").replace("np.", "").replace(" ", "")


def by_our_names(series):
    return series.rename(ours)


@pytest.fixture(scope="module", params=FORMULAS)
def pair(request):
    return reportgen.audit(FRAME, formula=request.param), smf.ols(request.param, FRAME).fit()


def assert_columns(got, **expected):
    for column, values in expected.items():
        np.testing.assert_allclose(got.loc[by_our_names(values).index, column], values, rtol=1e-7, err_msg=column)


def assert_metrics(audit, check, **expected):
    assert {key: metrics(audit, check)[key] for key in expected} == pytest.approx(expected, rel=1e-7)


def test_fit(pair):
    audit, fit = pair
    low, high = fit.conf_int().T.values
    names = fit.params.index
    assert_columns(
        table(audit, "fit", "coefficients"), estimate=fit.params, se=fit.bse, statistic=fit.tvalues, p=fit.pvalues,
        ci_low=pd.Series(low, names), ci_high=pd.Series(high, names), robust_se=fit.HC3_se,
        beta=(fit.params * fit.model.exog.std(axis=0) / fit.model.endog.std())[1:],
    )  # fmt: skip
    assert_metrics(
        audit, "fit", r2=fit.rsquared, adj_r2=fit.rsquared_adj, log_likelihood=fit.llf, aic=fit.aic, bic=fit.bic
    )


def test_anova(pair):
    audit, fit = pair
    terms = sm.stats.anova_lm(fit, typ=2)[:-1]
    assert_columns(
        table(audit, "anova", "terms"), sum_sq=terms.sum_sq, df=terms.df, statistic=terms.F, p=terms["PR(>F)"]
    )
    assert_metrics(audit, "anova", ess=fit.ess, rss=fit.ssr, tss=fit.centered_tss, f=fit.fvalue, p=fit.f_pvalue)


def test_residual_tests(pair):
    audit, fit = pair
    e, x = fit.resid, fit.model.exog
    assert_metrics(
        audit, "normality", shapiro_w=stats.shapiro(e)[0], shapiro_p=stats.shapiro(e)[1], skew=stats.skew(e),
        kurtosis=stats.kurtosis(e) + 3, jarque_bera=sm.stats.jarque_bera(e)[0], omnibus=sm.stats.omni_normtest(e)[0],
    )  # fmt: skip
    pagan, white = diagnostic.het_breuschpagan(e, x), diagnostic.het_white(e, x)
    assert_metrics(
        audit, "variance", breusch_pagan=pagan[0], breusch_pagan_p=pagan[1], white=white[0], white_p=white[1]
    )
    reset = diagnostic.linear_reset(fit, power=3, use_f=True)
    assert metrics(audit, "linearity")["reset_f"] == pytest.approx(reset.fvalue, rel=1e-4)
    assert_metrics(audit, "independence", durbin_watson=sm.stats.durbin_watson(e))
    assert_metrics(audit, "collinearity", condition_number=fit.condition_number)
    assert_metrics(audit, "collinearity", condition_index=np.linalg.cond(x / np.linalg.norm(x, axis=0)))


def test_influence(pair):
    audit, fit = pair
    influence, rows = fit.get_influence(), audit.table("influence", "rows")
    at = rows.row
    assert at[0] == influence.cooks_distance[0].argmax()
    np.testing.assert_allclose(rows.cooks_distance, influence.cooks_distance[0][at])
    np.testing.assert_allclose(rows.leverage, influence.hat_matrix_diag[at])
    np.testing.assert_allclose(rows.studentized, influence.resid_studentized_external[at])
    np.testing.assert_allclose(rows.dfbetas.abs(), np.abs(influence.dfbetas[at, 1:]).max(axis=1))


def test_cross_validation(pair):
    audit, fit = pair
    x, y, folds = fit.model.exog, fit.model.endog, KFold(10, shuffle=True, random_state=0)
    scores = cross_validate(LinearRegression(), x, y, cv=folds, return_train_score=True)
    np.testing.assert_allclose(audit.table("overfit", "folds").cv_score, scores["test_score"])
    np.testing.assert_allclose(audit.table("overfit", "folds").train_score, scores["train_score"])
    pooled, loo = (r2_score(y, cross_val_predict(LinearRegression(), x, y, cv=cv)) for cv in (folds, LeaveOneOut()))
    assert_metrics(audit, "overfit", cv_score=pooled, loo_r2=loo, gap=fit.rsquared - pooled)


def test_vif_and_gvif():
    frame = FRAME.assign(c=FRAME.c + FRAME.a + 3 * (FRAME.g == "west"))
    x = smf.ols("y ~ g + a + c", frame).exog
    vif = table(reportgen.audit(frame, formula="y ~ g + a + c"), "collinearity", "vif")
    r, det = np.corrcoef(x[:, 1:].T), np.linalg.det
    assert vif.gvif["c"] == pytest.approx(variance_inflation_factor(x, 4))
    assert vif.gvif["g"] == pytest.approx(det(r[:2, :2]) * det(r[2:, 2:]) / det(r))


def test_no_intercept_is_uncentred_and_says_so():
    audit, fit = reportgen.audit(FRAME, formula="y ~ a + b + 0"), smf.ols("y ~ a + b + 0", FRAME).fit()
    assert_metrics(audit, "fit", r2=fit.rsquared, adj_r2=fit.rsquared_adj, centred=False)
    assert_metrics(audit, "anova", f=fit.fvalue, tss=fit.uncentered_tss)


def test_nested_f_test():
    audit = reportgen.audit(FRAME, formula="y ~ a + b + c + g", reduced="y ~ . - c - g")
    f, p, df = smf.ols("y ~ a + b + c + g", FRAME).fit().compare_f_test(smf.ols("y ~ a + b", FRAME).fit())
    assert_metrics(audit, "comparison", statistic=f, p=p, df=df)


def test_holdout_and_test_table(tmp_path):
    train, test = train_test_split(FRAME, test_size=0.3, random_state=42)
    model = LinearRegression().fit(train[["a", "b"]], train.y)
    expected = model.score(test[["a", "b"]], test.y)
    assert_metrics(reportgen.audit(FRAME, formula="y ~ a + b", holdout=0.3, seed=42), "overfit", holdout_score=expected)
    test.to_csv(tmp_path / "test.csv", index=False)
    assert_metrics(
        reportgen.audit(train, formula="y ~ a + b", test=tmp_path / "test.csv"), "overfit", test_score=expected
    )


def test_an_unseen_level_in_the_test_table_is_left_out_and_counted(tmp_path):
    FRAME.assign(g=["south"] * 7 + list(FRAME.g[7:])).to_csv(tmp_path / "test.csv", index=False)
    audit = reportgen.audit(FRAME, formula="y ~ a + g", test=tmp_path / "test.csv")
    assert_metrics(audit, "overfit", test_rows=143, test_rows_skipped=7)


@pytest.mark.parametrize(
    ("options", "theirs"),
    [
        ({"errors": "hc3"}, {"cov_type": "HC3"}),
        ({"errors": "cluster", "group": "shop"}, {"cov_type": "cluster", "cov_kwds": {"groups": FRAME.shop}}),
        ({"errors": "hac", "time": "t"}, {"cov_type": "HAC", "cov_kwds": {"maxlags": 4, "use_correction": True}}),
    ],
)
def test_robust_errors(options, theirs):
    audit = reportgen.audit(FRAME.sample(frac=1, random_state=0), formula="y ~ a + c + g", **options)
    fit = smf.ols("y ~ a + c + g", FRAME).fit(use_t=True, **theirs)
    assert_columns(table(audit, "fit", "coefficients"), se=fit.bse, p=fit.pvalues)
    assert_metrics(audit, "anova", f=fit.fvalue, p=fit.f_pvalue)
    assert table(audit, "anova", "terms").statistic["g"] == pytest.approx(fit.f_test(np.eye(5)[1:3]).fvalue)


def test_breusch_godfrey_follows_time_and_not_the_file():
    audit = reportgen.audit(FRAME.sort_values("y"), formula="y ~ a + b", time="t")
    expected = diagnostic.acorr_breusch_godfrey(smf.ols("y ~ a + b", FRAME).fit(), nlags=1)
    assert_metrics(audit, "independence", breusch_godfrey=expected[0], breusch_godfrey_p=expected[1])


def test_type_two_tests_with_an_empty_cell():
    frame = FRAME.assign(h=np.where(FRAME.c > 0, "hi", "lo")).query("not (g == 'west' and h == 'lo')")
    audit = reportgen.audit(frame, formula="y ~ g * h")
    rss = {f: smf.ols(f"y ~ {f}", frame).fit().ssr for f in ("g", "h", "g + h", "g * h")}
    terms = table(audit, "anova", "terms")
    assert list(terms.df) == [2, 1, 1]
    np.testing.assert_allclose(
        terms.sum_sq, [rss["h"] - rss["g + h"], rss["g"] - rss["g + h"], rss["g + h"] - rss["g * h"]]
    )
    assert "aliased" in warned(audit)


def test_an_aliased_column_is_named_with_its_parts_and_changes_nothing_else():
    audit = reportgen.audit(FRAME.assign(total=FRAME.a + 2 * FRAME.b), formula="y ~ a + b + total + c")
    plain = reportgen.audit(FRAME, formula="y ~ a + b + c")
    assert finding(audit, "aliased").params.as_dict() == {"names": ["total"], "depends_on": ["a", "b"]}
    assert list(table(audit, "anova", "terms").df) == [0, 0, 0, 1]
    assert table(audit, "anova", "terms").p[:3].isna().all()
    assert_metrics(audit, "variance", breusch_pagan_p=metrics(plain, "variance")["breusch_pagan_p"])
    assert_metrics(audit, "overfit", cv_score=metrics(plain, "overfit")["cv_score"])
