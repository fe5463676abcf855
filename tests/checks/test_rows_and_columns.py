"""Stray rows, and what the columns outside the model show: each defect beside its harmless look-alike."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.tsa.stattools import coint

import reportgen
from reportgen.render.document import Scorecard, VerdictCards, plain
from tests.tables import binary, finding, linear, metrics, prose, table, warned


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def line(rng, rows=50):
    x = rng.normal(size=rows)
    return pd.DataFrame({"x": x, "y": 2 * x + rng.normal(size=rows)})


def statuses(audit):
    [card] = [block for block in audit.document().blocks if isinstance(block, Scorecard)]
    return {line.anchor: line.badge.word for line in card.lines}


def test_a_row_that_alone_fixes_a_slope_is_critical(rng):
    frame = pd.DataFrame({"x": [8.0] * 19 + [19], "y": np.r_[rng.normal(7, 1, 19), 14]})
    audit = reportgen.audit(frame, "y")
    found = finding(audit, "influential-rows")
    assert (found.severity, found.params.labels, audit.verdicts.coefficients) == ("critical", ["19"], "unreliable")
    assert warned(audit) == {"influential-rows"}


@pytest.mark.parametrize("count", [1, 5])
def test_far_rows_on_the_line_are_no_defect(count, rng):
    frame = line(rng)
    frame.loc[: count - 1] += np.array([15, 30])
    assert warned(reportgen.audit(frame, "y")) == set()


def test_a_cluster_is_named_as_rows_and_not_as_a_curve(rng):
    frame = line(rng)
    frame.loc[:4, "x"] -= 8
    frame.loc[:4, "y"] += 3
    audit = reportgen.audit(frame, "y")
    assert (warned(audit), sorted(finding(audit, "influential-rows").params.rows)) == (
        {"influential-rows"},
        [0, 1, 2, 3, 4],
    )
    without = smf.ols("y ~ x", frame[5:]).fit().params["x"]
    assert table(audit, "sensitivity", "terms").refits["x"]["without_rows"]["estimate"] == pytest.approx(without)
    assert f"it is {without:.2f}" in prose(audit)
    assert (statuses(audit)["linearity"], audit.next_step) == ("Explained", None)


def test_the_far_end_of_a_curve_is_no_cluster(rng):
    x = rng.lognormal(size=120)
    audit = reportgen.audit(pd.DataFrame({"x": x, "y": 20 + 4 * np.log(x) + rng.normal(size=120)}), "y")
    assert "nonlinearity" in warned(audit)
    assert metrics(audit, "influence")["stray_rows"] == []


def test_a_gross_outlier_that_moves_nothing_is_named_with_its_studentised_residual(rng):
    frame = line(rng)
    frame.loc[7] = frame.x.mean(), 10
    audit = reportgen.audit(frame, "y")
    expected = smf.ols("y ~ x", frame).fit().get_influence().resid_studentized_external[7]
    assert (warned(audit), finding(audit, "outlier").params.distance) == ({"outlier"}, pytest.approx(expected))
    assert statuses(audit)["normality"] == "Explained"


def test_a_slope_that_nearly_doubles_without_a_row_is_a_changed_conclusion(rng):
    frame = line(rng, 80)
    frame.loc[0] = 8, 0
    found = finding(reportgen.audit(frame, "y"), "influential-rows")
    assert (found.severity, found.changed_terms) == ("critical", ["x"])


def serial(rng, rows, correlation):
    return pd.Series(rng.normal(size=rows)).ewm(alpha=1 - correlation, adjust=False).mean().to_numpy() * 3


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("year", np.arange(1920, 2020)),
        ("연도", np.arange(1920, 2020)),
        ("quarter", [f"{1990 + k // 4}Q{k % 4 + 1}" for k in range(100)]),
        ("week", np.arange(100)),
    ],
)
def test_an_unused_period_column_gives_the_order(name, values, rng):
    frame = line(rng, 100).assign(**{name: values})
    assert warned(reportgen.audit(frame, formula="y ~ x")) == set()
    audit = reportgen.audit(
        frame.assign(y=frame.x + serial(rng, 100, 0.6)).sample(frac=1, random_state=0), formula="y ~ x"
    )
    assert (finding(audit, "autocorrelation").columns, audit.verdicts.predictions) == ([name], "caution")
    assert audit.next_step.settings == {"formula": "y ~ x", "errors": "hac", "time": name}


def test_a_panel_is_followed_unit_by_unit(rng):
    frame = line(rng, 200).assign(firm=np.repeat(list("ABCDE"), 40), year=np.tile(np.arange(1980, 2020), 5))
    audit = reportgen.audit(frame.assign(y=frame.x + serial(rng, 200, 0.6)), formula="y ~ x + firm")
    assert (finding(audit, "autocorrelation").columns, metrics(audit, "independence")["series"]) == (["year"], "firm")


@pytest.mark.parametrize("name", ["Subject", "school", "unit"])
def test_a_repeating_code_gives_groups_and_is_never_a_slope(name, rng):
    code, visit = np.repeat(np.arange(1, 21), 6), np.tile(np.arange(6), 20)
    frame = pd.DataFrame({name: code, "visit": visit, "y": visit + rng.normal(size=120)})
    assert warned(reportgen.audit(frame, "y")) == set()
    audit = reportgen.audit(frame.assign(y=frame.y + rng.normal(0, 1.5, 21)[code]), "y")
    assert (audit.model.predictors, finding(audit, "autocorrelation").columns) == (["visit"], [name])


def test_a_quantity_with_a_groups_name_stays_a_slope(rng):
    school = rng.integers(8, 20, 200)
    frame = pd.DataFrame({"school": school, "y": school + rng.normal(0, 2, 200)})
    assert reportgen.audit(frame, "y").model.predictors == ["school"]


def confounded(rng, own_effect):
    z = rng.normal(size=200)
    x = z + rng.normal(0, 0.7, 200)
    return pd.DataFrame({"x": x, "z": z, "y": own_effect * x + 3 * z + rng.normal(size=200)})


def test_a_reversed_sign_warns_and_a_weakened_one_is_a_note(rng):
    frame = confounded(rng, -1)
    found = finding(reportgen.audit(frame, formula="y ~ x"), "confounding")
    assert (found.severity, found.params.after) == (
        "warning",
        pytest.approx(smf.ols("y ~ x + z", frame).fit().params["x"]),
    )
    assert finding(reportgen.audit(confounded(rng, 0.6), formula="y ~ x"), "confounding").severity == "info"


def test_a_leak_or_a_twin_is_no_confounder(rng):
    frame = line(rng, 200)
    twin = frame.x + rng.normal(0, 0.1, 200)
    frame["y"] += 20 * (twin - frame.x)
    audit = reportgen.audit(frame.assign(twin=twin, later=1.2 * frame.y + 0.2 * frame.x), formula="y ~ x")
    assert (metrics(audit, "confounding")["tried"], audit.findings) == (2, [])


def walks(rng, link=0):
    x, drift = rng.normal(0.3, 1, (2, 120)).cumsum(axis=1)
    return pd.DataFrame(
        {"year": np.arange(1900, 2020), "x": x, "y": link * x + rng.normal(size=120) if link else drift}
    )


def test_robust_errors_do_not_excuse_unrelated_walks(rng):
    frame = walks(rng)
    audit = reportgen.audit(frame, formula="y ~ x", time="year", errors="hac")
    changes = smf.ols("y ~ x", frame.diff()).fit()
    assert (audit.verdicts.coefficients, finding(audit, "spurious-trend").params.p) == (
        "unreliable", pytest.approx(changes.pvalues["x"]),
    )  # fmt: skip
    expected = coint(frame.y, frame.x, maxlag=4, autolag="bic")[1]
    assert metrics(audit, "trend")["unit_root_p"] == pytest.approx(expected)
    differenced = reportgen.audit(frame.sample(frac=1, random_state=0), **audit.next_step.settings)
    assert table(differenced, "fit", "coefficients").estimate["diff(x)"] == pytest.approx(changes.params["x"])
    assert "missing-data" not in [found.code for found in differenced.findings]


def test_a_true_link_between_trending_series_stands(rng):
    assert warned(reportgen.audit(walks(rng, link=0.5), formula="y ~ x")) == set()


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"formula": "diff(y) ~ x"}, "diff-needs-time"),
        ({"formula": "diff(y) ~ x", "time": "decade"}, "diff-times-repeat"),
        ({"formula": "y ~ diff(C(x))", "time": "year"}, "expression-not-a-number"),
        ({"formula": "center(y) ~ x"}, "center-misplaced"),
    ],
)
def test_a_misplaced_diff_or_center_is_refused(options, code, rng):
    with pytest.raises(reportgen.ReportgenError) as refusal:
        reportgen.audit(walks(rng).assign(decade=np.arange(120) // 10), **options)
    assert refusal.value.code == code


def test_a_test_table_is_centred_as_the_model_was():
    train, test = linear(), linear(seed=1).eval("a = a + 3")
    plain_, centred = (reportgen.audit(train, formula=f"y ~ {a} * g", test=test) for a in ("a", "center(a)"))
    assert metrics(centred, "overfit")["test_score"] == pytest.approx(metrics(plain_, "overfit")["test_score"])


def test_a_cap_is_named_and_rounding_is_not(rng):
    frame = line(rng, 200)
    assert finding(reportgen.audit(frame.assign(y=frame.y.clip(upper=3)), "y"), "censored-target").params.value == 3
    assert warned(reportgen.audit(frame.assign(y=(10 + frame.y).round()), "y")) == set()


def test_the_target_cut_into_ranges_is_a_leak_and_a_strong_category_is_not(rng):
    frame = line(rng, 100)
    assert finding(reportgen.audit(frame.assign(band=frame.y > 0.5), "y"), "leakage").columns == ["band"]
    kind = rng.integers(0, 2, 100)
    assert "leakage" not in warned(reportgen.audit(frame.assign(kind=kind, y=frame.y + 14 * kind), "y"))


def test_the_best_power_is_scipys(rng):
    frame = pd.DataFrame({"y": rng.lognormal(1, 0.7, 80), "x": rng.normal(size=80)})
    assert metrics(reportgen.audit(frame, "y"), "variance")["box_cox_power"] == pytest.approx(
        stats.boxcox(frame.y)[1], abs=0.2
    )


def test_a_two_valued_number_reads_as_two_groups(rng):
    female = rng.integers(0, 2, 100)
    text = prose(reportgen.audit(pd.DataFrame({"female": female, "y": 3 * female + rng.normal(size=100)}), "y"))
    assert "Rows where female is 1 rather than 0" in text
    assert "One more unit" not in text


def test_a_yes_says_what_it_takes_on_trust(rng):
    audit = reportgen.audit(line(rng, 25), "y")
    [cards] = [block for block in audit.document().blocks if isinstance(block, VerdictCards)]
    assert audit.verdicts.coefficients == "sound"
    assert "assumes independent rows" in plain(cards.cards[0].reason)
    assert "normality" in plain(cards.cards[0].reason)


def test_weak_predictions_have_no_yes_and_strong_ones_no_no(rng):
    x = rng.uniform(1, 9, 600)
    weak = reportgen.audit(pd.DataFrame({"x": x, "y": x + rng.normal(0, 8, 600)}), "y")
    strong = reportgen.audit(pd.DataFrame({"x": x, "y": 10 * x + x**2 / 2 + rng.normal(0, 0.3, 600)}), "y")
    assert (warned(weak), weak.verdicts.predictions) == (set(), "caution")
    assert (finding(strong, "nonlinearity").severity, strong.verdicts.predictions) == ("critical", "caution")


def test_the_seed_changes_no_verdict_of_a_faint_link():
    errors = np.tile(stats.norm.ppf(np.linspace(0.05, 0.95, 10)), 3)
    frame = pd.DataFrame({"g": np.repeat(list("abc"), 10), "y": np.repeat([0, -0.5, 0.8], 10) + errors})
    audits = [reportgen.audit(frame, "y", seed=seed) for seed in range(8)]
    assert metrics(audits[0], "anova")["p"] < 0.05
    assert {(audit.verdicts, *warned(audit)) for audit in audits} == {(audits[0].verdicts,)}


def test_left_out_pairs_keep_the_ties_of_a_category():
    frame = binary(2000).assign(g=lambda f: np.where(f.a > 10, "high", "low"))
    scores = metrics(reportgen.audit(frame, formula="won ~ g"), "overfit")
    assert scores["judged_score"] == pytest.approx(scores["train_score"], abs=0.005)


@pytest.mark.parametrize("name", ["age_of_respondent", "YearsAtCompany", "distance_to_center"])
def test_a_measurement_whose_name_ends_like_a_groups_stays_a_slope(name, rng):
    frame = line(rng, 300).assign(**{name: rng.integers(18, 70, 300)})
    assert name in reportgen.audit(frame, "y").model.predictors


def test_the_units_that_a_predictor_was_measured_on_are_groups(rng):
    unit = rng.integers(0, 40, 300)
    x, own = rng.normal(size=(2, 40))[:, unit]
    frame = pd.DataFrame({"who": unit, "x": x, "y": x + own + rng.normal(size=300)})
    assert finding(reportgen.audit(frame, formula="y ~ x"), "autocorrelation").columns == ["who"]


@pytest.mark.parametrize("options", [{}, {"time": "year", "errors": "hac"}])
def test_walks_by_year_and_month_are_one_series(options, rng):
    frame = walks(rng).assign(year=2000 + np.arange(120) // 12, month=np.arange(120) % 12 + 1)
    shuffled = frame.sample(frac=1, random_state=0)
    audit = reportgen.audit(shuffled, formula="y ~ x", **options)
    assert "spurious-trend" in warned(audit)
    slope = table(reportgen.audit(shuffled, **audit.next_step.settings), "fit", "coefficients").estimate["diff(x)"]
    assert slope == pytest.approx(smf.ols("y ~ x", frame.diff()).fit().params["x"])


def test_one_repeated_time_hides_no_shared_trend(rng):
    frame = walks(rng)
    frame.loc[6, "year"] = frame.year[5]
    assert "spurious-trend" in warned(reportgen.audit(frame, formula="y ~ x", time="year", errors="hac"))


def short_panel(rng, carry):
    errors = rng.normal(size=(60, 5))
    for year in range(1, 5):
        errors[:, year] += carry * errors[:, year - 1]
    firm, x = np.repeat(np.arange(60), 5), rng.normal(size=300)
    y = 2 * x + rng.normal(size=60)[firm] + errors.ravel()
    return pd.DataFrame({"firm": [f"f{k}" for k in firm], "year": np.tile(np.arange(2001, 2006), 60), "x": x, "y": y})


def test_a_short_panels_own_means_neither_fake_nor_hide_related_errors(rng):
    assert "autocorrelation" not in warned(reportgen.audit(short_panel(rng, 0), formula="y ~ x + firm"))
    audit = reportgen.audit(short_panel(rng, 0.9), formula="y ~ x + firm")
    assert finding(audit, "autocorrelation").variant == "panel"
    assert (audit.next_step.settings["group"], audit.next_step.settings["errors"]) == ("firm", "cluster")


def test_two_times_give_one_of_changes(rng):
    frame = short_panel(rng, 0).query("year < 2003")
    audit = reportgen.audit(frame, formula="diff(y) ~ diff(x) + . - year", time="year", group="firm")
    assert (audit.model.predictors, audit.data.rows_used) == (["diff(x)"], 60)


def test_groups_that_a_gap_parts_are_no_cut_of_the_target(rng):
    z = np.arange(300) % 2
    frames = (line(rng, 300).assign(z=z, y=8 * z + rng.exponential(size=300)) for _ in range(10))
    assert not any("leakage" in warned(reportgen.audit(frame, "y")) for frame in frames)


def test_a_leaking_pair_is_found_in_a_crowded_model(rng):
    frame = pd.DataFrame(rng.normal(size=(60, 35))).add_prefix("x")
    frame = frame.assign(low=rng.normal(20, 9, 60)).eval("high = low + 5 + 2 * x0").eval("y = (low + high) / 2")
    found = finding(reportgen.audit(frame.drop(columns="x0").round(2), "y"), "leakage")
    assert sorted(found.columns) == ["high", "low"]


def test_a_conclusion_that_rests_on_a_row_has_no_yes_though_the_row_is_not_out_of_line():
    frame = pd.DataFrame({"x": np.r_[np.linspace(-1, 1, 24), 3], "y": np.r_[np.resize([1, -1, -1, 1], 24), 3]})
    audit = reportgen.audit(frame.assign(y=frame.y + 0.2 * frame.x), "y")
    found = finding(audit, "influential-rows")
    assert (found.severity, found.changed_terms, audit.verdicts.coefficients) == ("info", ["x"], "caution")


def doses(rng, subject_sd):
    """A level that spikes and then decays, which no cubic follows."""
    hours, subject = np.tile(np.geomspace(0.2, 24, 11), 14), np.repeat(np.arange(14), 11)
    level = 10 * (np.exp(-hours / 8) - np.exp(-1.5 * hours)) + subject_sd * rng.normal(size=14)[subject]
    return pd.DataFrame({"subject": subject, "since": hours, "y": level + rng.normal(0, 0.3, len(hours))})


def test_related_rows_show_behind_a_curve_that_outruns_a_cubic(rng):
    assert {"nonlinearity", "autocorrelation"} <= warned(reportgen.audit(doses(rng, 0.5), "y"))


def test_nothing_passes_beside_a_shape_that_still_fills_the_errors(rng):
    many = pd.DataFrame({"x": rng.uniform(-3, 3, 30_000), "site": np.tile(list("abcdefghij"), 3000)})
    audit = reportgen.audit(many.assign(y=many.x**2 + rng.normal(size=len(many))), formula="y ~ x")
    assert statuses(audit)["independence"] == "Inconclusive"


def test_a_tight_cluster_far_out_is_rows_and_not_a_curve():
    named = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        frame = line(rng)
        frame.loc[:4, "x"] = rng.normal(7, 0.2, 5)
        frame.loc[:4, "y"] = 2 * frame.x[:5] - 6.5 + rng.normal(size=5)
        named += "influential-rows" in warned(reportgen.audit(frame, "y"))
    assert named >= 9


def test_a_column_named_as_an_experiment_is_no_slope_even_where_the_target_follows_it(rng):
    frame = line(rng, 100).assign(Expt=np.repeat(np.arange(1, 6), 20))
    assert reportgen.audit(frame.assign(y=frame.y + frame.Expt), "y").model.predictors == ["x"]


def test_days_that_only_rise_give_an_order(rng):
    frame = line(rng, 80).assign(Days=np.cumsum(rng.integers(1, 9, 80)))
    audit = reportgen.audit(frame.assign(y=frame.y + 3 * np.sin(np.arange(80) / 5)), formula="y ~ x")
    assert finding(audit, "autocorrelation").columns == ["Days"]
