"""Poisson models against statsmodels, and what the battery says of counts."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.metrics import d2_tweedie_score, mean_poisson_deviance
from sklearn.model_selection import KFold

import reportgen
from reportgen.checks import dispersion
from reportgen.checks.base import findings_of
from tests.tables import counts, finding, metrics, prose, study_of, table, warned

FRAME = counts()


def oracle(formula="n ~ g + a + b + c", frame=FRAME, **fit):
    return smf.glm(formula, frame, family=sm.families.Poisson(), exposure=frame.t).fit(tol=1e-12, **fit)


def in_their_order(rows, model):
    return rows.loc[[name.replace("[T.", "[") for name in model.params.index]]


@pytest.fixture(scope="module")
def audit():
    return reportgen.audit(FRAME, "n", exposure="t")


def test_an_exposure_implies_the_family_and_is_no_predictor(audit):
    assert (audit.model.family, audit.model.exposure, audit.model.predictors) == ("poisson", "t", ["a", "b", "c", "g"])
    assert (warned(audit), audit.verdicts.coefficients, audit.verdicts.predictions) == (set(), "sound", "sound")


def test_the_fit(audit):
    model, fit = oracle(), metrics(audit, "fit")
    rows = in_their_order(table(audit, "fit", "coefficients"), model)
    np.testing.assert_allclose(rows[["estimate", "se", "p"]], np.c_[model.params, model.bse, model.pvalues], rtol=1e-6)
    np.testing.assert_allclose(rows[["rate_ratio_low", "rate_ratio_high"]], np.exp(model.conf_int()), rtol=1e-6)
    ours = [fit[name] for name in ("deviance", "null_deviance", "log_likelihood", "aic")]
    assert ours == pytest.approx([model.deviance, model.null_deviance, model.llf, model.aic])
    assert metrics(audit, "dispersion")["ratio"] == pytest.approx(model.pearson_chi2 / model.df_resid)
    influence = model.get_influence()
    assert metrics(audit, "influence")["max_cooks_distance"] == pytest.approx(influence.cooks_distance[0].max())


def test_terms_and_a_reduced_model_are_tested_by_likelihood_ratios():
    audit = reportgen.audit(FRAME, formula="n ~ a * g + b", exposure="t", reduced="~ a")
    terms, full = table(audit, "anova", "terms").statistic, oracle("n ~ a * g + b").deviance
    assert terms["b"] == pytest.approx(oracle("n ~ a * g").deviance - full)
    assert terms["g"] == pytest.approx(oracle("n ~ a + b").deviance - oracle("n ~ a + g + b").deviance)
    assert metrics(audit, "comparison")["statistic"] == pytest.approx(oracle("n ~ a").deviance - full)


def test_clustered_errors():
    frame = FRAME.assign(shop=np.arange(len(FRAME)) % 30)
    model = oracle(cov_type="cluster", cov_kwds={"groups": frame.shop})
    audit = reportgen.audit(frame, "n", exposure="t", group="shop", errors="cluster")
    np.testing.assert_allclose(in_their_order(table(audit, "fit", "coefficients"), model).se, model.bse, rtol=1e-6)


def test_the_score_is_the_share_of_deviance_explained_on_unseen_rows(audit):
    predicted = np.empty(len(FRAME))
    for train, test in KFold(10, shuffle=True, random_state=0).split(FRAME):
        predicted[test] = oracle(frame=FRAME.iloc[train]).predict(FRAME.iloc[test], exposure=FRAME.t.iloc[test])
    null = mean_poisson_deviance(FRAME.n, FRAME.t * FRAME.n.sum() / FRAME.t.sum())
    assert metrics(audit, "overfit")["cv_score"] == pytest.approx(1 - mean_poisson_deviance(FRAME.n, predicted) / null)


def test_a_test_table_is_scored_with_its_own_exposure():
    new = counts(80, seed=4).assign(t=1.0)
    audit = reportgen.audit(FRAME, "n", exposure="t", test=new)
    expected = d2_tweedie_score(new.n, oracle().predict(new, exposure=new.t), power=1)
    assert metrics(audit, "overfit")["test_score"] == pytest.approx(expected)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_exposures_unit_moves_only_the_intercept(audit, unit):
    other = reportgen.audit(FRAME.assign(t=FRAME.t * unit), "n", exposure="t")
    ours, theirs = (table(each, "fit", "coefficients").estimate for each in (other, audit))
    np.testing.assert_allclose(ours - theirs, [-np.log(unit), 0, 0, 0, 0, 0], atol=1e-8)
    ours, theirs = (table(each, "complexity", "models").cv_score for each in (other, audit))
    np.testing.assert_allclose(ours, theirs, atol=2e-3)


@pytest.mark.parametrize("rate", [0.03, 1e4, 1e9])
def test_rare_and_huge_counts(rate):
    frame = counts(2000, rate=rate)
    audit, model = reportgen.audit(frame, "n", exposure="t"), oracle(frame=frame, maxiter=30)
    assert "overdispersion" not in warned(audit)
    rows = in_their_order(table(audit, "fit", "coefficients"), model)
    np.testing.assert_allclose(rows.estimate, model.params, atol=1e-7)
    assert [name for name, check in audit.checks.items() if check.status == "failed"] == []


def test_overdispersion_is_named_and_brings_no_false_company():
    frame = counts(rate=8, theta=2)
    audit = reportgen.audit(frame, "n", exposure="t")
    assert (warned(audit), audit.verdicts.predictions) == ({"overdispersion"}, "sound")
    assert audit.verdicts.coefficients != "sound"
    assert audit.next_step.settings["errors"] == "hc3"
    robust = reportgen.audit(frame, "n", exposure="t", errors="hc3")
    assert (finding(robust, "overdispersion").severity, robust.verdicts.coefficients) == ("info", "sound")


def test_many_small_counts_do_not_hide_the_overdispersion_of_the_large_ones():
    rng = np.random.default_rng(0)
    frame = counts(2000).assign(t=np.where(np.arange(2000) < 60, 30, 0.05))
    frame["n"] = rng.poisson(frame.t * np.exp(0.2 * (frame.a - 10)) * rng.gamma(6, 1 / 6, 2000))
    audit = reportgen.audit(frame, "n", exposure="t")
    assert metrics(audit, "dispersion")["ratio"] < 1.3
    assert (finding(audit, "overdispersion").variant, audit.verdicts.coefficients != "sound") == ("large-counts", True)


@pytest.mark.parametrize(("rows", "rate"), [(30, 5), (200, 0.1), (200, 30)])
def test_true_poisson_counts_are_seldom_called_overdispersed(rows, rate):
    studies = (study_of(counts(rows, seed, rate), target="n", exposure="t") for seed in range(100))
    assert sum(f.reaches("warning") for study in studies for f in findings_of(dispersion.CHECK, study)) <= 3


def test_a_missed_curve_is_the_cause_of_its_overdispersion_and_its_remedy_ends_both():
    rng = np.random.default_rng(0)
    frame = FRAME.assign(n=rng.poisson(10 * FRAME.t * np.exp(0.2 * (FRAME.a - 10) - 0.4 * FRAME.c**2)))
    audit = reportgen.audit(frame, "n", exposure="t")
    assert (finding(audit, "nonlinearity").columns, finding(audit, "overdispersion").cause) == (["c"], "nonlinearity")
    change = table(audit, "remedies", "candidates").settings[finding(audit, "nonlinearity").remedy]
    assert warned(reportgen.audit(frame, exposure="t", **change)) == set()


@pytest.mark.parametrize("rate", [1, 20, 1e4, 1e8])
@pytest.mark.parametrize("level", ["east", "north"])
def test_a_level_with_only_zeros_has_no_finite_rate(rate, level):
    frame = counts(400, rate=rate)
    audit = reportgen.audit(frame.assign(n=frame.n.where(frame.g != level, 0)), "n", exposure="t")
    found = finding(audit, "separation")
    assert (found.severity, found.variant, found.columns) == ("critical", "zeros", ["g"])
    assert table(audit, "fit", "coefficients").p.isna().all()
    assert "every count is zero" in prose(audit)


def with_wide_exposures():
    rng = np.random.default_rng(1)
    t = rng.lognormal(6, 1.5, len(FRAME))
    return FRAME.assign(t=t, n=rng.poisson(t * np.exp(0.01 * FRAME.a)), size=t * rng.normal(1, 0.01, len(t)))


def test_a_predictor_that_follows_the_exposure_is_no_leak_and_of_no_worth():
    audit = reportgen.audit(with_wide_exposures(), "n", exposure="t")
    assert "leakage" not in warned(audit)
    assert table(audit, "worth", "predictors").kind[["a", "size"]].tolist() == ["useful", "useless"]


@pytest.mark.parametrize("copy", [lambda f: f.n / f.t, lambda f: np.log(f.n / f.t), lambda f: 3 * f.n])
def test_a_copy_of_the_rate_or_of_the_count_is_a_leak(copy):
    audit = reportgen.audit(with_wide_exposures().assign(echo=copy), "n", exposure="t")
    assert finding(audit, "leakage").columns == ["echo"]


def test_few_events_are_too_few_rows_however_many_rows_hold_them():
    audit = reportgen.audit(counts(3000, rate=0.002), "n", exposure="t")
    assert (finding(audit, "too-few-rows").variant, "imbalance" in warned(audit)) == ("events", False)


def test_the_printed_code_gives_the_printed_coefficients():
    frame = FRAME.drop(columns="g")
    audit = reportgen.audit(frame, "n", exposure="t", thorough=True, folds=3)
    x = frame[["a", "b", "c"]]
    for name, column in table(audit, "remedies", "penalised").items():
        scope = {"X": x, "y": frame.n, "exposure": frame.t}
        exec(table(audit, "remedies", "candidates").code[name], scope)
        theirs = scope["Z"] @ scope["model"].params
        np.testing.assert_allclose(column["Intercept"] + x @ column[x.columns], theirs, atol=0.01)


@pytest.mark.parametrize("lang", ["en", "ko"])
@pytest.mark.parametrize("options", [{"target": "n", "exposure": "t"}, {"formula": "n ~ a", "family": "poisson"}])
@pytest.mark.parametrize("rate", [0.1, 5])
def test_a_report_speaks_of_counts_and_of_no_other_family(lang, options, rate):
    text = str(reportgen.audit(counts(rate=rate), lang=lang, **options).document())
    assert all(
        word in text for word in {"en": ("Poisson", "Rate ratio", "D²"), "ko": ("포아송", "발생률비", "D²")}[lang]
    )
    strays = ("least squares", "odds", "AUC", "linear regression", "최소제곱", "오즈", "선형회귀모형")
    assert [word for word in strays if word.lower() in text.lower()] == []


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"n": FRAME.n.mask(FRAME.index == 7, -1)}, {}, "'n' is -1 in row 7"),
        ({"n": FRAME.n / 2}, {}, "whole numbers.*--exposure"),
        ({"n": FRAME.g}, {}, "'n' holds labels"),
        ({"t": FRAME.t.mask(FRAME.index == 2, 0)}, {}, "'t' is 0 in row 2"),
        ({}, {"exposure": "g"}, "--exposure needs a column of numbers"),
        ({}, {"exposure": "n"}, "can't be the exposure too"),
        ({"n": FRAME.n.clip(0, 1)}, {"positive": 0}, "--positive picks the event"),
        ({}, {"reduced": "~ a + offset(log(t))"}, "give --exposure COLUMN"),
        ({}, {"family": "linear"}, "--exposure is for counts"),
        ({"n": FRAME.n + 1, "t": 2 * FRAME.n + 2}, {}, "same multiple"),
        ({}, {"test": FRAME.drop(columns="t")}, "--test table can't be used. There is no column 't'"),
    ],
)
def test_what_a_count_model_cannot_take_is_refused(change, options, message):
    with pytest.raises(reportgen.ReportgenError, match=message):
        reportgen.audit(FRAME.assign(**change), "n", **{"exposure": "t"} | options)


def test_a_row_with_no_exposure_is_left_out_and_counted():
    audit = reportgen.audit(FRAME.assign(t=FRAME.t.mask(FRAME.index < 3)), "n", exposure="t")
    assert (audit.data.rows_used, finding(audit, "missing-data").columns) == (len(FRAME) - 3, ["t"])


def test_overdispersion_does_not_make_segments_differ():
    result = reportgen.audit_by(counts(600, rate=200, theta=1), "g", "n", exposure="t", workers=1)
    assert not table(result.overview, "segments", "differences").differs.any()


def test_an_unproven_excess_is_a_warning_only_where_it_changes_a_conclusion():
    audits = (reportgen.audit(counts(30, seed, rate=4, theta=12), "n", exposure="t") for seed in range(25))
    unproven = [(f, audit) for audit in audits for f in audit.findings if f.variant == "unproven"]
    assert {(f.severity, bool(f.changed_terms)) for f, _ in unproven} == {("warning", True), ("info", False)}
    assert all(audit.verdicts.coefficients != "sound" for f, audit in unproven if f.changed_terms)


def test_segments_keep_the_family_and_the_exposure():
    result = reportgen.audit_by(FRAME, "g", "n", exposure="t", workers=1)
    west = oracle("n ~ a + b + c", FRAME[FRAME.g == "west"])
    np.testing.assert_allclose(table(result.segments["west"], "fit", "coefficients").estimate, west.params, atol=1e-7)
    assert "A Poisson regression" in prose(result.overview)


def test_a_table_with_a_coefficient_for_every_count_is_never_sound():
    frame = pd.DataFrame({"n": [12, 30, 7, 0], "g": list("abcd")})
    audit = reportgen.audit(frame, formula="n ~ g", family="poisson")
    assert audit.verdicts.coefficients == "unreliable"
    assert [name for name, check in audit.checks.items() if check.status == "failed"] == []
    assert "Poisson" in prose(audit)
