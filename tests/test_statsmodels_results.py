"""A fitted statsmodels result is audited as the very model that it is, or refused."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import reportgen
from tests.tables import clean, counts, finding, metrics, prose, table

FRAME = clean().assign(hit=lambda f: 1 * (f.won == "yes"), shop=np.arange(240) % 20, w=np.linspace(1, 3, 240))
GAPPY = FRAME.assign(a=FRAME.a.mask(FRAME.index % 11 == 0)).sample(frac=1, random_state=0)
COUNTS = counts()
X = sm.add_constant(FRAME[["a", "b"]])


def half(values):
    return values / 2


RESULTS = {
    "formula": lambda: smf.ols("np.log(y) ~ a * g + I(b**2)", FRAME).fit(),
    "blanks": lambda: smf.ols("y ~ a + C(g)", GAPPY).fit(),
    "other reference": lambda: smf.ols("y ~ a + C(g, Treatment('west'))", FRAME).fit(),
    "own function": lambda: smf.ols("y ~ half(a) + bs(b, df=4)", GAPPY).fit(),
    "subset": lambda: smf.ols("y ~ a + b", FRAME, subset=FRAME.c > 0).fit(),
    "no intercept": lambda: smf.ols("y ~ g + a - 1", FRAME).fit(),
    "frames": lambda: sm.OLS(FRAME.y, X).fit(),
    "arrays": lambda: sm.OLS(FRAME.y.to_numpy(), sm.add_constant(FRAME[["a", "b"]].to_numpy(), prepend=False)).fit(),
    "equal weights": lambda: sm.WLS(FRAME.y, X, weights=2).fit(),
    "weights": lambda: sm.WLS(FRAME.y, X, weights=FRAME.w).fit(),
    "weights with blanks": lambda: smf.wls("y ~ a + g", GAPPY, weights=1 / GAPPY.b).fit(cov_type="HC3"),
    "weighted glm": lambda: smf.glm("y ~ a + b", FRAME, var_weights=FRAME.w).fit(),
    "hc3": lambda: smf.ols("y ~ a + b", FRAME).fit(cov_type="HC3"),
    "cluster": lambda: smf.ols("y ~ a + b", FRAME).fit(cov_type="cluster", cov_kwds={"groups": FRAME.shop}),
    "cluster with blanks": lambda: smf.ols("y ~ a", GAPPY).fit(
        cov_type="cluster", cov_kwds={"groups": GAPPY.dropna().shop}
    ),
    "hac": lambda: sm.OLS(FRAME.y, X).fit(cov_type="HAC", cov_kwds={"maxlags": 4, "use_correction": True}),
    "logit": lambda: smf.logit("hit ~ a + b + g", FRAME).fit(disp=0),
    "logit of arrays": lambda: sm.Logit(FRAME.hit, X).fit(disp=0),
    "binomial of labels": lambda: smf.glm("won ~ a + b", FRAME, family=sm.families.Binomial()).fit(),
    "gaussian": lambda: smf.glm("y ~ a + b", FRAME).fit(),
    "exposure": lambda: smf.glm("n ~ a + g", COUNTS, family=sm.families.Poisson(), exposure=COUNTS.t).fit(),
    "offset": lambda: smf.poisson("n ~ a", COUNTS, offset=0.5 * np.log(COUNTS.t)).fit(disp=0),
}


@pytest.mark.parametrize("name", RESULTS)
def test_the_audit_is_of_the_same_model(name):
    result = RESULTS[name]()
    audit = reportgen.audit(result)
    own = table(audit, "fit", "coefficients").sort_values("estimate")
    order = np.argsort(np.asarray(result.params))
    np.testing.assert_allclose(own.estimate, np.asarray(result.params)[order], rtol=1e-6)
    np.testing.assert_allclose(own.se, np.asarray(result.bse)[order], rtol=1e-4)
    assert audit.data.rows_used == result.nobs
    assert "reportgen.audit(result, " in str(audit.document())


def test_a_formula_keeps_its_frames_other_columns_and_row_labels():
    frame = GAPPY.assign(y=GAPPY.y + 3 * np.random.default_rng(0).normal(size=20)[GAPPY.shop])
    frame.loc[57, "y"] += 90
    audit = reportgen.audit(smf.ols("y ~ a + b + g", frame).fit())
    assert finding(audit, "autocorrelation").columns == ["shop"]
    assert metrics(audit, "influence")["stray_rows"] == [57]


def test_the_next_step_runs_on_the_result():
    result = smf.ols("y ~ a + c", FRAME.assign(y=FRAME.y + 3 * FRAME.c**2)[["y", "a", "c"]]).fit()
    step = reportgen.audit(result).next_step
    assert reportgen.audit(result, **step.settings).model.formula == "y ~ a + c + I(c**2)"


def test_errors_of_another_kind_are_pointed_out():
    assert "HC1" in prose(reportgen.audit(smf.ols("y ~ a", FRAME[:40]).fit(cov_type="HC1")))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sm.OLS(FRAME.y, X), "Call .fit"),
        (lambda: sm.OLS(FRAME.y, X).fit_regularized(alpha=0.5), "probably penalised"),
        (lambda: sm.Probit(FRAME.hit, X).fit(disp=0), "can't fit a Probit"),
        (lambda: sm.RLM(FRAME.y, X).fit(), "can't fit a RLM"),
        (lambda: sm.GLM(FRAME.y, X, sm.families.Gaussian(sm.families.links.Log())).fit(), "Gaussian, log"),
        (lambda: sm.GLM(FRAME.hit, X, sm.families.Binomial(), freq_weights=FRAME.shop + 1).fit(), "freq_weights"),
        (lambda: sm.GLM(FRAME.hit, X, sm.families.Binomial(), var_weights=FRAME.w).fit(), "var_weights"),
        (lambda: sm.Logit(FRAME.hit, X, offset=FRAME.c).fit(disp=0), "offset"),
        (lambda: sm.OLS(FRAME.y, pd.concat([X, (2 * X.a).rename("twice")], axis=1)).fit(), "twice is an exact"),
    ],
)
@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_a_model_whose_coefficients_would_differ_is_refused(make, message):
    with pytest.raises(reportgen.ReportgenError, match=message):
        reportgen.audit(make())


def test_a_quasi_poisson_result_keeps_errors_that_allow_for_its_dispersion():
    rng = np.random.default_rng(0)
    x = rng.normal(size=500)
    frame = pd.DataFrame({"x": x, "y": rng.poisson(np.exp(2 + 0.4 * x) * rng.gamma(2, 0.5, 500))})
    audit = reportgen.audit(smf.glm("y ~ x", frame, family=sm.families.Poisson()).fit(scale="X2"))
    assert audit.options["errors"] == "hc3"
    assert not any(f.code == "overdispersion" and f.reaches("warning") for f in audit.findings)
