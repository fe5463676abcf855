"""A test table or a holdout decides the verdict on predictions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reportgen
from benchmarks.new_data import CHANGES, FAMILIES, new_warnings
from reportgen.render.document import Figure, Heading, KeyFigures, PageBreak
from reportgen.results.headline import prediction_score
from tests.tables import binary, finding, linear, metrics, prose, table, warned


def page_one(audit):
    blocks = audit.document().blocks
    return blocks[: blocks.index(PageBreak())]


def test_a_model_that_ranks_the_test_table_backwards_is_unreliable():
    tested = binary(seed=1)
    audit = reportgen.audit(
        binary(), "won", test=tested.assign(won=tested.won.map({"yes": "no", "no": "yes"})), fail_on="critical"
    )
    assert metrics(audit, "scoring")["auc"] < 0.31
    assert (audit.verdicts.predictions, audit.passed) == ("unreliable", False)
    assert finding(audit, "fails-on-new-data").variant == "relationship"
    [figures] = [block.figures for block in page_one(audit) if isinstance(block, KeyFigures)]
    assert (f"{metrics(audit, 'scoring')['auc']:.3f}", "test AUC, on 400 rows") in figures
    assert any(isinstance(block, Figure) for block in page_one(audit))
    assert "On the test table" in [block.text for block in audit.document().blocks if isinstance(block, Heading)]


def rare(rng, rows, level):
    x = rng.normal(size=rows)
    return pd.DataFrame({"x": x, "y": 1 * (x + level + rng.logistic(size=rows) > 0)})


def test_three_times_the_predicted_rate_is_a_move_of_the_level():
    rng = np.random.default_rng(0)
    audit = reportgen.audit(rare(rng, 3000, -3), "y", test=rare(rng, 1500, -1.65), fail_on="warning")
    found = finding(audit, "fails-on-new-data")
    assert (found.variant, audit.passed) == ("level", False)
    assert found.params.observed / found.params.predicted == pytest.approx(3, abs=0.5)


def test_ridge_is_scored_on_the_test_table_and_ends_nothing_there():
    fitted, tested = linear(), linear(seed=1).assign(a=lambda frame: 2.2 * frame.a)
    audit = reportgen.audit(fitted, formula="y ~ a + b + c", test=tested)
    ridge, columns = table(audit, "remedies", "candidates").loc["ridge"], ["a", "b", "c"]
    oracle = make_pipeline(StandardScaler(), Ridge(ridge.penalty)).fit(fitted[columns], fitted.y)
    assert ridge.new_score == pytest.approx(r2_score(tested.y, oracle.predict(tested[columns])))
    assert (ridge.removes, finding(audit, "fails-on-new-data").variant) == ([], "predictors")
    assert "goes away" not in prose(audit)


def curved(rng, low, high):
    x = rng.uniform(low, high, 300)
    return pd.DataFrame({"x": x, "y": x + 0.5 * x**2 + rng.normal(size=300)})


def test_a_remedy_that_predicts_the_new_rows_ends_the_failure():
    rng = np.random.default_rng(0)
    fitted, tested = curved(rng, 0, 6), curved(rng, 5, 8)
    audit = reportgen.audit(fitted, "y", test=tested)
    square = table(audit, "remedies", "candidates").loc["square:x"]
    oracle = LinearRegression().fit(np.c_[fitted.x, fitted.x**2], fitted.y)
    assert square.new_score == pytest.approx(oracle.score(np.c_[tested.x, tested.x**2], tested.y))
    assert "fails-on-new-data" in square.removes
    assert warned(reportgen.audit(fitted, test=tested, **audit.next_step.settings)) == set()


def test_a_remedy_never_sees_the_holdout_that_scores_it():
    frame = curved(np.random.default_rng(0), 0, 6).assign(day=range(300))
    audit = reportgen.audit(frame, "y", time="day", holdout=0.25)
    x = np.c_[frame.x, frame.x**2]
    expected = LinearRegression().fit(x[:225], frame.y[:225]).score(x[225:], frame.y[225:])
    assert table(audit, "remedies", "candidates").new_score["square:x"] == pytest.approx(expected)


@pytest.mark.parametrize("holdout", [0.25, None])
def test_a_pattern_that_fades_is_not_told_as_no_pattern(holdout):
    rng = np.random.default_rng(2)
    x, day = rng.normal(size=2400), np.arange(2400)
    y = 1 * (np.where(day < 1200, 0.9, 0.1) * x + rng.logistic(size=2400) > 0)
    assert (roc_auc_score(y[:1200], x[:1200]), roc_auc_score(y[1200:], x[1200:])) == pytest.approx(
        (0.71, 0.53), abs=0.03
    )
    audit = reportgen.audit(pd.DataFrame({"x": x, "day": day, "y": y}), "y", time="day", holdout=holdout)
    assert finding(audit, "fails-on-new-data").variant == "relationship"
    assert "No model predicts better" not in str(audit.document())
    assert audit.verdicts.predictions == "unreliable"


def test_many_rows_of_an_unseen_level_are_a_warning():
    tested = linear(seed=1).replace({"g": {"west": "West side"}})
    found = finding(reportgen.audit(linear(), "y", test=tested), "fails-on-new-data")
    assert (found.variant, found.columns) == ("unseen", ["g"])
    assert found.params.unscored_share == pytest.approx((tested.g == "West side").mean())


def test_one_wild_test_row_leaves_the_verdict_in_doubt():
    tested = linear(100, seed=1)
    tested.loc[3, "y"] += 40
    audit = reportgen.audit(linear(), "y", test=tested)
    assert (warned(audit), audit.verdicts.predictions) == (set(), "caution")


def test_a_few_rows_that_are_far_off_still_fail():
    tested = linear(8, seed=1)
    assert reportgen.audit(linear(), "y", test=tested.assign(y=tested.y + 30)).verdicts.predictions == "unreliable"


def test_a_test_table_from_the_same_population_is_quiet():
    draws = [new_warnings(FAMILIES[seed % 3], (300, 150), seed) for seed in range(100)]
    assert sum(not warnings for warnings in draws) >= 97


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("cause", CHANGES)
def test_the_cause_is_named(family, cause):
    assert new_warnings(family, (400, 400), 1, cause)["fails-on-new-data"] == cause


def test_a_mostly_blank_test_table_earns_no_yes():
    tested = linear(1000, seed=1)
    found = finding(
        reportgen.audit(linear(), "y", test=tested.assign(a=tested.a.where(tested.index < 35))), "fails-on-new-data"
    )
    assert found.variant == "incomplete"


def test_two_rows_from_the_same_population_prove_no_failure():
    tested = linear(60, seed=1)
    verdicts = [reportgen.audit(linear(), "y", test=tested[k : k + 2]).verdicts.predictions for k in range(0, 60, 2)]
    assert "unreliable" not in verdicts


def test_copies_of_fitted_rows_are_no_test():
    fitted = linear().assign(part="train")
    tested = pd.concat([fitted.sample(60, random_state=0), linear(seed=1).head(140)]).assign(part="test")
    audit = reportgen.audit(fitted, "y", test=tested)
    found = finding(audit, "fails-on-new-data")
    assert (found.variant, found.params.unscored_share) == ("copies", pytest.approx(0.3))
    assert prediction_score(audit.checks, audit.thresholds).scored == "folds"


def test_rows_that_are_equal_by_chance_are_no_copies():
    rng = np.random.default_rng(0)
    fitted, tested = (rare(rng, rows, 0).assign(x=lambda frame: frame.x.round(2)) for rows in (600, 300))
    audit = reportgen.audit(fitted, "y", test=tested)
    assert metrics(audit, "scoring")["copied_share"] > 0.5
    assert "fails-on-new-data" not in warned(audit)


def weak(rng, rows, level=0.0, spread=1.0):
    x = rng.normal(size=(rows, 2)) + 3
    return pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": 0.25 * x.sum(axis=1) + level + rng.normal(0, spread, rows)})


def test_being_clearly_worse_than_guessing_is_not_put_down_to_chance():
    rng = np.random.default_rng(0)
    audit = reportgen.audit(weak(rng, 3000), "y", test=weak(rng, 3000, level=0.42, spread=0.9))
    assert metrics(audit, "scoring")["r2"] < 0
    assert (finding(audit, "fails-on-new-data").variant, audit.verdicts.predictions) == ("level", "unreliable")


@pytest.mark.parametrize("factor", [0.7, 1.6])
def test_predictions_that_moved_without_the_outcomes_are_blamed_on_the_predictor(factor):
    rng = np.random.default_rng(0)
    tested = weak(rng, 3000).assign(a=lambda frame: frame.a * factor**2)
    found = finding(reportgen.audit(weak(rng, 3000), "y", test=tested), "fails-on-new-data")
    assert (found.variant, found.columns[0]) == ("predictors", "a")


def test_a_next_step_does_not_end_a_failure_by_grouping_the_rows():
    rng = np.random.default_rng(0)

    def shops(names, level):
        return pd.concat([weak(rng, 40, level + rng.normal(0, 0.7)).assign(shop=name) for name in names])

    fitted = shops([f"s{k}" for k in range(15)], 0)
    audit = reportgen.audit(fitted.reset_index(drop=True), formula="y ~ a + b", test=shops(["new"], 2.2))
    assert "fails-on-new-data" in warned(audit)
    assert audit.next_step.settings["group"] == "shop"
    assert "fails-on-new-data" not in audit.next_step.removes


def test_copies_in_single_precision_are_still_copies():
    fitted = weak(np.random.default_rng(0), 300)
    audit = reportgen.audit(fitted, "y", test=fitted.head(100).astype("float32"))
    assert finding(audit, "fails-on-new-data").variant == "copies"


def test_a_few_test_rows_repeated_many_times_prove_nothing():
    audit = reportgen.audit(linear(), "y", test=pd.concat([linear(seed=1)[:8]] * 20))
    assert (finding(audit, "fails-on-new-data").variant, audit.verdicts.predictions) == ("repeats", "caution")
    assert warned(audit) == {"fails-on-new-data"}
    assert prediction_score(audit.checks, audit.thresholds).scored == "folds"


def test_rows_of_few_values_repeat_by_chance():
    def coarse(rows, seed):
        rng = np.random.default_rng(seed)
        x = rng.integers(4, size=rows)
        return pd.DataFrame({"x": x, "y": 1 * (x - 1.5 + rng.logistic(size=rows) > 0)})

    assert metrics(reportgen.audit(coarse(200, 0), "y", test=coarse(2000, 1)), "scoring")["repeated_share"] == 0


def test_test_rows_of_the_fitted_groups_do_not_decide():
    fitted, tested = (linear(seed=seed).assign(firm=lambda frame: frame.index % 25) for seed in (0, 1))
    shared = reportgen.audit(fitted, "y", group="firm", test=tested)
    apart = reportgen.audit(fitted, "y", group="firm", test=tested.assign(firm=tested.firm + 25))
    assert [prediction_score(a.checks, a.thresholds).scored for a in (shared, apart)] == ["folds", "test"]
    assert "belong to groups that the model was fitted to" in prose(shared)


def test_another_unit_in_a_few_test_rows_is_put_down_to_that_predictor():
    tested = linear(seed=1)
    tested.loc[tested.index % 8 == 0, "a"] *= 10
    found = finding(reportgen.audit(linear(), "y", test=tested), "fails-on-new-data")
    assert (found.variant, found.columns) == ("predictors", ["a"])


def test_a_test_table_of_one_outcome_is_not_put_down_to_a_predictor():
    audit = reportgen.audit(binary(), "won", test=binary(seed=1).query("won == 'no'"))
    assert finding(audit, "fails-on-new-data").variant == "level"
    assert "every row has the same outcome" in prose(audit)
