from dataclasses import replace

import pytest

import reportgen
from reportgen.jobs.changes import with_changes
from reportgen.results import CheckResult, Finding
from reportgen.results.facts import Inflation, ResidualShape
from reportgen.results.standing import concerns
from reportgen.settings import Settings
from tests.jobs.nights import sales

INFLATION = Inflation(members=["a", "b"], groups=1, correlation=0.99, vif=50)
SKEW = ResidualShape(skew=2, kurtosis=9, many_rows=True)


@pytest.fixture(scope="module")
def monday():
    return reportgen.audit(sales(1), target="revenue")


def after(previous, frame, **options):
    options = options if "formula" in options else {"target": "revenue"} | options
    return with_changes(reportgen.audit(frame, **options), previous, Settings.parse(options))


def changed(audit, table):
    return {row["name"]: row["change"] for row in audit.checks["changes"].tables[table] if row["change"]}


def codes(audit):
    return [finding.code for finding in audit.findings if finding.reaches("warning")]


def test_another_sample_changes_nothing(monday):
    tuesday = after(monday, sales(2))
    assert codes(tuesday) == []
    assert changed(tuesday, "coefficients") == changed(tuesday, "findings") == changed(tuesday, "columns") == {}
    assert not tuesday.checks["changes"].metrics["score_moved"]


def test_drift_is_a_finding_that_weighs_on_predictions_and_is_new_each_time(monday):
    tuesday = after(monday, sales(2, price=13))
    assert [(f.code, f.columns) for f in tuesday.findings if f.reaches("warning")] == [("drift", ["price", "revenue"])]
    assert (tuesday.verdicts.coefficients, tuesday.verdicts.predictions) == ("sound", "caution")
    assert changed(after(tuesday, sales(3, price=16)), "findings") == {"drift": "new"}
    assert changed(after(tuesday, sales(3, price=13)), "findings") == {}


def test_muted_drift_is_reported_but_is_no_news(monday):
    (concern,) = concerns(after(monday, sales(2, price=13), mute=["drift"]))
    assert (concern.code, concern.is_news) == ("drift", False)


@pytest.mark.parametrize(("slope", "change"), [(-3, "moved"), (2, "flipped")])
def test_a_coefficient_that_moves_or_changes_sign(monday, slope, change):
    assert changed(after(monday, sales(2, slope=slope)), "coefficients") == {"price": change}


def test_an_effect_of_nothing_changes_sign_unremarked():
    frame = sales(1, slope=0)
    mirrored = after(reportgen.audit(frame, target="revenue"), frame.assign(price=20 - frame.price))
    price = next(row for row in mirrored.checks["changes"].tables["coefficients"] if row["name"] == "price")
    assert price["before"] * price["after"] < 0
    assert price["change"] is None


def test_a_finding_is_new_then_standing_then_resolved(monday):
    bent = after(monday, sales(2, curve=0.5))
    assert changed(bent, "findings")["nonlinearity"] == "new"
    assert "nonlinearity" not in changed(after(bent, sales(3, curve=0.5)), "findings")
    assert changed(after(bent, sales(4)), "findings")["nonlinearity"] == "resolved"


@pytest.mark.parametrize(
    ("severity", "columns", "change"),
    [("critical", ["a"], "worse"), ("warning", ["a", "b"], "worse"), ("warning", ["a"], None)],
)
def test_a_finding_is_worse_when_more_severe_or_more_widespread(monday, severity, columns, change):
    before = replace(monday, findings=[Finding("collinearity", "warning", ["a"], INFLATION, check="collinearity")])
    now = replace(monday, findings=[Finding("collinearity", severity, columns, INFLATION, check="collinearity")])
    assert changed(with_changes(now, before, Settings()), "findings").get("collinearity") == change


def test_a_finding_is_not_resolved_by_its_check_failing(monday):
    before = replace(monday, findings=[Finding("non-normal", "warning", [], SKEW, "skewed", "normality")])
    now = replace(monday, checks=monday.checks | {"normality": CheckResult("failed")})
    assert "non-normal" not in changed(with_changes(now, before, Settings()), "findings")


def test_the_same_data_is_stale_since_it_first_came_and_so_is_a_fresh_export_of_it(monday):
    monday = replace(monday, created="2030-01-07T02:00:00+00:00")
    tuesday = after(monday, sales(1))
    wednesday = after(tuesday, sales(1).sample(frac=1, random_state=0).assign(exported="Wednesday"))
    assert changed(tuesday, "findings") == {"stale-data": "new"}
    assert changed(wednesday, "findings") == {}
    assert [(f.variant, f.params.since) for f in wednesday.findings if f.code == "stale-data"] == [
        ("values", monday.created)
    ]
    assert changed(after(wednesday, sales(2)), "findings") == {"stale-data": "resolved"}


def test_rows_columns_and_levels_that_come_and_go(monday):
    frame = sales(2, rows=400, regions=["central", "north", "south"]).rename(columns={"visits": "footfall"})
    changes = after(monday, frame).checks["changes"]
    assert (changes.metrics["rows_before"], changes.metrics["rows_after"]) == (300, 400)
    assert changes.tables["columns"] == [{"name": "footfall", "change": "added"}, {"name": "visits", "change": "gone"}]
    assert changes.tables["levels"] == [{"name": "region", "added": ["central"], "gone": ["east"]}]
    # region[north] is now measured against another level.
    assert [row["name"] for row in changes.tables["coefficients"]] == ["price"]


def test_a_model_of_something_else_is_not_compared(monday):
    changes = after(monday, sales(2), formula="log(revenue) ~ price + visits").checks["changes"]
    assert changes.tables["coefficients"] == []
    assert "score_before" not in changes.metrics
