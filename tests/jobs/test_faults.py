"""Each way in which a feed breaks is told on its night, stands, and is told again when it ends."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn.metrics import r2_score

from benchmarks.nights import FAULTS, SHAPES, play
from tests.jobs.nights import SALES, sales, standing
from tests.tables import finding, prose

NOTIFY = "notify = 'json://unused'\n"
SPOILERS = [
    (lambda f: f.assign(price=np.nan), ("new-blanks", "default", "price")),
    (lambda f: f.assign(region=f.region.mask(f.index % 4 == 0)), ("new-blanks", "default", "region")),
    (lambda f: f.assign(visits=f.visits.mask(f.index % 8 == 0, 50)), ("new-blanks", "filled", "visits")),
    (lambda f: f.assign(visits=f.visits * 2.20462), ("changed-units", "default", "visits")),
    (lambda f: f.assign(revenue=f.revenue * 100), ("changed-units", "default", "revenue")),
    (lambda f: f.drop(columns="visits"), ("changed-columns", "gone", "visits")),
    (lambda f: f.assign(margin=f.revenue / 3), ("changed-columns", "new", "margin")),
    (lambda f: f.assign(price=np.where(f.price > 10, "high", "low")), ("changed-columns", "retyped", "price")),
    (lambda f: f.replace({"region": {"east": "East"}}), ("changed-columns", "level-new", "region")),
    (lambda f: f[f.region != "south"], ("changed-columns", "level-gone", "region")),
    (lambda f: f[:60], ("row-count", "few")),
    (lambda f: f.assign(revenue=f.revenue + f.price - 10), ("changed-relationship", "coefficient", "price")),
    (lambda f: f.assign(revenue=f.revenue + 4), ("changed-relationship", "level")),
]


@pytest.mark.parametrize(("spoil", "fault"), SPOILERS, ids=[" ".join(fault) for _, fault in SPOILERS])
def test_a_fault_stands_and_is_told_at_its_start_and_its_end(calendar, spoil, fault):
    audits = calendar.play(*(spoil(sales(n, 600)) if 1 <= n <= 3 else sales(n, 600) for n in range(5)))
    assert [standing(audit) for audit in audits] == [[], [fault], [fault], [fault], []]
    assert "sound" not in (audits[3].verdicts.coefficients, audits[3].verdicts.predictions)
    assert calendar.told == [1, 4]
    assert all(word in calendar.messages[1] for word in (f"[{fault[0]}]", *fault[2:], "reportgen accept"))
    assert "has recovered" in calendar.messages[4]
    assert all(prose(audits[1].restyled(lang=lang)).count(fault[-1]) or len(fault) == 2 for lang in ("en", "ko"))


def test_new_rows_in_pounds_are_named_and_no_curve_is_offered_while_they_remain(calendar):
    parts = [sales(n).assign(visits=lambda f, n=n: f.visits * (2.20462 if n == 2 else 1)) for n in range(4)]
    *_, spoilt, after = calendar.grow(*parts)
    facts = finding(spoilt, "changed-units").params
    assert (facts.factor, facts.units, spoilt.findings[0].code) == (2.20462, ["kg", "lb"], "changed-units")
    assert (standing(after), finding(after, "changed-units").params.rows) == (
        [("changed-units", "remain", "visits")],
        300,
    )
    for audit in (spoilt, after):
        assert (audit.next_step, audit.checks["remedies"].status) == (None, "not_applicable")
        assert "Mend the data first" in prose(audit)
    converted = calendar.deliver(pd.concat([sales(n) for n in range(5)]))
    assert (standing(converted), calendar.told) == ([], [2, 3, 4])


def test_blank_new_rows_are_not_taken_for_unchanged_data(calendar):
    audit = calendar.grow(sales(1, 3000), sales(2).assign(price=np.nan))[-1]
    assert standing(audit) == [("new-blanks", "default", "price")]
    assert (finding(audit, "new-blanks").params.after, audit.checks["changes"].metrics["new_rows"]) == (1, 300)


def test_a_predictor_stays_in_the_model_though_a_first_run_would_set_it_aside(calendar):
    _, audit = calendar.play(sales(1), sales(2).assign(price=lambda f: f.price.mask(f.index % 2 == 0)))
    assert audit.model.predictors == ["price", "visits", "region"]


def test_a_predictor_that_is_stuck_at_one_value_does_not_leave_in_silence(calendar):
    _, audit = calendar.play(sales(1), sales(2).assign(visits=50))
    assert (standing(audit), audit.model.predictors) == ([("new-blanks", "filled", "visits")], ["price", "region"])


def test_a_rare_level_may_miss_a_night(calendar):
    _, audit = calendar.play(
        sales(1).assign(vip=lambda f: np.where(f.index < 4, "yes", "no")), sales(2).assign(vip="no")
    )
    assert standing(audit) == []


def test_the_baselines_model_is_scored_on_the_new_rows_and_the_coefficient_is_theirs(calendar):
    old, new = sales(1, 1000), sales(2, slope=-1)
    facts = finding(calendar.grow(old, new)[-1], "changed-relationship").params
    before, after = (smf.ols("revenue ~ price + visits + region", frame).fit() for frame in (old, new))
    assert facts.score == pytest.approx(r2_score(new.revenue, before.predict(new)))
    assert (facts.term, facts.before, facts.after) == (
        "price",
        *map(pytest.approx, (before.params.price, after.params.price)),
    )


def test_a_column_of_predictions_is_watched_too(calendar):
    calendar.configure(SALES + NOTIFY + "predictions = 'guess'")
    frames = [sales(n).assign(guess=lambda f: 101 - 2 * f.price + 0.5 * f.visits) for n in range(3)]
    frames[2]["guess"] = frames[2].guess.to_numpy()[::-1]
    assert [[code for code, *_ in standing(a)] for a in calendar.play(*frames)] == [[], [], ["changed-relationship"]]


def test_a_few_new_rows_a_night_add_up(calendar):
    audits = calendar.grow(sales(0, 1000), *(sales(n, 8, price=14) for n in range(1, 6)))
    assert standing(audits[1]) == []
    assert standing(audits[-1]) == [("drift", "default", "price")]


def test_a_second_column_that_breaks_is_news_and_so_is_the_end_of_either(calendar):
    blank = [[], ["price"], ["price", "visits"], ["price", "visits"], ["visits"]]
    calendar.play(*(sales(n).assign(**dict.fromkeys(names, np.nan)) for n, names in enumerate(blank)))
    assert calendar.told == [1, 2, 4]
    assert "Ended: a jump in blanks (price)" in calendar.messages[4]


def test_a_night_with_nothing_new_ends_no_fault(calendar):
    broken = sales(2).assign(visits=lambda frame: 100 * frame.visits)
    *_, stale, shuffled = calendar.play(sales(1), broken, broken, broken[::-1])
    assert standing(stale) == [("changed-units", "default", "visits"), ("stale-data", "default")]
    assert (finding(shuffled, "stale-data").variant, finding(shuffled, "stale-data").params.since[:10]) == (
        "values",
        "2030-01-08",
    )
    assert calendar.told == [1, 2]


def test_a_fault_in_one_segment_is_told_with_its_name(calendar):
    calendar.configure(SALES + NOTIFY + "by = 'region'")
    broken = sales(2, 900).assign(visits=lambda f: f.visits * np.where(f.region == "south", 100, 1))
    calendar.play(sales(1, 900), broken)
    assert (
        "other units, in south [changed-units]. In the new rows, visits looks multiplied by 100" in calendar.messages[1]
    )
    assert "visits looks multiplied by 100" in calendar.index()


def test_a_warning_that_chance_could_give_waits_for_a_second_night(calendar):
    audits = calendar.play(sales(1), sales(2, curve=0.12), sales(2, curve=0.12).round(2), sales(4), sales(5, curve=0.5))
    assert [finding(audit, "nonlinearity").severity for audit in audits[1:3]] == ["warning", "warning"]
    assert calendar.told == [2, 4]


def test_a_muted_fault_is_never_sent(calendar):
    calendar.configure(SALES + NOTIFY + "mute = 'drift'")
    audits = calendar.play(sales(1), sales(2, price=12), sales(3))
    assert (standing(audits[1]), calendar.told) == ([("drift", "default", "price")], [])


def test_slow_drift_is_told_before_one_standard_deviation():
    name = next(name for name, fault in FAULTS.items() if fault.is_slow)
    played = play(0, SHAPES[0], name, nights=22)
    assert played.delay(FAULTS[name]) < 12
    assert played.caused <= 2


def test_lost_rows_stay_lost_though_the_table_goes_on_growing(calendar):
    parts = [sales(n, 200) for n in range(12)]
    calendar.grow(*parts[:6])
    audits = calendar.play(*(pd.concat(parts[3:count]) for count in range(7, 12)), pd.concat(parts))
    assert [standing(audit) for audit in audits] == [[("row-count", "shrunk")]] * 5 + [[]]


def test_a_lasting_fall_never_becomes_usual(calendar, monkeypatch):
    monkeypatch.setattr("reportgen.jobs.watch.night.NIGHTS_REMEMBERED", 3)
    audits = calendar.grow(*(sales(n, 700 if n < 3 else 65) for n in range(9)))
    assert (standing(audits[-1]), calendar.told) == ([("row-count", "few-new")], [3])


def test_rewritten_old_rows_stand_until_they_are_mended(calendar):
    parts = [sales(n) for n in range(7)]
    calendar.grow(*parts[:3])
    spoilt = [part.assign(price=100 * part.price) for part in parts[:3]]
    *broken, mended = calendar.play(*(pd.concat(spoilt + parts[3:count]) for count in (4, 5, 6)), pd.concat(parts))
    assert all(("changed-columns", "rewritten", "price") in standing(a) and not a.next_step for a in broken)
    assert (standing(mended), calendar.told) == ([], [3, 6])


def test_rows_in_other_units_are_remembered_over_a_night_that_lacks_a_column(calendar):
    parts = [sales(n).assign(visits=lambda f, n=n: f.visits * (100 if n == 1 else 1)) for n in range(6)]
    calendar.grow(*parts[:3])
    *_, last = calendar.play(pd.concat(parts[:4]).drop(columns="region"), pd.concat(parts[:5]), pd.concat(parts))
    assert "changed-units" in [code for code, *_ in standing(last)]


def test_rows_that_only_a_damaged_run_judged_are_judged_again(calendar):
    parts = [sales(1, 3000), sales(2).assign(price=np.nan), sales(3, 100)]
    calendar.grow(*parts[:2])
    (calendar.runs()[-1] / "watch.json").write_text("{")
    assert standing(calendar.deliver(pd.concat(parts))) == [("new-blanks", "default", "price")]


def test_a_daily_file_that_is_nearly_yesterdays_or_an_older_one_is_told(calendar):
    audits = calendar.play(sales(1), sales(2), sales(3), pd.concat([sales(3), sales(4, 5)]), sales(2))
    assert standing(audits[3]) == [("row-count", "few-new")]
    assert ("stale-data", "values") in standing(audits[4])


def test_far_more_blanks_are_told_again(calendar):
    calendar.play(
        *(sales(n, 1000).assign(price=lambda f, k=k: f.price.mask(f.index < k)) for n, k in enumerate([0, 80, 470]))
    )
    assert (calendar.told, "Worse than before" in calendar.messages[2]) == ([1, 2], True)


def test_drift_of_another_column_in_another_segment_is_news(calendar):
    def moved(seed, **where):
        frame = sales(seed, 1500)
        for (name, region), (step, effect) in zip(where.items(), [(8, 0.5), (2, -2)], strict=False):
            frame.loc[frame.region == region, [name, "revenue"]] += [step, step * effect]
        return frame

    calendar.configure(SALES + NOTIFY + "by = 'region'\nthresholds = { critical_drift = 9, drift_shift = 0.5 }")
    calendar.play(moved(1), moved(2, visits="east"), moved(3, visits="east", price="north"))
    assert (calendar.told, "in north [drift]" in calendar.messages[2]) == ([1, 2], True)


def test_a_fall_that_passed_for_a_weekend_is_told_a_week_on_and_stands(calendar):
    calendar.play(*(sales(n, 300 if n < 3 else 100) for n in range(12)))
    assert [night for night, text in enumerate(calendar.messages) if "rows" in text.split("\n")[0]] == [7]
