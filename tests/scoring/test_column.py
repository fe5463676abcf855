"""A column of predictions, judged as it is."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, roc_auc_score

import reportgen
from tests.tables import finding, metrics, prose, table, warned


@pytest.fixture
def scored():
    """`p` is the true chance of `left`, and `guess` the true mean of `spent`."""
    rng, rows = np.random.default_rng(0), 6000
    x = rng.normal(size=rows)
    p = 1 / (1 + np.exp(1 - 1.5 * x))
    return pd.DataFrame(
        {
            "day": pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(rows) // 20, "D"),
            "region": rng.choice(["east", "north", "south", "west"], rows),
            "store_id": rng.integers(100, 130, rows),
            "age": rng.integers(18, 80, rows),
            "p": p,
            "left": np.where(rng.uniform(size=rows) < p, "yes", "no"),
            "guess": 50 + 10 * x,
            "spent": 50 + 10 * x + rng.normal(0, 5, rows),
        }
    )


def of_chances(frame, **options):
    return reportgen.audit(frame.drop(columns=["guess", "spent"]), "left", predictions="p", **options)


def of_numbers(frame, **options):
    return reportgen.audit(frame.drop(columns=["p", "left"]), "spent", predictions="guess", **options)


@pytest.mark.parametrize("audited", [of_chances, of_numbers])
def test_true_predictions_are_sound_and_have_no_verdict_on_coefficients(scored, audited, tmp_path):
    audit = audited(scored)
    assert (audit.verdicts.coefficients, audit.verdicts.predictions, audit.findings) == (None, "sound", [])
    assert "coefficient" not in prose(audit)
    audit.save(*(tmp_path / f"a.{extension}" for extension in ("json", "html", "md", "docx")), lang="ko")
    assert reportgen.load(tmp_path / "a.json").checks["scoring"].tables == audit.checks["scoring"].tables


@pytest.mark.parametrize(("column", "level"), [("region", "west"), ("store_id", 107)])
def test_a_segment_that_is_off_is_named(scored, column, level):
    scored.loc[scored[column] == level, "guess"] += 4
    found = finding(of_numbers(scored), "weak-segment")
    assert (found.variant, found.columns[0], found.params.label) == ("biased", column, str(level))
    assert found.params.observed == pytest.approx(scored.spent[scored[column] == level].mean())


def test_a_noisy_range_is_named_but_errors_that_grow_with_the_predictions_are_not(scored):
    noise = scored.spent - scored.guess
    found = finding(of_numbers(scored.assign(spent=scored.spent + 2 * noise * (scored.age > 68))), "weak-segment")
    assert (found.variant, found.columns, found.params.high) == ("noisy", ["age"], 79)
    size = np.exp((scored.guess - 50) / 12)
    assert warned(of_numbers(scored.assign(area=size, guess=size, spent=size * (1 + noise / 40)))) == set()


def test_a_column_of_the_errors_themselves_is_no_segment(scored):
    assert warned(of_numbers(scored.assign(miss=scored.spent - scored.guess))) == set()


def test_a_break_in_the_last_weeks_is_dated(scored):
    late = scored.index >= 5500
    scored.loc[late, "p"] = scored.p[late].to_numpy()[::-1]
    audit = of_chances(scored)
    assert finding(audit, "fails-on-new-data").params.since == "2025-10-03"
    assert table(audit, "scoring", "periods").score.iloc[-1] == pytest.approx(
        roc_auc_score(scored.left[late], scored.p[late])
    )


def test_a_model_that_was_put_right_has_not_failed(scored):
    scored.loc[:2999, "guess"] += 6
    assert "fails-on-new-data" not in warned(of_numbers(scored))


def test_predictions_in_other_units_are_unreliable_for_their_calibration(scored):
    audit = of_numbers(scored.assign(guess=scored.guess / 1000))
    assert audit.verdict_causes["predictions"] == ["miscalibration"]
    assert audit.verdicts.predictions == "unreliable"


def test_a_rare_events_rate_that_is_three_times_off_is_a_warning(scored):
    left = np.random.default_rng(1).uniform(size=len(scored)) < scored.p / 10
    assert finding(of_chances(scored.assign(left=left, p=scored.p / 30)), "miscalibration").variant == "rate"


def test_chances_of_the_other_outcome_are_told_with_the_option_that_mends_them(scored):
    scored["p"] = 1 - scored.p
    assert finding(of_chances(scored), "no-signal").variant == "reversed"
    assert 'positive="no"' in prose(of_chances(scored))
    assert of_chances(scored, positive="no").verdicts.predictions == "sound"


@pytest.mark.parametrize("constant", [True, False])
def test_guesses_are_unreliable(scored, constant):
    audit = of_chances(scored.assign(p=0.3 if constant else scored.p.to_numpy()[::-1]), fail_on="critical")
    assert (audit.verdicts.predictions, audit.passed) == ("unreliable", False)


def test_a_copy_of_the_outcomes_is_not_sound(scored):
    assert finding(of_numbers(scored.assign(guess=scored.spent)), "leakage").variant == "flawless"


def test_scores_and_calls_are_judged_without_calibration(scored):
    ranks, calls = (of_chances(scored.assign(p=p)) for p in (900 * scored.p, np.where(scored.p > 0.5, "yes", "no")))
    assert metrics(ranks, "scoring")["auc"] == pytest.approx(roc_auc_score(scored.left, scored.p))
    assert metrics(calls, "scoring")["auc"] == pytest.approx(roc_auc_score(scored.left, scored.p > 0.5))
    for audit in (ranks, calls):
        assert "brier" not in metrics(audit, "scoring")
        assert "calibration was not judged" in str(audit.document())


def test_a_handful_of_rows_earns_no_yes(scored):
    assert of_numbers(scored[:15]).verdicts.predictions == "caution"


def test_by_compares_the_one_model_across_segments(scored, tmp_path):
    west = scored.region == "west"
    scored.loc[west, "guess"] += 6
    result = reportgen.audit_by(scored.drop(columns=["p", "left"]), "region", "spent", predictions="guess", workers=1)
    rows = table(result.overview, "segments", "segments")
    assert rows.cv_score["west"] == pytest.approx(r2_score(scored.spent[west], scored.guess[west]))
    assert rows.predictions.to_dict() == {"east": "sound", "north": "sound", "south": "sound", "west": "caution"}
    result.save(tmp_path / "by.html")
    assert "Coefficients" not in (tmp_path / "by.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"predictions": "p"}, "needs --target"),
        ({"target": "p", "predictions": "p"}, "same column"),
        ({"target": "spent", "predictions": "region"}, "must be numbers"),
        ({"target": "spent", "predictions": "guess", "holdout": 0.2}, "--holdout can't be used"),
    ],
)
def test_what_cannot_be_judged_is_refused(scored, options, message):
    with pytest.raises(reportgen.ReportgenError, match=message):
        reportgen.audit(scored, **options)


def test_the_command_gates_on_it_and_writes_json(scored, run):
    scored.assign(p=1 - scored.p).to_csv("t.csv", index=False)
    result = run("audit t.csv --target left --predictions p --fail-on critical -o -")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["verdicts"] == {"coefficients": None, "predictions": "unreliable"}
    assert "Coefficients" not in result.stderr


def test_the_best_possible_calls_are_sound(scored):
    frame = scored.assign(x=scored.guess, p=1 * (scored.p > 0.5))
    assert of_chances(frame).verdicts.predictions == "sound"


def test_repeated_rows_of_one_group_are_no_further_evidence(scored):
    once = scored[:300].drop(columns=["day", "store_id"]).assign(person=range(300))
    repeated = of_chances(once.loc[once.index.repeat(15)].assign(visit=range(4500)), group="person", id="visit")
    assert warned(repeated) == set()
    assert metrics(repeated, "scoring")["auc_low"] == pytest.approx(
        metrics(of_chances(once), "scoring")["auc_low"], abs=0.002
    )


def test_mostly_blank_predictions_earn_no_yes(scored):
    assert of_numbers(scored.assign(guess=scored.guess.where(scored.index % 20 == 0))).verdicts.predictions == "caution"


def test_a_bad_spell_that_has_ended_is_told_as_past(scored):
    scored.loc[3000:4499, "guess"] += 9
    found = finding(of_numbers(scored), "fails-on-new-data")
    assert (found.variant, found.severity, found.params.recovered) == ("past", "warning", "2025-10-03")


def test_chances_that_are_all_halved_are_off_in_no_one_segment(scored):
    audit = of_chances(scored.assign(p=scored.p / 2, risk=scored.p.rank()))
    assert "miscalibration" in warned(audit)
    assert "weak-segment" not in warned(audit)


def test_a_short_early_spell_is_named(scored):
    scored.loc[1000:1499, "guess"] = 100 - scored.guess
    found = finding(of_numbers(scored), "fails-on-new-data")
    assert (found.variant, found.params.since, found.params.until) == ("past", "2025-02-20", "2025-03-16")


def test_an_early_outage_does_not_hide_a_current_one(scored):
    scored.loc[(scored.index < 1500) | (scored.index >= 5500), "guess"] = 50
    audit = of_numbers(scored)
    assert (finding(audit, "fails-on-new-data").params.recovered, audit.verdicts.predictions) == (None, "unreliable")


def test_one_gross_outlier_is_no_bad_spell():
    rng = np.random.default_rng(0)
    predicted = rng.normal(size=240)
    frame = pd.DataFrame({"p": predicted, "y": predicted + 0.4 * rng.normal(size=240), "day": range(240)})
    frame.loc[40, ["p", "y"]] = -9, 12
    assert "fails-on-new-data" not in warned(reportgen.audit(frame, "y", predictions="p", time="day"))


def chances(rows=4000):
    rng = np.random.default_rng(0)
    p = rng.beta(2, 3, rows)
    shop = rng.choice(["a", "b", "c", "d"], rows)
    return pd.DataFrame({"p": p, "y": rng.binomial(1, p), "shop": shop, "year": 2000 + np.arange(rows) // 250})


def test_one_cell_out_of_range_leaves_the_others_chances():
    frame = chances().assign(p=lambda frame: frame.p**0.3)
    frame.loc[0, "p"] = 1.02
    audit = reportgen.audit(frame, "y", predictions="p")
    assert ("miscalibration" in warned(audit), metrics(audit, "scoring")["rows_out_of_range"]) == (True, 1)


def test_a_period_with_no_predictions_is_named():
    frame = chances().assign(p=lambda frame: frame.p.where(frame.year < 2015))
    found = finding(reportgen.audit(frame, "y", predictions="p"), "weak-segment")
    assert (found.variant, found.columns, found.params.label) == ("unpredicted", ["year"], "2015")


def test_predictions_that_are_shuffled_in_one_segment_are_named():
    frame = chances()
    frame.loc[frame.shop == "c", "p"] = frame.p[frame.shop == "c"].to_numpy()[::-1]
    found = finding(reportgen.audit(frame, "y", predictions="p"), "weak-segment")
    assert (found.variant, found.params.label) == ("unlinked", "c")
