"""Groups, times and confounders that no name or option gives away."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import reportgen
from tests.tables import finding, metrics, table, warned


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def in_lots(rng, lots, size, lot_sd, x_follows_lot=False):
    lot = np.repeat(np.arange(1, lots + 1), size)
    x = rng.normal(size=lots)[lot - 1] if x_follows_lot else rng.normal(size=len(lot))
    return pd.DataFrame({"zq": lot, "x": x, "y": x + lot_sd * rng.normal(size=lots)[lot - 1] + rng.normal(size=len(x))})


def test_whole_numbers_of_any_name_are_tried_as_groups(rng):
    audit = reportgen.audit(in_lots(rng, 12, 9, 1.2), formula="y ~ x")
    assert finding(audit, "autocorrelation").columns == ["zq"]
    assert audit.next_step.settings["group"] == "zq"


def test_an_amount_that_was_left_out_is_no_group_and_proves_no_independence(rng):
    frame = in_lots(rng, 12, 9, 0)
    audit = reportgen.audit(frame.assign(y=frame.y + frame.zq / 4), formula="y ~ x")
    assert [note.code for note in audit.checks["independence"].remarks] == ["no-order"]


def test_an_id_that_only_some_rows_share_is_a_group(rng):
    person = np.r_[np.arange(200), np.arange(100)]
    x = rng.normal(size=300)
    frame = pd.DataFrame({"id": person, "x": x, "y": x + 1.5 * rng.normal(size=200)[person] + rng.normal(size=300)})
    assert finding(reportgen.audit(frame, formula="y ~ x"), "autocorrelation").columns == ["id"]


@pytest.mark.parametrize("x_follows_lot", [True, False])
def test_slight_likeness_matters_where_large_groups_share_a_predictor(rng, x_follows_lot):
    audit = reportgen.audit(in_lots(rng, 100, 60, 0.25, x_follows_lot), formula="y ~ x", group="zq")
    assert metrics(audit, "independence")["intraclass_correlation"] < 0.1
    assert ("autocorrelation" in warned(audit)) == x_follows_lot


def panel(rng, times, carry, firms=300):
    errors = rng.normal(size=(firms, times))
    for t in range(1, times):
        errors[:, t] = carry * errors[:, t - 1] + np.sqrt(1 - carry**2) * errors[:, t]
    firm, x = np.repeat([f"f{k}" for k in range(firms)], times), rng.normal(size=firms * times)
    return pd.DataFrame(
        {"firm": firm, "year": np.tile(2001 + np.arange(times), firms), "x": x, "y": x + errors.ravel()}
    )


def test_a_short_panel_gives_the_correlation_from_before_its_means_were_taken_out(rng):
    audit = reportgen.audit(panel(rng, 4, 0.5), formula="y ~ x + firm", time="year", group="firm")
    assert metrics(audit, "independence")["autocorrelation"] == pytest.approx(0.5, abs=0.15)


def test_a_slope_for_each_series_takes_out_no_mean(rng):
    audit = reportgen.audit(panel(rng, 4, 0, firms=80), formula="y ~ x:firm", time="year", group="firm")
    assert "autocorrelation" not in warned(audit)


def test_newey_west_follows_the_months_of_a_year(rng):
    frame = pd.DataFrame({"year": np.repeat([2020, 2021, 2022], 12), "month": np.tile(np.arange(1, 13), 3)})
    frame = frame.assign(x=rng.normal(size=36), y=rng.normal(size=36))
    own = table(reportgen.audit(frame, formula="y ~ x", time="year", errors="hac"), "fit", "coefficients")
    expected = smf.ols("y ~ x", frame).fit(cov_type="HAC", cov_kwds={"maxlags": 3, "use_correction": True})
    np.testing.assert_allclose(own.se, expected.bse)


def test_the_target_never_orders_the_rows(rng):
    frame = pd.DataFrame({"year": rng.integers(2000, 2020, 400), "x": rng.normal(size=400)})
    frame = frame.assign(time=frame.x + rng.normal(size=400)).sort_values("time")
    assert warned(reportgen.audit(frame, formula="time ~ x", time="year")) == set()


def three_clouds(rng, between):
    kind, within = np.arange(150) % 3, rng.normal(size=150)
    y = within + between * kind + rng.normal(0, 0.5, 150)
    return pd.DataFrame({"kind": np.array(list("abc"))[kind], "x": 3 * kind + within, "y": y})


def test_a_curve_does_not_switch_off_the_search_for_a_confounder(rng):
    frame = three_clouds(rng, -4)
    found = finding(reportgen.audit(frame, formula="y ~ poly(x, 3)"), "confounding").params
    assert found.before == pytest.approx(smf.ols("y ~ x", frame).fit().params["x"])
    assert found.after == pytest.approx(1, abs=0.15)
    assert "kind" in reportgen.audit(frame, formula="y ~ x").next_step.settings["formula"]


def test_a_column_that_hides_an_effect_is_named(rng):
    frame = three_clouds(rng, 0)
    kind = np.arange(150) % 3
    frame["y"] -= 1.1 * np.cov(frame.x, frame.y)[0, 1] / np.cov(frame.x, kind)[0, 1] * kind  # about no slope overall
    assert finding(reportgen.audit(frame, formula="y ~ x"), "confounding").variant == "hidden"


def test_doses_whose_responses_lie_apart_are_no_cut_of_the_target(rng):
    dose = np.repeat(2.0 ** np.arange(8), 20)
    centre = np.array([0, 1, 2, 6, 10, 14, 18, 19])[np.log2(dose).astype(int)]
    frame = pd.DataFrame({"dose": dose, "y": centre + rng.uniform(-0.5, 0.5, 160)})
    assert "leakage" not in warned(reportgen.audit(frame, "y"))


def test_muting_overfit_does_not_accept_predictions_that_lose_to_guessing(rng):
    frame = pd.DataFrame(rng.normal(size=(60, 26))).add_prefix("x")
    frame["y"] = frame.x0 + 1.2 * rng.normal(size=60)
    audit = reportgen.audit(frame, "y", fail_on="critical", mute=["overfit", "too-few-rows", "influential-rows"])
    assert not metrics(audit, "overfit")["beats_baseline"]
    assert not audit.passed
